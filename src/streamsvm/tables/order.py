"""Tell which way the times run, and put rows in order on disk."""

import pickle
import tempfile
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import closing
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamsvm.tables.errors import TableError

Block = Sequence[NDArray[Any]]
"""Columns of equal length, of which the first holds the times."""

PIECE = 4096
"""The rows that go to disk together."""
_FEW = 3
_SORTED_PIECES = 48  # sorted in memory at a time


class Steps:
    """Counts the steps in time of each series. Its lists are indexed by whether a step is back.

    Attributes
    ----------
    own
        The steps from one time of a series to its next.
    across
        The steps from one line to the next that the second line's series does not share. They go
        against the series' own direction only if the input is not ordered by time.
    drops
        The steps back from one line to the next.
    first, last
        Each series' times.
    restarted
        Whether a second series began, back in time, only after several lines of the first.
    """

    def __init__(self) -> None:
        self.own, self.across, self._before = [0, 0], [0, 0], list[float]()
        self.restarted, self.drops, self._count = False, 0, 0
        self.first: dict[Hashable, float] = {}
        self.last: dict[Hashable, float] = {}

    def add(self, series: Iterable[Hashable], at: NDArray[np.float64]) -> None:
        """Note the series and the time of some lines."""
        last, own = self.last, list[float]()
        for name, time in zip(series, at.tolist(), strict=False):
            if name not in last:
                self.first[name] = time
                if len(last) == 1 and self._count + len(own) > _FEW:
                    self.restarted = time < min(last.values())
            own.append(last.get(name, time))
            last[name] = time
        steps, across = np.sign(at - own), np.sign(np.diff(at, prepend=self._before or at[:1]))
        for back, sign in enumerate((1, -1)):
            self.own[back] += int(np.count_nonzero(steps == sign))
            self.across[back] += int(np.count_nonzero((across == sign) & (steps != sign)))
        self.drops += int(np.count_nonzero(across < 0))
        self._before, self._count = at[-1:].tolist() or self._before, self._count + len(at)

    @property
    def backwards(self) -> bool:
        """Tell whether the newest rows come first, and no shuffle or wrong time explains it."""
        return self.own[True] > max(2 * self.own[False], 1)

    @property
    def late(self) -> bool:
        """Tell whether series step back alone. A clock that is set back takes others with it."""
        return not self.backwards and self.own[True] < min(len(self.last), 2) * self.drops

    def require_forwards(self) -> None:
        """Refuse a live input that runs backwards by more than one wrong time can explain."""
        if self.backwards and self.own[True] > len(self.last):
            raise TableError(
                "The times run backwards, and a pipe or a followed file cannot be turned round. "
                "Give it as a file, without --follow, or sort it with the oldest row first."
            )


class Spool:
    """Blocks in a temporary file, which has no name and so is private and never left behind."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._pieces: list[tuple[float, int]] = []  # the first time and the offset of each
        self.fraction = 0.0
        """Roughly how much has been read back."""

    def close(self) -> None:
        """Free the disk space."""
        self._file.close()

    def add(self, block: Block) -> None:
        """Append rows. All are added before any is read."""
        for start in range(0, len(block[0]), PIECE):
            self._pieces.append((block[0][start], self._file.tell()))
            pickle.dump(part(block, slice(start, start + PIECE)), self._file)

    def blocks(self, backwards: bool) -> Iterator[Block]:
        """Yield the rows as they were added, or from the last to the first."""
        step = -1 if backwards else 1
        for done, (_, offset) in enumerate(self._pieces[::step]):
            self.fraction = done / len(self._pieces)
            yield part(self._load(offset), slice(None, None, step))

    def by_time(self, backwards: bool) -> Iterator[Block]:
        """Yield the rows sorted by time and then by their second column, in bounded memory."""
        with closing(Spool()) as runs:
            for start in range(0, len(self._pieces), _SORTED_PIECES):
                group = self._pieces[start : start + _SORTED_PIECES]
                runs.add(_sorted([self._load(offset) for _, offset in group], backwards))
            pieces, waiting = sorted(runs._pieces), list[Block]()
            for start in range(0, len(pieces), _SORTED_PIECES):
                group, later = pieces[start:][:_SORTED_PIECES], pieces[start + _SORTED_PIECES :]
                block = _sorted([*waiting, *(runs._load(at) for _, at in group)], backwards)
                ready = np.searchsorted(block[0], later[0][0] if later else inf)
                waiting, self.fraction = [part(block, slice(ready, None))], start / len(pieces)
                for first in range(0, ready, PIECE):
                    yield part(block, slice(first, min(first + PIECE, ready)))

    def _load(self, offset: int) -> Block:
        self._file.seek(offset)
        block: Block = pickle.load(self._file)  # only this process can write it
        return block


def part(block: Block, rows: Any) -> Block:
    """Return some rows of a block."""
    return [column[rows] for column in block]


def _sorted(blocks: Sequence[Block], backwards: bool) -> Block:
    block = [np.concatenate(columns) for columns in zip(*blocks, strict=True)]
    return part(block, np.lexsort((-block[1] if backwards else block[1], block[0])))
