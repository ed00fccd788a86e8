"""Lines of text from a feed, with a count and a checksum of those that have been used."""

import codecs
import re
import time
import zlib
from math import inf

import charset_normalizer

from streamsvm.tables.errors import MAX_LINE, TableError
from streamsvm.tables.feeds import Feed
from streamsvm.tables.source import packing
from streamsvm.tables.typed import TypedFeed

_WESTERN = "cp1252"  # nearly any bytes are valid in it, so the user is told when it is assumed
_SKIPPED_AT_ONCE = 4096
_HOLE = bytes(4)  # begins a file that was truncated under a writer that does not append


def _encoding_of(data: bytes) -> str | None:
    """Choose among Excel's encodings by validity alone: tags and units score badly as prose."""
    match = charset_normalizer.from_bytes(
        data,
        cp_isolation=["ascii", "utf_8", "utf_16", _WESTERN],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=inf,
    ).best()
    return match.encoding if match else None


class Lines:
    """A queue of complete lines, without their line ends.

    Attributes
    ----------
    waiting
        The lines that have been read and not yet used.
    used, checksum
        The number of lines used, and the CRC-32 of their text.
    cut
        The text after the last line end.
    encoding
        None for as long as the text is ASCII, which says nothing about the rest.
    assumed
        Whether the text was found to be Windows-1252, and the user has yet to be told.
    draining
        Whether the feed is to be left alone from now on.
    """

    def __init__(self, feed: Feed, encoding: str | None) -> None:
        self.feed, self.encoding = feed, None if feed.format else encoding
        self.waiting: list[str] = []
        self.used = self.checksum = 0
        self.cut, self.ended, self.draining = "", False, False
        self.assumed = False
        self._decoder: codecs.IncrementalDecoder | None = None
        self._undecoded, self._after_return, self._begun = b"", False, False

    def fill(self, most: int, least: int = 1, wait: float = 0.0) -> None:
        """Read until `most` lines wait. A live feed is given `wait` seconds to reach `least`."""
        deadline = time.monotonic() + wait
        while len(self.waiting) < most and not (self.ended or self.draining):
            if isinstance(self.feed, TypedFeed):
                rows = next(self.feed.blocks, [])
                self.waiting += rows
                self.ended = not rows
                continue
            patience = deadline - time.monotonic() if len(self.waiting) < least else 0.0
            block = self.feed.read(max(patience, 0.0))
            if block is None:
                return
            self.ended = not block
            self._add(self._decode(block))
            if self.ended and not self.feed.may_be_cut:
                self.accept_cut()

    def accept_cut(self) -> None:
        """Take the text after the last line end for a line."""
        if self.cut:
            self.waiting.append(self.cut)
            self.cut = ""

    def use(self, count: int) -> None:
        """Drop the first `count` waiting lines."""
        if count:
            text = "\n".join(self.waiting[:count]) + "\n"
            self.checksum = zlib.crc32(text.encode(errors="replace"), self.checksum)
            self.used += count
            del self.waiting[:count]

    def skip_to(self, used: int) -> None:
        """Use lines until `used` have been, or none is left."""
        while self.used < used:
            count = min(used - self.used, _SKIPPED_AT_ONCE)
            self.fill(count)
            if not self.waiting:
                return
            self.use(min(count, len(self.waiting)))

    def _decode(self, block: bytes) -> str:
        if not self._begun and block.startswith(_HOLE):
            hole = len(block) - len(block.lstrip(b"\0"))
            if not (block := block[hole - hole % 2 * ("16" in (self.encoding or "")) :]):
                return ""
        if not self._begun and (kind := packing(block)):
            raise TableError(f"This is {kind} data, which must be given as a file, by its name.")
        self._begun = True
        if self.encoding is None and self._decoder is None:
            block = self._undecoded + block
            end = len(block) if self.ended else max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
            # Whole characters only: a line end has two bytes in UTF-16.
            whole = block if self.ended else block[: end - end % 2]
            if (found := "ascii" if whole.isascii() else _encoding_of(whole)) == "ascii":
                self._undecoded = block[end:]
                self._require_short(len(self._undecoded))
                return block[:end].decode("ascii")
            self.encoding, self.assumed = found, found == _WESTERN
        try:
            if self._decoder is None:
                "".encode(self.encoding or "")  # refuses the codecs that are not for text
                self._decoder = codecs.getincrementaldecoder(self.encoding or "")()
            return self._decoder.decode(block, self.ended and not self.feed.may_be_cut)
        except (LookupError, UnicodeError) as error:
            before = block[: getattr(error, "start", 0)].count(b"\n")
            raise TableError(
                f"Line {self._next + before:,} cannot be read as {self.encoding or 'text'}. "
                "Save the file as CSV in UTF-8, or name its encoding with --encoding."
            ) from error

    def _add(self, text: str) -> None:
        if not text:
            return
        if "\0" in text:  # left by a power cut; the cell that they fall in becomes stray text
            text = re.sub("\0+", "\ufffd", text)
        if self._after_return:  # the two characters of one line end may come apart
            text = text.removeprefix("\n")
        self._after_return = text.endswith("\r")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = self.cut + text.replace("\ufeff", "")
        lines = text.split("\n")
        if len(text) > MAX_LINE:
            for ahead, line_text in enumerate(lines):
                self._require_short(len(line_text), ahead)
        self.cut = lines.pop()
        self.waiting += lines

    @property
    def _next(self) -> int:
        return self.used + len(self.waiting) + 1

    def _require_short(self, length: int, ahead: int = 0) -> None:
        if length > MAX_LINE:
            raise TableError(
                f"Line {self._next + ahead:,} is longer than the limit of {MAX_LINE:,} characters. "
                "Write one line for each row."
            )
