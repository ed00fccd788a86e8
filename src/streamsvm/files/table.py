"""Read a CSV file with a header into numbers."""

import csv
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from math import isfinite, nan

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Table:
    """Column names, and values of shape (rows, columns) with NaN where a cell is no number.

    `text` holds the cells of some columns as they were written, by the column's index.
    """

    names: list[str]
    values: NDArray[np.float64]
    text: dict[int, list[str]]

    def index(self, column: str) -> int:
        """Find a column by its header or, failing that, its 1-based position."""
        if column in self.names:
            return self.names.index(column)
        if column.isdecimal() and 1 <= int(column) <= len(self.names):
            return int(column) - 1
        raise ValueError(f"No column {column!r}; the columns are {', '.join(self.names)}.")

    def numeric_index(self, column: str) -> int:
        """Find a column as `index` does, and require that it holds numbers."""
        j = self.index(column)
        if not self.has_numbers(j):
            raise ValueError(f"Column {self.names[j]!r} holds no numbers; choose another.")
        return j

    def has_numbers(self, j: int) -> bool:
        """Tell whether any cell of column ``j`` is a number."""
        return not np.isnan(self.values[:, j]).all()


def read_table(lines: Iterable[str], as_text: Collection[str] = ()) -> Table:
    """Read comma-separated text whose first line names the columns.

    The columns whose header or 1-based position is in `as_text` also keep their text.
    """
    reader = csv.reader(lines)
    rows = []
    try:
        names = [name.strip() for name in next(filter(None, reader), [])]
        text: dict[int, list[str]] = {
            j: [] for j, name in enumerate(names) if name in as_text or str(j + 1) in as_text
        }
        for cells in filter(None, reader):
            if len(cells) != len(names):
                raise csv.Error(f"expected {len(names)} cells as in the header, found {len(cells)}")
            rows.append([_number(cell) for cell in cells])
            for j, column in text.items():
                column.append(cells[j].strip())
    except csv.Error as error:
        raise ValueError(f"Line {reader.line_num}: {error}.") from error
    if not rows:
        raise ValueError("The file has no data; it needs a header and at least one row.")
    return Table(names, np.array(rows), text)


def _number(cell: str) -> float:
    try:
        value = float(cell)
    except ValueError:
        return nan
    return value if isfinite(value) else nan
