"""Blocks of bytes from a file, a gzip file, a pipe, or a file that grows and rotates."""

import contextlib
import glob
import gzip
import io
import os
import select
import sys
import time
import zlib
from pathlib import Path
from typing import IO

from streamsvm.tables.errors import TableError

BLOCK = 1 << 17
GZIP_MAGIC = b"\x1f\x8b"

_POLL = 0.005  # seconds between looks at a followed file
_REMEMBERED = 1024  # the last bytes read, which must stay in place if the file has only grown


class Feed:
    """A source of bytes."""

    live = False
    may_be_cut = False
    """Whether a last line without a line end may still be being written."""
    format: str | None = None
    """The format that was converted to comma-separated UTF-8, if any."""
    note = ""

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
        self._file = path.open("rb")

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


class FollowFeed(Feed):
    """A growing file. It ends once it is rotated and all that was written to it has been read.

    `start` is the file to read, if `path` has already been rotated to there.
    """

    live = True

    def __init__(self, path: Path, start: Path | None = None) -> None:
        self._path, self._offset, self._last = path, 0, b""
        self._modified = 0
        self._file = (start or path).open("rb", buffering=0)

    def read(self, wait: float) -> bytes | None:
        deadline = time.monotonic() + wait
        while True:
            replaced = self._replaced()  # asked first, so that the old file's last lines are seen
            block = self._continuation(self._file)
            if block is None:
                block = self._continuation_in_copy()
                replaced = block is None
            if block:
                self._offset += len(block)
                self._last = (self._last + block)[-_REMEMBERED:]
                self._modified = os.fstat(self._file.fileno()).st_mtime_ns
                return block
            if replaced:
                return b""
            if time.monotonic() >= deadline:
                return None
            time.sleep(_POLL)

    def successor(self) -> Feed:
        return FollowFeed(self._path)

    def close(self) -> None:
        self._file.close()

    def _replaced(self) -> bool:
        """Tell whether the writer has moved on: another file has the name, and holds something."""
        try:
            named = self._path.stat()
        except FileNotFoundError:
            return False
        return named.st_size > 0 and not os.path.samestat(named, os.fstat(self._file.fileno()))

    def _continuation(self, file: io.FileIO) -> bytes | None:
        """Return what follows the bytes read so far, or None if the file does not hold those."""
        file.seek(self._offset - len(self._last))
        block = file.read(len(self._last) + BLOCK)
        return block[len(self._last) :] if block.startswith(self._last) else None

    def _continuation_in_copy(self) -> bytes | None:
        """Move to the copy that was made before the file was truncated, if there is one."""
        for path in rotated(self._path):
            with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
                copy = stack.enter_context(path.open("rb", buffering=0))
                recent = path.stat().st_mtime_ns >= self._modified  # older ones share the header
                if recent and (block := self._continuation(copy)):
                    stack.pop_all()
                    self._file.close()
                    self._file = copy
                    return block
        return None


def rotated(path: Path) -> list[Path]:
    """Return the files that `path` may have been rotated to: ``log.csv.1``, ``log-0131.csv``."""
    others = path.parent.glob(f"{glob.escape(path.stem)}[-._]*")
    return sorted(other for other in others if other != path and other.is_file())
