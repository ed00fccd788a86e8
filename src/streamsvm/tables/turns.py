"""Holding the last value of tags that take turns with the others."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

_RARE = 5  # a tag that waits more rows than this, for each tag there is, is never held
_OVERDUE = 3  # nor is any after so many of its usual waits


def held(
    rows: int, row: Ints, column: Ints, apart: NDArray[Any], past: Ints, tags: int
) -> tuple[Ints, Ints, Ints]:
    """Say which report each cell of some rows shows.

    Tags that share their times keep their gaps, as in a wide file. So do rare ones, and one that
    has stopped, which would seem stuck.

    Parameters
    ----------
    row, column, apart : arrays (reports,)
        Where each report lies, in the order of the rows, and whether few others came with it.
    past : array (4, columns)
        Each column's reports so far, those made apart, the rows from its first to its last, and
        the row of that last, which is negative.

    Returns
    -------
    shown, newest, past
        For each cell and for each column, a place among the columns' earlier values followed by
        the reports, or −1 for a gap; and `past` for the next rows.
    """
    width = past.shape[1]
    order = np.argsort(column := np.append(np.arange(width), column), kind="stable")
    column, row, starts = column[order], np.append(past[3], row)[order], order < width

    def running(earlier: Ints, added: NDArray[Any]) -> Ints:
        sums = np.cumsum(terms := np.where(starts, earlier[column], added))
        return np.asarray(sums - (sums - terms)[starts][column])

    reports = running(past[0], np.ones(len(row), np.int64))
    alone = running(past[1], np.append(np.zeros(width, bool), apart)[order])
    span = running(past[2], np.diff(row, prepend=0) * (reports > 1))
    wait = span / np.maximum(reports - 1, 1)
    turns = (2 * alone > reports) & (wait > 1.5) & (wait <= _RARE * tags)
    ends, begin = np.roll(starts, -1), np.maximum(row, 0)
    following = np.where(ends, rows, np.roll(row, -1))
    until = np.clip(row + 1 + (turns * _OVERDUE * wait).astype(np.int64), begin, following)
    places = np.column_stack([order, np.full(len(order), -1)])
    shown = np.repeat(places, np.column_stack([until - begin, following - until]).ravel())
    after = np.array([reports, alone, span, row - rows])[:, ends]
    return shown.reshape(width, rows).T, order[ends], after
