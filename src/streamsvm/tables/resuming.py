"""Find a saved position again, and make sure that the input is the same."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from streamsvm.tables.errors import TableError, listed
from streamsvm.tables.feeds import Feed
from streamsvm.tables.gaps import Gaps
from streamsvm.tables.layout import Layout
from streamsvm.tables.lines import Lines
from streamsvm.tables.names import folded
from streamsvm.tables.rotation import GONE, Chain, FollowFeed, follow_from
from streamsvm.tables.rows import CellRows, RowReader
from streamsvm.tables.source import Source
from streamsvm.tables.structure import SAMPLE_LINES, structure_so_far
from streamsvm.tables.values import Converter, Scan

REMEDY = "Give the same input, or start anew with another --state."


def from_start(feed: Feed, source: Source, layout: Layout) -> RowReader:
    """Return another reader of a file, at its first row."""
    lines = Lines(feed, source.options.encoding)
    lines.skip_to(layout.preamble)
    return RowReader(lines, layout, Gaps())


@contextmanager
def all_rows(source: Source, layout: Layout) -> Iterator[Iterable[CellRows]]:
    """Read a whole file again."""

    def batches() -> Iterator[CellRows]:
        while (rows := reader.take(SAMPLE_LINES)).cells:
            yield rows
        if (rows := reader.take_cut()).cells:
            yield rows

    with closing(source.open()) as feed:
        reader = from_start(feed, source, layout)
        yield batches()


def scan_of(source: Source, layout: Layout) -> Scan | None:
    """Return a way to read all rows again, unless the input is a pipe."""
    return None if source.is_pipe else partial(all_rows, source, layout)


def converter_of(source: Source, layout: Layout, gaps: Gaps) -> Converter:
    """Return what makes numbers and times of an input's cells, and counts its gaps in `gaps`."""
    return Converter(layout, source.options.missing, gaps, scan_of(source, layout))


def resume_rows(source: Source, feed: Feed, saved: dict[str, Any]) -> tuple[RowReader, list[str]]:
    """Return a reader that goes on from `saved`, perhaps with another feed, and notes on that."""
    layout, gaps = Layout(**saved["layout"]), Gaps(saved.get("gaps"))
    if saved["pipe"] != source.is_pipe:
        was, now = ("a pipe", "a file") if saved["pipe"] else ("a file", "a pipe")
        raise TableError(f"The saved run read {was}, and this is {now}. {REMEDY}")
    if source.options.tags is not None and feed.live == ("given" in saved):
        raise TableError(
            f"The saved run read this long file {'without' if feed.live else 'with'} --follow. "
            "Repeat the first command, or start anew with another --state."
        )
    if "given" in saved and feed.live:
        raise TableError("The file runs newest first, and cannot be followed; leave out --follow.")
    if source.is_pipe or "given" in saved:
        return _NewExport(source, feed, layout, gaps), []

    def continued(lines: Lines) -> RowReader:
        rows = RowReader(lines, layout, gaps, saved["in_heading"])
        rows.first_row = saved["first_row"]
        return rows

    lines = Lines(feed, saved["encoding"])
    if not feed.live:
        if not _reaches(lines, saved):
            raise _changed(source, lines, saved)
        return continued(lines), []

    path, has_rows = Path(source.path), saved["first_row"] is not None  # a header tells nothing
    chain = Chain(path, saved.get("modified"))
    begins_alike = _first_row(FollowFeed(path), layout, saved) == saved["first_row"]
    if (begins_alike if has_rows else not chain.after(None)) and _reaches(lines, saved):
        return continued(lines), []
    feed.close()
    for old in (file.path for file in chain.candidates() if has_rows):
        with suppress(TableError, OSError), ExitStack() as stack:
            if _first_row(FollowFeed(path, old), layout, saved) != saved["first_row"]:
                continue
            kept = Lines(stack.enter_context(closing(FollowFeed(path, old))), saved["encoding"])
            if _reaches(kept, saved):
                stack.pop_all()
                return continued(kept), [f"The file was rotated; finishing {old.name} first."]
    if has_rows and begins_alike:
        raise _changed(source, lines, saved)
    feed, losses = follow_from(path, chain.after(None))
    rows = RowReader(Lines(feed, saved["encoding"]), layout, gaps, in_heading=True)
    return rows, [GONE.format(path), *losses] if has_rows else losses


def _changed(source: Source, lines: Lines, saved: dict[str, Any]) -> TableError:
    change = "is now shorter" if lines.used < saved["lines"] else "differs within those"
    return TableError(
        f"The saved run read {saved['lines']:,} lines of its input, and {source.path} "
        f"{change}: it is another file, or was edited. {REMEDY}"
    )


def _reaches(lines: Lines, saved: dict[str, Any]) -> bool:
    """Use the lines that the saved run used, and tell whether they are the same."""
    lines.skip_to(saved["lines"])
    return (lines.used, lines.checksum) == (saved["lines"], saved["checksum"])


def _first_row(feed: Feed, layout: Layout, saved: dict[str, Any]) -> int | None:
    """Return the checksum of a feed's first row, and close it. Refuse another header."""
    with closing(feed):
        rows = RowReader(Lines(feed, saved["encoding"]), layout, Gaps(), in_heading=True)
        used = -1
        while rows.first_row is None and rows.lines.used > used:
            used = rows.lines.used
            rows.take(1)
        return rows.first_row


class _NewExport(RowReader):
    """A pipe or a new export, which begins with a heading of the same columns.

    A silent pipe is not waited for: the saved layout is enough for the run to be up meanwhile.
    """

    def __init__(self, source: Source, feed: Feed, layout: Layout, gaps: Gaps) -> None:
        super().__init__(Lines(feed, source.options.encoding), layout, gaps)
        self._source = source
        self._begun = self._pass_heading(0.0)

    def take(self, size: int, wait: float = 0.0) -> CellRows:
        self._begun = self._begun or self._pass_heading(wait)
        return super().take(size, wait) if self._begun else CellRows([], [])

    def _pass_heading(self, wait: float) -> bool:
        if found := structure_so_far(self.lines, self._source, wait):
            _require_same_columns(found, self.layout)
            self.layout.delimiter = found.delimiter
            self.lines.skip_to(found.preamble)
        return found is not None


def _require_same_columns(found: Layout, layout: Layout) -> None:
    if found.format == "jsonl":  # a line need not have every key
        same = bool(set(found.names) & set(layout.names))
    elif found.header:
        same = list(map(folded, found.names)) == list(map(folded, layout.names))
    else:
        same = found.format == "libsvm" or len(found.names) == len(layout.names)
    if not same or found.format != layout.format:
        raise TableError(
            f"The saved run read the columns {listed(layout.names)}, and this input has "
            f"{listed(found.names)}. {REMEDY}"
        )
