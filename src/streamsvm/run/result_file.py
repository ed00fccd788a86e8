"""Result files: CSV that a spreadsheet can open safely, and that a resumed run can continue."""

import logging
import os
import re
import sys
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from streamsvm.errors import InputError

_TAIL = 4096  # bytes by which a resumed run knows its own file
_SPECIAL = re.compile(r'[",\r\n]')
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
_ANY_TROUBLE = re.compile(r'[",\r\n]|\0\s*[-=+@\t]')


class ResultFile:
    """A CSV file in UTF-8, or standard output for "-", flushed at each write.

    With `saved`, a `position` of an earlier run, the file is cut back to that point and continued.
    If it has been moved away or emptied, a new one is begun.
    """

    def __init__(
        self, path: str, header: Sequence[str], saved: dict[str, int] | None = None
    ) -> None:
        self._path, self._regular = path, False
        first = _lines([[name] for name in texts(header)])
        try:
            self._file: IO[bytes] = sys.stdout.buffer if path == "-" else self._open(first, saved)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        if not self._regular or self._file.tell() == 0:
            self._put(first)

    def write(self, columns: Sequence[Sequence[str]]) -> None:
        """Write a line for each entry of the columns, which `cells` or `texts` have prepared."""
        self._put(_lines(columns))

    def position(self) -> dict[str, int] | None:
        """Put what was written on the disk, and return where it ends."""
        if not self._regular:
            return None
        os.fsync(self._file.fileno())
        size = self._file.tell()
        return {"size": size, "tail": _tail(self._file, size)}

    def close(self) -> None:
        """Close the file, unless it is standard output."""
        if self._path != "-":
            self._file.close()

    def _open(self, header: bytes, saved: dict[str, int] | None) -> IO[bytes]:
        path = Path(self._path)
        self._regular = path.is_file() or not path.exists()
        if not self._regular:
            return path.open("wb")
        if not saved or not path.exists() or path.stat().st_size <= len(header):
            if saved and saved["size"] > len(header):
                logging.getLogger("streamsvm").info(
                    "%s is begun anew, without the earlier lines.", path
                )
            return path.open("w+b")
        file = path.open("r+b")
        if path.stat().st_size < saved["size"] or _tail(file, saved["size"]) != saved["tail"]:
            file.close()
            raise InputError(
                f"{path} is not as this state's run left it. Restore it, or move it away to have "
                "a new one begun."
            )
        file.truncate(saved["size"])
        return file

    def _put(self, lines: bytes) -> None:
        self._file.write(lines)
        self._file.flush()


def cells(column: Any) -> list[str]:
    """Return an array as cells: numbers with every digit, NaN empty, truth values 0 or 1."""
    values = np.asarray(column)
    if values.dtype.kind == "f":
        return [repr(value) if value == value else "" for value in values.tolist()]
    if values.dtype.kind in "biu":
        return list(map(str, values.astype(np.int64).tolist()))
    return texts(values.tolist())


def texts(column: Iterable[str]) -> list[str]:
    """Return text as cells. What a spreadsheet would run as a formula gets a leading apostrophe."""
    column = list(column)
    if not _ANY_TROUBLE.search("\0" + "\0".join(column)) and ";" not in "".join(column):
        return column
    safe = {text: _safe(text) for text in set(column)}
    return [safe[text] for text in column]


def _safe(text: str) -> str:
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after one.
    text = re.sub(r";(?=\s*[-=+@])", ";'", text)
    return '"' + text.replace('"', '""') + '"' if _SPECIAL.search(text) else text


def _lines(columns: Sequence[Sequence[str]]) -> bytes:
    return "\n".join([*map(",".join, zip(*columns, strict=True)), ""]).encode(errors="replace")


def _tail(file: IO[bytes], size: int) -> int:
    """Return the checksum of the bytes just before `size`, and leave the file there."""
    start = file.seek(max(size - _TAIL, 0))
    return zlib.crc32(file.read(size - start))
