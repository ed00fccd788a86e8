"""The rows that a forecaster still needs, with or without a label, in the order of their ids."""

import bisect
import math
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from streamsvm.columns import forward_filled
from streamsvm.core import features
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.features import DAY, ELAPSED, ID, KNOWN, TIME, USABLE, WALL, Recipe, Y
from streamsvm.core.jit import unchecked
from streamsvm.forecast import future_times

CLOCK_CHANGE = 2 * 3600.0
"""A step back of up to this is a change of the clock: the repeated rows share a place."""

MOST_MISTIMED = 20
"""Up to this many rows that turn out to lie in the future are taken to have had wrong times."""

LATEST_TIMES = 3000  # from which those of later rows follow

T = TypeVar("T")

_write = unchecked(features.write)


class History:
    """A table with a line for each of the fields below, and the inputs with their gaps filled.

    ID, TIME       as given
    WALL           the time in seconds, made to never run backwards; without times, a count
    ELAPSED        the time on the `Clock`, for a window that is a duration
    Y              the label, or NaN
    KNOWN          the first row that may use it; infinite until it is learned
    USABLE         the same, but infinite for a label that is too wild to be used
    """

    def __init__(self, columns: int) -> None:
        self.__setstate__(
            {"table": np.empty((USABLE + 1, 0)), "X": np.empty((0, columns)), "offset": 0.0}
        )

    def __getstate__(self) -> dict[str, Any]:
        X = np.where(self._gaps[: self.n], np.nan, self.X)
        return {"table": self.table.copy(), "X": X, "offset": self._offset}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self.n, self._offset = len(saved["X"]), saved["offset"]
        self._table, self._gaps = np.array(saved["table"], float, order="C"), np.isnan(saved["X"])
        self._X = forward_filled(saved["X"], self._gaps)
        self._scratch = np.empty(max(features.VISITS))
        self._kept: tuple[Any, Any, Any] | None = None  # dropped by whatever may change a feature
        self._order_times()

    @property
    def table(self) -> Floats:
        """The fields of all rows. Writing to this changes them."""
        return self._table[:, : self.n]

    @property
    def X(self) -> Floats:
        """The inputs. A gap has the last value before it, if there is one."""
        return self._X[: self.n]

    def position(self, row: int) -> int | None:
        """Return where a row is, if it is here."""
        if self.n and self._table.item(ID, self.n - 1) == row:
            return self.n - 1
        at = int(self._table[ID, : self.n].searchsorted(row))
        return at if at < self.n and self._table[ID, at] == row else None

    def last_by(self, time: float) -> int:
        """Return the position of the last row whose TIME is at or before this one, or −1."""
        return bisect.bisect_right(self._earliest, time) - 1

    def labelled(self) -> Ints:
        """Return the positions of the usable labels."""
        return np.flatnonzero(self.table[USABLE] < np.inf)

    def labels_after(self, position: int) -> int:
        """Return how many usable labels lie past a position."""
        if position == self.n - 1:
            return 0
        return int(np.count_nonzero(self._table[USABLE, position + 1 : self.n] < np.inf))

    def place(self, recipe: Recipe, position: int) -> float:
        """Return where a row, which may be the staged one, lies along a recipe's axis."""
        return float(self._table.item(recipe.axis, position) + recipe.step / 4)

    def features(self, recipe: Recipe, positions: Ints | list[int]) -> Floats:
        """Return the raw features of some rows, each from what was known when it came.

        Do not write to them: they are kept, as the same rows are often asked for twice running.
        """
        rows = np.array(positions, np.int64)
        raw: Floats | None = self.kept(recipe, key := rows.tobytes())
        if raw is None:
            raw = self.keep(recipe, key, self._written(self._X, recipe, rows))
        return raw

    def keep(self, maker: object, rows: object, made: T) -> T:
        """Keep one thing made of some rows' features, until the history changes, and return it."""
        self._kept = maker, rows, made
        return made

    def kept(self, maker: object, rows: object) -> Any:
        """Return what is kept, if this very object made it of these rows; or else None."""
        kept = self._kept
        return kept[2] if kept and kept[0] is maker and kept[1] == rows else None

    def earlier(self, recipe: Recipe, positions: Ints, reach: int, held: int) -> tuple[Ints, Ints]:
        """Find the rows whose inputs stand for 0, 1, 2, … steps before each of some rows.

        Returns a run of positions, in which −1 is none, and a place in that run for each distance
        and row. The inputs are `held` back by so many rows.
        """
        boxes = np.array([(0, delay, 1, held) for delay in range(reach)], np.int64)
        recipe = recipe._replace(boxes=boxes, lags=recipe.lags[:0], periods=recipe.periods[:0])
        own = np.arange(self.n, dtype=float)[:, None]  # an input that tells where it came from
        found = self._written(own, recipe, np.array(positions, np.int64))[:, 1:].T
        found = np.fmax(found, -1, order="C").astype(np.int64)
        return np.arange(first := found.min(), found.max() + 1), found - first

    def stage(self, row: int, wall: float, x: Floats, gaps: bool) -> int:
        """Put a row after the last without adding it, and return its position."""
        n, self._kept = self.n, None
        if n == len(self._X):
            room = n // 2 + 16
            self._table = np.hstack([self._table, np.zeros((len(self._table), room))])
            self._X, self._gaps = (
                np.vstack([a, np.zeros((room, len(x)), a.dtype)]) for a in (self._X, self._gaps)
            )
        self._table[:, n] = row, wall, math.nan, math.nan, math.nan, math.inf, math.inf
        self._gaps[n] = missing = np.isnan(x) if gaps else False
        self._X[n] = np.where(missing, self._X[n - 1], x) if gaps and n else x
        return n

    def add(self, time: float, elapsed: float) -> None:
        """Keep the staged row."""
        self._table[TIME, self.n], self._table[ELAPSED, self.n] = time, elapsed
        self.n += 1
        time = time if time == time else math.inf
        if self._earliest and time < self._earliest[-1]:
            first = bisect.bisect_right(self._earliest, time)
            self._earliest[first:] = [time] * (len(self._earliest) - first)
        self._earliest.append(time)

    def on_time(self, rows: Any, step: float) -> Any:
        """Return the WALL at which one or more later rows are due."""
        walls = self._table[WALL, max(self.n - LATEST_TIMES, 0) : self.n]
        ahead = rows - self._table.item(ID, self.n - 1)
        return walls[-1] + step * future_times.steps_ahead(walls, step, ahead)

    def wall(self, row: int, time: float, step: float, mend: bool) -> float:
        """Return a new row's WALL; without a time, the one at which it is due.

        With `mend`, a time that proves the last few wrong, or the clock reset, has its effect.
        """
        if not (n := self.n):
            return row if math.isnan(time) else time
        last: float = self._table.item(WALL, n - 1)
        if math.isnan(time):
            if math.isnan(self._table.item(TIME, n - 1)):  # a count skips no nights or weekends
                return last + step * (row - int(self._table.item(ID, n - 1)))
            return float(self.on_time(row, step))
        offset = self._offset if abs(time + self._offset - last) < abs(time - last) else 0.0
        wall, walls = time + offset, self.table[WALL]
        if mend and wall < last - CLOCK_CHANGE:
            ahead = n - int(walls.searchsorted(wall, "right"))
            if ahead <= MOST_MISTIMED and (ahead < n or n == 1):
                walls[n - ahead :] = last = wall
            elif 0 <= time - self._table[TIME, n - 1] < last - wall:
                offset = last + step - time
                wall = last + step
        if mend:
            self._offset = offset
        return float(max(wall, last))

    def relabel(self, position: int, y: float) -> None:
        """Change a learned label, which is then usable from when the first was known."""
        self._table[Y, position], self._table[USABLE, position] = y, self._table[KNOWN, position]
        self._kept = None

    def trust(self, rows: list[int]) -> None:
        """Make the labels of these rows usable from when they were known."""
        among = np.isin(self.table[ID], rows)
        self.table[USABLE, among], self._kept = self.table[KNOWN, among], None

    def move_back(self, seconds: float) -> None:
        """Make all rows so much older."""
        self.table[[WALL, TIME]] -= seconds
        self._offset, self._kept = 0.0, None
        self._order_times()

    def remove(self, gone: NDArray[np.bool_]) -> None:
        """Drop rows, and all that their inputs have filled."""
        saved = self.__getstate__()
        self.__setstate__(saved | {"table": saved["table"][:, ~gone], "X": saved["X"][~gone]})

    def thin(self, labels: int, first_open: int, reach: int) -> None:
        """Keep the newest labels and the rows that may yet get one, each with `reach` rows before.

        Of older labels, keep as many as the profiles of a timed series need. A row that waits
        among those is past the window, and is kept alone.
        """
        table, labelled = self.table, np.flatnonzero(self.table[KNOWN] < np.inf)
        waiting = (table[KNOWN] == np.inf) & ((table[ID] >= first_open) | ~np.isnan(table[Y]))
        old = labelled[:-labels]
        needed = waiting & (np.arange(self.n) > old.max(initial=-1))
        needed[labelled[-labels:]] = needed[-1] = True
        following = np.minimum.accumulate(np.where(needed, np.arange(self.n), self.n)[::-1])[::-1]
        kept = waiting | (following - np.arange(self.n) <= reach)
        if len(old):
            oldest = table[TIME, labelled[-1]] - (features.VISITS[1] + 1) * 7 * DAY
            old = old[table[TIME, old] > oldest]
        slots = table[WALL, old] // (DAY / features.SLOTS / 2)
        kept[old[np.diff(slots, prepend=-np.inf) > 0]] = True
        self._gaps[: self.n][np.diff(kept, prepend=True) & kept] = False  # what filled them goes
        self.remove(~kept)

    def _written(self, X: Floats, recipe: Recipe, positions: Ints) -> Floats:
        seasonal = len(features.SEASONAL) if len(recipe.periods) else 0
        out = np.empty((len(positions), 1 + len(recipe.boxes) + len(recipe.lags) + seasonal))
        _write(self._table, X, recipe, positions, self._scratch, out)
        return out

    def _order_times(self) -> None:
        """Keep the earliest time from each row on: unlike the times, these can be bisected."""
        times = np.where(np.isnan(self.table[TIME]), np.inf, self.table[TIME])
        self._earliest: list[float] = np.minimum.accumulate(times[::-1])[::-1].tolist()
