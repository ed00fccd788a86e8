"""Long format: lines of time, tag and value become a row for each time, a column for each tag."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import chain, compress, count, repeat
from math import inf, nan
from operator import add
from sys import intern
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from streamsvm.rows import groups
from streamsvm.tables.cells import EMPTY, NUMBER
from streamsvm.tables.columns import decide_kinds
from streamsvm.tables.errors import TableError, listed, quoted
from streamsvm.tables.layout import Layout
from streamsvm.tables.names import folded
from streamsvm.tables.order import PIECE, Steps, part
from streamsvm.tables.resuming import from_start
from streamsvm.tables.rows import CellRows
from streamsvm.tables.table import Batch, Replayed, Table, Wanted
from streamsvm.tables.turns import held

MAX_TAGS = 2000
_SAMPLE = 1000  # the values that decide what a tag holds
_LONGEST_WAIT = 20_000  # the lines after which a live input's tags are taken as known
_ROUNDS = 2  # or else, the times that they have reported again, on average

Row = list[Any]
"""A time, the same as written, a key, the values by tag, and whether the row has been given."""


class _Lines(NamedTuple):
    """Lines by column, in forms that are quick to sort and to put on disk."""

    at: NDArray[np.float64]
    line: NDArray[np.int64]
    written: NDArray[np.bytes_]
    key: NDArray[Any]
    tag: NDArray[Any]
    number: NDArray[np.float64]
    word: NDArray[Any]

    def values(self) -> list[float | str]:
        """Return each line's number, or else its word, which is empty for a gap."""
        values: list[float | str] = np.where(np.isnan(self.number), self.word, self.number).tolist()
        return values


class _Long(Table):
    """What files and live inputs share."""

    def _begin(self, saved: dict[str, Any] | None) -> None:
        file, options = self._rows.layout, self._source.options
        if not file.time:
            raise TableError("--tags needs the lines' times; name their column with --time.")
        self._tag = file.index(str(options.tags))
        self._kept = [*file.time, *([] if self._by is None else [self._by])]
        self._value = self._value_column()
        if len({*self._kept, self._tag, self._value}) < len(self._kept) + 2:
            raise TableError("--time, --tags, --values and --by must name different columns.")
        self._samples: dict[str, list[float | str]] = defaultdict(list)
        self._open: dict[str, Row] = {}
        self._turns: dict[str, list[list[Any]]] = {}  # by key, where `_shown` goes on
        if saved:
            self._show_tags(Layout(**saved["wide"]))

    def _value_column(self) -> int:
        file, given = self._rows.layout, self._source.options.values
        if given is not None:
            return file.index(given)
        others = [j for j in range(len(file.names)) if j not in (*self._kept, self._tag)]
        found = [j for j in others if file.kinds[j] == NUMBER] or others
        if len(found) != 1:
            choices = listed([file.names[j] for j in found]) or "the file has no other"
            raise TableError(f"Name the column of readings with --values: {choices}.")
        return found[0]

    def _lines(self, rows: CellRows) -> _Lines:
        """Convert rows to lines, without those that lack a time or a tag."""
        columns = rows.columns()
        at, written = self._converter.times(rows, columns)
        spellings = {cell: normalize("NFC", cell) for cell in set(columns[self._tag])}
        tags = _names(map(spellings.__getitem__, columns[self._tag]))
        keys = np.full(len(at), "", object) if self._by is None else _names(columns[self._by])
        with self._uncounted():  # a word is no fault if its tag holds text
            numbers = self._converter.numbers(rows, columns, self._value)
        words = np.full(len(at), "", object)
        if len(others := np.flatnonzero(np.isnan(numbers))):
            few = CellRows([rows.cells[i] for i in others], [rows.lines[i] for i in others])
            words[others] = self._converter.words(few, few.columns(), self._value)
        for i in np.flatnonzero(unplaced := np.isnan(at) | (tags == "")):
            place, written[i] = (rows.lines[i], f"{written[i]} {tags[i]}"), ""
            self._gaps.add("Lines left out for lack of a time or a tag", [place])
        encoded = np.array(list(map(str.encode, written)))
        lines = [at, np.array(rows.lines), encoded, keys, tags, numbers, words]
        return _Lines(*part(lines, ~unplaced))

    @contextmanager
    def _uncounted(self) -> Iterator[None]:
        found = dict(self._gaps.found)
        yield
        self._gaps.found = found

    def _follow(self, lines: _Lines) -> None:
        keys, tags = lines.key.tolist(), lines.tag.tolist()
        self._steps.add(tags if self._by is None else zip(keys, tags, strict=True), lines.at)

    def _survey(self, lines: _Lines) -> None:
        """Note which way the lines run, their tags, and the first values of each."""
        self._follow(lines)
        known, tags = self._samples, lines.tag.tolist()
        if short := {tag for tag in dict.fromkeys(tags) if len(known[tag]) < _SAMPLE}:
            for tag, value in zip(tags, lines.values(), strict=True):
                if tag in short and value != "" and len(known[tag]) < _SAMPLE:
                    known[tag].append(value)
        if len(known) > MAX_TAGS:
            raise TableError(
                f"Column {quoted(self._rows.layout.names[self._tag])} has more than the limit of "
                f"{MAX_TAGS:,} tags. Check --tags, export fewer, or model each alone with --by."
            )

    def _decide_tags(self) -> None:
        """Give each tag the kind that a column of its values would have."""
        if not self._samples:
            raise TableError("No line has both a time and a tag; check --time and --tags.")
        file, tags = self._rows.layout, Layout("text", list(self._samples))
        cells = [list(map(str, sample)) or [""] for sample in self._samples.values()]
        decide_kinds(tags, cells, replace(self._source.options, decimal=None), False)
        kinds = [NUMBER if kind == EMPTY and self.live else kind for kind in tags.kinds]
        wide = Layout(file.format, [*(file.names[j] for j in self._kept), *tags.names])
        wide.kinds = [*(file.kinds[j] for j in self._kept), *kinds]
        wide.time = list(range(len(file.time)))
        wide.text = [len(self._kept) + j for j in tags.text]
        wide.categories = [len(self._kept) + j for j in tags.categories]
        self._show_tags(wide)
        self._samples.clear()

    def _show_tags(self, wide: Layout) -> None:
        self._show(wide)
        self._tags, names = set(wide.names[len(self._kept) :]), self._rows.layout.names
        self.notes.append(
            f"Long format: {len(self._tags):,} tag{'s' * (len(self._tags) > 1)} in "
            f"{quoted(names[self._tag])}, with values in {quoted(names[self._value])}."
        )

    def require_one_series(self, named: Sequence[int]) -> None:
        """Accept the table: its series have been told apart."""

    def _gather(self, lines: _Lines, wanted: Wanted) -> list[Row]:
        """Put lines into the open rows, and return the rows that this finishes.

        In a file, a new time finishes the rows of all keys. On a live input it finishes that of
        its own key, and so does the last of the tags.
        """
        done, rows, tags, live = list[Row](), self._open, self._tags, self.live
        numeric = {self.names[j] for j in wanted.numbers if j not in wanted.text}
        columns = lines.at.tolist(), lines.key.tolist(), lines.tag.tolist(), lines.values()
        for i, at, key, tag, value in zip(count(), *columns):
            if tag not in tags:
                self._leave_out(lines.line[i], tag)
                continue
            if (row := rows.get(key)) is None or row[0] != at:
                if live or (rows and next(iter(rows.values()))[0] != at):
                    done += self._finish([key] * (key in rows) if live else list(rows))
                row = rows[key] = [at, lines.written[i].decode(), key, {}, False]
            if tag in (cells := row[3]):
                trouble = "Lines left out for repeating a time and tag (units need --by)"
                self._gaps.add(trouble, [(lines.line[i], f"{row[1]} {tag}")])
                continue
            if type(value) is str and value and tag in numeric:
                trouble = f"Values of tag {quoted(tag)} read as gaps for being no number"
                self._gaps.add(trouble, [(lines.line[i], value)])
            cells[tag] = value
            if live and len(cells) == len(tags):
                row[4] = True
                done.append(row)
        return done

    def _finish(self, keys: Sequence[str]) -> list[Row]:
        return [row for row in map(self._open.pop, keys) if not row[4]]

    def _leave_out(self, line: int, tag: str) -> None:
        trouble = "Lines left out as their tag first came after the run had begun"
        if trouble not in self._gaps.found:
            logging.getLogger("streamsvm").warning(
                "Tag %s first came on line %d, after the run had begun, and is left out. To use "
                "it, start anew and name it in --features.",
                *(quoted(tag), line),
            )
        self._gaps.add(trouble, [(line, tag)])

    def _widened(self, rows: Sequence[Row], wanted: Wanted, provisional: bool) -> Batch:
        values = np.empty((len(rows), len(wanted.numbers)), object if wanted.text else float)
        keys = [row[2] for row in rows]
        for key, own in groups(keys).items():
            cells, shown = self._shown(key, [rows[i][3] for i in own], wanted)
            values[own] = np.array([cell if type(cell) is float else nan for cell in cells])[shown]
            for k in (k for k, j in enumerate(wanted.numbers) if j in wanted.text):
                values[own, k] = [str(cells[i]) for i in shown[:, k].tolist()]
        at, times = np.array([row[0] for row in rows], float), [row[1] for row in rows]
        return Batch(values, at, times, None if wanted.key is None else keys, provisional)

    def _shown(
        self, key: str, by_tag: list[dict[str, float | str]], wanted: Wanted
    ) -> tuple[list[float | str], NDArray[np.int64]]:
        """Return the values of one key's rows, and which of them each cell shows."""
        places, width = (
            {self.names[j]: k for k, j in enumerate(wanted.numbers)},
            len(wanted.numbers),
        )
        last, past = self._turns.get(key, [[""] * width, [[0] * width] * 3 + [[-1] * width]])
        counts = np.array(list(map(len, by_tag)))
        row = np.repeat(np.arange(len(by_tag)), counts)
        column = np.array(list(map(places.get, chain.from_iterable(by_tag), repeat(-1))), np.int64)
        used = column >= 0
        row, column = row[used], column[used]
        cells = [*last, *compress(chain.from_iterable(map(dict.values, by_tag)), used.tolist()), ""]
        inputs = np.isin(wanted.numbers, list(self.inputs))
        apart = (counts < max(len(self._tags) / 2, 2))[row] & inputs[column]
        before = np.array(past, np.int64).reshape(4, width)
        shown, newest, after = held(len(by_tag), row, column, apart, before, len(self._tags))
        self._turns[key] = [[cells[i] for i in newest], after.tolist()]
        return cells, shown

    def _position(self) -> dict[str, Any]:
        return super()._position() | {"wide": dict(vars(self._layout))}


class LongFile(_Long, Replayed):
    """A long file in any order, which is read whole when it is opened."""

    def begin(self, saved: dict[str, Any] | None) -> None:
        """Copy the lines to disk, and find the tags."""
        super().begin(saved)
        self._begin(saved)
        self._cut = False
        while (taken := self._take(PIECE)) is not None:
            lines, self._cut = self._lines(taken[0]), taken[1]
            if self._cut and not (lines.values() != [""] and set(lines.tag) <= set(self._samples)):
                self._gaps.add("Last lines left out as half written", [(taken[0].lines[0], "")])
                break
            self._survey(lines)
            self._spool.add(lines)
        if not saved:
            self._decide_tags()
        # A run that has kept the order goes on so, as a late line would change rows already given.
        late = self._steps.late and (not saved or saved["sorted"])
        self._sorted = bool(late or self._steps.across[not self._steps.backwards])

    def _position(self) -> dict[str, Any]:
        return super()._position() | {"sorted": self._sorted}

    def _arranged(self, wanted: Wanted) -> Iterator[Batch]:
        """Keep the order of a file that is ordered by time, wrong times and all, or else sort it.

        The newest row may yet be completed, and any that sort after it have a wrong time.
        """
        steps, back, newest = self._steps, self._steps.backwards, inf
        blocks = self._spool.blocks(back)
        if self._sorted:
            blocks = self._spool.by_time(back)
            newest = max((steps.first if back else steps.last).values())
        for lines in blocks:
            beyond = lines[0] > newest
            for rows, provisional in (~beyond, False), (beyond, True):
                yield self._widened(
                    self._gather(_Lines(*part(lines, rows)), wanted), wanted, provisional
                )
        last = self._finish(list(self._open))
        whole = self._by is None and all(len(row[3]) == len(self._tags) for row in last)
        yield self._widened(last, wanted, (self._cut and not back) or not whole)


class LongFeed(_Long):
    """A long pipe or followed file, which must be ordered by time."""

    def begin(self, saved: dict[str, Any] | None) -> None:
        """Find the tags: those that a followed file has already, or those of the first rounds."""
        self._begin(saved)
        self._waiting = CellRows(*saved["waiting"]) if saved else CellRows([], [])
        if saved:
            self._open, self._turns = _copied(dict(saved["open"])), dict(saved["turns"])
            return
        with self._uncounted():
            if not self._source.is_pipe:
                self._survey_file()
        while len(self._waiting.cells) < _LONGEST_WAIT and (taken := self._take(PIECE)):
            if (rows := taken[0]).cells:
                with self._uncounted():
                    self._survey(self._lines(rows))
                self._require_by_time()
                self._waiting = CellRows(*map(add, self._waiting, rows))
            rounds = sum(self._steps.own) / max(len(self._steps.last), 1)
            if rounds >= _ROUNDS and not self._rows.lines.waiting:
                break
        self._steps = Steps()
        self._decide_tags()

    def _survey_file(self) -> None:
        with closing(self._source.open()) as feed:
            reader = from_start(feed, self._source, self._rows.layout)
            while (rows := reader.take(PIECE)).cells:
                self._survey(self._lines(rows))
                self._require_by_time()
        self._steps = Steps()

    def _require_by_time(self) -> None:
        """Refuse lines that run backwards, or a second tag that begins where the first began."""
        self._steps.require_forwards()
        if self._steps.restarted:
            raise TableError(
                "The lines are ordered by tag, so no row is complete until the input ends. Give "
                "it as a file, without --follow, or sort it by time."
            )

    def index(self, column: str) -> int:
        """Find a column. A name that is not known yet is taken for a tag that is still to come."""
        with suppress(TableError):
            return super().index(column)
        if folded(column) in map(folded, self.names):
            return super().index(column)
        wide, tag = self._layout, column.strip()
        wide.names, wide.kinds = [*wide.names, tag], [*wide.kinds, NUMBER]
        self._show(wide)
        self._tags.add(tag)
        self.notes.append(f"Tag {quoted(tag)} has not reported yet; check its spelling.")
        return len(self.names) - 1

    def _next(self, size: int, wanted: Wanted) -> Batch | None:
        cells, numbers = self._waiting
        if cells:
            rows = CellRows(cells[:size], numbers[:size])
            self._waiting = CellRows(cells[size:], numbers[size:])
        elif taken := self._take(size):
            rows = taken[0]
        else:
            keep = self._draining and self.resumable  # the next run completes them
            last = [] if keep else self._finish(list(self._open))
            return self._widened(last, wanted, True) if last else None
        if not rows.cells:
            return self._widened([], wanted, False)
        self._follow(lines := self._lines(rows))
        self._require_by_time()
        return self._widened(self._gather(lines, wanted), wanted, False)

    def _position(self) -> dict[str, Any]:
        rows = [[key, row] for key, row in _copied(self._open).items()]
        turns = list(map(list, self._turns.items()))
        return super()._position() | {"waiting": list(self._waiting), "open": rows, "turns": turns}


def _names(cells: Iterable[str]) -> NDArray[Any]:
    """Return cells in which equal names are one object, and so are stored and hashed once."""
    return np.array(list(map(intern, map(str.strip, cells))), object)


def _copied(rows: dict[str, Row]) -> dict[str, Row]:
    return {key: [*row[:3], dict(row[3]), row[4]] for key, row in rows.items()}
