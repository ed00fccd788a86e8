"""A batch of rows, as every job takes it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsvm.core.buffers import Floats, Ints


class Rows(NamedTuple):
    """Consecutive rows of a stream, with NaN for each gap.

    Attributes
    ----------
    X : (n, d) array
        The features; d is 0 for a plain series. It is an array of objects if some hold text.
    y : (n,) array or None
        The labels.
    at : (n,) array or None
        The times, in seconds since 1970.
    labels : (k, 3) array or None
        Labels that come apart from the rows, and are new: time, value, and time known.
    """

    X: NDArray[Any]
    y: Floats | None = None
    at: Floats | None = None
    labels: Floats | None = None

    def part(self, which: "slice | Ints") -> "Rows":
        """Return some of the rows, without `labels`."""
        return Rows(self.X[which], *(None if a is None else a[which] for a in (self.y, self.at)))

    def batches(self, size: int) -> Iterator["Rows"]:
        """Yield the rows in order, at most `size` at a time."""
        for start in range(0, len(self.X), size):
            yield self.part(slice(start, start + size))


def groups(keys: Sequence[str]) -> dict[str, list[int]]:
    """Return the places of each key's rows."""
    places: dict[str, list[int]] = {}
    for place, key in enumerate(keys):
        places.setdefault(key, []).append(place)
    return places


def joined(results: list[Any]) -> Any:
    """Concatenate named tuples of arrays."""
    if len(results) == 1:
        return results[0]
    return results[0]._make(map(np.concatenate, zip(*results, strict=True)))
