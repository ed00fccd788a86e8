"""A file of labels beside the rows: time, value and, optionally, the time it became known."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from streamsvm.clock import duration
from streamsvm.core.buffers import Floats
from streamsvm.errors import InputError
from streamsvm.forecast.label_join import LabelJoin
from streamsvm.rows import groups
from streamsvm.run.fleet import NO_KEY
from streamsvm.run.request import Request
from streamsvm.tables import ReadOptions, Table, open_table

_TIME, _VALUE, _KNOWN = range(3)
_BATCH = 65_536


class LabelFile:
    """Hands each key its labels once, and reads the file again when it has grown.

    Attributes
    ----------
    name : str
        The heading of the values.
    """

    def __init__(
        self, request: Request, rows: Table, key: int | None, delay: str | None, saved: Any
    ) -> None:
        self._path, self._live, options = str(request.labels), rows.live, request.reading
        self._by = None if key is None else rows.names[key]
        self._delay = 0.0 if delay in (None, "0") else duration(delay)
        self._options = ReadOptions(
            missing=options.missing, date_order=options.date_order, time_unit=options.time_unit
        )
        self._handed: dict[str, int] = dict(saved["handed"]) if saved else {}
        self._digest: str | None = saved and saved["digest"]
        self._size = -1
        self._labels: dict[str, Floats] = {}
        self._actual: dict[tuple[str, float], float] = {}
        self._refresh()
        if not rows.live:
            with open_table(request.file, options, by=request.by) as again:
                self._look_ahead(again, key)

    def position(self) -> dict[str, Any]:
        """Return which labels have been handed out."""
        return {"handed": list(self._handed.items()), "digest": self._digest}

    def _look_ahead(self, table: Table, key: int | None) -> None:
        """Find, from all the rows' times, the row against which each label is scored.

        Without this, only a row whose time is a label's own has an `actual`. Scoring alone uses it.
        """
        joins = {name: LabelJoin.empty() for name in self._labels}
        rows = dict.fromkeys(joins, 0)
        for name, join in joins.items():
            join.add(self._labels[name], lambda time: None)
        while (batch := table.read(_BATCH, [], key)) is not None and batch.at is not None:
            for name, places in groups(batch.keys or [NO_KEY] * len(batch.at)).items():
                if name in joins:
                    rows[name] += len(list(joins[name].match(rows[name], batch.at[places])))
        self._actual = {
            (name, row_time): value
            for name, join in joins.items()
            for _, value, row_time in join.release(np.inf)
        }

    def join(self, keys: Sequence[str], at: Floats) -> tuple[Floats, dict[str, Floats]]:
        """Return the rows' final labels, for scoring, and the labels that their keys lack yet."""
        if self._live:
            self._refresh()
        new = {}
        for key in dict.fromkeys(keys):
            if len(lines := self._labels.get(key, np.empty(0))) > self._handed.get(key, 0):
                new[key], self._handed[key] = lines[self._handed.get(key, 0) :], len(lines)
        if new:
            self._digest = self._fingerprint()
        rows = zip(keys, at.tolist(), strict=True)
        return np.array([self._actual.get(row, np.nan) for row in rows]), new

    def _refresh(self) -> None:
        if (size := Path(self._path).stat().st_size) == self._size:
            return
        try:
            lines, keys = self._read()
        except InputError as error:
            raise InputError(f"--labels {self._path}: {error}") from error
        self._size, whole = size, ~np.isnan(lines[:, _TIME] + lines[:, _VALUE])
        if not whole.all():
            logging.getLogger("streamsvm").warning(
                "Lines of %s left out for lack of a time or a number: %d.",
                self._path,
                (~whole).sum(),
            )
        self._labels = {key: lines[at][whole[at]] for key, at in groups(keys).items()}
        if self._digest not in (None, self._fingerprint()):
            raise InputError(
                f"Labels in {self._path} that were already read have changed. Restore them, and "
                "add a correction as a new line at the end."
            )
        for key, own in self._labels.items():
            self._score_at_own_times(key, own)

    def _read(self) -> tuple[Floats, list[str]]:
        with open_table(self._path, self._options) as table:
            key = None if self._by is None else table.index(self._by)
            others = [j for j in range(len(table.names)) if j != key]
            times = table.time if table.time[:1] == tuple(others[:1]) else tuple(others[:1])
        others = [j for j in others if j not in times]
        if len(others) not in (1, 2):
            raise InputError(
                "It needs the columns time, value and, optionally, the time it became known."
            )
        self.name = table.names[others[0]]
        if table.kinds[others[0]] in ("text", "time"):
            raise InputError(
                f"Column {self.name!r} holds no numbers; the values go after the time."
            )
        time, value, keys = self._column(times, others[0], key)
        known = self._column(others[1:], others[0], key)[0] if others[1:] else np.nan
        return np.column_stack(
            [time, value, np.where(np.isnan(known), time + self._delay, known)]
        ), keys

    def _column(
        self, times: Sequence[int], value: int, key: int | None
    ) -> tuple[Floats, Floats, list[str]]:
        options = replace(self._options, time="+".join(str(j + 1) for j in times))
        at, values, keys = [np.empty(0)], [np.empty(0)], list[str]()
        with open_table(self._path, options) as table:
            while (batch := table.read(_BATCH, [value], key)) is not None and batch.at is not None:
                if not (batch.provisional and self._size >= 0):  # it is being written to right now
                    at, values = [*at, batch.at], [*values, batch.values[:, 0]]
                    keys += batch.keys or [NO_KEY] * len(batch.at)
        return np.concatenate(at), np.concatenate(values), keys

    def _score_at_own_times(self, key: str, lines: Floats) -> None:
        for k in np.lexsort((lines[:, _TIME], np.maximum(lines[:, _TIME], lines[:, _KNOWN]))):
            self._actual[key, float(lines[k, _TIME])] = float(lines[k, _VALUE])

    def _fingerprint(self) -> str:
        used = (self._labels.get(key, np.empty(0))[:count] for key, count in self._handed.items())
        return hashlib.sha256(b"".join(lines.tobytes() for lines in used)).hexdigest()
