"""Lagged labels, as they were known when a row was predicted."""

import numpy as np

from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.jit import jit, jit_inline


@jit
def look_up(ids: Ints, known: Ints, y: Floats, rows: Ints, offsets: Ints, out: Floats) -> None:
    """Write the lags of each row into `out`, of shape (rows, offsets); NaN where there is none.

    Label j belongs to row `ids[j]` (ascending), and may be used from row `known[j]` on. The lag at
    offset 0 is the newest label that a row may use. The lag at offset k is the newest that it may
    use from k or more rows before that label's row, so that a gap shifts no other lag.
    """
    for r, row in enumerate(rows):
        anchor = _newest(ids, known, row, row)
        for c, offset in enumerate(offsets):
            j = _newest(ids, known, ids[anchor] - offset, row) if anchor >= 0 else -1
            out[r, c] = y[j] if j >= 0 else np.nan


@jit_inline
def _newest(ids: Ints, known: Ints, latest: int, row: int) -> int:
    low, high = 0, len(ids)
    if high and ids[high - 1] - ids[0] == high - 1:  # every row has a label
        low = high = min(max(latest - ids[0] + 1, 0), high)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ids[middle] <= latest else (low, middle)
    while low > 0 and known[low - 1] > row:
        low -= 1
    return low - 1
