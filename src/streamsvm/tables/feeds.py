"""Blocks of bytes from a file, a gzip file, or a pipe."""

import contextlib
import gzip
import io
import os
import select
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from streamsvm.tables.errors import TableError

BLOCK = 1 << 17
GZIP_MAGIC = b"\x1f\x8b"


class Feed:
    """A source of bytes."""

    live = False
    may_be_cut = False
    """Whether a last line without a line end may still be being written."""
    format: str | None = None
    """The name of the format, if it has types."""
    index: Sequence[int] = ()
    """The columns that the file says only label its rows."""
    note = ""
    modified: int | None = None
    """When the file was last seen to change, in nanoseconds, which places it among rotated ones."""

    def read(self, wait: float) -> bytes | None:
        """Return some bytes, none at the end, or None if nothing came within `wait` seconds."""
        raise NotImplementedError

    def fraction(self) -> float | None:
        """Return how much has been read, if there is an end."""
        return None

    def successor(self) -> "Feed | None":
        """After the end, open the input that carries on."""
        return None

    def close(self) -> None:
        """Release the input."""


class FileFeed(Feed):
    """A regular file, read to its present end."""

    may_be_cut = True

    def __init__(self, path: Path) -> None:
        self._file, self.modified = open_past_hole(path), path.stat().st_mtime_ns

    def read(self, wait: float) -> bytes | None:
        return self._file.read(BLOCK)

    def fraction(self) -> float | None:
        size = os.fstat(self._file.fileno()).st_size
        return min(self._file.tell() / size, 1.0) if size else 1.0

    def close(self) -> None:
        self._file.close()


class GzipFeed(FileFeed):
    """A compressed file."""

    may_be_cut = False
    note = "gzip"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._plain = gzip.GzipFile(fileobj=self._file)

    def read(self, wait: float) -> bytes | None:
        try:
            return self._plain.read(BLOCK)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise TableError(f"The gzip file is cut or damaged ({error}); copy it anew.") from error


class PipeFeed(Feed):
    """Standard input, or a named pipe."""

    live = True

    def __init__(self, path: str) -> None:
        self._owned = None if path == "-" else Path(path).open("rb")  # noqa: SIM115
        if not (self._owned or sys.stdin):
            raise OSError("Standard input is closed; name a file to read.")
        self._stream: IO[bytes] = self._owned or sys.stdin.buffer
        self._descriptor: int | None = None
        with contextlib.suppress(io.UnsupportedOperation):  # a stream in memory has none
            self._descriptor = self._stream.fileno()

    def read(self, wait: float) -> bytes | None:
        if self._descriptor is None:
            return self._stream.read(BLOCK)
        if os.name == "posix":
            ready = bool(select.select([self._descriptor], [], [], wait)[0])
        else:  # Windows cannot watch a pipe, so read whenever the caller is willing to wait
            ready = wait > 0
        return os.read(self._descriptor, BLOCK) if ready else None

    def close(self) -> None:
        if self._owned:
            self._owned.close()


def open_past_hole(path: Path) -> IO[bytes]:
    """Open a file near the end of any hole at its start, which may be too large to read."""
    file = path.open("rb", buffering=0)
    with contextlib.suppress(OSError, AttributeError):  # no data yet, or no holes on this system
        file.seek(max(file.seek(0, os.SEEK_DATA) - BLOCK, 0))
    return file
