"""Labels that are kept apart from the rows, and joined to them by time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from streamsvm.clock import Clock
from streamsvm.core.buffers import Floats, Ints

NO_ROW = -1


@dataclass
class LabelJoin:
    """Gives each label to the last row at or before its time, once the label is known.

    `match` each batch of rows, and before predicting a row `release` what is due at its time. A
    label's row is certain only once a later row is seen, so no label is due at its own time. Rows
    without a time, or behind an earlier row's time, take no label. Nothing is kept for each row.

    Attributes
    ----------
    time, value, known, row : arrays
        The labels not yet released, in the order in which they fall due.
    newest_time, newest_row : float, int
        The row that takes labels from its time on, unless a later one comes.
    """

    time: Floats
    value: Floats
    known: Floats
    row: Ints
    newest_time: float = -math.inf
    newest_row: int = NO_ROW
    clock: Clock = field(default_factory=lambda: Clock(steps_back=1))  # the model's own reports
    doubted_row: int = NO_ROW

    @classmethod
    def empty(cls) -> Self:
        """Return a join that has no label yet."""
        return cls(np.empty(0), np.empty(0), np.empty(0), np.empty(0, np.int64))

    def add(self, lines: Floats, row_at: Callable[[float], int | None]) -> None:
        """Take lines of time, value and time known, in any order. None is known before its time.

        `row_at` finds the row of a label whose time the rows have passed already.
        """
        time, value, known = lines.T
        found = [row_at(t) if t <= self.newest_time else None for t in time.tolist()]
        row = np.array([NO_ROW if each is None else each for each in found], np.int64)
        time, known = np.append(self.time, time), np.append(self.known, np.maximum(known, time))
        order = np.lexsort((time, known))
        self.time, self.value = time[order], np.append(self.value, value)[order]
        self.known, self.row = known[order], np.append(self.row, row)[order]

    def __len__(self) -> int:
        return len(self.time)

    def match(self, first: int, at: Floats) -> list[float]:
        """Find the labels of rows `first`, `first` + 1, … that have these times.

        Returns the time to `release` by at each row. It stands still while a leap is in doubt, so
        that one mistyped year does not make every label due.
        """
        timed, nows = [(self.newest_time, self.newest_row)], []
        for row, time in enumerate(at.tolist(), first):
            doubted = self.clock.doubted
            self.clock.tick(time)
            if self.clock.doubted == time and self.clock.trusted is not None:
                self.doubted_row, time = (
                    row,
                    math.nextafter(min(time, self.clock.trusted), math.inf),
                )
            elif doubted is not None and doubted <= time:
                timed += [(doubted, self.doubted_row), (time, row)]
            else:
                timed.append((time, row))
            nows.append(time)
        times, rows = map(np.array, zip(*timed, strict=True))
        in_order = times == np.fmax.accumulate(times)
        times, rows = times[in_order], rows[in_order]
        reached = (times[0] <= self.time) & (self.time <= times[-1])
        self.row = self.row.copy()  # a shallow copy may share the array
        self.row[reached] = rows[times.searchsorted(self.time[reached], "right") - 1]
        self.newest_time, self.newest_row = float(times[-1]), int(rows[-1])
        return nows

    def release(self, now: float, *, ended: bool = False) -> Iterator[tuple[int, float]]:
        """Remove and return the row and value of each label that a row at time `now` may use.

        If the rows have `ended`, the last one's own label is due as well.
        """
        count = 0
        while count < len(self) and self.known[count] <= now and (ended or self.time[count] < now):
            count += 1
        due = zip(self.row[:count].tolist(), self.value[:count].tolist(), strict=True)
        self.time, self.value = self.time[count:], self.value[count:]
        self.known, self.row = self.known[count:], self.row[count:]
        return due
