"""Result files: CSV that a spreadsheet can open safely, and that a resumed run can continue."""

import csv
import logging
import os
import re
import select
import sys
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from streamsvm.errors import InputError
from streamsvm.tables.rotation import UNREADABLE, Chain, unpacked

_BLOCK = 1 << 20
_TAIL = 4096  # the last bytes, which are all that a position of format 1 has a checksum of
_DESCRIPTORS = ("/dev/std", "/dev/fd/", "/proc/self/fd/")  # the shell may have them append
_SPECIAL = re.compile(r'[",\r\n]')
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?")
_ANY_TROUBLE = re.compile(r'[",\r\n]|\0\s*[-=+@\t]')

log = logging.getLogger("streamsvm")


class ResultFile:
    """A CSV file in UTF-8, or standard output for "-". A write is complete, or raises.

    With `saved`, a `position` of an earlier run, the file is cut back to that point and continued.
    Whenever it has been moved away or emptied, a new one is begun. The column "row", or else
    "event", must count the lines from 1: that tells such a new file from an edited one.
    """

    def __init__(
        self, path: str, header: Sequence[str], saved: dict[str, Any] | None = None
    ) -> None:
        self._path, self._names = Path(path), header
        self._header = _lines([[name] for name in texts(header)])
        self._owned = path != "-"
        named = self._owned and not path.startswith(_DESCRIPTORS)
        self._regular = named and (self._path.is_file() or not self._path.exists())
        self._size = self._checksum = 0
        self._count: int | None = saved.get("count") if saved else 0
        self._rotated = b""  # lines since the last save that are safe in rotated files
        self._file: IO[bytes]
        try:
            if self._owned:
                self._file = self._path.open("a+b" if self._regular else "ab", buffering=0)
            elif sys.stdout is None:
                raise InputError("Standard output is closed; name a file for the results.")
            else:
                self._file = getattr(sys.stdout.buffer, "raw", sys.stdout.buffer)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        if self._regular and saved:
            self._resume(saved)
        elif self._regular:
            self._file.truncate(0)
        if not self._size:
            self._put(self._header)

    def write(self, columns: Sequence[Sequence[str]]) -> None:
        """Write a line for each entry of the columns, which `cells` or `texts` have prepared."""
        lines = _lines(columns)
        if self._count is not None:
            self._count += len(columns[0])
        if self._rotated.startswith(lines):
            self._rotated = self._rotated[len(lines) :]
            return
        lines, self._rotated = lines.removeprefix(self._rotated), b""
        self._follow_name()
        self._put(lines)
        self._follow_name()  # it may have been emptied just before the write

    def position(self) -> dict[str, Any] | None:
        """Put what was written on the disk, and return where it ends."""
        if not self._regular:
            return None
        self._follow_name()
        os.fsync(self._file.fileno())
        return {
            "size": self._size,
            "checksum": self._checksum,
            "count": self._count,
            "modified": os.fstat(self._file.fileno()).st_mtime_ns,
        }

    def close(self) -> None:
        """Close the file, unless it is standard output."""
        if self._owned:
            self._file.close()

    def _put(self, lines: bytes) -> None:
        rest = memoryview(lines)
        while rest:
            if written := self._file.write(rest):  # a signal or a full disk cuts a write short
                rest = rest[written:]
            else:  # a full pipe that does not block
                select.select([], [self._file], [])
        self._size += len(lines)
        self._checksum = zlib.crc32(lines, self._checksum)

    def _follow_name(self) -> None:
        """If the file was rotated, go on in the one that has its name, keeping what that holds."""
        if not self._regular:
            return
        held = os.fstat(self._file.fileno())
        with suppress(FileNotFoundError):
            if held.st_size == self._size and os.path.samestat(held, self._path.stat()):
                return
        os.fsync(self._file.fileno())
        self._file.close()
        self._file = self._path.open("a+b", buffering=0)
        self._size = self._file.seek(0, os.SEEK_END)
        self._checksum = _checksum(self._file, 0, self._size)
        if _checksum(self._file, 0, len(self._header)) != zlib.crc32(self._header):
            self._file.seek(0)
            lines = self._file.read()
            self._size = self._checksum = self._file.truncate(0)
            self._put(self._header + lines)

    def _resume(self, saved: dict[str, Any]) -> None:
        if _begins_as(self._file, saved):
            self._size, self._checksum = saved["size"], _checksum(self._file, 0, saved["size"])
        elif self._is_newer():
            log.info(f"{self._path} is begun anew, without the earlier lines.")
        else:
            self._file.close()
            raise InputError(
                f"{self._path} is not as this state's run left it. Restore it, or move it away to "
                "have a new one begun."
            )
        self._file.truncate(self._size)
        if self._size <= len(self._header) and "modified" in saved:
            self._rotated = self._rotated_since(saved)

    def _is_newer(self) -> bool:
        """Tell whether the file holds no line from before the last save."""
        self._file.seek(0)
        top = self._file.read(len(self._header) + _BLOCK)
        lines = top.removeprefix(self._header)
        if len(top) <= len(self._header) or b"\n" not in lines:
            return True
        with suppress(csv.Error, ValueError, KeyError):
            first = next(csv.reader(lines.decode(errors="replace").split("\n")))
            named = dict(zip(self._names, first, strict=True))
            return self._count is not None and int(named.get("row") or named["event"]) > self._count
        return False

    def _rotated_since(self, saved: dict[str, Any]) -> bytes:
        """Return the lines that were written after the last save and then rotated away."""
        parts: list[bytes] = []
        for path in Chain(self._path, saved["modified"] - 1).after(None):
            with suppress(*UNREADABLE), unpacked(path) as file:
                if parts or _begins_as(file, saved):
                    parts.append(file.read().removeprefix(self._header))
        lines = b"".join(parts)
        return lines[: lines.rfind(b"\n") + 1]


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


def _begins_as(file: IO[bytes], saved: dict[str, Any]) -> bool:
    """Tell whether a file holds what it held at a position."""
    if "tail" in saved:
        start, expected = max(saved["size"] - _TAIL, 0), saved["tail"]
    else:
        start, expected = 0, saved["checksum"]
    return bool(_checksum(file, start, saved["size"]) == expected and file.tell() == saved["size"])


def _checksum(file: IO[bytes], start: int, end: int) -> int:
    checksum = 0
    file.seek(start)
    while block := file.read(min(end - file.tell(), _BLOCK)):
        checksum = zlib.crc32(block, checksum)
    return checksum
