"""An open table, read in batches."""

import zlib
from collections.abc import Collection, Generator, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamsvm.tables.errors import TableError
from streamsvm.tables.gaps import Gaps
from streamsvm.tables.layout import Layout
from streamsvm.tables.lines import Lines
from streamsvm.tables.notes import describe_layout
from streamsvm.tables.order import PIECE, Spool, Steps
from streamsvm.tables.resuming import REMEDY, all_rows, converter_of
from streamsvm.tables.rows import CellRows, RowReader
from streamsvm.tables.series import SeriesCheck
from streamsvm.tables.source import Source
from streamsvm.tables.time_reading import UNITS
from streamsvm.tables.time_writing import offset_of, written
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
        The rows may yet change, so a resumed run gives them again: a last line without a line end,
        or the newest time of a long table.
    """

    values: NDArray[Any]
    at: NDArray[np.float64] | None
    times: list[str] | None
    keys: list[str] | None
    provisional: bool

    def part(self, rows: slice) -> "Batch":
        """Return some of the rows."""
        parts: list[Any] = [None if each is None else each[rows] for each in self[:4]]
        return Batch._make([*parts, self.provisional])


class Wanted(NamedTuple):
    """The columns that `Table.read` is asked for."""

    numbers: Sequence[int]
    key: int | None
    text: Collection[int]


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
    inputs
        Set it to the columns whose last value a long table may hold; never a label's.
    resumable
        Set it if a later run will go on from `position`, and so complete any unfinished rows.
    """

    def __init__(self, rows: RowReader, converter: Converter, source: Source) -> None:
        self._rows, self._converter, self._source = rows, converter, source
        self._gaps, self._steps = rows.gaps, Steps()
        self._by = None if source.by is None else rows.layout.index(source.by)
        self._held: dict[str, Any] | None = None
        self.inputs: Collection[int] = ()
        self._series: SeriesCheck | None = None
        self._draining = self._resumed = self.resumable = False
        self.live, self.notes = rows.lines.feed.live, describe_layout(rows.layout, rows.lines)
        self._show(rows.layout)

    def begin(self, saved: dict[str, Any] | None) -> None:
        """Prepare for the first read, perhaps from a saved position."""
        self._resumed = saved is not None

    def _show(self, layout: Layout) -> None:
        self._layout, self.names, self.kinds = layout, list(layout.names), list(layout.kinds)
        self.time, self.tentative = tuple(layout.time), layout.tentative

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

    def require_one_series(self, named: Sequence[int]) -> None:
        """Refuse a table that looks long by a column other than those `named`.

        A live input is refused when its rows come to show it.
        """
        check, layout = SeriesCheck(self._layout, self._by, named), self._layout
        if self._resumed or check.settled:
            return
        if self.live:
            self._series = check
            return
        converter = converter_of(self._source, layout, Gaps())
        with all_rows(self._source, layout) as batches:
            for rows in batches:
                check.add(rows, converter.times(rows, rows.columns())[0].tolist())
                if check.settled:
                    break

    def write_times(self, at: Sequence[float], example: str) -> list[str]:
        """Write seconds since 1970 in the style of a time of this table; NaN is empty."""
        return [written(seconds, example, self._rows.layout) for seconds in at]

    def offset(self, example: str) -> float | None:
        """Return the seconds east of UTC of a time of this table, if they are known."""
        layout = self._rows.layout
        if layout.time_unit in UNITS:  # they count from 1970 in UTC, but for a spreadsheet's days
            return None if layout.time_unit == "excel" else 0.0
        return offset_of(example, layout.date_order)

    def read(
        self, size: int, numbers: Sequence[int], key: int | None = None, text: Collection[int] = ()
    ) -> Batch | None:
        """Return the next rows, with the columns `numbers` as values; None at the end.

        Those of them that are also in `text` keep their words.

        A file gives `size` rows until its end. A live input gives at once those that it has,
        up to `size`, and an empty batch if none comes within `WAIT` seconds.
        """
        self._held = self.position()  # it stays here after an error or a provisional row
        batch = self._next(size, Wanted(numbers, key, text))
        if batch is not None and not batch.provisional:
            self._held = None
        return batch

    def _next(self, size: int, wanted: Wanted) -> Batch | None:
        if (taken := self._take(size)) is None:
            return None
        batch = self._batch(wanted, *taken)
        if self.live and batch.at is not None and sum(self._steps.own) < PIECE:
            self._steps.add(batch.keys or [""] * len(batch.at), batch.at)
            self._steps.require_forwards()
        if self._series and batch.at is not None and not self._series.settled:
            self._series.add(taken[0], batch.at.tolist())
        return batch

    def _take(self, size: int) -> tuple[CellRows, bool] | None:
        """Return the next rows of the input, and whether their last line has no line end."""
        if self._draining and not self._source.is_pipe:
            return None
        lines = self._rows.lines
        used, rows = lines.used, self._rows.take(size, WAIT)
        if self._draining and lines.used == used:
            return None
        if rows.cells or not lines.ended or (self.live and lines.waiting):
            return rows, False
        if lines.cut:
            rows = self._rows.take_cut()
            return (rows, True) if rows.cells else None
        if (feed := lines.feed.successor()) is None:
            return None
        lines.feed.close()
        self._rows = RowReader(Lines(feed, lines.encoding), self._rows.layout, self._gaps, True)
        return rows, False

    def position(self) -> dict[str, Any]:
        """Return, as plain values, the place after the last batch that was not provisional."""
        return self._held or self._position()

    def _position(self) -> dict[str, Any]:
        lines = self._rows.lines
        return {
            "layout": dict(vars(self._rows.layout)),
            "pipe": self._source.is_pipe,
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

    def _batch(self, wanted: Wanted, rows: CellRows, cut: bool) -> Batch:
        numbers, key, text = wanted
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


class Replayed(Table):
    """A file whose rows are given in another order than its lines: by itself, from the last.

    Its position is a count and checksums of the rows given, which a later export still begins with.
    All reads must ask for the same columns.
    """

    def begin(self, saved: dict[str, Any] | None) -> None:
        """Prepare for the first read, which passes over the rows of a saved position."""
        super().begin(saved)
        self._spool, self._given = Spool(), saved["given"] if saved else [0, 0, 0, 0]
        self._batches: Generator[Batch, None, None] | None = None

    def close(self) -> None:
        """Close the input, and free the disk space."""
        super().close()
        self._spool.close()
        if self._batches:
            self._batches.close()

    def fraction(self) -> float | None:
        """Return roughly how much of the file has been given."""
        return self._spool.fraction

    def _arranged(self, wanted: Wanted) -> Iterator[Batch]:
        while (batch := super()._next(PIECE // 4, wanted)) is not None:
            texts = [batch.times, batch.keys or [""] * len(batch.values)]
            self._spool.add(
                [np.asarray(batch.at), batch.values, *(np.array(t, object) for t in texts)]
            )
        for at, values, times, keys in self._spool.blocks(backwards=True):
            keyed = None if wanted.key is None else keys.tolist()
            yield Batch(values.copy(), at.copy(), times.tolist(), keyed, False)

    def _next(self, size: int, wanted: Wanted) -> Batch | None:
        if self._draining:
            return None
        self._size, self._batches = size, self._batches or self._sized(wanted)
        return next(self._batches, None)

    def _sized(self, wanted: Wanted) -> Generator[Batch, None, None]:
        saved, given, settled = self._given, [0, 0, 0, 0], True
        for block in self._arranged(wanted):
            start = min(max(saved[0] - given[0], 0), len(block.values))
            given = _counted(given, block.part(slice(start)))
            if given[0] == saved[0] and given != saved:
                break
            while start < len(block.values):
                batch, start = block.part(slice(start, start + self._size)), start + self._size
                if settled := settled and not batch.provisional:
                    self._given = given = _counted(given, batch)
                yield batch._replace(provisional=not settled)
        if given != self._given:
            raise TableError(
                f"The saved run read the oldest {saved[0]:,} rows of its input, and those of "
                f"{self._source.path} differ: it is another file, or was edited. {REMEDY}"
            )

    def _position(self) -> dict[str, Any]:
        return {"layout": dict(vars(self._rows.layout)), "pipe": False, "given": self._given}


def _counted(given: list[int], batch: Batch) -> list[int]:
    """Extend a count of rows, and the checksums of their values, times and keys."""
    values = batch.values
    texts = [map(repr, values.flat if values.dtype == object else ()), batch.times, batch.keys]
    parts = ["".join(text or ()).encode(errors="replace") for text in texts]
    parts[0] = parts[0] or values.tobytes()
    return [given[0] + len(values), *map(zlib.crc32, parts, given[1:])]
