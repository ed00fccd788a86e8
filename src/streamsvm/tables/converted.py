"""Workbooks and Parquet files, fed to the reader as comma-separated UTF-8."""

import csv
import io
from collections.abc import Generator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from streamsvm.extras import needing
from streamsvm.tables.errors import TableError, listed, quoted, require_width
from streamsvm.tables.feeds import Feed
from streamsvm.tables.numbers import is_number

_ROWS = 1024  # converted at a time


class _ConvertedFeed(Feed):
    """Blocks from a generator, which also says how far it has come."""

    def __init__(self, path: Path, sheet: str | None) -> None:
        self._blocks, self._fraction = self._convert(path, sheet), 0.0

    def _convert(self, path: Path, sheet: str | None) -> Generator[tuple[bytes, float], None, None]:
        raise NotImplementedError

    def read(self, wait: float) -> bytes | None:
        block, self._fraction = next(self._blocks, (b"", 1.0))
        return block

    def fraction(self) -> float | None:
        return self._fraction

    def close(self) -> None:
        self._blocks.close()


class WorkbookFeed(_ConvertedFeed):
    """One sheet of a workbook, which is held in memory."""

    format = "xlsx"

    def _convert(self, path: Path, sheet: str | None) -> Generator[tuple[bytes, float], None, None]:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                chosen = _choose_sheet(book, sheet)
        except CalamineError as error:
            raise TableError(
                f"The file is no readable workbook ({error}). Unpack it, or save it again."
            ) from error
        self.note = f"sheet {quoted(chosen.name)}"
        if chosen.end is None:
            return
        require_width(chosen.width, 1)
        rows, height = chosen.iter_rows(), chosen.end[0] + 1
        for done in range(0, height, _ROWS):
            text = io.StringIO()
            csv.writer(text).writerows(map(_text, row) for row in islice(rows, _ROWS))
            yield text.getvalue().encode(), done / height


def _choose_sheet(book: Any, wanted: str | None) -> Any:
    """Return the named sheet, or else the first whose top is a table of numbers, not of notes."""
    names: list[str] = book.sheet_names
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is not None:
        for keys in [name.strip().casefold() for name in names], range(1, len(names) + 1):
            for key, name in zip(keys, names, strict=True):
                if str(key) == wanted.strip().casefold():
                    return load(name)
        raise TableError(f"No sheet {quoted(wanted)}; --sheet can be {listed(names)}.")
    best, most = None, -1
    for sheet in map(load, names):
        top = islice(sheet.iter_rows(), 100) if sheet.end else ()
        rows = min(sum(any(is_number(_text(cell)) for cell in row) for row in top), 10)
        if rows > most:
            best, most = sheet, rows
        if most == 10:
            break
    if best is None:
        raise TableError("The workbook has no sheets; save it again.")
    return best


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return " ".join(str(cell).splitlines())
    text = repr(cell).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 could be 1234


class ParquetFeed(_ConvertedFeed):
    """A Parquet file, a few rows at a time."""

    format = "parquet"

    def _convert(self, path: Path, sheet: str | None) -> Generator[tuple[bytes, float], None, None]:
        with needing("parquet", "Reading Parquet"):
            import pyarrow
            import pyarrow.csv
            import pyarrow.parquet

        try:
            with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
                types, schema = pyarrow.types, file.schema_arrow
                require_width(len(schema), 1)
                others = [f.name for f in schema if types.is_nested(f.type) or _is_binary(f.type)]
                self.note = f"without the nested or binary {listed(others)}" if others else ""
                names, done = [name for name in schema.names if name not in others], 0
                for batch in file.iter_batches(_ROWS, columns=names, use_threads=False):
                    text = io.BytesIO()
                    pyarrow.csv.write_csv(
                        batch, text, pyarrow.csv.WriteOptions(include_header=not done)
                    )
                    done += len(batch)
                    block = text.getvalue()
                    if len(names) == 1:  # a null is a row, though an empty line is none
                        block = b"".join((line or b"NA") + b"\n" for line in block.splitlines())
                    yield block, done / max(file.metadata.num_rows, 1)
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise TableError(f"The Parquet file cannot be read ({error}); copy it anew.") from error


def _is_binary(kind: object) -> bool:
    return "binary" in str(kind) or "extension" in str(kind)
