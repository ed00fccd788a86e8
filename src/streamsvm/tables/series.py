"""Notice a long table that is about to be read as one sensor."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import groupby, pairwise
from typing import Any

from streamsvm.tables.cells import EMPTY, NUMBER, TEXT
from streamsvm.tables.errors import TableError, listed, quoted
from streamsvm.tables.layout import Layout
from streamsvm.tables.names import folded
from streamsvm.tables.rows import CellRows

_TAG_NAME = re.compile(
    r"_?(?:tag|sensor|signal|channel|(?:data)?point|var|variable|parameter|metric|field|register"
    r"|entity|item|measurement|series|topic|value(?=.))[ _]?(?:name|path|(?P<number>id|index))?"
    r"|name"
)
_VAGUE = ("name", "item", "signal", "point")  # also an operator, a product or a state
_VALUE_NAME = re.compile(r"(?:tag|var|real|float|raw)?[ _]?(?:value|val|reading|wert|valeur|valor)")
_EACH, _MOST = 50, 5000  # the rows that are kept of each series, and in all
_FEW = 6  # rows from which nothing is concluded


class SeriesCheck:
    """Keeps the first rows of whatever may be a series, of the first key, and judges by them.

    Attributes
    ----------
    settled
        Whether more rows would tell nothing.
    """

    def __init__(self, layout: Layout, by: int | None, named: Collection[int]) -> None:
        self._names, self._by = layout.names, by
        self._key: str | None = None
        free = [j for j in range(len(layout.names)) if j not in (by, *layout.time)]
        matches = {j: _TAG_NAME.fullmatch(folded(layout.names[j])) for j in free}
        self._tagged = [  # numbers that are called "signal" are readings
            j for j, name in matches.items() if name and (name["number"] or layout.kinds[j] == TEXT)
        ]
        self._labels = [j for j in free if layout.kinds[j] == TEXT or j in self._tagged]
        self._numbers = [
            j for j in free if layout.kinds[j] in (NUMBER, EMPTY) and j not in self._labels
        ]
        self._valued = any(_VALUE_NAME.fullmatch(folded(layout.names[j])) for j in free)
        self._suspects = [j for j in self._labels if j not in named]
        self._seen: Counter[tuple[Any, ...]] = Counter()
        self._rows: list[tuple[float, list[Any]]] = []
        self.settled = not (layout.time and self._suspects)

    def add(self, rows: CellRows, at: Iterable[float]) -> None:
        """Take more rows, and raise `TableError` if the table now looks long."""
        count = len(self._rows)
        for row, time in zip(rows.cells, at, strict=True):
            if self._by is not None and row[self._by] != (self._key or row[self._by]):
                continue
            self._key = None if self._by is None else row[self._by]
            self._seen[series := tuple(row[j] for j in self._labels)] += 1
            if self._seen[series] <= _EACH and time == time:
                self._rows.append((time, row))
        if len(self._rows) > max(count, _FEW):
            self._judge()

    def _judge(self) -> None:
        values = {j: Counter(row[j] for _, row in self._rows) for j in range(len(self._names))}
        sensors = [j for j in self._numbers if len(values[j]) > 1]
        wide = len(sensors) > 1 and not self._valued
        suspects = [j for j in self._suspects if j in self._tagged or not wide]
        self.settled = not suspects or len(self._rows) > _MOST
        if found := [j for j in suspects if len(values[j]) > 1 and self._parts(j, wide)]:
            j = max(found, key=lambda j: (j in self._tagged, len(values[j])))
            name = quoted(self._names[j])
            raise TableError(
                f"The file looks long: column {name} names several series "
                f"({listed(list(map(str, values[j])), 3)}). Add --tags {name} to give each a "
                f"column, or --by {name} to give each a model. If it is one series, "
                f"name {name} in --ignore, --features or --context."
            )

    def _parts(self, j: int, wide: bool) -> bool:
        """Tell whether a column parts series: by its name, by shared times, or by starting anew."""
        rows = self._rows
        repeats = len({row[j] for _, row in rows}) <= len(rows) / 2
        runs = [[time for time, _ in run] for _, run in groupby(rows, lambda each: each[1][j])]
        vague = folded(self._names[j]).startswith(_VAGUE) and len(runs) < len(rows) / 4
        if j in self._tagged and not wide and repeats and (self._valued or not vague):
            return True
        times = {time for time, _ in rows}
        lines = {(time, *(row[k] for k in self._labels)) for time, row in rows}
        shared = len({(time, row[j]) for time, row in rows}) > 1.3 * len(times)
        onward = sum((u > t) - (u < t) for run in runs for t, u in pairwise(run))
        turns = [(new[0] - old[len(old) // 2]) * onward < 0 for old, new in pairwise(runs)]
        anew = abs(onward) > len(rows) / 2 and sum(turns) > len(turns) / 2
        return repeats and len(lines) > 0.9 * len(rows) and (shared or anew)
