"""Write results as CSV."""

import csv
from collections.abc import Iterable, Sequence
from math import isnan
from typing import IO

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class ResultWriter:
    """Writes a header, and then lines as they come, with a `counter` column that counts from 1.

    The first `copied` columns come from the input, and stand before it. In the others, numbers keep
    every digit, NaN and None are empty cells, and a truth value is 0 or 1. There and in the header,
    text that a spreadsheet would take for a formula gets an apostrophe in front.
    """

    def __init__(
        self, out: IO[str], names: Sequence[str], copied: int = 0, counter: str = "row"
    ) -> None:
        self._out, self._copied, self.rows = out, copied, 0
        self._writer = csv.writer(out, lineterminator="\n")
        self._write(counter, list(map(_cell, names)))

    def write(self, rows: Iterable[Sequence[object]]) -> None:
        """Write one line for each row, and flush them."""
        for cells in rows:
            self.rows += 1
            self._write(self.rows, cells)
        self._out.flush()

    def _write(self, row: object, cells: Sequence[object]) -> None:
        self._writer.writerow([*cells[: self._copied], row, *map(_cell, cells[self._copied :])])


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    if isinstance(value, bool):
        return int(value)
    return "" if isinstance(value, float) and isnan(value) else value
