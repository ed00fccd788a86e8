"""The page that reports a run: headline figures, charts on one time axis, and tables."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from streamsvm.console.recorder import Recorder
from streamsvm.core.buffers import Floats
from streamsvm.web import pages

TIME = "time"
"""The series of a recorder that holds the rows' times, or NaN."""

# Times that reach this size, in seconds from 1970, are dates; others are shown as plain numbers.
_DATES = (1e8, 1e11)

# A rolling mean spans this share of the scored rows, and at least this many.
_ROLLING_SHARE, _ROLLING_LEAST = 0.025, 20


class Figure(NamedTuple):
    """A headline figure. `tone` is "good", "bad" or ""."""

    name: str
    value: str
    note: str = ""
    tone: str = ""


class Layer(NamedTuple):
    """A "line" through, or a "band" between, each bucket's extremes; `style` is a CSS class.

    A "stretch" shades the whole height of the buckets that have a value.
    """

    label: str
    shape: str
    style: str
    low: Floats
    high: Floats


class Plot(NamedTuple):
    """A chart over time, whose layers are drawn in order.

    A positive `log_from` makes the scale logarithmic; smaller values are drawn at that height.
    """

    title: str
    layers: Sequence[Layer]
    note: str = ""
    from_zero: bool = False
    log_from: float = 0.0


class Shares(NamedTuple):
    """A card of names, each with a share from 0 to 1."""

    title: str
    note: str
    shares: dict[str, float]


class Entry(NamedTuple):
    """Something that happened from one row to another, counted from 1, and the names behind it."""

    title: str
    note: str
    first: int
    last: int
    shares: dict[str, float]


class Listing(NamedTuple):
    """A card of entries. Choosing one zooms the plots to it."""

    title: str
    note: str
    entries: Sequence[Entry]


def counted(rows: int | str) -> str:
    """Write a number of rows, or a duration as it is."""
    return rows if isinstance(rows, str) else f"{rows:,} row{'s' * (rows != 1)}"


def rolling_span(scored: int) -> int:
    """Return how many values a rolling mean should span, in a run that has this many."""
    return max(_ROLLING_LEAST, int(round(_ROLLING_SHARE * scored, -1)))


def render(
    kind: str,
    subject: str,
    recorder: Recorder,
    figures: Sequence[Figure],
    plots: Sequence[Plot],
    shares: Shares,
    facts: dict[str, str],
    listing: Listing | None = None,
) -> str:
    """Return a page that works offline. The first plot is the tallest."""
    data = {
        "axis": _axis(recorder),
        "plots": [
            {**plot._asdict(), "layers": [_drawn(layer) for layer in plot.layers]} for plot in plots
        ],
    }
    return pages.render(
        "report.html",
        ["report", "timeline", "calendar", "chart", "dom"],
        data,
        kind=kind,
        subject=subject,
        figures=figures,
        plots=plots,
        shares=shares,
        facts=facts,
        listing=listing,
        width=recorder.width,
    )


def _axis(recorder: Recorder) -> dict[str, Any]:
    """Place each bucket: at its first time if the rows have times, or else at its first row."""
    times = recorder.series(TIME).low
    buckets, timed = np.arange(len(times)), np.flatnonzero(~np.isnan(times))
    kind, x = "Row", 1.0 + recorder.width * buckets
    known = np.maximum.accumulate(times[timed])  # a clock that steps back stands still
    if len(known) and known[-1] > known[0]:
        # Rows before the first time or past the last, such as forecasts, go at the mean pace.
        pace = (known[-1] - known[0]) / (timed[-1] - timed[0])
        x = np.interp(buckets, timed, known) + pace * (buckets - buckets.clip(timed[0], timed[-1]))
        kind = "Date" if _DATES[0] < abs(x).max() < _DATES[1] else "Time"
    return {"kind": kind, "x": x.tolist(), "rows": recorder.rows, "width": recorder.width}


def _drawn(layer: Layer) -> dict[str, Any]:
    same = np.array_equal(layer.low, layer.high, equal_nan=True)
    ends = {"low": _rounded(layer.low), "high": None if same else _rounded(layer.high)}
    return layer._asdict() | ends


def _rounded(values: Floats) -> list[float | None]:
    return [float(f"{value:.9g}") if math.isfinite(value) else None for value in values.tolist()]
