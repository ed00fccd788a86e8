"""Write new times in the style of one that was read."""

import calendar
import math
import re
from dataclasses import replace
from datetime import datetime, timedelta

from streamsvm import times
from streamsvm.tables import time_reading
from streamsvm.tables.layout import Layout
from streamsvm.tables.time_reading import EXCEL_1970, UNITS
from streamsvm.times import DAY, EPOCH

_CODES = {"year": "%Y", "month": "%m", "day": "%d", "yday": "%j", "hour": "%H", "minute": "%M"}
_CODES |= {"second": "%S", "hhmm": "%H%M", "hhmmss": "%H%M%S"}
_CELLS = {"date": "(.+?)", "clock": r"(\d+:\S+(?: \D.*)?)"}


def written(seconds: float, example: str, layout: Layout) -> str:
    """Return a time as `example` is written, or in ISO 8601 if that style cannot hold it."""
    if math.isnan(seconds):
        return ""
    if (unit := layout.time_unit) in UNITS:
        value = seconds * UNITS[unit] + EXCEL_1970 * (unit == "excel")
        text = f"{value:.0f}" if abs(value) >= 1e15 else f"{value:.15g}"
        return text.replace(".", layout.marks[layout.time[0]] or ".")
    try:
        if cells := _cells(seconds, example, layout):
            own = replace(layout, time=list(range(len(cells))), marks=["."] * len(cells))
            again = time_reading.seconds(own, [[cell] for cell in cells], layout.date_order)
            if abs(again[0] - seconds) < 1e-3:
                return " ".join(cells)
        return (EPOCH + timedelta(seconds=seconds)).isoformat(" ")
    except OverflowError:  # past the year 9999
        return ""


def offset_of(example: str, order: str | None) -> float | None:
    """Return the seconds east of UTC that a time states, if it does."""
    match, _ = times.matched(example, packed=True)
    stated = [name for name in ("zone", "sign", "place") if match and match.groupdict().get(name)]
    if not match or not stated:
        return None
    local = example[: min(map(match.start, stated))].rstrip(" ([")
    there, in_utc = times.convert([local, example], order, packed=True).tolist()
    return there - in_utc if math.isfinite(there - in_utc) else None


def _cells(seconds: float, example: str, layout: Layout) -> list[str]:
    """Write each part of a time that is read in parts, or else the whole."""
    if not layout.time_parts:
        return [_like(seconds, example, layout.date_order)]
    pattern = " ".join(_CELLS.get(part, r"(\S+)") for part in layout.time_parts)
    found = re.fullmatch(pattern, example)
    if not found or not {*_CODES, *_CELLS}.issuperset(layout.time_parts):
        return []
    cells, time = [], EPOCH + timedelta(seconds=seconds)
    for part, old in zip(layout.time_parts, found.groups(), strict=True):
        if part in _CELLS:
            own = seconds % DAY if part == "clock" else seconds // DAY * DAY
            cells.append(_like(own, old, layout.date_order))
        elif old.isalpha():
            cells.append(_named(calendar.month_name[time.month], old))
        else:
            digits = time.strftime("%y" if part == "year" and len(old) == 2 else _CODES[part])
            padded = re.search(r"(?:^| )0\d", example) or part == "year"
            cells.append(str(int(digits)).zfill(len(old) if padded else 0))
    return cells


def _like(seconds: float, example: str, order: str | None) -> str:
    """Replace each field of the example, and keep its zone, its punctuation and a span's length."""
    match, end = times.matched(example, packed=True)
    start = times.convert([example], order, packed=True)[0]
    if not match or math.isnan(start):
        return example
    old = {name: example[slice(*match.span(name))] for name, on in match.groupdict().items() if on}
    offset = offset_of(example, order) or 0.0
    if end:
        until = times.convert([example[end:]], order, packed=True)[0] + seconds - start
        if (form := times.form_of(example[end:])) and math.isfinite(until):
            example = example[:end] + _like(
                until if form.has_date else until % DAY, example[end:], order
            )
    new = _fields(EPOCH + timedelta(seconds=seconds + offset), old, order)
    for name in sorted(new.keys() & old.keys(), key=match.start, reverse=True):
        example = example[: match.start(name)] + new[name] + example[match.end(name) :]
    return example


def _fields(time: datetime, old: dict[str, str], order: str | None) -> dict[str, str]:
    year, month, day = (
        time.year % 100 if len(old.get("year", "")) == 2 else time.year,
        *time.timetuple()[1:3],
    )
    if "either" in old and order == "mdy":
        day, month = month, day
    elif "either" in old and order == "ymd":
        day, year = year, day
    hour = time.hour if "year" in old else (time - EPOCH) // timedelta(hours=1)
    hour = (hour - 1) % 12 + 1 if "half" in old else hour
    numbers = {"year": year, "month": month, "day": day, "hour": hour}
    numbers |= {"minute": time.minute, "second": time.second}
    return {
        field: str(value).zfill(len(old.get(field, ""))) for field, value in numbers.items()
    } | {
        "nano": f"{time.microsecond:06}000"[: len(old.get("nano", ""))],
        "name": _named(calendar.month_name[time.month], old.get("name", "")),
        "weekday": _named(calendar.day_name[time.weekday()], old.get("weekday", "")),
        "half": _named("ap"[time.hour >= 12], old.get("half", "")),
    }


def _named(word: str, example: str) -> str:
    """Shorten a word, and set its case, as in the example."""
    word = word if len(example) > 3 else word[:3]
    return word.upper() if example.isupper() else word.lower() if example.islower() else word
