"""Raw rows in: columns fixed by the first row and matched by name, and gaps marked as NaN."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from streamsvm import checks, one_row
from streamsvm.core.buffers import Floats
from streamsvm.core.vectors import within
from streamsvm.errors import InputError

MOST_COLUMNS = 2000


@dataclass
class Columns:
    """The columns of a stream. Reading never changes it; `fix` does, once a row is accepted."""

    names: one_row.Names = None
    count: int | None = None

    def row(self, x: Any) -> tuple[Floats, bool]:
        """Return one row as an array, and whether it has gaps. None is a row of no columns."""
        if x is None or (self.count in (None, 0) and hasattr(x, "__len__") and len(x) == 0):
            return self._checked(np.empty((1, 0)))[0], False
        if self.count is None:
            row = self._checked(one_row.as_array(x, one_row.names_of(x), None)[None])[0]
        else:
            row = one_row.as_array(x, self.names, self.count)
        whole = within(row, checks.LARGEST)
        return row if whole else with_gaps(row), not whole

    def table(self, X: Any) -> Floats:
        """Return a table, or a single column, as a fresh array of shape (rows, columns)."""
        given = _column_names(X)
        if given and self.names:
            one_row.check_names(given, self.names)
            X = X[list(self.names)]
        table = numbers("X", X)
        if table.ndim == 1 and (self.count in (None, 1) or len(table) == 0):
            table = table.reshape(len(table), 1 if self.count is None else self.count)
        if table.ndim != 2:
            raise InputError(
                f"X must be a table of shape (rows, columns); got shape {table.shape}."
            )
        return self._checked(table)

    def fix(self, x: Any, count: int, *, table: bool) -> None:
        """Take the names and the number of columns from the first row or table."""
        self.names, self.count = (_column_names(x) if table else one_row.names_of(x)) or None, count

    def _checked(self, table: Floats) -> Floats:
        if self.count is not None and table.shape[1] != self.count:
            raise InputError(
                f"The rows so far had {self.count} columns; this has {table.shape[1]}."
            )
        if table.shape[1] > MOST_COLUMNS:
            raise InputError(
                f"A row has at most {MOST_COLUMNS:,} columns; choose among the {table.shape[1]:,}."
            )
        return table


def numbers(name: str, values: Any) -> Floats:
    """Return an array, a series or a frame as a fresh array of floats, with NaN for each gap."""
    try:
        if hasattr(values, "iloc"):  # pandas' own missing value is no float
            if any(kind.kind in "mM" for kind in np.ravel(np.array(values.dtypes, object))):
                raise TypeError("it holds times")
            values = values.to_numpy(float, na_value=np.nan)
        elif hasattr(values, "schema") and any(kind.is_temporal() for kind in values.dtypes):
            raise TypeError("it holds times")
        return with_gaps(np.array(values, float, order="C"))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must hold only numbers ({error}). Leave out other columns."
        ) from None


def with_gaps(values: Floats) -> Floats:
    """Mark infinities, and values too large to be measurements, as NaN."""
    values[~(np.abs(values) <= checks.LARGEST)] = np.nan
    return values


def _column_names(X: Any) -> list[str] | None:
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None
