"""Find the columns of an input, and the line where its data begins."""

from collections.abc import Iterator
from contextlib import closing

from streamsvm.tables.cells import TEXT, is_value, kind_of
from streamsvm.tables.dialect import ONE_COLUMN, find_delimiter, find_format
from streamsvm.tables.errors import TableError, quoted, require_width
from streamsvm.tables.heading import TOP, find_heading, header_cells
from streamsvm.tables.layout import Layout
from streamsvm.tables.lines import Lines
from streamsvm.tables.records import (
    SPARSE_LINE,
    json_object,
    sparse_pairs,
    split_delimited,
    split_typed,
)
from streamsvm.tables.source import Source

SAMPLE_LINES = 1000
_SAMPLE_CHARACTERS = 1_000_000
_PATIENCE = 60.0  # seconds; any length will do, as the wait is repeated


def sample(lines: Lines, with_cut: bool = True) -> list[str]:
    """Return the first waiting lines, unused, and perhaps a last one that has no line end."""
    text, size = [], 0
    for line in lines.waiting[:SAMPLE_LINES]:
        text.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARACTERS and len(text) > 4:
            return text
    whole_file = lines.ended and len(text) < SAMPLE_LINES
    return [*text, lines.cut] if whole_file and lines.cut and (with_cut or not text) else text


def find_structure(lines: Lines, source: Source) -> Layout:
    """Return a layout with the format, the names and the heading.

    On a live input, wait for the first row of data and no longer.
    """
    while not (layout := structure_so_far(lines, source, _PATIENCE)):
        pass
    return layout


def structure_so_far(lines: Lines, source: Source, wait: float) -> Layout | None:
    """Give a live input `wait` seconds for another line. Return None if it has shown no row yet."""
    lines.fill(len(lines.waiting) + 1, len(lines.waiting) + 1, wait)
    if (header := source.options.header) and header > TOP and lines.feed.format != "parquet":
        lines.skip_to(header - 1)
        if lines.used < header - 1 and not lines.ended:
            return None
    _fill(lines)
    text = sample(lines)
    last_chance = lines.ended or len(text) < len(lines.waiting) or len(text) == SAMPLE_LINES
    layout = _structure(text, lines, source, last_chance)
    if last_chance and not layout:
        raise _no_data(text)
    return layout


def _fill(lines: Lines) -> None:
    """Read the lines of a sample that are there, a block at a time in case they are long."""
    while (count := len(lines.waiting)) < SAMPLE_LINES and len(sample(lines)) >= count:
        lines.fill(count + 1)
        if len(lines.waiting) == count:
            return


def _no_data(text: list[str]) -> TableError:
    filled = [line for line in text if line.strip()]
    if len(filled) < 2:
        return TableError("The file has no data; it needs at least one row of numbers.")
    return TableError(
        f"The file has no data: no numbers in lines such as {quoted(filled[:TOP][-1])}. If it is a "
        "table, say how to read it with --delimiter, --header or --encoding."
    )


def _structure(text: list[str], lines: Lines, source: Source, last_chance: bool) -> Layout | None:
    options, first = source.options, lines.used + 1
    match form := lines.feed.format or options.format or find_format(text):
        case "jsonl":
            return _json(text)
        case "libsvm":
            return _sparse(text, source)
        case "parquet" if lines.feed.format:
            names = [" ".join(name.split()) for name in split_typed(text, first).rows[0]]
            return Layout(form, _numbered(names), header=1, preamble=1)
        case "xlsx" if lines.feed.format:
            delimiter, records = ",", split_typed(text, first)
        case _:
            form, delimiter = "text", find_delimiter(text, options.delimiter)
            records = split_delimited(text, first, delimiter)
    heading = find_heading(records, delimiter, options.header)
    if heading is None or not (heading.certain or last_chance):
        return None
    names = _numbered(heading.names)
    layout = Layout(form, names, delimiter, hash_keys=heading.hash_keys)
    layout.preamble = records.lines[heading.start] - 1
    if heading.header is not None:
        layout.header = records.lines[heading.header]
        head = records.rows[heading.header : heading.start]
        worded = [row for row in head[1:] if TEXT in map(kind_of, row)]
        layout.head = [header_cells(row, delimiter) for row in [head[0], *worded]]
    short = [row for row in records.rows[heading.start :] if len(row) < len(names)]
    habit = sum(any(map(is_value, row)) for row in short) > 1
    layout.short_rows = habit and delimiter not in (" ", ONE_COLUMN)
    return layout


def _numbered(names: list[str]) -> list[str]:
    return [name or f"column {j}" for j, name in enumerate(names, 1)]


def _json(text: list[str]) -> Layout | None:
    keys: dict[str, str] = {}
    for number, line in enumerate(text, 1):
        keys.update(json_object(line) or {})
        require_width(len(keys), number)
    fence = next((i for i, line in enumerate(text) if json_object(line)), 0)
    return Layout("jsonl", list(keys), preamble=fence) if keys else None


def _sparse(text: list[str], source: Source) -> Layout | None:
    """The width of sparse rows shows only in their highest index, so a file is read to its end."""
    count = source.options.sparse_features
    whole = text if source.is_pipe else _complete_lines(source)
    indices: set[int] = set()
    for number, line in enumerate(whole, 1):
        if parsed := sparse_pairs(line, number):
            indices.update(index for index, _ in parsed[1])
        if count and indices and number >= SAMPLE_LINES:
            break
    if not indices:
        return None
    base = min(*indices, 1)
    count = count or max(indices) - base + 1
    require_width(count + 1, 1)
    return Layout("libsvm", ["label", *(f"x{base + k}" for k in range(count))], base=base)


def _complete_lines(source: Source) -> Iterator[str]:
    with closing(source.open()) as feed:
        lines = Lines(feed, source.options.encoding)
        while not lines.ended:
            lines.fill(SAMPLE_LINES)
            yield from lines.waiting
            lines.use(len(lines.waiting))
        if SPARSE_LINE.fullmatch(lines.cut):
            yield lines.cut
