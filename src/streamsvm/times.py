"""The one parser of dates and times as people write them, for files and for `at`.

A cell's *shape* is its text with every digit turned to 0. The cells of a column have few shapes,
so each shape is matched once, and then gives the fields of all its cells in one matrix product.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from math import isfinite, nan
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from dateutil import parser
from numpy.typing import NDArray

DAY = 86_400
EPOCH = datetime(1970, 1, 1)
WORDS = parser.parserinfo()

_ZEROS = str.maketrans("123456789", "0" * 9)
_LONGEST = 100
_FIELDS = ("year", "month", "day", "hour", "minute", "second", "nano", "zone_hour", "zone_minute")
_HOURS_EAST = {
    name: float(hours)
    for name, hours in re.findall(
        r"(\w+)=(\S+)",
        """Z=0 UT=0 UTC=0 GMT=0 WET=0 WEST=1 BST=1 CET=1 CEST=2 MEZ=1 MESZ=2 EET=2 EEST=3 MSK=3
        WAT=1 CAT=2 SAST=2 EAT=3 PKT=5 WIB=7 ICT=7 HKT=8 SGT=8 JST=9 KST=9 AWST=8 ACST=9.5
        ACDT=10.5 AEST=10 AEDT=11 NZST=12 NZDT=13 BRT=-3 BRST=-2 NST=-3.5 NDT=-2.5 AST=-4 ADT=-3
        EST=-5 EDT=-4 CST=-6 CDT=-5 MST=-7 MDT=-6 PST=-8 PDT=-7 AKST=-9 AKDT=-8 HST=-10""",
    )
}
# IST follows GMT in Ireland, precedes IDT in Israel and stands alone in India. Only these offsets
# space the times rightly in all three.
_UNSURE = {"IST": 1, "IDT": 2}
_ABBREVIATION = rf"{'|'.join(_HOURS_EAST)}|(?-i:[A-Z]{{2,3}}T)"
_ZONE = (
    rf" ?(?:\(?(?P<zone>{_ABBREVIATION})\)?)?"
    r" ?(?:(?P<sign>[-+])(?P<zone_hour>00?):?(?P<zone_minute>00)?(?: [a-z]{3,5}| [-+]0+)?)?"
    r"(?: ?\[?(?P<place>[a-z]+/[-+\w/]+|(?<=\[)utc)\]?| \([^()]+\))?"
)
_MINUTES = (
    r"(?:[:.](?P<minute>00?)(?:[:.](?P<second>00?)(?:(?:[.,]|:(?=000))(?P<nano>0{1,9})0*)?)?)?"
)
_BARE_CLOCK = rf"(?P<hour>00?){_MINUTES}(?:\s?(?P<half>[ap])\.?m\.?)?"
_CLOCK = _BARE_CLOCK + _ZONE
_PACKED_CLOCK = r"(?P<hour>00)(?:(?P<minute>00)(?:(?P<second>00)(?:\.(?P<nano>0{1,9}))?)?)?"
_PACKED_DATE = r"(?P<year>0000)(?P<month>00)(?P<day>00)"
_WEEKDAY = r"(?:(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)\.?,? +)?"
_DATES = (
    r"(?P<year>0000)(?P<by>[-/.]| (?=00 00 00?:))(?P<month>00?)(?P=by)(?P<day>00?)",
    r"(?P<day>00?)(?P<either>[-/.])(?P<month>00?)(?P=either)(?P<year>0000|00)",
    r"(?P<day>00)(?P<either> )(?P<month>00) (?P<year>0000)(?= 00?:|\s*$)",
    r"(?P<day>00?)\.?[- /]?(?P<name>[a-z]{3,9})\.?[- /]?(?P<year>0000|00)",
    r"(?P<name>[a-z]{3,9})\.?[- /](?P<day>00?),?[- /](?P<year>0000|00)",
    r"(?P<year>0000)[- /](?P<name>[a-z]{3,9})[- /](?P<day>00?)",
)
_FORMS = [
    re.compile(rf"\s*{form}\s*", re.IGNORECASE)
    for form in (
        *(rf"{_WEEKDAY}{date}(?:(?:t|_|:|,? +){_CLOCK})?" for date in _DATES),
        *(rf"(?=00?:){_BARE_CLOCK},? +{date}" for date in _DATES),
        r"(?P<year>0000)[-/](?P<month>00)",
        r"(?P<name>[a-z]{3,9})[- ](?P<year>0000)",
        rf"{_PACKED_DATE}[t_ :-](?=0000){_PACKED_CLOCK}{_ZONE}",
        rf"{_PACKED_DATE}(?:[t_ ]|(?=00:)){_CLOCK}",
        r"(?P<minute>00):(?P<second>00)[.,](?P<nano>0)",  # as spreadsheets shorten a time
        rf"(?=00?:|00? ?[ap]m){_CLOCK}",
        rf"(?P<hour>0{{3,6}})(?=:00){_MINUTES}",
    )
]
_PACKED = re.compile(rf"\s*{_PACKED_DATE}(?:{_PACKED_CLOCK}{_ZONE})?\s*")
_UNTIL = re.compile(r" (?:-|to) | ?– ?|/(?=0000-|0{8}T|PT?0)")
_SHORT_SPAN = re.compile(r"(?!0000-)(?:\S+ )?00?:00(-)00?:00")  # in ISO 8601 that is an offset
_USUAL = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|[-+]\d\d:\d\d)?)?")

Seconds = NDArray[np.float64]
Fields = NDArray[np.int64]


class Form(NamedTuple):
    """How the cells of one shape are read: fields = digits @ weights + constants."""

    weights: Fields
    constants: Fields
    has_date: bool
    has_clock: bool
    either_order: bool
    short_year: bool
    half: str
    unsure_zone: str | None
    place: ZoneInfo | None


def _whole(shape: str, packed: bool) -> re.Match[str] | None:
    matches = (form.fullmatch(shape) for form in [*_FORMS, *[_PACKED] * packed])
    return next(filter(None, matches), None)


def matched(cell: str, packed: bool = False) -> tuple[re.Match[str] | None, int | None]:
    """Return the places of the fields of a time, or of a span's start, and where its end begins."""
    if "0" not in (shape := cell.translate(_ZEROS)) or len(shape) > _LONGEST:
        return None, None
    if short := _SHORT_SPAN.fullmatch(shape):
        return _whole(shape[: short.start(1)], packed), short.end(1)
    if until := _UNTIL.search(shape):
        end = shape[until.end() :]
        if end.startswith("P") or _whole(end, packed):
            return _whole(shape[: until.start()], packed), until.end()
    return _whole(shape, packed), None


@lru_cache(maxsize=1024)
def _form(shape: str, packed: bool) -> Form | None:
    if not (match := matched(shape, packed)[0]):
        return None
    found = {name: text for name, text in match.groupdict().items() if text}
    weights = np.zeros((len(shape), len(_FIELDS)), np.int64)
    for k, field in enumerate(_FIELDS):
        if field in found:
            start, end = match.span(field)
            digits = 9 if field == "nano" else end - start
            weights[start:end, k] = 10 ** (digits - 1 - np.arange(end - start))
    if found.get("sign") == "-":
        weights[:, -2:] *= -1
    month = WORDS.month(found["name"]) if "name" in found else int("month" not in found)
    if month is None:
        return None
    constants = -ord("0") * weights.sum(axis=0)
    constants[:3] += 0 if "year" in found else 1970, month, "day" not in found
    zone, place = "UTC" if "sign" in found else found.get("zone", "").upper(), None
    constants[-1] += round(60 * _hours_east(zone))
    if not zone and "place" in found:
        try:
            place = ZoneInfo(found["place"])
        except (KeyError, ValueError, OSError):
            return None
    flags = "year" in found, "hour" in found, "either" in found, found.get("year") == "00"
    unsure = zone if zone and zone not in _HOURS_EAST else None
    return Form(weights, constants, *flags, found.get("half", "").lower(), unsure, place)


def _hours_east(zone: str) -> float:
    return _HOURS_EAST.get(zone, _UNSURE.get(zone, 0))


@cache
def _doubt(zone: str) -> None:
    logging.getLogger("streamsvm").warning(
        "The time zone %s is unknown or has several meanings, and counts as UTC%+d. "
        "Write an offset, such as +05:30, to be sure.",
        zone,
        _hours_east(zone),
    )


def _by_shape(
    cells: Sequence[str], packed: bool = False
) -> Iterator[tuple[Any, Form | None, Fields]]:
    """Yield, for each shape, the index of its rows, its form, and the fields of those rows."""
    text = "\0".join(cells)
    shapes, first = text.translate(_ZEROS), cells[0].translate(_ZEROS)
    groups: dict[str, Any] = defaultdict(list)
    if shapes + "\0" == (first + "\0") * len(cells):
        groups[first] = slice(None)
    else:
        for row, shape in enumerate(shapes.split("\0")):
            groups[shape].append(row)
    for shape, rows in groups.items():
        form = _form(shape, packed) if len(shape) <= _LONGEST else None
        if form is None:
            yield np.arange(len(cells))[rows], None, np.empty((0, 0), np.int64)
            continue
        own = text if len(groups) == 1 else "\0".join([cells[row] for row in rows])
        digits = np.frombuffer(f"{own}\0".encode("ascii", "replace"), np.uint8)
        fields = digits.reshape(-1, len(shape) + 1)[:, :-1] @ form.weights + form.constants
        yield rows, form, fields


def midnights(year: Fields, month: Fields, day: Fields, short_year: bool) -> Seconds:
    """Return the seconds at which these days begin; NaN for those that no calendar has."""
    if short_year:
        year = year + np.where(year < 69, 2000, 1900)  # as POSIX has it
    months = (year - 1970) * 12 + month - 1
    start, end = np.array([months, months + 1]).view("M8[M]").astype("M8[D]").view(np.int64)
    days = start + day - 1
    return np.where((month >= 1) & (month <= 12) & (day >= 1) & (days < end), days * DAY, nan)


def _seconds(form: Form, fields: Fields, order: str | None) -> Seconds:
    year, month, day, hour, minute, second, nano, zone_hour, zone_minute = fields.T
    if form.either_order and order == "mdy":
        day, month = month, day
    elif form.either_order and form.short_year and order == "ymd":
        day, year = year, day
    valid = (minute < 60) & (second <= 60)
    valid &= not (order == "ymd" and form.either_order and not form.short_year)
    if form.half:
        valid &= hour <= 12
        hour = hour % 12 + 12 * (form.half == "p")
    if form.has_date:
        valid &= hour * 60 + minute <= 1440  # loggers write midnight as 24:00
    clock = ((hour - zone_hour) * 60 + minute - zone_minute) * 60 + second
    seconds = np.where(valid, midnights(year, month, day, form.short_year) + clock, nan)
    if form.unsure_zone:
        _doubt(form.unsure_zone)
    if form.place:
        for row in np.flatnonzero(abs(seconds) < 6e10):  # within the years of `datetime`
            local = EPOCH + timedelta(seconds=seconds[row])
            seconds[row] = local.replace(tzinfo=form.place).timestamp()
    return np.asarray(seconds + nano / 1e9)


def _offset(zone: str | None, stated: int | None) -> int:
    if stated is None and zone and zone not in _HOURS_EAST:
        _doubt(zone)
    return round(3600 * _hours_east(zone or "")) if stated is None else stated


def _rare(cell: str) -> float:
    """Read a rarer spelling: ISO 8601, or one that a month's name and a whole year make certain."""
    if len(cell) > _LONGEST or not re.search(r"\b[12]\d{3}(?:\b|W)", cell):
        return nan
    with suppress(ValueError, ArithmeticError):
        if any(map(WORDS.month, re.findall("[A-Za-z]{3,}", cell))):
            cell = re.sub(r"(?:GMT|UTC)(?=[-+])", " ", cell)  # dateutil would turn the sign round
            time = parser.parse(cell, default=EPOCH, tzinfos=_offset)
        else:
            time = datetime.fromisoformat(cell.strip())
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return nan


def _usual(cell: str) -> float:
    """Read the usual ISO 8601 without arrays, which is quicker for one cell. Others give NaN."""
    return _rare(cell) if _USUAL.fullmatch(cell) else nan


def convert(cells: Sequence[str], order: str | None, packed: bool = False) -> Seconds:
    """Return seconds since 1970, or NaN. A time without a zone is UTC; a bare clock is on day 0.

    A span gives its start. `packed` admits plain digits, such as 20240131.
    """
    # A pipe's lone row. A fraction of a second must be rounded as it would be in a batch.
    if len(cells) == 1 and "." not in cells[0] and isfinite(lone := _usual(cells[0])):
        return np.array([lone])
    seconds = np.empty(len(cells))
    for rows, form, fields in _by_shape(cells, packed):
        if form:
            seconds[rows] = _seconds(form, fields, order)
        else:
            seconds[rows] = [_rare(cells[row]) for row in rows]
    return seconds


def convert_one(cell: str) -> float:
    """Return `convert` of a cell that stands alone; NaN if only an order of dates could tell."""
    if isfinite(seconds := _usual(cell)):
        return seconds
    readings = {float(convert([cell], order, True)[0]) for order in ("dmy", "mdy")}
    readings = {seconds for seconds in readings if seconds == seconds}
    return readings.pop() if len(readings) == 1 else nan


def form_of(cell: str, packed: bool = False) -> Form | None:
    """Return the form of a cell that is shaped like a date or a time."""
    return _form(cell.translate(_ZEROS), packed) if len(cell) <= _LONGEST else None


def is_time(cell: str) -> bool:
    """Tell whether a cell is written as a date or a time."""
    return form_of(cell) is not None or not np.isnan(_rare(cell))


def needs_order(cells: Sequence[str]) -> bool:
    """Tell whether the meaning of any cell depends on the order of day and month."""
    shapes = set("\0".join(cells).translate(_ZEROS).split("\0"))
    if not any(form and form.either_order for form in map(form_of, shapes)):
        return False
    return not np.array_equal(convert(cells, "dmy"), convert(cells, "mdy"), equal_nan=True)


def changes_at_ends(cells: Sequence[str]) -> Fields | None:
    """Count how often dates such as 24-01-31 change at their start and end; None without any."""
    counts = [
        np.count_nonzero(np.diff(fields[:, [2, 0]], axis=0), axis=0)
        for _, form, fields in _by_shape(cells)
        if form and form.either_order and form.short_year
    ]
    return np.sum(counts, axis=0) if counts else None
