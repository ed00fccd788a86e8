"""An open table, read in batches."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamsvm.tables.lines import Lines
from streamsvm.tables.notes import describe_layout
from streamsvm.tables.rows import CellRows, RowReader
from streamsvm.tables.time_writing import written
from streamsvm.tables.values import Converter

WAIT = 0.2
"""The seconds that a read waits for a row of a live input."""


class Batch(NamedTuple):
    """Consecutive rows.

    Attributes
    ----------
    values
        Shape (rows, columns asked for), in C order, with NaN for gaps. If some are asked for as
        text, it is an array of objects, and their gaps are empty.
    at
        Seconds since 1970, or NaN; None if the table has no time.
    times, keys
        The times as written, and the text of the key column.
    provisional
        The one row is a file's last line, has no line end, and so may be half written.
    """

    values: NDArray[Any]
    at: NDArray[np.float64] | None
    times: list[str] | None
    keys: list[str] | None
    provisional: bool


class Table:
    """The columns of an input, and its rows from a position on. `open_table` makes one.

    Attributes
    ----------
    names, kinds
        Each column's name, and "number", "time", "text", "counter" or "empty".
    time
        The column of times, those of dates and of clock times, or none.
    notes
        How the input is read, in a few lines.
    live
        Whether rows arrive as they are written: from a pipe or a followed file.
    tentative
        Whether `kinds` rest on so few rows of a live input that a text column may yet hold numbers.
    """

    def __init__(self, rows: RowReader, converter: Converter, pipe: bool) -> None:
        self._rows, self._converter, self._pipe = rows, converter, pipe
        self._layout, self._gaps = rows.layout, rows.gaps
        self._held: dict[str, Any] | None = None
        self._draining = False
        self.names, self.kinds = list(rows.layout.names), list(rows.layout.kinds)
        self.time, self.live = tuple(rows.layout.time), rows.lines.feed.live
        self.tentative = rows.layout.tentative
        self.notes = describe_layout(rows.layout, rows.lines)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the input."""
        self._rows.lines.feed.close()

    def drain(self) -> None:
        """End the table early: after the complete rows already taken from a pipe, or at once."""
        self._draining = self._rows.lines.draining = True

    def index(self, column: str) -> int:
        """Find a column by its header, regardless of case and outer spaces, or 1-based position."""
        return self._layout.index(column)

    @property
    def text(self) -> list[int]:
        """The columns whose words a forecast may use."""
        return [j for j in self._layout.text if j not in self.time]

    @property
    def categories(self) -> list[int]:
        """Those of `text` that have few values."""
        return [j for j in self._layout.categories if j not in self.time]

    def leave_out_categories(self) -> None:
        """Have no `categories`, in this run and in those that resume it."""
        self._layout.categories = []

    def write_times(self, at: Sequence[float], example: str) -> list[str]:
        """Write seconds since 1970 in the style of a time of this table; NaN is empty."""
        return [written(seconds, example, self._layout) for seconds in at]

    def read(
        self, size: int, numbers: Sequence[int], key: int | None = None, text: Collection[int] = ()
    ) -> Batch | None:
        """Return the next rows, with the columns `numbers` as values; None at the end.

        Those of them that are also in `text` keep their words.

        A file gives `size` rows until its end. A live input gives at once those that it has,
        up to `size`, and an empty batch if none comes within `WAIT` seconds.
        """
        self._held = self.position()  # it stays here after an error or a provisional row
        batch = self._read(size, partial(self._batch, numbers, key, text))
        if batch is not None and not batch.provisional:
            self._held = None
        return batch

    def _read(self, size: int, batch: Callable[[CellRows, bool], Batch]) -> Batch | None:
        if self._draining and not self._pipe:
            return None
        lines = self._rows.lines
        used, rows = lines.used, self._rows.take(size, WAIT)
        if self._draining and lines.used == used:
            return None
        if rows.cells or not lines.ended or (self.live and lines.waiting):
            return batch(rows, False)
        if lines.cut:
            rows = self._rows.take_cut()
            return batch(rows, True) if rows.cells else None
        if (feed := lines.feed.successor()) is None:
            return None
        lines.feed.close()
        self._rows = RowReader(Lines(feed, lines.encoding), self._layout, self._gaps, True)
        return batch(rows, False)

    def position(self) -> dict[str, Any]:
        """Return, as plain values, the place after the last batch that was not provisional."""
        lines = self._rows.lines
        return self._held or {
            "layout": dict(vars(self._layout)),
            "pipe": self._pipe,
            "encoding": lines.encoding,
            "lines": lines.used,
            "checksum": lines.checksum,
            "modified": lines.feed.modified,
            "first_row": self._rows.first_row,
            "in_heading": self._rows.in_heading,
            "gaps": dict(self._gaps.found),
        }

    def fraction(self) -> float | None:
        """Return roughly how much of a file has been read; None for a live input."""
        lines = self._rows.lines
        if (read := lines.feed.fraction()) is None:
            return None
        return read * lines.used / max(lines.used + len(lines.waiting), 1)

    def gap_notes(self) -> list[str]:
        """Report the cells and lines that could not be read, since the start of the first run."""
        return self._gaps.notes()

    def _batch(
        self,
        numbers: Sequence[int],
        key: int | None,
        text: Collection[int],
        rows: CellRows,
        cut: bool,
    ) -> Batch:
        values = np.empty((len(rows.cells), len(numbers)), object if text else float)
        at: NDArray[np.float64] | None = np.empty(0) if self.time else None
        times: list[str] | None = [] if self.time else None
        keys: list[str] | None = None if key is None else []
        if rows.cells:
            columns = rows.columns()
            for k, j in enumerate(numbers):
                convert = self._converter.words if j in text else self._converter.numbers
                values[:, k] = convert(rows, columns, j)
            if self.time:
                at, times = self._converter.times(rows, columns)
            if key is not None:
                keys = list(map(str.strip, columns[key]))
            self._converter.watch(rows, columns, [*numbers, key])
        return Batch(values, at, times, keys, cut)
