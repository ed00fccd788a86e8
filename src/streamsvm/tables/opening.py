"""Open a table: decide its layout, or take it from a saved position."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice, repeat
from typing import Any

import numpy as np

from streamsvm.tables.cells import COUNTER, EMPTY, NUMBER, TIME
from streamsvm.tables.columns import (
    decide_kinds,
    require_one_meaning,
    shows_grouping,
)
from streamsvm.tables.errors import TableError, quoted
from streamsvm.tables.gaps import Gaps
from streamsvm.tables.layout import Layout
from streamsvm.tables.lines import Lines
from streamsvm.tables.long import LongFeed, LongFile
from streamsvm.tables.numbers import is_number
from streamsvm.tables.options import ReadOptions
from streamsvm.tables.order import Steps
from streamsvm.tables.resuming import all_rows, converter_of, resume_rows, scan_of
from streamsvm.tables.rows import CellRows, RowReader
from streamsvm.tables.source import Source
from streamsvm.tables.structure import find_structure, sample
from streamsvm.tables.table import Replayed, Table
from streamsvm.tables.time_choice import decide_time
from streamsvm.tables.time_echoes import mark_echoes
from streamsvm.tables.values import Converter, Scan

_DEFAULTS = ReadOptions()
_ENOUGH_STEPS, _MOST_SAMPLES = 100, 100  # to tell which way a file runs


def open_table(
    path: str,
    options: ReadOptions = _DEFAULTS,
    *,
    by: str | None = None,
    follow: bool = False,
    resume: dict[str, Any] | None = None,
) -> Table:
    """Open a file, or standard input as ``"-"``. Use the result as a context manager.

    With `follow`, a file is read as it grows and rotates. `resume` is a `Table.position` to go on
    from. Without one, a live input is waited for until its first row, which tells the columns.
    `by` names the column of keys, if each has its own times.
    Raise `TableError` if the content cannot be read, or is not that of the position.
    """
    source, notes = Source(path, options, by), list[str]()
    with ExitStack() as stack:
        feed = stack.enter_context(closing(source.open(follow)))
        if resume is None:
            lines = Lines(feed, options.encoding)
            layout = find_structure(lines, source)
            first = _decide_columns(layout, lines, source)
            backwards = not feed.live and _turns_round(layout, first, source)
            lines.skip_to(layout.preamble)
            rows = RowReader(lines, layout, Gaps())
            rows.first_row = (
                first.first_checksum() if feed.live else None
            )  # a file's may be half written
        else:
            rows, notes = resume_rows(source, feed, resume)
            backwards = "given" in resume
        converter = converter_of(source, rows.layout, rows.gaps)
        table = _kind_of_table(options, rows.lines.feed.live, backwards)(rows, converter, source)
        stack.enter_context(table).begin(resume)
        if backwards and options.tags is None:
            notes.append("The newest row comes first, so the file is read from its end.")
        table.notes += notes
        stack.pop_all()
    return table


def _decide_columns(layout: Layout, lines: Lines, source: Source) -> CellRows:
    """Complete a layout from the first rows, which are returned, or if in doubt from all rows."""
    options, scan = source.options, scan_of(source, layout)
    reader = RowReader(lines, layout, Gaps())
    text = sample(lines, with_cut=layout.format != "libsvm")  # where half a line is an error
    records = reader.split(text[layout.preamble - lines.used :], layout.preamble + 1)
    rows = reader.keep(records)
    if not rows.cells:
        raise TableError("The file has no data; it needs at least one row of numbers.")
    columns = rows.columns()[: len(layout.names)]
    decide_kinds(layout, columns, options, lines.feed.live)
    if scan and EMPTY in layout.kinds:
        _find_late_numbers(layout, scan)
    converter = Converter(layout, options.missing, Gaps(), scan)
    for j, kind in enumerate(layout.kinds):
        if kind == NUMBER:
            converter.settle_mark(rows, columns[j], j)
    if options.decimal is None:
        require_one_meaning(layout, rows.lines, columns)
    layout.grouped |= shows_grouping(layout, columns)
    for j in lines.feed.index:
        if layout.kinds[j] == NUMBER:
            layout.kinds[j] = COUNTER
        elif layout.kinds[j] == TIME and options.time is None:
            options = replace(options, time=layout.names[j])
    decide_time(layout, columns, options)
    at = np.full(len(rows.cells), np.nan)
    if layout.time:
        at, written = converter.times(rows, columns)
        if np.isnan(at).all() and any(written) and (options.time or not lines.feed.live):
            line, cell = next(pair for pair in zip(rows.lines, written, strict=True) if pair[1])
            raise TableError(
                f"Line {line:,}, column {quoted(layout.names[layout.time[0]])}: {quoted(cell)} is "
                "not a time. Write it as 2024-03-31 14:05:00, or change --time (none for no time) "
                "or --date-order."
            )
    mark_echoes(layout, columns, at)
    return rows


def _find_late_numbers(layout: Layout, scan: Scan) -> None:
    """A sensor that starts late leaves its column empty in the sample."""
    empty = {j for j, kind in enumerate(layout.kinds) if kind == EMPTY}
    with scan() as batches:
        for rows in batches:
            for j in [j for j in empty if any(map(is_number, {row[j] for row in rows.cells}))]:
                empty.remove(j)
                layout.kinds[j] = NUMBER
            if not empty:
                break
    layout.unproven = [j for j in layout.unproven if layout.kinds[j] != NUMBER]


def _kind_of_table(options: ReadOptions, live: bool, backwards: bool) -> type[Table]:
    if options.tags is not None:
        return LongFeed if live else LongFile
    if options.values is not None:
        raise TableError("--values needs --tags, the column that names each line's sensor.")
    return Replayed if backwards else Table


def _turns_round(layout: Layout, first: CellRows, source: Source) -> bool:
    """Tell whether a wide file runs newest first, and if so mark the counters that count down."""
    if not layout.time or source.options.tags is not None:
        return False
    converter = converter_of(source, layout, Gaps())
    by = None if source.by is None else layout.index(source.by)

    def steps_in(batches: Iterable[CellRows]) -> Steps:
        steps = Steps()
        for rows in islice(batches, _MOST_SAMPLES):
            columns = rows.columns()
            steps.add(repeat("") if by is None else columns[by], converter.times(rows, columns)[0])
            if sum(steps.own) > _ENOUGH_STEPS:
                break
        return steps

    if sum((steps := steps_in([first])).own) <= _ENOUGH_STEPS:
        with all_rows(source, layout) as batches:
            steps = steps_in(batches)
    if steps.backwards:
        turned, columns = replace(layout), first.columns()[: len(layout.names)]
        decide_kinds(turned, [cells[::-1] for cells in columns], source.options, False)
        for j, kinds in enumerate(zip(layout.kinds, turned.kinds, strict=True)):
            if kinds == (NUMBER, COUNTER):
                layout.kinds[j] = COUNTER
    return steps.backwards
