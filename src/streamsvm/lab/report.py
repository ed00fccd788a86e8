"""The page that reports a run: headline figures, charts on one time axis, and tables."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.lab import pages
from streamsvm.lab.recorder import Recorder

TIME = "time"
"""The series of a recorder that holds the rows' times, or NaN."""

# Times that reach this size, in seconds from 1970, are dates; others are shown as plain numbers.
_DATES = (1e8, 1e11)


class Figure(NamedTuple):
    """A headline figure. `tone` is "good", "bad" or ""."""

    name: str
    value: str
    note: str = ""
    tone: str = ""


class Layer(NamedTuple):
    """A "line" through, or a "band" between, each bucket's extremes; `style` is a CSS class."""

    label: str
    shape: str
    style: str
    low: Floats
    high: Floats


class Plot(NamedTuple):
    """A chart over time, whose layers are drawn in order."""

    title: str
    layers: Sequence[Layer]
    note: str = ""
    from_zero: bool = False


class Shares(NamedTuple):
    """A card of names, each with a share from 0 to 1."""

    title: str
    note: str
    shares: dict[str, float]


def page(
    kind: str,
    subject: str,
    recorder: Recorder,
    figures: Sequence[Figure],
    plots: Sequence[Plot],
    shares: Shares,
    facts: dict[str, str],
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
