"""The listener that knows every key of a run, and makes the views of the pages."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from streamsvm.console import history
from streamsvm.console.forecast_page import ForecastPage
from streamsvm.console.history import History
from streamsvm.console.monitor_page import MonitorPage
from streamsvm.console.views import Line, View
from streamsvm.console.wording import Input, Wording
from streamsvm.rows import Rows, groups
from streamsvm.run.fleet import FAILED, Batch, Ending, Outcome
from streamsvm.run.runner import Listener
from streamsvm.saving.serialiser import from_tree, to_tree

Page: TypeAlias = MonitorPage | ForecastPage


class Standing(NamedTuple):
    """A key's glance, and when its newest row came, if in this run.

    `change` counts the batches up to the last that concerned the key; `error` is a refusal in it.
    """

    glance: Any
    came: float | None
    change: int
    error: str = ""


class Board(Listener):
    """Keeps a history and a standing for each key. Only `standings` and `overview` suit any thread.

    Attributes
    ----------
    standings : dict
        By key, in order of first appearance.
    changes : int
        The batches taken.
    """

    def __init__(self, page: Page, source: Input, rows: int = 0, saved: Any = None) -> None:
        self.page, self.input, self._rows, self.changes = page, source, rows, 0
        self._histories: dict[str, History] = {
            key: from_tree(History, tree) for key, tree in saved or ()
        }
        for kept in self._histories.values():
            kept.sensors = list(page.sensors)
        self.standings: dict[str, Standing] = {}

    def begin(self, glances: Mapping[str, Any]) -> None:
        """Take on the keys of a resumed run."""
        for key, glance in glances.items():
            self._history(key)  # a state that was saved without pages has none
            self.standings[key] = Standing(glance, None, 0)

    def take(self, batch: Batch, outcome: Outcome) -> None:
        """Record a batch."""
        lines, places = self._lines(outcome.results, batch.rows), groups(batch.keys)
        now, self.changes = time.time(), self.changes + 1
        for key, glance in outcome.glances.items():
            kept, own, error = self._history(key), places.get(key, []), outcome.errors.get(key, "")
            came = now if own else self.standings[key].came
            if own and batch.times:
                kept.last_time = batch.times[own[-1]] or kept.last_time
            if error:
                own = [place for place in own if outcome.results.status[place] != FAILED]
            kept.add(lines.take(own, axis=0), glance, outcome.events.get(key, ()))
            self.standings[key] = Standing(glance, came, self.changes, error)

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Record any rows past the end."""
        self.changes += 1
        for key, ending in endings.items():
            if count := len(ending.results.status):
                ahead = Rows(np.empty((count, 0)), at=ending.results.time)
                self._history(key).add(self._lines(ending.results, ahead), ending.glance)
            self.standings[key] = self.standings[key]._replace(
                glance=ending.glance, change=self.changes
            )

    def position(self) -> Any:
        """Return the histories' states."""
        return [(key, partial(to_tree, kept)) for key, kept in self._histories.items()]

    def overview(self, link: Callable[[str], str | None]) -> View:
        """Return the view of all keys, those in trouble first. `link` gives a key's address."""
        standings = self.standings.copy()
        lines = {key: self._line(key, standing) for key, standing in standings.items()}
        ranked = sorted(lines, key=lambda key: lines[key].rank, reverse=True)
        assets = [
            [key, link(key), *lines[key][1:], self._histories[key].last_time, standings[key].came]
            for key in ranked
        ]
        return {
            "subject": self.page.subject(self.input.name),
            "figures": self.page.fleet_figures([each.glance for each in standings.values()]),
            "headings": [self.input.by, *self.page.HEADINGS],
            "assets": assets,
        }

    def view(self, key: str, ending: Ending) -> View:
        """Return the view of one key, given what its job has to say."""
        kept, by, standing = self._history(key), self.input.by, self.standings[key]
        kept.settle()
        wording, line = Wording(self.input, kept), self._line(key, standing)
        return self.page.view(kept, ending, wording) | {
            "subject": self.page.subject(self.input.name) + f", {by} {key or '(blank)'}" * bool(by),
            "key": key,
            "now": line._asdict() | {"rank": None, "last_time": kept.last_time},
            "axis": kept.axis(wording.offset),
            "width": kept.recorder.width,
        }

    def _history(self, key: str) -> History:
        if key not in self._histories:
            room = history.EARLY if len(self._histories) < history.EARLY_KEYS else history.LATE
            self._histories[key] = History(
                self.page.SERIES, self.page.sensors, room if self.input.by else history.ALONE
            )
        return self._histories[key]

    def _lines(self, results: Any, rows: Rows) -> Any:
        count = len(results.status)
        numbers, self._rows = self._rows + 1 + np.arange(count), self._rows + count
        at = np.full(count, np.nan) if rows.at is None else rows.at
        columns = np.column_stack([at, numbers, *self.page.columns(results, rows)])
        return np.ascontiguousarray(columns)  # or each key's `take` would copy them all

    def _line(self, key: str, standing: Standing) -> Line:
        line = self.page.line(standing.glance, Wording(self.input, self._histories[key]))
        if standing.error:
            return line._replace(rank=(3,), state="Rows refused", tone="bad", text=standing.error)
        return line
