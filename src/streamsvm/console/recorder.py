"""A picture of an endless run, in bounded memory."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamsvm.core.buffers import Floats

BUCKETS = 16_384

# The least value, the greatest, the sum and the count: how each combines, and its start.
_COMBINE = (np.fmin, np.fmax, np.add, np.add)
_EMPTY = np.array([np.nan, np.nan, 0.0, 0.0])[:, None, None]


class Series(NamedTuple):
    """One value for each bucket. `low` and `high` are NaN where `number` is 0."""

    low: Floats
    high: Floats
    total: Floats
    number: Floats

    def rolling_mean(self, span: int) -> Floats:
        """Average over the fewest newest buckets that hold `span` values, or over all so far."""
        counts = np.append(0, self.number.cumsum())
        starts = (counts.searchsorted(counts[1:] - span, "right") - 1).clip(0)
        ends, means = np.arange(1, len(starts) + 1), np.full(len(starts), np.nan)
        if len(filled := np.flatnonzero(self.number)):
            # Differences of running sums would lose every value that follows a huge one.
            totals = np.add.reduceat(np.append(self.total, 0), np.c_[starts, ends].ravel())[::2]
            part = slice(filled[0], filled[-1] + 1)
            means[part] = totals[part] / (counts[ends] - counts[starts])[part]
        return means


class Recorder:
    """Named series of numbers, kept as buckets of `width` consecutive rows.

    When the buckets, an even number, run out, neighbours merge and `width` doubles. Each keeps its
    extremes, so a spike of one row stays in sight. How rows are batched changes nothing.
    """

    names: list[str]
    rows: int
    width: int
    _cells: Floats

    def __init__(self, names: Sequence[str], buckets: int = BUCKETS) -> None:
        self.names, self.rows, self.width = list(names), 0, 1
        self._cells = np.tile(_EMPTY, (1, buckets, len(names)))

    def add(self, values: Floats) -> None:
        """Record the next rows, with a column for each name; NaN is no value."""
        count = len(self.names)
        while len(values):
            if self.rows == self._capacity:
                self._merge()
            part, values = np.split(values, [self._capacity - self.rows])
            buckets, present = (self.rows + np.arange(len(part))) // self.width, np.isfinite(part)
            places = (count * buckets[:, None] + np.arange(count))[present]
            numbers = part[present]
            terms = (numbers, numbers, numbers, np.ones(len(numbers)))
            for combine, cells, term in zip(_COMBINE, self._cells, terms, strict=True):
                combine.at(cells.reshape(-1), places, term)  # flat, `at` is ten times as fast
            self.rows += len(part)

    def extremes(self) -> Floats:
        """Return each bucket's least values and, unless a bucket is one row, its greatest."""
        return self._cells[: min(self.width, 2), : -(-self.rows // self.width)]

    def series(self, name: str) -> Series:
        """Return the buckets of one series that rows have reached."""
        return Series(*self._cells[:, : -(-self.rows // self.width), self.names.index(name)])

    @property
    def _capacity(self) -> int:
        return int(self.width * self._cells.shape[1])

    def _merge(self) -> None:
        half = self._cells.shape[1] // 2
        for combine, cells in zip(_COMBINE, self._cells, strict=True):
            cells[:half] = combine(cells[::2], cells[1::2])
        self._cells[:, half:] = _EMPTY
        self.width *= 2
