"""Find the columns of numbers that are no sensors: the time again, and the numbers of series."""

import re
from collections.abc import Sequence

import numpy as np

from streamsvm import times
from streamsvm.tables.cells import CLOCK, NUMBER, SERIES
from streamsvm.tables.columns import Columns
from streamsvm.tables.layout import Layout
from streamsvm.tables.names import folded
from streamsvm.tables.time_choice import PART_NAMES, one_way, plain_name
from streamsvm.tables.time_reading import UNITS, from_numbers, values_of
from streamsvm.times import DAY, Seconds

_WEEKDAY = r"dow|wday|weekday|day ?of ?(?:the )?week|wochentag"
_TIMELY = re.compile(r"time|elapsed|zeit|dat[eu]|julian|\b(?:m?jd|ts|secs?|seconds?|millis)\b")
_UNIT = re.compile(r"(?:t ?)?(?:m?s|min|minute|h|hour|day|)s?")
"""Such a column is a clock only if it starts at 0: `T` may be a ramp, and `Hours` a meter."""
_METER = re.compile(
    r"run|operat|betrieb|lauf|service|total|meter|count|engine|motor|pump|\b(?:up|on) ?time"
)
"""A meter of running hours keeps pace with the clock until its machine stops."""
_SERIES = re.compile(r"series(?: ?(?:id|no|nr|number|index))?|id|idx|\w+_id")
_DISTINCT = 7  # the values that must agree with a part of the time, if the name says nothing
_MOST = 0.95  # of the rows must agree, as a few times may be wrong

Calendar = list[tuple[str, Seconds, float]]


def mark_echoes(layout: Layout, columns: Columns, at: Seconds) -> None:
    """Change the kind of such columns. `at` has the sample's times, and NaN where it has none."""
    calendar = _calendar(at)
    for j in [j for j, kind in enumerate(layout.kinds) if kind == NUMBER]:
        values, name = values_of(layout, columns, j), plain_name(layout.names[j])
        if _repeats_time(name, columns[j], values, at, calendar):
            layout.kinds[j] = CLOCK
        elif _is_series(folded(layout.names[j]), values, at):
            layout.kinds[j] = SERIES
    if calendar:  # such as the names of weekdays
        names = f"{_WEEKDAY}|day|month"
        layout.categories = [
            j for j in layout.categories if not re.fullmatch(names, plain_name(layout.names[j]))
        ]


def _repeats_time(
    name: str, cells: Sequence[str], values: Seconds, at: Seconds, calendar: Calendar
) -> bool:
    known = np.isfinite(values) & np.isfinite(at)
    if not known.any() or _METER.search(name):
        return False
    readings = [from_numbers(values, unit) for unit in UNITS]
    if np.nanmax(values) > 1e7:
        readings.append(times.convert(cells, None, packed=True))
    # A date within a day of the time may be its end, or in another zone.
    if any(((abs(date - at) <= DAY) & (at > 1e8))[known].mean() >= _MOST for date in readings):
        return True
    return _is_elapsed(name, values[known], at[known]) or any(
        _is_part(name, values[known], names, part[known], period)
        for names, part, period in calendar
    )


def _calendar(at: Seconds) -> Calendar:
    """Return for each part of a date its names, its values, and after how many it comes round."""
    if not (dated := (at > 1e8) & (at < 1e11)).any():
        return []
    at = np.where(dated, at, 0)
    moment, days, clock = at.astype("M8[s]"), at // DAY, at % DAY
    year, month = moment.astype("M8[Y]"), moment.astype("M8[M]")
    weekday = (days + 3) % 7
    thursday = (days - weekday + 3).astype("M8[D]")
    return [
        (PART_NAMES["year"], year.astype(float) + 1970, 10_000),
        (PART_NAMES["month"], month.astype(float) % 12 + 1, 12),
        (PART_NAMES["day"], days - month.astype("M8[D]").astype(float) + 1, 31),
        (PART_NAMES["yday"], days - year.astype("M8[D]").astype(float) + 1, 366),
        (PART_NAMES["hour"], clock // 3600, 24),
        (PART_NAMES["hour"], clock / 3600, 24),
        (PART_NAMES["hour"], clock // 3600 * 100 + clock // 60 % 60, 2400),
        (PART_NAMES["minute"], clock // 60 % 60, 60),
        (PART_NAMES["minute"], clock // 60, 1440),
        (PART_NAMES["second"], clock // 1 % 60, 60),
        (PART_NAMES["second"], clock, DAY),
        (f"{_WEEKDAY}|day", weekday, 7),
        (
            r"week(?: ?of ?year)?",
            (thursday - thursday.astype("M8[Y]")).astype(float) // 7 + 1,
            53,
        ),
        ("quarter", month.astype(float) % 12 // 3 + 1, 4),
    ]


def _is_part(name: str, values: Seconds, names: str, part: Seconds, period: float) -> bool:
    """A named part may count from elsewhere, or be in another zone."""
    if values.min() < 0 or values.max() > period:
        return False
    named, distinct = re.fullmatch(names, name), len(np.unique(values))
    if not named and distinct < _DISTINCT:
        return False
    if distinct > len(np.unique(part)) + 1:
        return False
    if len(name) <= 3 and np.mean(values == 0) > 0.5:  # "mm" may be rain
        return False
    shift = (values - part + 0.5) % period - 0.5
    # With a shift any steady reading would fit, such as manganese in "Mn".
    usual = round(np.median(shift)) if named and (len(name) > 3 or distinct > 1) else 0
    return bool(np.mean(abs(shift - usual) < 0.01) >= _MOST)


def _is_elapsed(name: str, values: Seconds, at: Seconds) -> bool:
    """Tell whether numbers keep pace with the time, and are named so or count seconds from 0."""
    from_zero = values.min() == 0
    timely = _TIMELY.search(name) or (from_zero and _UNIT.fullmatch(name))
    if len(np.unique(at)) < (3 if timely else _DISTINCT) or not (timely or from_zero):
        return False
    span = np.ptp(np.quantile(at, [0.05, 0.95]))
    for unit in (1e-9, 1e-6, 1e-3, 1, 60, 3600, DAY) if timely else (1e-3, 1):
        lag = np.clip(values, -1e30, 1e30) * unit - at
        if np.mean(abs(lag - np.median(lag)) < span * (0.01 if timely else 1e-5)) >= _MOST:
            return True
    return False


def _is_series(name: str, values: Seconds, at: Seconds) -> bool:
    """Tell whether whole numbers are named so, or go up by 1 just where the time starts again."""
    if not (values % 1 == 0).all():
        return False
    steps, moves = np.diff(values), np.sign(np.diff(at))
    counts = bool(np.isin(steps, (0, 1)).all()) and values[0] in (0, 1)
    restarts = moves * np.nansum(moves) < 0
    with_restarts = restarts.sum() > 1 and np.array_equal(steps != 0, restarts)
    if name == "index":  # it may be one of quality, which wanders
        return counts or one_way(steps)
    return bool(_SERIES.fullmatch(name)) or (counts and (name == "table" or with_restarts))
