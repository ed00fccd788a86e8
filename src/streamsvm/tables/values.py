"""Turn rows of cells into numbers and times, settling what the first lines left open."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain
from math import isnan

import numpy as np
from numpy.typing import NDArray

from streamsvm.tables import numbers, times
from streamsvm.tables.cells import CODE
from streamsvm.tables.columns import Columns
from streamsvm.tables.errors import TableError, quoted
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
        layout, written = self._layout, self._written(columns)
        if layout.typed:
            stored = np.sum([Moment.values(columns[j]) for j in layout.time], axis=0)
            if not np.isnan(stored).any():
                return stored, written
        if (unit := layout.time_unit) in times.PER_SECOND:
            return self.numbers(rows, columns, layout.time[0]) / times.PER_SECOND[unit], written
        if unit == "excel":
            days = self.numbers(rows, columns, layout.time[0]) - times.EXCEL_1970
            return np.round(np.where(abs(days) < 1e7, days, np.nan) * 86_400, 3), written
        if layout.date_order is None and times.needs_order(written):
            self._settle_order(rows)
        seconds = times.convert(written, layout.date_order, packed=unit == "compact")
        if len(layout.time) == 2:  # a date without its time is not midnight
            seconds[
                [row for row, cell in enumerate(columns[layout.time[1]]) if not cell.strip()]
            ] = np.nan
        if layout.typed:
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

    def _settle_order(self, rows: CellRows) -> None:
        """Find a date that can be read in one order only, or else refuse those in doubt."""
        doubt = None
        with self._evidence(rows) as batches:
            for batch in batches:
                written = self._written(batch.columns())
                if times.looks_year_first(written):
                    raise _which_order(batch.lines[0], written[0], "ymd, dmy or mdy")
                dmy, mdy = times.convert(written, "dmy"), times.convert(written, "mdy")
                day_first = np.flatnonzero(np.isnan(mdy) & ~np.isnan(dmy))
                month_first = np.flatnonzero(np.isnan(dmy) & ~np.isnan(mdy))
                if len(day_first) and len(month_first):
                    a, b = (
                        f"{quoted(written[i])} on line {batch.lines[i]:,}"
                        for i in (day_first[0], month_first[0])
                    )
                    raise TableError(
                        f"{a} has the day first, but {b} the month. Correct the file, or choose "
                        "with --date-order dmy or mdy."
                    )
                if len(day_first) or len(month_first):
                    self._layout.date_order = "dmy" if len(day_first) else "mdy"
                    return
                if doubt is None and len(differing := np.flatnonzero(abs(dmy - mdy) > 0)):
                    doubt = batch.lines[differing[0]], written[differing[0]]
        if doubt:
            raise _which_order(*doubt, "dmy or mdy")

    @contextmanager
    def _evidence(self, rows: CellRows) -> Iterator[Iterable[CellRows]]:
        """Yield the whole file if it can be read again, and the rows in hand."""
        with self._scan() if self._scan else nullcontext(()) as batches:
            yield chain(batches, [rows])

    def _written(self, columns: Columns) -> list[str]:
        parts = [map(str.strip, columns[j]) for j in self._layout.time]
        if len(parts) == 1:
            return list(parts[0])
        return [f"{date} {clock}".strip() for date, clock in zip(*parts, strict=True)]

    def _count(
        self, rows: CellRows, cells: Sequence[str], stray: list[int], j: int, what: str
    ) -> None:
        if stray:
            self._gaps.add(
                f"Cells of column {quoted(self._layout.names[j])} read as gaps for being no {what}",
                [(rows.lines[i], cells[i]) for i in stray],
            )


def _which_order(line: int, cell: str, orders: str) -> TableError:
    return TableError(
        f"Line {line:,}: the date {quoted(cell)} can be read in more than one order, and no other "
        f"date tells. Add --date-order {orders} (d is the day, m the month, y the year)."
    )
