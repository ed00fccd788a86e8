"""Take rows of data from lines, leaving out empty rows, repeated headers, comments and totals."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

from streamsvm.tables.cells import TEXT, is_value, kind_of, trimmed
from streamsvm.tables.errors import MAX_ROW_LINES, TableError, listed, quoted
from streamsvm.tables.gaps import Gaps
from streamsvm.tables.heading import header_cells
from streamsvm.tables.layout import Layout
from streamsvm.tables.lines import Lines
from streamsvm.tables.names import folded
from streamsvm.tables.records import Records, split_delimited, split_json, split_sparse, split_typed

_SUMMARIES = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}
_SUMMARIES |= {"min", "max", "minimum", "maximum", "count"}


class CellRows(NamedTuple):
    """Rows with a cell for each column (and perhaps empty ones beyond), and their lines."""

    cells: list[list[str]]
    lines: list[int]

    def columns(self) -> list[Sequence[str]]:
        """Return the cells by column."""
        width = min(map(len, self.cells), default=0)
        return [[row[j] for row in self.cells] for j in range(width)]

    def first_checksum(self) -> int:
        """Return a checksum of the first row."""
        return zlib.crc32("\0".join(self.cells[0]).encode(errors="replace"))


class RowReader:
    """Turns the waiting lines into rows, and counts in `gaps` those that do not fit."""

    def __init__(self, lines: Lines, layout: Layout, gaps: Gaps, in_heading: bool = False) -> None:
        self.lines, self.layout, self.gaps = lines, layout, gaps
        self.in_heading = in_heading
        """Whether this is the top of a rotated file, which may or may not repeat the heading."""
        self.first_row: int | None = None
        """A checksum of the first row of data, which tells a rotated file from an edited one."""
        self._head_starts = {row[0] for row in layout.head if row}

    def take(self, size: int, wait: float = 0.0) -> CellRows:
        """Use the lines of `size` rows; of fewer at the end, or if a live input has no more."""
        taken, lines, spread = CellRows([], []), self.lines, 0
        while wanted := size - len(taken.cells):
            count = 1 + spread if spread or self.in_heading else wanted
            lines.fill(count, spread + 1, 0.0 if taken.cells else wait)
            text = lines.waiting[:count]
            if len(text) <= spread:
                if text and lines.ended and not lines.cut:
                    raise self._unclosed()
                break
            records = self.split(text, lines.used + 1)
            spread = 0 if records.used else len(text)  # line breaks within quotes
            if spread >= MAX_ROW_LINES:
                raise self._unclosed()
            if lines.assumed:
                self._point_out_encoding(text)
            rows = self.keep(records)
            taken.cells.extend(rows.cells)
            taken.lines.extend(rows.lines)
            lines.use(records.used)
            if lines.feed.live and not spread:
                break
        if self.first_row is None and taken.cells:
            self.first_row = taken.first_checksum()
        return taken

    def take_cut(self) -> CellRows:
        """Take a last line without a line end, which is no error if it is unfinished."""
        lines = self.lines
        place = lines.used + len(lines.waiting) + 1, lines.cut
        lines.accept_cut()
        try:
            return self.take(1)
        except TableError:
            self.gaps.add("Last lines left out as half written", [place])
            lines.waiting.clear()
            return CellRows([], [])

    def split(self, text: list[str], first: int) -> Records:
        """Split lines, of which the first has the number `first`."""
        layout = self.layout
        if layout.typed:
            return split_typed(text, first)
        if layout.format == "libsvm":
            return split_sparse(text, first, len(layout.names), layout.base)
        if layout.format == "jsonl":
            records, others = split_json(text, first, layout.names)
            self.gaps.add("Lines with a key that the first lines lack, which is not read", others)
            return records
        records = split_delimited(text, first, layout.delimiter)
        if records.used > len(records.rows):
            pairs = zip(records.lines, records.rows, strict=True)
            broken = [(line, cell) for line, row in pairs for cell in row if "\n" in cell]
            self.gaps.add("Quoted cells that run over several lines", broken)
        return records

    def keep(self, records: Records) -> CellRows:
        """Return the records that are data."""
        if self.layout.format == "parquet" or self._all_regular(records.rows):
            return CellRows(records.rows, list(records.lines))
        kept = CellRows([], [])
        for row, line in zip(records.rows, records.lines, strict=True):
            if self._is_data(row, line):
                kept.cells.append(self._fitted(row, line))
                kept.lines.append(line)
        return kept

    def _point_out_encoding(self, text: list[str]) -> None:
        """Report the first line that rests on an encoding which was assumed after the start."""
        numbered = enumerate(text, self.lines.used + 1)
        if first := next((place for place in numbered if not place[1].isascii()), None):
            self.gaps.add("Changes from ASCII to Windows-1252 (if wrong, add --encoding)", [first])
            self.lines.assumed = False

    def _all_regular(self, rows: list[list[str]]) -> bool:
        """Tell, quickly, that no row needs a closer look."""
        width, lengths = len(self.layout.names), set(map(len, rows))
        if self.in_heading or len(lengths) != 1 or min(lengths) < width:
            return False
        if any(row[j].strip() for j in range(width, min(lengths)) for row in rows):
            return False
        starts = [row[0] for row in rows]
        low, high = min(starts), max(starts)
        if low >= "+" and high < ":" and not any(low <= s <= high for s in self._head_starts):
            return True
        return not any(map(self._is_suspect, set(starts)))

    def _is_suspect(self, start: str) -> bool:
        """Tell whether a row that begins with this cell may be other than data."""
        start = " ".join(start.split())
        return start[:1] in ("", "#") or start in self._head_starts or _is_summary(start)

    def _is_data(self, row: list[str], line: int) -> bool:
        layout = self.layout
        if not any(map(str.strip, row)):
            return False
        if self.in_heading and self._is_heading(row, line):
            return False
        short = len(row) < len(layout.names)
        if not short and not self._is_suspect(row[0]):
            return True
        if header_cells(row, layout.delimiter) in layout.head:
            return False
        first_is_text = layout.hash_keys or layout.kinds[:1] == [TEXT]
        remark = row[0].startswith("#") and kind_of(row[0]) == TEXT and (short or not first_is_text)
        timeless = any(not "".join(row[j : j + 1]).strip() for j in layout.time)
        summary = _is_summary(row[0]) and bool(layout.kinds) and (timeless or not first_is_text)
        if remark or summary or (short and not any(map(is_value, row))):
            self.gaps.add("Lines left out as comments or totals", [(line, self._written(row))])
            return False
        return True

    def _is_heading(self, row: list[str], line: int) -> bool:
        """Pass over the heading of a rotated file, whose header must be the one known."""
        layout = self.layout
        told = [(cell, kind) for cell, kind in zip(row, layout.kinds, strict=False) if kind != TEXT]
        fits = len(row) >= len(layout.names) and all(kind_of(cell) != TEXT for cell, _ in told)
        names = header_cells(row, layout.delimiter)
        if layout.head and list(map(folded, names)) == list(map(folded, layout.head[0])):
            return True
        if line > layout.preamble or (fits and any(is_value(cell) for cell, _ in told)):
            self.in_heading = False
        elif line == layout.header and not any(map(is_value, row)):
            raise TableError(
                f"The rotated file has the columns {listed(names)} in place of "
                f"{listed(layout.names)}. Start a new run for it."
            )
        return self.in_heading

    def _fitted(self, row: list[str], line: int) -> list[str]:
        """Pad a row to the full width. One whose cells may have shifted keeps only its labels."""
        layout, width = self.layout, len(self.layout.names)
        padded = row + [""] * (width - len(row))
        if (len(row) >= width or layout.short_rows) and not any(map(str.strip, row[width:])):
            return padded
        form = "one JSON object" if layout.format == "jsonl" else f"{width:,} cells"
        self.gaps.add(f"Rows read as gaps for not having {form}", [(line, self._written(row))])
        pairs = zip(padded, layout.kinds or [""] * width, strict=False)
        return [cell if kind in ("text", "time") else "" for cell, kind in pairs]

    def _written(self, row: list[str]) -> str:
        return (
            row[-1] if self.layout.format == "jsonl" else self.layout.delimiter.join(trimmed(row))
        )

    def _unclosed(self) -> TableError:
        return TableError(
            f"Line {self.lines.used + 1:,}: {quoted(self.lines.waiting[0])} opens a quotation that "
            f"is not closed within {MAX_ROW_LINES} lines. Close it, or remove the mark."
        )


def _is_summary(cell: str) -> bool:
    return cell.strip(" :").lower() in _SUMMARIES
