"""Choose from a sample the column, or the columns, that give the time."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from streamsvm import times
from streamsvm.tables.cells import CLOCK, COUNTER, NUMBER, TEXT, TIME, TIME_NAME
from streamsvm.tables.columns import Columns
from streamsvm.tables.errors import TableError, quoted
from streamsvm.tables.layout import Layout
from streamsvm.tables.names import folded
from streamsvm.tables.options import DATE_ORDERS, ReadOptions
from streamsvm.tables.time_reading import seconds, values_of
from streamsvm.times import DAY, Seconds

PART_NAMES = {
    "year": r"yy|yyyy|yr|year|jahr|a[nñ]o|ann[ée]e",
    "month": r"mm?|mo|mon|mnth|month|monat|m[eê]s|mois",
    "day": r"dd?|dy|da|day|day ?of ?month|tag|d[ií]a|jour",
    "yday": r"doy|ddd|[jy]?day|day ?of ?year|julian(?: ?day)?",
    "hour": r"hh|hr|he|hour ?(?:ending|of ?day|minute)?|stunde|hora|heure|hhmm(?:ss)?|hr ?mn|time",
    "minute": r"mm|mi|mn|min|minute|minuto",
    "second": r"ss|sec|second|sekunde",
}
_NEXT = {
    "year": ("month", "yday"),
    "month": ("day",),
    "day": ("hour",),
    "yday": ("hour",),
    "date": ("hour",),
    "serial": ("hour",),
    "hour": ("minute",),
    "minute": ("second",),
}
_DOTTED = re.compile(r"\s*(?:\d\d?\.\d\d\.\d\d)?\s*")
_COMPACT = re.compile(r"\s*(?:(?:19|20)\d{6}(?:\d\d){0,3})?\s*")
_EVENT = re.compile(r"\bsun|duration|dauer|offset|\b(?:max|min|peak)")  # no clock of the row itself
_DAY_ZERO = re.compile(r"\s*(?:1899-12-3.|1900-01-01|\d\d[./]\d\d[./]1899)[T ]")
"""The date that spreadsheets and databases put before a time of day."""
_NUMERIC = (NUMBER, COUNTER)
_LEAD = 0.3  # of parts of a time, which may start again for each series after two steps
_MANY = 10  # the steps that show a column to be a clock, even if another takes more


def plain_name(name: str) -> str:
    """Return a name without its unit, its zone and its punctuation."""
    return re.sub(r"[(\[].*|\b(?:utc|gmt|local)\b", "", re.sub("[_#.]", " ", folded(name))).strip()


def one_way(steps: Seconds, lead: float = 0.8) -> bool:
    """Tell whether one direction leads by this share of the steps that move at all."""
    signs = np.sign(np.nan_to_num(steps))
    return bool(abs(signs.sum()) >= lead * abs(signs).sum())


def decide_time(layout: Layout, columns: Columns, options: ReadOptions) -> None:
    """Set the time columns, what each holds and, for one of numbers, the unit."""
    layout.date_order = options.date_order
    if options.time is None:
        chosen = _advancing(list(_candidates(layout, columns)), columns) or layout
    else:
        chosen = layout if options.time.lower() == "none" else _given(layout, columns, options.time)
    layout.time, layout.time_parts = chosen.time, chosen.time_parts
    layout.time_unit = chosen.time_unit and (options.time_unit or chosen.time_unit)
    for j in layout.time:  # a part such as the hour can still be named as a feature
        layout.kinds[j] = CLOCK if layout.time_parts and layout.kinds[j] in _NUMERIC else TIME
    layout.unproven = [j for j in layout.unproven if j not in layout.time]


def _given(layout: Layout, columns: Columns, option: str) -> Layout:
    """Take the parts for what their names say, or else as going from the largest down."""
    whole = folded(option) in map(folded, layout.names)
    found = [layout.index(name) for name in ([option] if whole else option.split("+"))]
    numeric = [j for j in found if layout.kinds[j] in _NUMERIC]
    if len(found) == 1 and numeric:
        return replace(layout, time=found, time_unit=_unit(layout, columns, found[0], certain=True))
    if not numeric:
        return _joined(layout, columns, found)
    parts: list[str] = []
    for j in found:
        if whole_part := "date" if layout.kinds[j] == TIME else _date_in(layout, columns, j):
            parts.append("clock" if parts else whole_part)
            continue
        usual = _NEXT.get(parts[-1], ()) if parts else ("year",)
        named = [p for p in (*usual, *PART_NAMES) if p not in parts and _is_named(layout, j, p)]
        if not (fitting := named or [part for part in usual if part not in parts]):
            raise TableError(
                f"--time {quoted(option)}: it is not clear what {quoted(layout.names[j])} holds. "
                "Give the parts from the largest down, as in Year+Month+Day+Hour."
            )
        beyond_months = fitting[0] == "month" and (values_of(layout, columns, j) > 12).any()
        parts.append("yday" if beyond_months else _as_held(fitting[0], layout, columns, j))
    if "month" in parts and "year" not in parts:
        raise TableError(f"--time {quoted(option)} has a month but no year; add its column.")
    if "month" not in parts:
        parts = ["yday" if part == "day" else part for part in parts]
    return replace(layout, time=found, time_parts=parts)


def _is_named(layout: Layout, j: int, part: str) -> bool:
    return bool(re.fullmatch(PART_NAMES[part], plain_name(layout.names[j])))


def _date_in(layout: Layout, columns: Columns, j: int) -> str | None:
    """Return the part that a column of numbers is, if they are dates."""
    if _is_compact(columns, j):
        return "date"
    named = re.search("dat[eu]|fecha", folded(layout.names[j]))
    return "serial" if named and _unit(layout, columns, j) == "excel" else None


def _as_held(part: str, layout: Layout, columns: Columns, j: int) -> str:
    """Tell an hour from a spreadsheet's fraction of a day, and from a clock such as 1405."""
    if plain_name(layout.names[j]) == "time" and _are_days(values := values_of(layout, columns, j)):
        return part if (values > 1).any() else "fraction"
    width = max(len(re.sub(r"[.,].*|\D", "", cell)) for cell in columns[j])
    return part if part != "hour" or width < 3 else "hhmm" if width < 5 else "hhmmss"


def _joined(layout: Layout, columns: Columns, found: list[int]) -> Layout:
    """Read columns as one text, unless the date has a clock of its own or the clock is a span."""
    if len(found) == 2:
        date, clock = (max(columns[j], key=len).strip() for j in found)
        form, span = times.form_of(date), times.matched(clock)[1]
        if times.is_time(clock) and (span or _DAY_ZERO.match(clock) or (form and form.has_clock)):
            return replace(layout, time=found, time_parts=["date", "clock"])
    return replace(layout, time=found)


def _candidates(layout: Layout, columns: Columns) -> Iterator[Layout]:
    """Yield the layouts that have a time, the likeliest first."""
    found = [j for j, kind in enumerate(layout.kinds) if kind == TIME]
    forms = {j: list(filter(None, map(times.form_of, columns[j]))) for j in found}
    clocks = [j for j in found if forms[j] and not any(form.has_date for form in forms[j])]
    clocks += [j for j in found if all(map(_DAY_ZERO.match, filter(None, columns[j]))) and forms[j]]
    dotted = [j for j in found if forms[j] and all(map(_DOTTED.fullmatch, columns[j]))]
    for j in dotted:  # 18.00.00 has the shape of a date, but beside one it is a clock
        if ({j - 1} | ({j + 1} - set(dotted))) & (set(found) - set(clocks)):
            clocks.append(j)
    dates = [j for j in found if j not in clocks]
    clocks = [j for j in clocks if not (dates and _EVENT.search(plain_name(layout.names[j])))]
    # InfluxDB's bounds of the query come first, and one row cannot show that they stand still.
    for j in sorted(dates, key=lambda j: layout.names[j] in ("_start", "_stop")):
        alone = replace(layout, time=[j])
        if not _whole_days(_best_reading(alone, columns)):
            yield alone
        elif clocks and (len(columns[j]) > 1 or not any(form.has_clock for form in forms[j])):
            yield _joined(layout, columns, [j, min(clocks, key=lambda k: (abs(k - j), -k))])
        else:
            yield _extended(replace(alone, time_parts=["date"]), columns, clocks) or alone
    numeric = [j for j, kind in enumerate(layout.kinds) if kind in _NUMERIC]
    for j in numeric:
        start = _date_in(layout, columns, j) or "year" * _is_named(layout, j, "year")
        begun = replace(layout, time=[j], time_parts=[start])
        if not start or not _whole_days(_best_reading(begun, columns)):
            continue
        longer = _extended(begun, columns, clocks)
        if longer and one_way(np.diff(_best_reading(longer, columns)), _LEAD):
            yield longer
    if not dates:
        yield from (replace(layout, time=[j]) for j in clocks)
    for j in numeric:
        name = folded(layout.names[j])
        named = TIME_NAME.fullmatch(name) or re.search(
            "(?:^|time.?)stamp(?!ing)|stamp$|epoch|unix", name
        )
        likely = named or (
            (j == 0 or re.search("time|dat|zeit|yy", name)) and _is_compact(columns, j)
        )
        if likely and (unit := _unit(layout, columns, j)):
            alone = replace(layout, time=[j], time_unit=unit)
            if TIME_NAME.fullmatch(name) or j or _advance(seconds(alone, columns, None)) > 1:
                yield alone


def _extended(begun: Layout, columns: Columns, clocks: list[int]) -> Layout | None:
    """Add to a year or a date each smaller part that a column's name and values show."""
    last, at = begun.time_parts[-1], _best_reading(begun, columns)
    for part in _NEXT.get(last, ()):
        options = [(j, "clock") for j in clocks if part == "hour"] + [
            (j, _as_held(part, begun, columns, j))
            for j, kind in enumerate(begun.kinds)
            if kind in (*_NUMERIC, TEXT) and j not in begun.time and _is_named(begun, j, part)
        ]
        for j, held in options:
            longer = replace(begun, time=[*begun.time, j], time_parts=[*begun.time_parts, held])
            finer = _best_reading(longer, columns)
            # Unless it puts rows of the same time in order, a column called "min" is a minimum.
            within = np.diff(finer)[np.diff(at) == 0]
            more = len(np.unique(finer)) > len(np.unique(at))
            needed = len(set(columns[j])) == 1 or (more and one_way(within, _LEAD))
            elapsed = held == "hour" and plain_name(begun.names[j]) == "time"
            readable = np.isfinite(finer).sum() > 0.9 * np.isfinite(at).sum()
            if (
                readable
                and not elapsed
                and (needed or part == "day" or (last == "year" and len(at) < _MANY))
            ):
                return _extended(longer, columns, clocks) or longer
    return None


def _advancing(candidates: list[Layout], columns: Columns) -> Layout | None:
    """Return the first that advances, unless another does so in far more steps."""
    readings = [_best_reading(candidate, columns) for candidate in candidates]
    most = max(map(_advance, readings), default=0)
    for candidate, at in zip(candidates, readings, strict=True):
        if _advance(at) >= (most / 2 if _whole_days(at) else min(most / 2, _MANY)):
            return candidate
    return None


def _best_reading(layout: Layout, columns: Columns) -> Seconds:
    orders = [layout.date_order] if layout.date_order else list(DATE_ORDERS)
    return min(
        (seconds(layout, columns, order) for order in orders), key=lambda at: np.isnan(at).sum()
    )


def _advance(at: Seconds) -> int:
    """Count the steps to new times in the main direction, which is back if the newest is first."""
    at = at[np.isfinite(at)]
    return min(len(np.unique(at)) - 1, abs(int(np.sign(np.diff(at)).sum()))) if len(at) else 0


def _whole_days(at: Seconds) -> bool:
    return not (at % DAY > 0).any()


def _is_compact(columns: Columns, j: int) -> bool:
    """Tell whether a column's numbers are dates such as 2024013114, but for a rare slip."""
    filled = [cell for cell in columns[j] if cell.strip()]
    if not filled or not _COMPACT.fullmatch(filled[0]):
        return False
    return bool(np.isfinite(times.convert(filled, None, packed=True)).mean() > 0.95)


def _are_days(values: Seconds) -> bool:
    """Tell whether long fractions, such as that of 45322.041667, are whole minutes or seconds."""
    milli, second, minute = (abs(values * k - np.round(values * k)) for k in (1000, DAY, 1440))
    return bool((milli > 0.01).any() and ((second < 0.05) | (minute < 0.01)).mean() > 0.95)


def _unit(layout: Layout, columns: Columns, j: int, certain: bool = False) -> str | None:
    """Return the unit of numbers that are times; None if they are not `certain` to be, nor seem."""
    if _is_compact(columns, j):
        return "compact"
    name, values = folded(layout.names[j]), values_of(layout, columns, j)
    values = values[np.isfinite(values)]
    size = np.median(values) if len(values) else 0.0
    for unit, least in ("ns", 1e17), ("us", 1e14), ("ms", 1e11), ("s", 1e8):
        if size >= least:
            return unit
    stated = re.search(r"[ _(\[]([mun]?s)(?:ec)?[)\]]?$", name)
    dated = re.search("dat|stamp|stempel|fecha", name) or (not stated and _are_days(values))
    if 20_000 < size < 80_000 and dated:
        return "excel"
    return (stated[1] if stated else "s") if certain or one_way(np.diff(values)) else None
