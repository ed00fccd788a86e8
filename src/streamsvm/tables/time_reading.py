"""Read the time from one column or several, and find the order of day, month and year."""

from collections.abc import Iterable, Sequence

import numpy as np

from streamsvm import times
from streamsvm.tables import numbers
from streamsvm.tables.columns import Columns
from streamsvm.tables.errors import TableError, quoted
from streamsvm.tables.layout import Layout
from streamsvm.tables.rows import CellRows
from streamsvm.times import DAY, Seconds

UNITS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9, "excel": 1 / DAY}
"""How much a time that is a number grows in a second."""

EXCEL_1970 = 25_569  # days
LENGTHS = {"fraction": DAY, "hour": 3600, "minute": 60, "second": 1}

_UNREAD = 10.0  # the roughness of a date that an order cannot read
_LEAD = 2.0  # the roughness that decides: that of one step seven times as long as usual


def values_of(layout: Layout, columns: Columns, j: int) -> Seconds:
    """Return the numbers of a column, without counting its gaps."""
    return numbers.convert(columns[j], layout.marks[j] or ".", True, numbers.Missing(()))[0]


def from_numbers(values: Seconds, unit: str) -> Seconds:
    """Return the seconds since 1970 of numbers in one of `UNITS`."""
    if unit == "excel":
        return np.round(np.where(abs(values) < 1e7, values - EXCEL_1970, np.nan) * DAY, 3)
    return values / UNITS[unit]


def as_written(layout: Layout, columns: Columns) -> list[str]:
    """Return the times as text, with a space between their parts."""
    parts = [map(str.strip, columns[j]) for j in layout.time]
    if len(parts) == 1:
        return list(parts[0])
    return list(map(str.strip, map(" ".join, zip(*parts, strict=True))))


def seconds(layout: Layout, columns: Columns, order: str | None) -> Seconds:
    """Return the rows' times in seconds since 1970, or NaN."""
    if layout.time_unit in UNITS:
        return from_numbers(values_of(layout, columns, layout.time[0]), layout.time_unit)
    if layout.time_parts:
        return _from_parts(layout, columns, order)
    at = times.convert(_dates(layout, columns), order, packed=layout.time_unit == "compact")
    for j in layout.time[1:]:  # a date without its time is not midnight
        at[[row for row, cell in enumerate(columns[j]) if not cell.strip()]] = np.nan
    return at


def _from_parts(layout: Layout, columns: Columns, order: str | None) -> Seconds:
    at = np.zeros(len(columns[0]))
    date = {"month": np.ones(len(at), np.int64), "day": np.ones(len(at), np.int64)}
    for j, part in zip(layout.time, layout.time_parts, strict=True):
        if part in ("date", "clock"):
            own = times.convert(columns[j], order, packed=True)
            at += np.where((own < -2e9) & (part == "clock"), own % DAY, own)  # dated 1899 or 1900
            continue
        values = values_of(layout, columns, j)
        for row in np.flatnonzero(np.isnan(values)).tolist() if part == "month" else ():
            values[row] = times.WORDS.month(columns[j][row].strip()) or np.nan
        values[(values < 0) | (values > 1e6)] = np.nan
        if part in LENGTHS:
            own = np.round(values * LENGTHS[part], 3 if part == "fraction" else 9)
            at += np.where(own <= DAY, own, np.nan)
        elif part == "serial":
            at += from_numbers(values, "excel")
        elif part == "yday":
            at += np.where((values >= 1) & (values < 367), (values - 1) * DAY, np.nan)
        elif part in ("hhmm", "hhmmss"):
            hour, rest = np.divmod(values * (100 if part == "hhmm" else 1), 10_000)
            minute, second = np.divmod(rest, 100)
            valid = (hour <= 24) & (minute < 60) & (second < 60)
            at += np.where(valid, hour * 3600 + minute * 60 + second, np.nan)
        else:
            at[values % 1 != 0] = np.nan
            date[part] = np.nan_to_num(values).astype(np.int64)
    if "year" in date:
        short, long = (times.midnights(**date, short_year=short) for short in (True, False))
        at += np.where(date["year"] < 100, short, long)
    return at


def _dates(layout: Layout, columns: Columns) -> Sequence[str]:
    """Return the cells that hold the dates."""
    if layout.time_parts or len(layout.time) == 1:
        return columns[layout.time[0]]
    return as_written(layout, columns)


def needs_order(layout: Layout, columns: Columns) -> bool:
    """Tell whether the meaning of any row's time depends on the order of day and month."""
    return times.needs_order(_dates(layout, columns))


def find_order(layout: Layout, batches: Iterable[CellRows]) -> str:
    """Return the one order in which the times run on, reading no further than needed to tell."""
    roughness, ends = dict.fromkeys(("dmy", "mdy", "ymd"), 0.0), np.zeros(2, int)
    last, doubt, best, orders = CellRows([], []), None, None, ["dmy", "mdy"]
    for batch in batches:
        if last.lines and last.lines[0] < batch.lines[0]:  # the step between two batches counts
            batch = CellRows(last.cells + batch.cells, last.lines + batch.lines)
        last, columns = CellRows(batch.cells[-1:], batch.lines[-1:]), batch.columns()
        dates = _dates(layout, columns)
        at = {order: seconds(layout, columns, order) for order in roughness}
        for order in roughness:
            roughness[order] += _roughness(at[order])
        if (changes := times.changes_at_ends(dates)) is not None:
            ends += changes
        # The year comes first only if the other end changes at least as often.
        orders = ["ymd"] * bool(0 < ends[1] >= ends[0]) + ["dmy", "mdy"]
        if "ymd" not in orders:
            _require_one_order(batch.lines, dates, at["dmy"], at["mdy"])
        first, second, *_ = sorted(orders, key=roughness.__getitem__)
        best = first if roughness[second] - roughness[first] > _LEAD else None
        if best and (changes is None or ends.any()):
            return best
        differing = np.flatnonzero(np.nan_to_num(at["dmy"]) != np.nan_to_num(at["mdy"]))
        doubt = doubt or next(((batch.lines[i], dates[i]) for i in differing.tolist()), None)
    if best or not doubt:
        return best or "dmy"
    raise TableError(
        f"Line {doubt[0]:,}: the date {quoted(doubt[1])} can be read in more than one order, and "
        f"no other date tells. Add --date-order {', '.join(orders[:-1])} or mdy (d is the day, m "
        "the month, y the year)."
    )


def _roughness(at: Seconds) -> float:
    """Measure how far times are from running on in equal steps."""
    steps = abs(np.diff(at[~np.isnan(at)]))
    sizes = np.log(steps[steps > 0])
    uneven = abs(sizes - np.median(sizes)).sum() if len(sizes) else 0.0
    return float(uneven + _UNREAD * np.isnan(at).sum())


def _require_one_order(lines: list[int], dates: Sequence[str], dmy: Seconds, mdy: Seconds) -> None:
    """Refuse dates in both orders, unless those in one are so few as to be slips."""
    only = [np.flatnonzero(np.isnan(a) & ~np.isnan(b)) for a, b in ((mdy, dmy), (dmy, mdy))]
    if 20 * min(map(len, only)) > max(map(len, only)):
        a, b = (f"{quoted(dates[rows[0]])} on line {lines[rows[0]]:,}" for rows in only)
        raise TableError(
            f"{a} has the day first, but {b} the month. Correct the file, or choose with "
            "--date-order dmy or mdy."
        )
