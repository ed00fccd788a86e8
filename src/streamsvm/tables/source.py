"""Open a path as the right kind of feed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from streamsvm.tables.errors import TableError
from streamsvm.tables.feeds import GZIP_MAGIC, Feed, FileFeed, GzipFeed, PipeFeed
from streamsvm.tables.options import ReadOptions
from streamsvm.tables.rotation import FollowFeed
from streamsvm.tables.typed import ParquetFeed, WorkbookFeed

MAGIC = {
    GZIP_MAGIC: "gzip",
    b"PK\x03\x04": "xlsx",
    b"\xd0\xcf\x11\xe0": "xlsx",
    b"PAR1\x15": "parquet",
}


def packing(start: bytes) -> str | None:
    """Name the binary format that begins with these bytes."""
    return next((name for magic, name in MAGIC.items() if start.startswith(magic)), None)


@dataclass(frozen=True)
class Source:
    """An input that can be opened, and opened again if it is a regular file."""

    path: str
    options: ReadOptions
    by: str | None = None
    """The column of keys, each of which has its own times."""

    @cached_property
    def is_pipe(self) -> bool:
        """Tell whether the input can be read only once."""
        return self.path in ("-", "/dev/stdin") or not Path(self.path).is_file()

    def open(self, follow: bool = False) -> Feed:
        """Open the input at its start. The first bytes tell the format, whatever the name."""
        if self.is_pipe:
            return PipeFeed(self.path)
        path = Path(self.path)
        with path.open("rb") as file:
            kind = packing(file.read(8))
        if self.options.format in ("xlsx", "parquet"):
            kind = self.options.format
        if kind is None:
            return FollowFeed(path) if follow else FileFeed(path)
        if follow:
            raise TableError(f"--follow needs a plain text file, and {path} is {kind}.")
        if kind == "gzip":
            return GzipFeed(path)
        return WorkbookFeed(path, self.options.sheet) if kind == "xlsx" else ParquetFeed(path)
