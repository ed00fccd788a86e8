"""Forecast a stream batch by batch, and keep its score."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsvm import angles
from streamsvm.core.buffers import Floats
from streamsvm.errors import InputError
from streamsvm.forecast.baseline import RULES, Baselines
from streamsvm.forecast.direction import DirectionForecaster
from streamsvm.forecast.forecaster import Forecaster
from streamsvm.forecast.label_join import LabelJoin
from streamsvm.forecast.prediction import Prediction, stacked
from streamsvm.rows import Rows, joined

SEASONS_EVERY = 16, 1024
"""The least and the most rows between two looks at the seasons that the forecaster has found."""

Simple = list[tuple[float, ...]]


class Results(NamedTuple):
    """An array for each of `ForecastJob.COLUMNS`; then the times, and a column for each rule."""

    prediction: Floats
    lower: Floats
    upper: Floats
    actual: Floats
    status: NDArray[np.str_]
    time: Floats
    simple: Floats

    def errors(self) -> tuple[Floats, Floats]:
        """Return the absolute errors of the prediction and of the rules, on the same rows."""
        ours, simple = abs(self.actual - self.prediction), abs(self.actual[:, None] - self.simple)
        unscored = np.isnan(ours + simple.sum(axis=1))
        return np.where(unscored, np.nan, ours), np.where(unscored[:, None], np.nan, simple)


@dataclass
class Tally:
    """Counts and sums over the rows so far. Adding two gives the tally of both jobs."""

    rows: int = 0
    warmup: int = 0
    filled: int = 0
    scored: int = 0
    covered: int = 0
    error_sum: float = 0.0
    labels_used: int = 0
    labels_unmatched: int = 0
    labels_to_come: int = 0
    simple_error_sums: list[float] = field(default_factory=lambda: [0.0] * len(RULES))

    def __add__(self, other: "Tally") -> "Tally":
        total = Tally(**{name: own + getattr(other, name) for name, own in vars(self).items()})
        total.simple_error_sums = list(map(add, self.simple_error_sums, other.simple_error_sums))
        return total

    @property
    def error(self) -> float:
        """The mean absolute error; like the other means, NaN until a row is scored."""
        return self._mean(self.error_sum)

    @property
    def simple_errors(self) -> dict[str, float]:
        """The mean absolute error of each of the `RULES`."""
        return dict(zip(RULES, map(self._mean, self.simple_error_sums), strict=True))

    @property
    def best_rule(self) -> tuple[str, float]:
        """The rule with the least error, the first of equals, and that error."""
        return min(self.simple_errors.items(), key=lambda item: item[1])

    @property
    def loses(self) -> bool:
        """Whether a simple rule would have done better."""
        return self.best_rule[1] < self.error

    @property
    def coverage(self) -> float:
        """The share of labels that lay within their intervals."""
        return self._mean(self.covered)

    def count(self, results: Results) -> None:
        """Add a batch."""
        ours, simple = results.errors()
        scored = ~np.isnan(ours)
        inside = (results.lower <= results.actual) & (results.actual <= results.upper)
        self.rows += len(scored)
        self.warmup += int(np.sum(results.status == "warmup"))
        self.filled += int(np.sum(results.status == "filled"))
        self.scored += int(scored.sum())
        self.covered += int(inside[scored].sum())
        self.error_sum = _added_in_turn(self.error_sum, ours[scored])
        self.simple_error_sums = list(map(_added_in_turn, self.simple_error_sums, simple[scored].T))

    def _mean(self, total: float) -> float:
        return total / self.scored if self.scored else math.nan


class Glance(NamedTuple):
    """How a forecast stands. The errors are mean absolute: its own, and the best simple rule's."""

    rows: int
    scored: int
    error: float
    simple_error: float
    coverage: float


class ForecastJob:
    """A `Forecaster` with its labels and its tally. How rows are batched changes nothing.

    Each row's ``y`` is learned once the row is predicted. With `joined`, only the rows' `labels`
    are learned, each when it falls due, and ``y`` is just what the row is scored against.
    """

    COLUMNS = Results._fields[:-2]

    forecaster: Forecaster | DirectionForecaster
    labels: LabelJoin | None
    tally: Tally
    _baselines: Baselines
    _first_id: int  # the forecaster's for the job's first row; over 0 if it was trained before

    def __init__(self, forecaster: Forecaster | DirectionForecaster, joined: bool = False) -> None:
        self.forecaster, self.labels = forecaster, LabelJoin.empty() if joined else None
        self.tally = Tally()
        facts = forecaster.summary()
        self._baselines = Baselines(facts["parameters"]["horizon"])
        self._first_id = facts["rows"]["seen"]

    def step(self, rows: Rows) -> Results:
        """Return the results of the next rows, one for each."""
        if self._first_id and not self.tally.rows and rows.at is not None and len(rows.at):
            self.forecaster.continue_at(rows.at[0])
        if self.labels is not None:
            self._take_labels(rows, self.labels)
        parts, done = [self.blank(0, "ok")], 0
        while done < len(rows.X):
            part = rows.part(slice(done, done + self._rows_until_seasons()))
            parts.append(self._run(part))
            done += len(part.X)
        return joined(parts)  # type: ignore[no-any-return]

    def blank(self, count: int, status: str) -> Results:
        """Return results for rows that were not run."""
        unknown, simple = np.full(count, np.nan), np.full((count, len(RULES)), np.nan)
        return Results(unknown, unknown, unknown, unknown, np.full(count, status), unknown, simple)

    def accept(self) -> list[Any]:
        """Refuse: only a monitor has alarms."""
        raise InputError("A forecast has no alarms to accept.")

    def take_events(self) -> list[Any]:
        """Return nothing: a forecast has no events."""
        return []

    def glance(self) -> Glance:
        """Return the counts and the errors."""
        tally = self.tally
        return Glance(tally.rows, tally.scored, tally.error, tally.best_rule[1], tally.coverage)

    def summary(self) -> dict[str, Any]:
        """Describe the forecaster."""
        return self.forecaster.summary()

    def finish(self, steps: int = 0) -> Results:
        """End the input, and continue the series for `steps` rows of status "forecast"."""
        if self.labels is not None:
            self._learn(self.labels.release(self.labels.newest_time, ended=True))
        if not steps:
            return self.blank(0, "forecast")
        _, value, lower, upper, status = self.forecaster.forecast(steps)
        return self.blank(steps, "forecast")._replace(
            prediction=value,
            lower=lower,
            upper=upper,
            status=np.where(status == "warmup", status, "forecast"),
            time=self.forecaster.future_times(steps),
        )

    def _rows_until_seasons(self) -> int:
        """Look at the seasons if it is time, and return the rows until the next look.

        The looks fall on fixed rows, whatever the batches, and grow rarer as the run grows.
        """
        (least, most), row = SEASONS_EVERY, self.tally.rows
        every = min(max(least, 2 ** row.bit_length() // 16), most)
        if row and row % every == 0:
            self._baselines.follow(self.forecaster.seasons)
        return int(every - row % every)

    def _run(self, rows: Rows) -> Results:
        y, at = (np.full(len(rows.X), np.nan) if a is None else a for a in (rows.y, rows.at))
        if self.labels is None:
            predicted = self.forecaster.stream(rows.X, y, rows.at)
            simple = self._with_own_labels(y, at)
        else:
            predicted, simple = self._with_joined_labels(rows.X, at, self.labels)
        _, value, lower, upper, status = predicted
        rules = np.array(simple)
        if isinstance(self.forecaster, DirectionForecaster):  # so that a difference is an error
            y = angles.nearest(y, value)
            rules = angles.nearest(rules, y[:, None])
        results = Results(value, lower, upper, y, status, at, rules)
        self.tally.count(results)
        return results

    def _with_own_labels(self, y: Floats, at: Floats) -> Simple:
        simple, pairs = [], zip(y.tolist(), at.tolist(), strict=True)
        for row, (label, time) in enumerate(pairs, self.tally.rows):
            simple.append(self._baselines.predict(row, time))
            self._baselines.give(row, label, time)
        return simple

    def _take_labels(self, rows: Rows, labels: LabelJoin) -> None:
        if rows.at is None:
            raise InputError("Labels are joined to rows by time, so the rows need times.")
        if rows.labels is not None:
            labels.add(rows.labels, self.forecaster.row_at)
            self.tally.labels_to_come += len(rows.labels)

    def _with_joined_labels(
        self, X: NDArray[Any], at: Floats, labels: LabelJoin
    ) -> tuple[Prediction, Simple]:
        predicted, simple, first = [], [], self.tally.rows
        rows = zip(X, at.tolist(), labels.match(self._first_id + first, at), strict=True)
        for row, (x, time, now) in enumerate(rows, first):
            self._learn(labels.release(now))
            predicted.append(self.forecaster.predict_one(x, time))
            simple.append(self._baselines.predict(row, time))
        return stacked(predicted), simple

    def _learn(self, due: Iterable[tuple[int, float, float]]) -> None:
        for row, value, time in due:
            self.tally.labels_to_come -= 1
            try:
                self.forecaster.label(row, value)
            except KeyError:
                self.tally.labels_unmatched += 1
            else:
                self.tally.labels_used += 1
                self._baselines.give(row - self._first_id, value, time)


def _added_in_turn(total: float, values: Floats) -> float:
    """Add one value at a time, so that the rounding does not depend on where batches end."""
    return float(np.append(total, values).cumsum()[-1])
