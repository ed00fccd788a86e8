"""The rows that wait for a label, bounded in number."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import Any

import numpy as np

from streamsvm.forecast.blend import Guess
from streamsvm.forecast.ledger import LedgerRow


class Waiting:
    """Rows with what was predicted for them, oldest first.

    Attributes
    ----------
    early : dict
        Labels, by id, that came before the horizon lets them be used.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._rows: OrderedDict[int, tuple[LedgerRow, Guess | None]] = OrderedDict()
        self.early: dict[int, float] = {}

    def __len__(self) -> int:
        return len(self._rows) - len(self.early)

    def __contains__(self, row_id: object) -> bool:
        return row_id in self._rows

    def entries(self) -> list[LedgerRow]:
        """Return the rows."""
        return [entry for entry, _ in self._rows.values()]

    def add(self, entry: LedgerRow, guess: Guess | None) -> None:
        """Add a row, and drop the oldest without a label if there are too many."""
        self._rows[entry.id] = entry, guess
        if len(self) > self._most:
            del self._rows[next(row_id for row_id in self._rows if row_id not in self.early)]

    def pop(self, row_id: int) -> tuple[LedgerRow, Guess | None]:
        """Remove a row, and return it."""
        self.early.pop(row_id, None)
        return self._rows.pop(row_id)

    def remove(self, ids: Iterable[int]) -> None:
        """Remove those of the rows that are here."""
        for row_id in ids:
            if row_id in self._rows:
                self.pop(row_id)

    def drop_guesses(self) -> None:
        """Forget what was predicted, which may rest on a label that has since changed."""
        self._rows = OrderedDict((entry.id, (entry, None)) for entry in self.entries())

    def __getstate__(self) -> dict[str, Any]:
        """Pack the rows, which may be thousands, into a few arrays."""
        entries = self.entries()
        guesses = {entry.id: guess for entry, guess in self._rows.values() if guess}
        return {
            "most": self._most,
            "ids": np.array([entry.id for entry in entries], np.int64),
            "times": np.array([entry[1:3] for entry in entries]),
            "X": np.array([entry.x for entry in entries]),
            "guessed": np.array(list(guesses), np.int64),
            "guesses": np.array([[*guess[:-1], *guess.members] for guess in guesses.values()]),
            "early": [[int(row_id), y] for row_id, y in self.early.items()],
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Waiting.__init__(self, saved["most"])
        lines = zip(saved["guessed"].tolist(), saved["guesses"].tolist(), strict=True)
        guesses = {row_id: Guess._make([*line[:4], line[4:]]) for row_id, line in lines}
        for row_id, times, x in zip(
            saved["ids"].tolist(), saved["times"].tolist(), saved["X"], strict=True
        ):
            self._rows[row_id] = LedgerRow._make([row_id, *times, x.copy()]), guesses.get(row_id)
        self.early = dict(saved["early"])
