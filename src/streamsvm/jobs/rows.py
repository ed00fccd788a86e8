"""A batch of rows, as every job takes it."""

from collections.abc import Iterator
from typing import NamedTuple

from streamsvm.core.buffers import Floats


class Rows(NamedTuple):
    """Consecutive rows of a stream, with NaN for each gap.

    Attributes
    ----------
    X : (n, d) array
        The features; d is 0 for a plain series.
    y : (n,) array or None
        The labels.
    at : (n,) array or None
        The times, in seconds since 1970.
    """

    X: Floats
    y: Floats | None = None
    at: Floats | None = None

    def batches(self, size: int) -> Iterator["Rows"]:
        """Yield the rows in order, at most `size` at a time."""
        for start in range(0, len(self.X), size):
            part = slice(start, start + size)
            yield Rows(self.X[part], *(None if a is None else a[part] for a in (self.y, self.at)))
