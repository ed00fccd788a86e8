"""Where buckets of rows lie along a chart: at their times if those can be trusted, else by row."""

from bisect import bisect_right

import numpy as np

from streamsvm import clock
from streamsvm.console.views import View, extremes, packed
from streamsvm.core.buffers import Floats, Ints

IN_ORDER = 0.9
"""The share of the times that must run forwards, or the chart goes by rows."""

LEAST_TIMES = 10
"""Among more, a first or last time is mistyped if it lies further off than all others span."""

GAP = 4, 2
"""A gap is longer than these multiples of the median step and of the 90th percentile."""


def axis(times: Floats, first_rows: Floats, last_rows: Floats, offset: float | None) -> View:
    """Place buckets, given each one's earliest time and its rows; any of these may be NaN."""
    buckets, trusted = np.arange(len(times), dtype=np.float64), _trusted(times)
    shown = np.full(len(times), np.nan)
    timed = np.count_nonzero(~np.isnan(times))
    ordered = timed > 0 and len(trusted) >= IN_ORDER * timed and np.ptp(times[trusted]) > 0
    x = _spread(times, trusted) if ordered else buckets + 1.0
    breaks = _gaps(x) if ordered else []
    if ordered and not np.isnan(times[-1]):  # forecasts past the last row may have no time
        label, shown[trusted] = "Time", times[trusted]
    else:
        label, shown = "Row", times
        known = np.flatnonzero(~np.isnan(first_rows))
        x = _spread(first_rows, known) if len(known) > 1 else np.fmax(first_rows, buckets + 1.0)
    dates = bool(timed) and clock.is_date(float(np.nanmax(abs(shown))))
    shift = (offset or 0.0) * dates
    return {
        "label": label,
        "dates": dates,
        "zone": _zone(offset) if dates and offset is not None else "",
        "x": packed(x + shift * (label == "Time")),
        "times": packed(shown + shift),
        "rows": extremes(first_rows, last_rows),
        "breaks": breaks,
    }


def _spread(values: Floats, known: Ints) -> Floats:
    """Return the values at the known places; others lie evenly between, or go on past the ends."""
    places = np.arange(len(values))
    pace = np.median(np.diff(values[known]) / np.diff(known))
    beyond = places - places.clip(known[0], known[-1])
    return np.asarray(np.interp(places, known, values[known]) + pace * beyond)


def _trusted(times: Floats) -> Ints:
    """Return the places of the most times that run forwards, without a stray one at either end."""
    places = np.flatnonzero(~np.isnan(times))
    if (np.diff(times[places]) < 0).any():
        places = places[_longest_rise(times[places].tolist())]
    if len(places) > LEAST_TIMES:
        first, second, before_last, last = times[places[[0, 1, -2, -1]]]
        far = before_last - second
        places = places[int(second - first > far) : len(places) - int(last - before_last > far)]
    return places


def _longest_rise(values: list[float]) -> list[int]:
    """Return the places of a longest subsequence that never falls, by patience sorting."""
    ends: list[int] = []
    before: list[int | None] = []
    for place, value in enumerate(values):
        length = bisect_right(ends, value, key=values.__getitem__)
        before.append(ends[length - 1] if length else None)
        ends[length : length + 1] = [place]
    rise = [ends[-1]]
    while (earlier := before[rise[-1]]) is not None:
        rise.append(earlier)
    return rise[::-1]


def _gaps(x: Floats) -> list[int]:
    """Return the buckets that follow a gap."""
    steps = np.diff(x)
    usual = np.quantile(steps[steps > 0], [0.5, 0.9], method="lower")
    return [int(place) + 1 for place in np.flatnonzero(steps > max(usual * GAP))]


def _zone(offset: float) -> str:
    hours, minutes = divmod(round(abs(offset) / 60), 60)
    return f"UTC{'+' if offset > 0 else '−'}{hours:02}:{minutes:02}" if offset else "UTC"
