"""Workbooks and Parquet files, whose numbers and times are taken as they are stored."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Generator, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from itertools import islice
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import numpy as np

from streamsvm.extras import needing
from streamsvm.tables.errors import TableError, listed, quoted, require_width
from streamsvm.tables.feeds import BLOCK, Feed
from streamsvm.tables.numbers import is_number
from streamsvm.tables.records import TypedLine
from streamsvm.tables.stored import Moment, Number

_ROWS = 1024  # read at a time
_SPARSE_AREA = 4_000_000  # cells, of 32 bytes each in memory whether filled or not
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>')
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


Blocks = Generator[list[TypedLine], None, None]


def _lines(texts: Iterable[str], rows: Iterable[Iterable[str]]) -> list[TypedLine]:
    lines = list(map(TypedLine, texts))
    for line, row in zip(lines, rows, strict=True):
        line.cells = list(row)
    return lines


class TypedFeed(Feed):
    """A source of rows, in `blocks`."""

    blocks: Blocks
    _fraction = 0.0

    def fraction(self) -> float | None:
        return self._fraction

    def close(self) -> None:
        self.blocks.close()


class WorkbookFeed(TypedFeed):
    """One sheet of a workbook, which is held in memory."""

    format = "xlsx"

    def __init__(self, path: Path, sheet: str | None) -> None:
        self.blocks = self._read(path, sheet)

    def _read(self, path: Path, wanted: str | None) -> Blocks:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                _require_compact(path)
                sheet = _choose_sheet(book, wanted)
        except (CalamineError, zlib.error, EOFError, RuntimeError) as error:
            raise TableError(
                f"The file is no readable workbook ({error}). Unpack it, or save it again."
            ) from error
        self.note = f"sheet {quoted(sheet.name)}"
        if sheet.end is None:
            return
        require_width(sheet.width, 1)
        rows, height = sheet.iter_rows(preserve_errors=True), sheet.end[0] + 1
        while block := list(islice(rows, _ROWS)):
            texts, written = [list(map(_text, row)) for row in block], io.StringIO()
            csv.writer(written).writerows(texts)
            cells = (map(_cell, *pair) for pair in zip(block, texts, strict=True))
            self._fraction += len(block) / height
            yield _lines(written.getvalue().splitlines(), cells)


def _require_compact(path: Path) -> None:
    """Refuse a workbook in which a stray cell would make gigabytes of a small sheet."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:  # xls has no such size
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            filled, height, columns, xml = 0, 0, {b"A"}, b""
            with archive.open(name) as part:
                while block := part.read(BLOCK):
                    xml = xml[xml.rfind(b"<") :] + block  # with the tag that the last block cut
                    places = _FILLED_CELL.findall(xml)
                    filled += len(places)
                    height = int(places[-1][1]) if places else height
                    columns.update(column for column, _ in places)
            last = max(columns, key=lambda column: (len(column), column)).decode()
            width = sum((ord(letter) - 64) * 26**k for k, letter in enumerate(reversed(last)))
            if width * height > max(_SPARSE_AREA, 50 * filled):
                raise TableError(
                    f"A sheet with {filled:,} cells reaches as far as {last}{height}. Delete the "
                    "stray cells (Ctrl+End finds them), or save the table as CSV."
                )


def _choose_sheet(book: Any, wanted: str | None) -> Any:
    """Return the named sheet, or else the first visible one whose top is a table of numbers."""
    from python_calamine import SheetVisibleEnum

    names: list[str] = book.sheet_names
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is not None:
        for keys in [name.strip().casefold() for name in names], range(1, len(names) + 1):
            for key, name in zip(keys, names, strict=True):
                if str(key) == wanted.strip().casefold():
                    return load(name)
        raise TableError(f"No sheet {quoted(wanted)}; --sheet can be {listed(names)}.")
    shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    best, most = None, -1
    for sheet in map(load, shown):
        top = islice(sheet.iter_rows(), 100) if sheet.end else ()
        rows = min(sum(any(is_number(str(cell)) for cell in row) for row in top), 10)
        if rows > most:
            best, most = sheet, rows
        if most == 10:
            break
    if best is None:
        raise TableError("The workbook has no visible sheet; name one with --sheet.")
    return best


def _text(value: object) -> str:
    """Spell a value as checksums and saved keys have it: an error is empty."""
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        return f"{text}0" if text[-4:-3] == "." and "e" not in text else text
    return "" if hasattr(value, "value") else " ".join(str(value).splitlines())


def _cell(value: Any, text: str) -> str:
    match value:
        case str():
            return text
        case float() | int():
            return Number.of(text, float(value))
        case datetime():
            return Moment.of(text, value.replace(tzinfo=UTC).timestamp())
        case date():
            return _cell(datetime.combine(value, time()), text)
        case time():
            return _cell(datetime.combine(date(1970, 1, 1), value), text)
        case timedelta():
            return _elapsed(value.total_seconds())
    return str(value.value)  # an error, such as #DIV/0!


def _elapsed(seconds: float) -> Moment:
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:09.6f}".removesuffix(".000000")
    return Moment.of("-" * (seconds < 0) + clock, seconds)


class ParquetFeed(TypedFeed):
    """A Parquet file, a few rows at a time."""

    format = "parquet"

    def __init__(self, path: Path) -> None:
        self.blocks = self._read(path)

    def _read(self, path: Path) -> Blocks:
        with needing("parquet", "Reading Parquet"):
            import pyarrow as pa
            import pyarrow.parquet as pq

        try:
            with pq.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
                schema = file.schema_arrow
                require_width(len(schema), 1)
                others = [f.name for f in schema if pa.types.is_nested(f.type) or _is_binary(f)]
                self.note = f"without the nested or binary {listed(others)}" if others else ""
                names = [name for name in schema.names if name not in others]
                if not names:
                    raise TableError("All columns are nested or binary; save plain ones.")
                index = (schema.pandas_metadata or {}).get("index_columns", [])
                self.index = [j for j, name in enumerate(names) if name in index]
                dated = any(map(pa.types.is_timestamp, schema.types))
                yield _lines([",".join(map(_quote, names))], [names])
                for batch in file.iter_batches(_ROWS, columns=names, use_threads=False):
                    texts, cells = zip(*(_column(each, dated) for each in batch), strict=True)
                    self._fraction += len(batch) / file.metadata.num_rows
                    lines = (",".join(row) or "NA" for row in zip(*texts, strict=True))
                    yield _lines(lines, zip(*cells, strict=True))
        except (pa.ArrowException, OSError, UnicodeError, JSONDecodeError) as error:
            raise TableError(f"The Parquet file cannot be read ({error}); copy it anew.") from error


def _is_binary(field: Any) -> bool:
    return "binary" in str(field.type) or "extension" in str(field.type)


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _column(column: Any, dated: bool) -> tuple[list[str], list[str]]:
    """Return a column's texts and cells. Beside timestamps (`dated`), a duration is a reading."""
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind, texts = column.type, column.cast(pa.string()).to_pylist()
    if "string" in str(kind) or pa.types.is_null(kind):
        cells = [(text or "").replace("\0", "\ufffd") for text in texts]
        return ["" if text is None else _quote(text) for text in texts], cells
    if pa.types.is_date(kind):
        column = column.cast(pa.timestamp("s"))
    per_second = _PER_SECOND.get(getattr(column.type, "unit", ""), 1)
    if pa.types.is_temporal(kind):
        column = column.view(f"int{column.type.bit_width}")
    # `to_numpy` would import pandas. What lies in the place of a null is never used.
    floats = column.cast(pa.float64(), safe=False)
    stored = np.frombuffer(floats.buffers()[1], np.float64, len(floats), 8 * floats.offset)
    values = (stored if per_second == 1 else stored / per_second).tolist()
    texts = [text or "" for text in texts]
    if not pa.types.is_duration(kind):
        return texts, (Moment if pa.types.is_temporal(kind) else Number).column(texts, values)
    pairs = zip(texts, values, strict=True)
    if dated:
        return texts, Number.column([text and repr(value) for text, value in pairs], values)
    return texts, [text and _elapsed(value) for text, value in pairs]
