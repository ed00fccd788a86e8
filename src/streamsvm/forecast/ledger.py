"""The labelled rows that a forecaster still needs, in the order of their ids."""

from typing import Any, NamedTuple, Self

import numpy as np

from streamsvm.core import lags
from streamsvm.core.buffers import Floats, Ints

_ID, _KNOWN = range(2)
_TIME, _ELAPSED, _X = range(3)


class LedgerRow(NamedTuple):
    """One row. `x` has its gaps filled from the past, and NaN where there was no past."""

    id: int
    time: float
    elapsed: float
    x: Floats


class Ledger:
    """Rows with their labels, and for each label the first row that may use it."""

    def __init__(self, indices: Ints, y: Floats, values: Floats) -> None:
        self._indices, self._y, self._values = indices.copy(), y.copy(), values.copy()
        self._start, self._stop = 0, len(values)

    @classmethod
    def empty(cls, features: int) -> Self:
        """Return a ledger without rows."""
        return cls(np.empty((2, 0), np.int64), np.empty(0), np.empty((0, _X + features)))

    def part(self, kept: Any = slice(None)) -> "Ledger":
        """Return a copy of all rows, or some, with no spare room."""
        live = slice(self._start, self._stop)
        return Ledger(self._indices[:, live][:, kept], self.y[kept], self._values[live][kept])

    def __getstate__(self) -> dict[str, Any]:
        live = self.part()
        return {"indices": live._indices, "y": live._y, "values": live._values}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Ledger.__init__(self, **saved)

    def __len__(self) -> int:
        return self._stop - self._start

    @property
    def ids(self) -> Ints:
        """The ids, ascending."""
        return self._indices[_ID, self._start : self._stop]

    @property
    def known(self) -> Ints:
        """For each label, the first row that may use it."""
        return self._indices[_KNOWN, self._start : self._stop]

    @property
    def y(self) -> Floats:
        """The labels. Writing to this corrects them."""
        return self._y[self._start : self._stop]

    @property
    def times(self) -> Floats:
        """The rows' times as given."""
        return self._values[self._start : self._stop, _TIME]

    @property
    def elapsed(self) -> Floats:
        """The rows' times on a clock that never steps back."""
        return self._values[self._start : self._stop, _ELAPSED]

    @property
    def X(self) -> Floats:
        """The features."""
        return self._values[self._start : self._stop, _X:]

    def entry(self, position: int) -> LedgerRow:
        """Return a row without its label."""
        times = float(self.times[position]), float(self.elapsed[position])
        return LedgerRow(int(self.ids[position]), *times, self.X[position].copy())

    def position(self, row: int) -> int | None:
        """Return where a row is, if it is here."""
        at = int(self.ids.searchsorted(row))
        return at if at < len(self) and self.ids[at] == row else None

    def insert(self, entry: LedgerRow, y: float, known: int, most: int) -> int:
        """Add a row, drop the oldest if there are over `most`, and count the rows newer than it."""
        if self._stop == len(self._values):
            kept, room = self.part(), len(self) // 2 + 16
            self._indices = np.pad(kept._indices, ((0, 0), (0, room)))
            self._y = np.pad(kept._y, (0, room))
            self._values = np.pad(kept._values, ((0, room), (0, 0)))
            self._start, self._stop = 0, len(self)
        at = stop = self._stop
        if len(self) and self._indices[_ID, stop - 1] > entry.id:
            at = self._start + int(self.ids.searchsorted(entry.id))
            self._indices[:, at + 1 : stop + 1] = self._indices[:, at:stop]
            self._y[at + 1 : stop + 1] = self._y[at:stop]
            self._values[at + 1 : stop + 1] = self._values[at:stop]
        self._indices[_ID, at], self._indices[_KNOWN, at] = entry.id, known
        line = self._values[at]
        self._y[at], line[_TIME], line[_ELAPSED], line[_X:] = y, entry.time, entry.elapsed, entry.x
        self._start, self._stop = max(self._start, stop + 1 - most), stop + 1
        return stop - at

    def lagged(self, rows: Ints, offsets: Ints, out: Floats) -> None:
        """Write the labels that each row could use, at these offsets from the newest of them."""
        lags.look_up(self.ids, self.known, self.y, rows, offsets, out)
