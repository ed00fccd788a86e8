"""Decide from a sample what each column holds."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import isfinite

from streamsvm.tables import numbers
from streamsvm.tables.cells import (
    CODE,
    COUNTER,
    EMPTY,
    NUMBER,
    TEXT,
    TIME,
    TIME_NAME,
    kind_of,
)
from streamsvm.tables.errors import TableError, quoted
from streamsvm.tables.layout import Layout
from streamsvm.tables.names import folded
from streamsvm.tables.options import DECIMALS, ReadOptions
from streamsvm.tables.stored import Number

FEW_ROWS = 20
"""A live input that has shown fewer rows has not shown that a column stays empty."""

FEW_VALUES = 12
"""A column of text with at most this many values is one of categories, such as a grade."""

_COUNTER_NAME = re.compile(
    r"|#|id|idx|index|no\.?|nr\.?|rec|record|row|seq|unnamed: 0|__index_level_0__|column 1"
)
_COUNTED = 10  # the rows that make a counter of any column that goes up by one

Columns = Sequence[Sequence[str]]


def decide_kinds(layout: Layout, columns: Columns, options: ReadOptions, live: bool) -> None:
    """Set the kind and the decimal mark of each column."""
    missing = numbers.Missing([*options.missing, *layout.missing])
    layout.kinds = [_kind(cells, missing) for cells in columns]
    counts = [
        Counter(filter(None, map(numbers.shown_mark, cells if kind == NUMBER else ())))
        for cells, kind in zip(columns, layout.kinds, strict=True)
    ]
    shared = _commonest(sum(counts, Counter()))
    given = DECIMALS.get(options.decimal or "")
    layout.marks = [given or _commonest(count) or shared for count in counts]
    layout.grouped = given is not None
    layout.tentative = live and len(columns[0]) < FEW_ROWS
    for j, (name, cells) in enumerate(zip(layout.names, columns, strict=True)):
        if layout.kinds[j] == NUMBER and _is_counter(name, cells, bool(layout.header), live):
            layout.kinds[j] = COUNTER
        elif layout.kinds[j] == EMPTY and layout.tentative:
            layout.kinds[j] = TIME if TIME_NAME.fullmatch(folded(name)) else NUMBER
    layout.text = [j for j, kind in enumerate(layout.kinds) if kind == TEXT]
    layout.categories = [j for j in layout.text if _has_few_values(columns[j], missing)]
    layout.unproven = [
        j
        for j, kind in enumerate(layout.kinds)
        if kind in (TEXT, EMPTY) and not any(map(numbers.is_number, set(columns[j])))
    ]


def require_one_meaning(layout: Layout, lines: Sequence[int], columns: Columns) -> None:
    """Refuse a column such as 955, 1,174, 1,046 in a file whose decimal mark is that comma."""
    for cells, kind, mark in zip(columns, layout.kinds, layout.marks, strict=True):
        if kind == NUMBER and mark:
            marked = [i for i, cell in enumerate(cells) if mark in cell]
            whole = [cell for cell in map(str.strip, cells) if cell.isdecimal()]
            hundreds = len(whole) > 2 and all(len(cell) == 3 for cell in whole) and max(whole) > "8"
            if hundreds and marked and all(numbers.is_doubtful(cells[i]) for i in marked):
                raise TableError(
                    f"Line {lines[marked[0]]:,}: beside {whole[0]}, {quoted(cells[marked[0]])} "
                    f"seems to have a thousands separator, but elsewhere {mark!r} is the decimal "
                    "mark. Save the file without separators, or insist with --decimal."
                )


def shows_grouping(layout: Layout, columns: Columns) -> bool:
    """Tell whether several numbers have thousands separators."""
    seen = 0
    columns = [[cell for cell in cells if not isinstance(cell, Number)] for cells in columns]
    for cells, kind, mark in zip(columns, layout.kinds, layout.marks, strict=True):
        if mark and kind in (NUMBER, COUNTER):
            other = "," if mark == "." else "."
            seen += sum(other in cell and isfinite(numbers.parse(cell, mark)) for cell in cells)
    return seen > 1


def _has_few_values(cells: Sequence[str], missing: numbers.Missing) -> bool:
    filled = [word for cell in cells if (word := cell.strip()) and cell not in missing]
    return 2 <= len(set(filled)) <= min(FEW_VALUES, len(filled) // 4)


def _commonest(count: Counter[str]) -> str | None:
    return count.most_common(1)[0][0] if count else None


def _kind(cells: Sequence[str], missing: numbers.Missing) -> str:
    """A column holds numbers, or times, if those outnumber the different words among them."""
    total: Counter[str] = Counter()
    words = codes = 0
    for cell, count in Counter(cells).items():
        kind = kind_of(cell)
        if kind == NUMBER or cell not in missing:
            total[kind] += count
            words += kind == TEXT
            codes += count * (kind == NUMBER and bool(CODE.fullmatch(cell.strip())))
    if words and codes == total[NUMBER]:
        del total[NUMBER]
    best = TIME if total[TIME] > total[NUMBER] else NUMBER
    if total[best] and total[best] >= max(words, total[TEXT] / 20):
        return best
    return TEXT if words else EMPTY


def _is_counter(name: str, cells: Sequence[str], has_header: bool, live: bool) -> bool:
    named = has_header and _COUNTER_NAME.fullmatch(folded(name))
    if len(cells) < (_COUNTED if not named else 1 if live else 2):
        return False
    values = []
    for cell in cells:
        values.append(value := numbers.parse(cell, numbers.shown_mark(cell) or "."))
        if isfinite(value) and not value.is_integer():
            return False
    steps = [b - a for a, b in pairwise(values)]
    # It falls in a file saved newest first. One that is named as such may skip, or start again.
    return max(steps.count(1), steps.count(-1)) >= len(steps) * (0.75 if named else 1)
