"""Turn rows of cells into numbers and times, settling what the first lines left open."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain
from math import isnan

import numpy as np
from numpy.typing import NDArray

from streamsvm.tables import numbers, time_reading
from streamsvm.tables.cells import CODE
from streamsvm.tables.columns import Columns
from streamsvm.tables.errors import quoted
from streamsvm.tables.gaps import Gaps
from streamsvm.tables.layout import Layout
from streamsvm.tables.rows import CellRows
from streamsvm.tables.stored import Moment

Scan = Callable[[], AbstractContextManager[Iterable[CellRows]]]
"""Reads a whole file again, from its first row."""

_NUMERIC_CELL = re.compile(r"\0 *([-+]?[\d.,]*\d(?:[eE][-+]?\d+)?) *(?=\0)")


class Converter:
    """Converts columns as `layout` says. `scan` is None if the input cannot be read again."""

    def __init__(self, layout: Layout, missing: Sequence[str], gaps: Gaps, scan: Scan | None):
        self._layout, self._gaps, self._scan = layout, gaps, scan
        self._missing = numbers.Missing([*missing, *layout.missing])

    def numbers(self, rows: CellRows, columns: Columns, j: int) -> NDArray[np.float64]:
        """Return column `j` as numbers."""
        layout, cells = self._layout, columns[j]
        self.settle_mark(rows, cells, j)
        values, stray = numbers.convert(
            cells, layout.marks[j] or ".", layout.grouped, self._missing
        )
        self._count(rows, cells, stray, j, "number")
        return values

    def words(self, rows: CellRows, columns: Columns, j: int) -> list[str]:
        """Return column `j` as text. A gap is empty, and a number is written as Python would."""
        layout, cells = self._layout, list(map(str.strip, columns[j]))
        values, stray = numbers.convert(
            columns[j], layout.marks[j] or ".", layout.grouped, self._missing
        )
        plain = ["" if isnan(value) else repr(value) for value in values.tolist()]
        codes = (i for i, cell in enumerate(cells) if CODE.fullmatch(cell))
        for i in chain(stray, codes):
            plain[i] = cells[i]
        return plain

    def times(self, rows: CellRows, columns: Columns) -> tuple[NDArray[np.float64], list[str]]:
        """Return the times in seconds since 1970, and as written."""
        layout, written = self._layout, time_reading.as_written(self._layout, columns)
        stored = np.full(len(written), np.nan)
        if layout.typed and not layout.time_parts:
            stored = np.sum([Moment.values(columns[j]) for j in layout.time], axis=0)
            if not np.isnan(stored).any():
                return stored, written
        if layout.time_unit in time_reading.UNITS:
            values = self.numbers(rows, columns, layout.time[0])
            return time_reading.from_numbers(values, layout.time_unit), written
        if layout.date_order is None and time_reading.needs_order(layout, columns):
            with self._evidence(rows) as batches:
                layout.date_order = time_reading.find_order(layout, batches)
        seconds = time_reading.seconds(layout, columns, layout.date_order)
        seconds = np.where(np.isnan(stored), seconds, stored)
        gaps = np.flatnonzero(np.isnan(seconds)).tolist()
        stray = [i for i in gaps if not any(columns[j][i] in self._missing for j in layout.time)]
        self._count(rows, written, stray, layout.time[0], "time")
        return seconds, written

    def watch(self, rows: CellRows, columns: Columns, used: Sequence[int | None]) -> None:
        """Count the numbers in columns that were left out for having none."""
        for j in self._layout.unproven:
            if j not in used and _NUMERIC_CELL.search("\0".join(["", *columns[j], ""])):
                cells = zip(rows.lines, columns[j], strict=True)
                self._gaps.add(
                    f"Numbers in column {quoted(self._layout.names[j])}, which began with none "
                    "and is left out unless --features names it",
                    [(line, cell) for line, cell in cells if numbers.is_number(cell)],
                )

    def settle_mark(self, rows: CellRows, cells: Sequence[str], j: int) -> None:
        """Give every column a decimal mark, if column `j` needs one for these `cells`."""
        layout = self._layout
        if layout.typed:
            cells = [cell for cell in cells if type(cell) is str]
        if layout.marks[j] or ("." not in (text := "".join(cells)) and "," not in text):
            return
        if not any(numbers.shown_mark(cell) or numbers.is_doubtful(cell) for cell in cells):
            return
        wanted = [k for k, kind in enumerate(layout.kinds) if kind == "number" or k == j]
        with self._evidence(rows) as batches:
            evidence = (
                (line, row[k])
                for batch in batches
                for row, line in zip(*batch, strict=True)
                for k in wanted
            )
            mark = numbers.settle_mark(evidence, point_is_usual=layout.delimiter not in ";\t")
        layout.marks = [own or mark for own in layout.marks]

    @contextmanager
    def _evidence(self, rows: CellRows) -> Iterator[Iterable[CellRows]]:
        """Yield the whole file if it can be read again, and the rows in hand."""
        with self._scan() if self._scan else nullcontext(()) as batches:
            yield chain(batches, [rows])

    def _count(
        self, rows: CellRows, cells: Sequence[str], stray: list[int], j: int, what: str
    ) -> None:
        if stray:
            self._gaps.add(
                f"Cells of column {quoted(self._layout.names[j])} read as gaps for being no {what}",
                [(rows.lines[i], cells[i]) for i in stray],
            )
