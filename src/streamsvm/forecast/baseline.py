"""The forecasts to beat: simple rules, which use only the labels known at the same horizon."""

import math
from array import array
from bisect import bisect_left
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Any

import numpy as np

from streamsvm.core.features import DAY

RULES = {
    "last label": "repeating the last label",
    "yesterday": "the same time yesterday",
    "last week": "the same time last week",
    "last season": "repeating the last season",
    "long season": "repeating the last long season",
    "median": "a constant (the running median)",
}
"""Each rule's name, and how it reads in a sentence."""

WEEK = 7 * DAY

FINEST_SECONDS = 30.0
"""Of labels closer in time than this, one is kept, so that a week of them takes bounded memory."""

LEAST_ROWS = 4096
"""The rows of the running median, and those kept for a season that is yet to be found."""

MEDIAN_EVERY = 16
"""The labels from one median to the next, once there are that many."""


class Past:
    """The labels within `span` of the newest, in the order of their places: rows, or times."""

    def __init__(self, span: float, finest: float) -> None:
        self.span, self.finest, self.newest = span, finest, math.nan
        self.places, self.values = array("d"), array("d")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"places": np.array(self.places), "values": np.array(self.values)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.places, self.values = array("d", state["places"]), array("d", state["values"])

    def add(self, place: float, value: float, newest: bool) -> None:
        """Keep a label, or correct the one at its place."""
        places, k = self.places, bisect_left(self.places, place - self.finest)
        if k == len(places) or places[k] >= place + self.finest:
            places.insert(k, place)
            self.values.insert(k, value)
        elif places[k] == place:
            self.values[k] = value
        if newest:
            self.newest = place
            # One label goes from each end at most, so that a mistyped year does not cost them all.
            for end in 0, -1:
                if abs(places[end] - place) > self.span:
                    del places[end], self.values[end]

    def repeated(self, place: float, period: float, otherwise: float) -> float:
        """Return the label nearest to a place the fewest whole periods back that is known."""
        if not math.isfinite(ahead := place - self.newest):
            return otherwise
        places, wanted = self.places, place - period * max(1, math.ceil(ahead / period))
        if wanted < places[0] - self.finest:
            return otherwise
        k = min(bisect_left(places, wanted), len(places) - 1)
        return self.values[k - 1 if k and wanted - places[k - 1] < places[k] - wanted else k]


@dataclass
class Baselines:
    """What each of `RULES` predicts from the labels that lie at least `horizon` rows back.

    A rule whose period has not yet passed gives what the shorter one does, or the last label.

    Attributes
    ----------
    row, value : int, float
        The newest row whose label may be used, and that label.
    seasons : list of int
        The periods in rows that the forecaster has found, the shortest first.
    early : list
        A heap of [row, order given, value, time], for labels that the horizon still holds back.
    """

    horizon: int
    row: int = -1
    value: float = math.nan
    median: float = math.nan
    given: int = 0
    seasons: list[int] = field(default_factory=list)
    early: list[list[float]] = field(default_factory=list)
    by_row: Past = field(default_factory=lambda: Past(LEAST_ROWS, 0.5))
    by_time: Past = field(default_factory=lambda: Past(WEEK + DAY, FINEST_SECONDS))

    def follow(self, seasons: list[int]) -> None:
        """Repeat these periods from now on."""
        self.seasons, self.by_row.span = list(seasons), max([LEAST_ROWS, *seasons])

    def give(self, row: int, value: float, time: float) -> None:
        """Note a row's label, or its correction. NaN is no label, or no time."""
        if not math.isnan(value):
            self.given += 1
            heappush(self.early, [row, self.given, value, time])

    def predict(self, row: int, time: float) -> tuple[float, ...]:
        """Return each rule's prediction, or NaNs if there is no label yet. Rows come in order."""
        while self.early and self.early[0][0] <= row - self.horizon:
            self._use(*heappop(self.early))
        day = self.by_time.repeated(time, DAY, self.value)
        week = self.by_time.repeated(time, WEEK, day)
        season = long_season = self.value
        if self.seasons:
            season = self.by_row.repeated(row, self.seasons[0], self.value)
            long_season = self.by_row.repeated(row, self.seasons[-1], season)
        return self.value, day, week, season, long_season, self.median

    def _use(self, row: float, given: float, value: float, time: float) -> None:
        if newest := row >= self.row:
            self.row, self.value = int(row), value
        self.by_row.add(row, value, newest)
        if not math.isnan(time):
            self.by_time.add(time, value, newest)
        if len(self.by_row.values) < MEDIAN_EVERY or given % MEDIAN_EVERY == 0:
            self.median = float(np.median(self.by_row.values))
