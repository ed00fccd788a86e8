"""The rows that wait for a label, bounded in number."""

from collections import OrderedDict
from typing import Any

import numpy as np

from streamsvm.forecast.blend import Guess

_SCALARS = len(Guess._fields) - 1


class Waiting:
    """What was predicted for each row without a label, oldest first.

    Attributes
    ----------
    early : dict
        The same for rows whose label came before the horizon lets it be used.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self.rows: OrderedDict[int, Guess | None] = OrderedDict()
        self.early: dict[int, Guess | None] = {}

    def __contains__(self, row: object) -> bool:
        return row in self.rows or row in self.early

    def add(self, row: int, guess: Guess | None) -> None:
        """Add a row, and drop the oldest if there are too many."""
        self.rows[row] = guess
        if len(self.rows) > self._most:
            self.rows.popitem(last=False)

    def pop(self, row: int) -> Guess | None:
        """Remove a row, if it is here, and return its guess."""
        return self.rows.pop(row, None) or self.early.pop(row, None)

    def drop_guesses(self) -> None:
        """Forget what was predicted, which may rest on a label that has since changed."""
        self.rows, self.early = OrderedDict.fromkeys(self.rows), dict.fromkeys(self.early)

    def __getstate__(self) -> dict[str, Any]:
        guesses = {row: guess for row, guess in (self.rows | self.early).items() if guess}
        return {
            "most": self._most,
            "ids": np.array(list(self.rows), np.int64),
            "early": np.array(list(self.early), np.int64),
            "guessed": np.array(list(guesses), np.int64),
            "guesses": np.array([[*guess[:-1], *guess.members] for guess in guesses.values()]),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        lines = zip(saved["guessed"].tolist(), saved["guesses"].tolist(), strict=True)
        guesses = {row: Guess._make([*line[:_SCALARS], line[_SCALARS:]]) for row, line in lines}
        self._most = saved["most"]
        self.rows = OrderedDict((row, guesses.get(row)) for row in saved["ids"].tolist())
        self.early = {row: guesses.get(row) for row in saved["early"].tolist()}
