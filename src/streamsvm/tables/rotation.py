"""A file that grows and rotates: the chain of the files it has been, and a feed that follows it."""

import bz2
import gzip
import logging
import lzma
import os
import re
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from streamsvm.tables.feeds import BLOCK, Feed, open_past_hole

UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError)
GONE = (
    "{} was rotated, and no readable copy of the old file is beside it. Rows that were added to "
    "that file, or to others removed since, may be missing from the results."
)

_UNPACK: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_PACKED = r"\.(?:gz|bz2|xz|zst|lz4|zip|Z)$"
_PACKED_NOTHING = 300  # more bytes than an empty file has when compressed, with its name
_POLL = 0.005  # seconds between looks at a followed file
_REMEMBERED = 1024  # the last bytes read, which must stay in place if the file has only grown
_SECOND = 10**9  # compressing a file may round its time down to this

log = logging.getLogger("streamsvm")


class Rotated(NamedTuple):
    """A file beside a followed one. Those of one `series` differ in name only by their numbers."""

    modified: int
    rank: int
    path: Path
    series: str


class Chain:
    """The files that `path` may have been rotated to, oldest first, and when it was last seen."""

    def __init__(self, path: Path, seen: int | None) -> None:
        self._path, self._seen = path, seen
        self.files: list[Rotated] = []
        names = {other.name for other in path.parent.iterdir()} - {path.name}
        for name in filter(re.compile(rf"{re.escape(path.stem)}[-._]").match, names):
            plain = re.sub(_PACKED, "", name)
            if plain != name and plain in names:  # it is still being compressed
                continue
            number = int("0" + re.sub(r"\D", "", plain.removeprefix(path.stem)))
            rank = -number if number < 100 else number  # log.2 precedes log.1, but dates ascend
            with suppress(FileNotFoundError):
                other, series = path.with_name(name), re.sub(r"\d+", "0", plain)
                if other.is_file() and not _is_empty(other):
                    self.files.append(Rotated(other.stat().st_mtime_ns, rank, other, series))
        self.files.sort()

    def candidates(self) -> list[Rotated]:
        """Return those that may be the file last seen, the likeliest first."""
        seen = self._seen or 0
        unchanged = [file for file in self.files if seen - _SECOND < file.modified <= seen]
        return [file for file in self.files if file.modified > seen] + unchanged[::-1]

    def is_current(self, found: Rotated | None) -> bool:
        """Tell whether the files that bear on `found` are still as they were listed."""
        changed = set(self.files) ^ set(Chain(self._path, self._seen).files)
        series = found and found.series
        return not any(
            f.series == series or f.path.name.startswith(self._path.name) for f in changed
        )

    def after(self, found: Rotated | None) -> list[Path]:
        """Return the files that follow the one last seen, which may not have been `found`.

        Then only names like ``log.csv.1`` count, as ``log-2.csv`` could be another machine's.
        """
        if found:
            return [
                file.path for file in self.files if file > found and file.series == found.series
            ]
        numbered = re.compile(rf"{re.escape(self._path.name)}[-._]\d[-._\dT]*({_PACKED})?")
        newer = [file.path for file in self.files if self._seen and file.modified > self._seen]
        return [path for path in newer if numbered.fullmatch(path.name)]


def unpacked(path: Path) -> IO[bytes]:
    """Open a file that may have been compressed."""
    if path.suffix not in _UNPACK and re.search(_PACKED, path.name):
        raise OSError("only gzip, bzip2 and xz are unpacked")
    file: IO[bytes] = _UNPACK.get(path.suffix, open_past_hole)(path)
    return file


def _is_empty(path: Path) -> bool:
    """An empty file has no content to be known by, so it has no place in a chain."""
    if path.stat().st_size < _PACKED_NOTHING:
        with suppress(*UNREADABLE), unpacked(path) as file:
            return not file.read(1)
    return False


class FollowFeed(Feed):
    """One file of the chain of `path`: `old`, or else the one that has the name now.

    It ends once the writer has moved on and all that was written to it has been read.
    """

    live = True

    def __init__(self, path: Path, old: Path | None = None) -> None:
        self._path, self._old = path, old
        self._file = unpacked(old) if old else open_past_hole(path)
        self._offset, self._last, self._damage = self._file.tell(), b"", ""
        self._chain: Chain | None = None
        self._found: Rotated | None = None
        self._first = self._taken(self._read_on())  # at once, as content is all that identifies it

    def read(self, wait: float) -> bytes | None:
        if first := self._first:
            self._first = b""
            return first
        deadline = time.monotonic() + wait
        while True:
            named, begun = self._look()  # asked first, so that the old file's last lines are seen
            block = self._read_on() if self._old else self._continuation(self._file)
            if block is None or not (block or named):
                if self._chain and self._chain.is_current(self._found):
                    if block is None or begun or self._chain.after(self._found):
                        return b""
                else:
                    self._chain = Chain(self._path, self.modified)
                    if not (block := self._find_in(self._chain, truncated=block is None)):
                        continue
            if block:
                return self._taken(block)
            if time.monotonic() >= deadline:
                return None
            time.sleep(_POLL if named else 10 * _POLL)  # listing a folder costs more

    def successor(self) -> Feed:
        while True:  # until no rotation falls between listing the files and opening the next
            chain = Chain(self._path, self.modified)
            self._find_in(chain, truncated=False)
            try:
                feed, losses = follow_from(self._path, chain.after(self._found))
            except FileNotFoundError:
                if chain.is_current(self._found):
                    raise
                continue
            if chain.is_current(self._found):
                break
            feed.close()
        if self._damage or not self._found:
            losses.insert(0, self._damage or GONE.format(self._path))
        for loss in losses:
            log.error(loss)
        return feed

    def close(self) -> None:
        self._file.close()

    def _look(self) -> tuple[bool, bool]:
        """Tell whether this file still has the name, and whether the named one holds anything."""
        try:
            named = self._path.stat()
        except FileNotFoundError:
            return False, False
        return os.path.samestat(named, os.fstat(self._file.fileno())), named.st_size > 0

    def _taken(self, block: bytes) -> bytes:
        self._offset += len(block)
        self._last = (self._last + block)[-_REMEMBERED:]
        self.modified = os.fstat(self._file.fileno()).st_mtime_ns
        return block

    def _read_on(self) -> bytes:
        try:
            return b"" if self._damage else self._file.read(BLOCK)
        except UNREADABLE as error:
            self._damage = (
                f"The rest of {self._old or self._path} is missing from the results: {error}."
            )
            return b""

    def _continuation(self, file: IO[bytes]) -> bytes | None:
        """Return what follows the bytes read so far, or None if the file does not hold those."""
        file.seek(self._offset - len(self._last))
        block = file.read(len(self._last) + BLOCK)
        return block[len(self._last) :] if block.startswith(self._last) else None

    def _find_in(self, chain: Chain, truncated: bool) -> bytes:
        """Find this file by its content. Move there if need be, and return what more it holds."""
        self._found = None
        if self._damage:  # no content to go by
            self._found = next((file for file in chain.files if file.path == self._old), None)
            return b""
        for candidate in chain.candidates():
            with suppress(*UNREADABLE), unpacked(candidate.path) as file:
                if (block := self._continuation(file)) is None:
                    continue
                self._found = candidate
                if block or truncated:
                    self._file, before = unpacked(candidate.path), self._file
                    before.close()
                    self._file.seek(file.tell())
                    self._old = candidate.path
                return block
        return b""


def follow_from(path: Path, later: list[Path]) -> tuple[FollowFeed, list[str]]:
    """Follow `path` from the first of the files `later` that can be opened, and name the others."""
    losses: list[str] = []
    for old in later:
        try:
            return FollowFeed(path, old), losses
        except OSError as error:
            losses.append(f"The rows of {old} are missing from the results: {error}.")
    return FollowFeed(path), losses
