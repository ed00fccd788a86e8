"""The parts of a page. A view is plain data, which the page's script draws."""

import base64
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from streamsvm.core.buffers import Floats

View = dict[str, Any]

# A rolling mean spans this share of the scored rows, and at least this many.
_ROLLING_SHARE, _ROLLING_LEAST = 0.025, 20


class Figure(NamedTuple):
    """A headline figure. `tone` is "good", "bad" or ""."""

    name: str
    value: str
    note: str = ""
    tone: str = ""


class Line(NamedTuple):
    """A key in the overview. The greatest `rank` comes first; `cells` are its figures."""

    rank: tuple[float, ...]
    state: str
    tone: str
    text: str
    cells: Sequence[str]
    acceptable: bool = False


class Layer(NamedTuple):
    """A "line" through, or a "band" between, each bucket's extremes; `style` sets its look.

    A "stretch" shades the whole height of the buckets that have a value. The cursor is drawn to the
    spikes and the lone values of a layer that is `sought`.
    """

    label: str
    shape: str
    style: str
    low: Floats
    high: Floats
    sought: bool = False


def plot(
    title: str,
    layers: Sequence[Layer],
    note: str = "",
    from_zero: bool = False,
    log_from: float = 0.0,
) -> View:
    """Return a chart whose layers are drawn in order.

    A positive `log_from` makes the scale logarithmic; smaller values are drawn at that height.
    """
    drawn = [layer._asdict() | extremes(layer.low, layer.high) for layer in layers]
    return {"title": title, "layers": drawn, "note": note, "zero": from_zero, "floor": log_from}


def extremes(low: Floats, high: Floats) -> View:
    """Pack the ends of buckets; `high` is left out if it adds nothing."""
    same = np.array_equal(low, high, equal_nan=True)
    return {"low": packed(low), "high": None if same else packed(high)}


def packed(values: Floats) -> str:
    """Return numbers with all their digits, and NaN, as text."""
    return base64.b64encode(values.astype("<f8").tobytes()).decode()


def counted(rows: int | str) -> str:
    """Write a number of rows, or a duration as it is."""
    return rows if isinstance(rows, str) else f"{rows:,} row{'s' * (rows != 1)}"


def rolling_span(scored: int) -> int:
    """Return how many values a rolling mean should span, in a run that has this many."""
    return max(_ROLLING_LEAST, int(round(_ROLLING_SHARE * scored, -1)))
