"""Dates and times as people write them.

A cell's *shape* is its text with every digit turned to 0. The cells of a column have few shapes,
so each shape is matched once, and then gives the fields of all its cells in one matrix product.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from math import nan
from typing import Any, NamedTuple

import numpy as np
from dateutil import parser
from numpy.typing import NDArray

_ZEROS = str.maketrans("123456789", "0" * 9)
_LONGEST = 64
PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
EXCEL_1970 = 25_569  # days
_FIELDS = ("year", "month", "day", "hour", "minute", "second", "nano", "zone_hour", "zone_minute")
_ZONE = r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[-+])(?P<zone_hour>00?):?(?P<zone_minute>00)?)?"
_CLOCK = (
    r"(?P<hour>00?)(?:[:.](?P<minute>00?)(?:[:.](?P<second>00?)(?:[.,](?P<nano>0{1,9})0*)?)?)?"
    r"(?:\s?(?P<half>[ap])\.?m\.?)?" + _ZONE
)
_PACKED_CLOCK = r"(?P<hour>00)(?P<minute>00)(?:(?P<second>00)(?:\.(?P<nano>0{1,9}))?)?" + _ZONE
_PACKED_DATE = r"(?P<year>0000)(?P<month>00)(?P<day>00)"
_DATES = (
    r"(?P<year>0000)(?P<by>[-/.])(?P<month>00?)(?P=by)(?P<day>00?)",
    r"(?P<day>00?)(?P<either>[-/.])(?P<month>00?)(?P=either)(?P<year>0000|00)",
    r"(?P<day>00?)\.?[- /]?(?P<name>[a-z]{3,9})\.?[- /]?(?P<year>0000|00)",
    r"(?P<name>[a-z]{3,9})\.?[- /](?P<day>00?),?[- /](?P<year>0000|00)",
    r"(?P<year>0000)[- /](?P<name>[a-z]{3,9})[- /](?P<day>00?)",
)
_FORMS = [
    re.compile(rf"\s*{form}\s*", re.IGNORECASE)
    for form in (
        *(rf"{date}(?:(?:t|_|,? +){_CLOCK})?" for date in _DATES),
        r"(?P<year>0000)[-/](?P<month>00)",
        r"(?P<name>[a-z]{3,9})[- ](?P<year>0000)",
        rf"{_PACKED_DATE}[t_ -]{_PACKED_CLOCK}",
        rf"{_PACKED_DATE}[t_ ]{_CLOCK}",
        rf"(?=00?:|00? ?[ap]m){_CLOCK}",
    )
]
_PACKED = re.compile(rf"\s*{_PACKED_DATE}(?:{_PACKED_CLOCK})?\s*")
_WORDS = parser.parserinfo()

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


def shape_of(cell: str) -> str:
    """Return a cell with every digit turned to 0."""
    return cell.translate(_ZEROS)


def matched(shape: str, packed: bool) -> re.Match[str] | None:
    """Return the places of a shape's fields, if it is that of a time."""
    matches = (form.fullmatch(shape) for form in [*_FORMS, *[_PACKED] * packed])
    return next(filter(None, matches), None) if len(shape) <= _LONGEST else None


@lru_cache(maxsize=1024)
def _form(shape: str, packed: bool) -> Form | None:
    if not (match := matched(shape, packed)):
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
    month = _WORDS.month(found["name"]) if "name" in found else int("month" not in found)
    if month is None:
        return None
    constants = -ord("0") * weights.sum(axis=0)
    constants[:3] += 0 if "year" in found else 1970, month, "day" not in found
    flags = "year" in found, "hour" in found, "either" in found, found.get("year") == "00"
    return Form(weights, constants, *flags, found.get("half", "").lower())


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


def _seconds(form: Form, fields: Fields, order: str | None) -> NDArray[np.float64]:
    year, month, day, hour, minute, second, nano, zone_hour, zone_minute = fields.T
    if form.either_order and order == "mdy":
        day, month = month, day
    elif form.either_order and form.short_year and order == "ymd":
        day, year = year, day
    if form.short_year:
        year = year + np.where(year < 69, 2000, 1900)  # as POSIX has it
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (minute < 60) & (second <= 60)
    valid &= not (order == "ymd" and form.either_order and not form.short_year)
    if form.half:
        valid &= hour <= 12
        hour = hour % 12 + 12 * (form.half == "p")
    months = (year - 1970) * 12 + month - 1
    start, end = np.array([months, months + 1]).view("M8[M]").astype("M8[D]").view(np.int64)
    days = start + day - 1
    valid &= (days < end) & (hour * 60 + minute <= 1440)  # loggers write midnight as 24:00
    whole = ((days * 24 + hour - zone_hour) * 60 + minute - zone_minute) * 60 + second
    return np.where(valid, whole + nano / 1e9, nan)


def _in_words(cell: str) -> float:
    """Read a rarer spelling, which must have a month's name and a whole year to be certain."""
    if len(cell) > _LONGEST or not re.search(r"\b[12]\d{3}\b", cell):
        return nan
    if not any(map(_WORDS.month, re.findall("[A-Za-z]{3,}", cell))):
        return nan
    try:
        time = parser.parse(cell, default=datetime(1970, 1, 1), tzinfos=lambda _, gap: gap or 0)
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    except (ValueError, ArithmeticError):
        return nan


def convert(cells: Sequence[str], order: str | None, packed: bool = False) -> NDArray[np.float64]:
    """Return seconds since 1970, or NaN. A time without a zone is UTC; a bare clock is on day 0.

    `packed` admits plain digits, such as 20240131.
    """
    seconds = np.empty(len(cells))
    for rows, form, fields in _by_shape(cells, packed):
        if form:
            seconds[rows] = _seconds(form, fields, order)
        else:
            seconds[rows] = [_in_words(cells[row]) for row in rows]
    return seconds


def form_of(cell: str) -> Form | None:
    """Return the form of a cell that is shaped like a date or a time."""
    return _form(cell.translate(_ZEROS), False) if len(cell) <= _LONGEST else None


def is_time(cell: str) -> bool:
    """Tell whether a cell is written as a date or a time."""
    return form_of(cell) is not None or not np.isnan(_in_words(cell))


def needs_order(cells: Sequence[str]) -> bool:
    """Tell whether the meaning of any cell depends on the order of day and month."""
    shapes = set("\0".join(cells).translate(_ZEROS).split("\0"))
    if not any(form and form.either_order for form in map(form_of, shapes)):
        return False
    return not np.array_equal(convert(cells, "dmy"), convert(cells, "mdy"), equal_nan=True)


def looks_year_first(cells: Sequence[str]) -> bool:
    """Tell whether dates such as 24-01-31 change more often at their end than at their start."""
    for _, form, fields in _by_shape(cells):
        if form and form.either_order and form.short_year:
            last, _, first = np.count_nonzero(np.diff(fields[:, :3], axis=0), axis=0)
            if last > first:
                return True
    return False
