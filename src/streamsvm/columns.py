"""Raw rows in: columns fixed by the first row and matched by name, and gaps marked as NaN."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from streamsvm import angles, checks, one_row, words
from streamsvm.core.buffers import Floats
from streamsvm.core.vectors import within
from streamsvm.errors import InputError

MOST_COLUMNS = 2000

Cells: TypeAlias = NDArray[Any]


@dataclass
class Columns:
    """The columns of a stream. Reading never changes it; `fix` and `remember` do, for rows taken.

    A column that may hold text, and whose first value is text or a gap, adds `words.INDICATORS`
    columns after the user's. Its own column keeps any numbers, and has 0 for a word. A column of
    degrees becomes its cosine, and adds its sine after those.

    Attributes
    ----------
    count : int or None
        The user's columns, once they are fixed.
    text_in : list or None
        The names or positions of the columns that may hold text; None allows it in all.
    known : dict
        For the position of each column with indicators, in their order, its words so far.
    angles_in, angles : list
        The names or positions of the columns of degrees, and their positions once fixed.
    """

    names: one_row.Names = None
    count: int | None = None
    text_in: list[Hashable] | None = field(default_factory=list)
    known: dict[int, list[str]] = field(default_factory=dict)
    angles_in: list[Hashable] = field(default_factory=list)
    angles: list[int] = field(default_factory=list)

    def row(self, x: Any) -> tuple[Floats, bool]:
        """Return one row as an array, and whether it has gaps. None is a row of no columns."""
        if x is None or (self.count in (None, 0) and hasattr(x, "__len__") and len(x) == 0):
            return self._checked(np.empty((1, 0)))[0], False
        if self.known or self.count is None:
            row = self._row_with_words(x)
        else:
            row = one_row.as_array(x, self.names, self.count)
        whole = within(row, checks.LARGEST)
        row = row if whole else with_gaps(row)
        return self._with_sines(x, row, table=False) if self.angles_in else row, not whole

    def table(self, X: Any) -> Floats:
        """Return a table, or a single column, as a fresh array of shape (rows, columns)."""
        rows = self._table(X)
        return self._with_sines(X, rows, table=True) if self.angles_in and len(rows) else rows

    def _table(self, X: Any) -> Floats:
        if not (known := self._known_at(X, table=True)):
            return self._checked(self._shaped(numbers("X", self._ordered(X))))
        cells = self._checked(self._cells(X, table=True))
        indicators = _take_words(cells, known)
        names = self.names or _column_names(X)
        own = [_column(one_row.label(names, j), column) for j, column in enumerate(cells.T)]
        return _beside(np.column_stack(own), indicators)

    def fix(self, x: Any, count: int, *, table: bool) -> None:
        """Fix the columns by the first row or table, which was read as `count` columns."""
        self.known = self._known_at(x, table=table)
        self.names = _names(x, table=table)
        self.count = count - words.INDICATORS * len(self.known) - len(self.angles_in)
        self.angles = positions("angle", self.angles_in, self.names, self.count)

    def owners(self) -> list[int]:
        """Return the user's column for each of the model's."""
        indicators = [j for j in self.known for _ in range(words.INDICATORS)]
        return [*range(self.count or 0), *indicators, *self.angles]

    def remember(self, x: Any, rows: int | None = None) -> None:
        """Keep the new words of a row that was taken, or of the first `rows` rows of a table."""
        if self.known and rows != 0:
            cells = self._cells(x, table=rows is not None)[:rows]
            self.known = {j: words.encode(cells[:, j], own)[2] for j, own in self.known.items()}

    def _with_sines(self, x: Any, rows: Floats, *, table: bool) -> Floats:
        places = self.angles
        if self.count is None:
            own = rows.shape[-1] - words.INDICATORS * len(self._known_at(x, table=table))
            places = positions("angle", self.angles_in, _names(x, table=table), own)
            if len(places) < len(self.angles_in):
                raise InputError(f"`angles` names a column twice: {self.angles_in}.")
        cosines, sines = angles.parts(rows[..., places])
        rows = np.concatenate([rows, sines], axis=-1)
        rows[..., places] = cosines
        return rows

    def _row_with_words(self, x: Any) -> Floats:
        names = one_row.names_of(x) if self.count is None else self.names
        if not (known := self._known_at(x, table=False)):
            return self._checked(one_row.as_array(x, names, None)[None]).ravel()
        cells = self._checked(self._cells(x, table=False))
        indicators = _take_words(cells, known)
        own = with_gaps(one_row.as_array(cells[0], names, self.count))
        return _beside(own[None], indicators).ravel()

    def _known_at(self, x: Any, *, table: bool) -> dict[int, list[str]]:
        """Return `known`, or what it would begin as if this were the first row or table."""
        if self.count is not None or self.text_in == [] or x is None:
            return self.known
        if table and hasattr(x, "shape") and x.shape:
            x = x.head(1) if hasattr(x, "head") else x[:1]
        names, allowed = _names(x, table=table), self.text_in
        return {
            j: []
            for j, first in enumerate(self._cells(x, table=table)[:1].ravel())
            if (allowed is None or j in allowed or (names and names[j] in allowed))
            and words.may_be_text(first)
        }

    def _cells(self, x: Any, *, table: bool) -> Cells:
        """Return a row or a table as a fresh table of objects, in the order of the columns."""
        if not table:
            names = one_row.names_of(x) if self.count is None else self.names
            return one_row.as_objects(x, names)[None]
        x = self._ordered(x)
        if hasattr(x, "schema"):  # Polars would turn times into numbers
            return np.array(x.rows(), object).reshape(x.shape)
        return self._shaped(np.array(x, object))

    def _ordered(self, X: Any) -> Any:
        given = _column_names(X)
        if given and self.names:
            one_row.check_names(given, self.names)
            return X[list(self.names)]
        return X

    def _shaped(self, table: Cells) -> Cells:
        if table.ndim == 1 and (self.count in (None, 1) or len(table) == 0):
            table = table.reshape(len(table), 1 if self.count is None else self.count)
        if table.ndim != 2:
            raise InputError(
                f"X must be a table of shape (rows, columns); got shape {table.shape}."
            )
        return table

    def _checked(self, table: Cells) -> Cells:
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


def listed(chosen: Any) -> list[Hashable]:
    """Return a parameter that gives no column, one, or several, as a list."""
    lone = isinstance(chosen, str) or not isinstance(chosen, Iterable)
    return [] if chosen is None else [chosen] if lone else list(chosen)


def positions(what: str, chosen: Sequence[Hashable], names: one_row.Names, count: int) -> list[int]:
    """Return the positions of the columns that a parameter lists by name, or else by position."""
    places: dict[Hashable, int] = {j: j for j in range(count)}
    places |= {name: j for j, name in enumerate(names or ())}
    if unknown := [column for column in chosen if column not in places]:
        choices = f"one of {list(names or ())}, or " * bool(names)
        raise InputError(
            f"The {what} column {unknown[0]!r} is not among the columns. "
            f"Give {choices}a position from 0 to {count - 1}."
        )
    return sorted({places[column] for column in chosen})


def with_gaps(values: Floats) -> Floats:
    """Mark infinities, and values too large to be measurements, as NaN."""
    values[~(np.abs(values) <= checks.LARGEST)] = np.nan
    return values


def forward_filled(values: Floats, gaps: NDArray[np.bool_]) -> Floats:
    """Return values in which each gap repeats its column's last reading, or else its first row."""
    last_read = np.maximum.accumulate(np.arange(len(values))[:, None] * ~gaps, axis=0)
    return np.take_along_axis(values, last_read, axis=0)


def _column(name: str, cells: Cells) -> Floats:
    return numbers(name, [np.nan if one_row.is_gap(cell) else cell for cell in cells])


def _take_words(cells: Cells, known: dict[int, list[str]]) -> dict[int, Floats]:
    """Replace the words among the cells by 0, and return the indicators of each column."""
    indicators = {}
    for j, own in known.items():
        numeric, indicators[j], _ = words.encode(cells[:, j], own)
        cells[:, j] = np.fromiter(numeric, object, len(cells))
    return indicators


def _beside(own: Floats, indicators: dict[int, Floats]) -> Floats:
    """Append the indicators, which are gaps where their column has one."""
    marked = (np.where(np.isnan(own[:, [j]]), np.nan, block) for j, block in indicators.items())
    return np.hstack([own, *marked])


def _names(x: Any, *, table: bool) -> one_row.Names:
    return (_column_names(x) if table else one_row.names_of(x)) or None


def _column_names(X: Any) -> list[str] | None:
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None
