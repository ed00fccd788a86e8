"""Write new times in the style of one that was read."""

import calendar
import math
import re
from datetime import datetime, timedelta

from streamsvm.tables import times
from streamsvm.tables.layout import Layout

_EPOCH = datetime(1970, 1, 1)


def written(seconds: float, example: str, layout: Layout) -> str:
    """Return a time as `example` is written, or in ISO 8601 if that style cannot hold it."""
    if math.isnan(seconds):
        return ""
    if (unit := layout.time_unit) in times.PER_SECOND or unit == "excel":
        return _number(seconds, str(unit), layout.marks[layout.time[0]] or ".")
    packed = unit == "compact"
    try:
        if match := times.matched(times.shape_of(example), packed):
            text = _like(seconds, example, match, layout.date_order)
            if abs(times.convert([text], layout.date_order, packed)[0] - seconds) < 1e-3:
                return text
        return (_EPOCH + timedelta(seconds=seconds)).isoformat(" ")
    except OverflowError:  # past the year 9999
        return ""


def _number(seconds: float, unit: str, mark: str) -> str:
    if unit == "excel":
        value = seconds / 86_400 + times.EXCEL_1970
    else:
        value = seconds * times.PER_SECOND[unit]
    return (f"{value:.0f}" if abs(value) >= 1e15 else f"{value:.15g}").replace(".", mark)


def _like(seconds: float, example: str, match: re.Match[str], order: str | None) -> str:
    """Replace each field of the example, and keep its zone and its punctuation."""
    old = {name: example[slice(*match.span(name))] for name, on in match.groupdict().items() if on}
    offset = 3600 * int(old.get("zone_hour", 0)) + 60 * int(old.get("zone_minute", 0))
    local = _EPOCH + timedelta(seconds=seconds + (-offset if old.get("sign") == "-" else offset))
    new = _fields(local, old, order)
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
    hour = (time.hour - 1) % 12 + 1 if "half" in old else time.hour
    numbers = {"year": year, "month": month, "day": day, "hour": hour}
    numbers |= {"minute": time.minute, "second": time.second}
    name, half = calendar.month_name[time.month], "ap"[time.hour >= 12]
    return {
        field: str(value).zfill(len(old.get(field, ""))) for field, value in numbers.items()
    } | {
        "nano": f"{time.microsecond:06}000"[: len(old.get("nano", ""))],
        "name": _cased(name if len(old.get("name", "")) > 3 else name[:3], old.get("name", "")),
        "half": _cased(half, old.get("half", "")),
    }


def _cased(word: str, example: str) -> str:
    return word.upper() if example.isupper() else word.lower() if example.islower() else word
