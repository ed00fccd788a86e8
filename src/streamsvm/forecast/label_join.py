"""Labels that are kept apart from the rows, and joined to them by time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from streamsvm.clock import LEAP
from streamsvm.core.buffers import Floats, Ints

NO_ROW = -1

WITNESSES = 8
"""The rows that must bear out a leap over labels. So many with a mistyped year cost no others."""


class Leap(NamedTuple):
    """A long step in time: the row before it, the usual interval until then, and where it ends."""

    time: float
    row: int
    interval: float
    end: float


@dataclass
class LabelJoin:
    """Gives each label to the last row at or before its time, once the label is known.

    `match` each batch of rows, and before predicting a row `release` what is due at its time. A
    label's row is certain only once a later row is seen, so no label is due at its own time. Rows
    without a time, or behind an earlier row's time, take no label. Nothing is kept for each row.

    If the times return from a leap, the rows since were strays: their times were wrong. The labels
    of the stretch that strays should have covered join no row.

    Attributes
    ----------
    time, value, known, row, row_time : arrays
        The labels not yet released, in the order in which they fall due.
    newest_time, newest_row : float, int
        The row that takes labels from its time on, unless a later one comes.
    interval : float
        The usual step between rows; 0 until there is one.
    doubted_until : int
        The first row that may rely on the last `leap`.
    """

    time: Floats
    value: Floats
    known: Floats
    row: Ints
    row_time: Floats
    newest_time: float = -math.inf
    newest_row: int = NO_ROW
    interval: float = 0.0
    leap: Leap | None = None
    doubted_until: int = 0
    strays: int = 0

    @classmethod
    def empty(cls) -> Self:
        """Return a join that has no label yet."""
        return cls(np.empty(0), np.empty(0), np.empty(0), np.empty(0, np.int64), np.empty(0))

    def add(self, lines: Floats, row_at: Callable[[float], int | None]) -> None:
        """Take lines of time, value and time known, in any order. None is known before its time.

        `row_at` finds the row of a label whose time the rows have passed already.
        """
        time, value, known = lines.T
        found = [row_at(t) if t <= self.newest_time else None for t in time.tolist()]
        row = np.array([NO_ROW if each is None else each for each in found], np.int64)
        self.row_time = np.append(self.row_time, np.where(row == NO_ROW, np.nan, time))
        self.known = np.append(self.known, np.maximum(known, time))
        self.time, self.value = np.append(self.time, time), np.append(self.value, value)
        self.row = np.append(self.row, row)
        self._keep(np.lexsort((self.time, self.known)))

    def __len__(self) -> int:
        return len(self.time)

    def match(self, first: int, at: Floats) -> Iterator[float]:
        """Find the labels of rows `first`, `first` + 1, … that have these times.

        Yields the time to `release` by at each row. It stands still while a leap is in doubt, so
        that a mistyped year does not make every label due.
        """
        starts, nows = [(self.newest_time, self.newest_row)], list[float]()
        for row, time in enumerate(at.tolist(), first):
            if self.leap and self._returns(self.leap, row, time):
                self._assign(starts)
                yield from nows
                self._undo(self.leap, row)
                starts, nows = [(self.newest_time, self.newest_row)], []
            if time >= self.newest_time:
                starts += self._advance(row, time)
            elif self.newest_time - time > LEAP * self.interval:
                self.strays += 1
            if self.leap and row < self.doubted_until:
                time = math.nextafter(self.leap.time, math.inf)
            nows.append(time)
        self._assign(starts)
        yield from nows

    def release(self, now: float, *, ended: bool = False) -> Iterator[tuple[int, float, float]]:
        """Remove and return the row, value and row's time of each label that is due at `now`.

        If the rows have `ended`, the last one's own label is due as well.
        """
        count = 0
        while count < len(self) and self.known[count] <= now and (ended or self.time[count] < now):
            count += 1
        due = [column[:count].tolist() for column in (self.row, self.value, self.row_time)]
        self._keep(slice(count, None))
        return zip(*due, strict=True)

    def _keep(self, which: "slice | Ints") -> None:
        self.time, self.value, self.known = self.time[which], self.value[which], self.known[which]
        self.row, self.row_time = self.row[which], self.row_time[which]

    def _returns(self, leap: Leap, row: int, time: float) -> bool:
        nearer = time - leap.time < leap.end - time
        return leap.time <= time < leap.end and (nearer or row <= self.doubted_until)

    def _undo(self, leap: Leap, row: int) -> None:
        self.newest_time, self.newest_row, self.interval, _ = leap
        self.leap, self.doubted_until, self.strays = None, 0, row - leap.row - 1
        later = self.time > leap.time
        self.row = np.where(later, NO_ROW, self.row)
        self.row_time = np.where(later, np.nan, self.row_time)

    def _advance(self, row: int, time: float) -> list[tuple[float, int]]:
        """Take a row that is in order. Return the times from which labels change their row."""
        before, rows = self.newest_time, self.strays + 1
        step = (time - before) / rows
        lost = [(before + step, NO_ROW)] if self.strays and step < math.inf else []
        witness = self.leap is not None and row <= self.doubted_until
        leaps = step > LEAP * self.interval and not witness
        if leaps:
            self._doubt(row, time, rows)
        if step < math.inf and not (leaps and self.interval):
            self.interval = max(step, 0.99 * self.interval)
        self.newest_time, self.newest_row, self.strays = time, row, 0
        return [*lost, (time, row)]

    def _doubt(self, row: int, time: float, rows: int) -> None:
        """Note a leap. Until there is a usual interval, only the labels that it passes tell."""
        self.leap = Leap(self.newest_time, self.newest_row, self.interval, time)
        passed = np.count_nonzero((self.newest_time < self.time) & (self.time < time))
        if passed > (0 if self.interval else rows):
            self.doubted_until = row + WITNESSES
        elif self.interval:
            self.doubted_until = row + 1

    def _assign(self, starts: list[tuple[float, int]]) -> None:
        times, rows = map(np.array, zip(*starts, strict=True))
        reached = (times[0] <= self.time) & (self.time <= times[-1])
        found = times.searchsorted(self.time, "right") - 1
        self.row = np.where(reached, rows[found], self.row)
        row_times = np.where(rows == NO_ROW, np.nan, times)
        self.row_time = np.where(reached, row_times[found], self.row_time)
