"""Forecast a stream batch by batch, and keep its score."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsvm.core.buffers import Floats
from streamsvm.errors import InputError
from streamsvm.forecast.baseline import LastLabel
from streamsvm.forecast.forecaster import Forecaster, Prediction, stacked
from streamsvm.forecast.label_join import LabelJoin
from streamsvm.rows import Rows


class Results(NamedTuple):
    """An array for each of `ForecastJob.COLUMNS`, and then what repeating the last label gives."""

    prediction: Floats
    lower: Floats
    upper: Floats
    actual: Floats
    status: NDArray[np.str_]
    last_label: Floats

    def errors(self) -> tuple[Floats, Floats]:
        """Return the absolute errors of the prediction and of the last label, on the same rows."""
        ours, repeated = abs(self.actual - self.prediction), abs(self.actual - self.last_label)
        unscored = np.isnan(ours + repeated)
        return np.where(unscored, np.nan, ours), np.where(unscored, np.nan, repeated)


@dataclass
class Tally:
    """Counts and sums over the rows so far. Adding two gives the tally of both jobs."""

    rows: int = 0
    warmup: int = 0
    filled: int = 0
    scored: int = 0
    covered: int = 0
    error_sum: float = 0.0
    last_label_error_sum: float = 0.0
    labels_used: int = 0
    labels_unmatched: int = 0
    labels_to_come: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(add, astuple(self), astuple(other)))

    @property
    def error(self) -> float:
        """The mean absolute error; like the other means, NaN until a row is scored."""
        return self._mean(self.error_sum)

    @property
    def last_label_error(self) -> float:
        """The mean absolute error of repeating the last label."""
        return self._mean(self.last_label_error_sum)

    @property
    def coverage(self) -> float:
        """The share of labels that lay within their intervals."""
        return self._mean(self.covered)

    def count(self, results: Results) -> None:
        """Add a batch."""
        ours, repeated = results.errors()
        scored = ~np.isnan(ours)
        inside = (results.lower <= results.actual) & (results.actual <= results.upper)
        self.rows += len(scored)
        self.warmup += int(np.sum(results.status == "warmup"))
        self.filled += int(np.sum(results.status == "filled"))
        self.scored += int(scored.sum())
        self.covered += int(inside[scored].sum())
        self.error_sum = _added_in_turn(self.error_sum, ours[scored])
        self.last_label_error_sum = _added_in_turn(self.last_label_error_sum, repeated[scored])

    def _mean(self, total: float) -> float:
        return total / self.scored if self.scored else math.nan


class ForecastJob:
    """A new `Forecaster` with its labels and its tally. How rows are batched changes nothing.

    Each row's ``y`` is learned once the row is predicted. With `joined`, only the rows' `labels`
    are learned, each when it falls due, and ``y`` is just what the row is scored against.
    """

    COLUMNS = Results._fields[:-1]

    forecaster: Forecaster
    labels: LabelJoin | None
    tally: Tally
    _baseline: LastLabel

    def __init__(self, forecaster: Forecaster, joined: bool = False) -> None:
        self.forecaster, self.labels = forecaster, LabelJoin.empty() if joined else None
        self.tally = Tally()
        self._baseline = LastLabel(forecaster.summary()["parameters"]["horizon"])

    def step(self, rows: Rows) -> Results:
        """Return the results of the next rows, one for each."""
        y = np.full(len(rows.X), np.nan) if rows.y is None else rows.y
        if self.labels is None:
            predicted, repeated = self._with_own_labels(rows, y)
        else:
            predicted, repeated = self._with_joined_labels(rows, self.labels)
        _, value, lower, upper, status = predicted
        results = Results(value, lower, upper, y, status, np.array(repeated))
        self.tally.count(results)
        return results

    def blank(self, count: int, status: str) -> Results:
        """Return results for rows that were not run."""
        unknown = np.full(count, np.nan)
        return Results(unknown, unknown, unknown, unknown, np.full(count, status), unknown)

    def take_events(self) -> list[Any]:
        """Return nothing: a forecast has no events."""
        return []

    def summary(self) -> dict[str, Any]:
        """Describe the forecaster."""
        return self.forecaster.summary()

    def finish(self, steps: int = 0) -> Results:
        """End the input, and continue a plain series for `steps` rows of status "forecast"."""
        if self.labels is not None:
            self._learn(self.labels.release(self.labels.newest_time, ended=True))
        _, value, lower, upper, status = self.forecaster.forecast(steps) if steps else stacked([])
        unknown = np.full(steps, np.nan)
        status = np.where(status == "ok", "forecast", status)
        return Results(value, lower, upper, unknown, status, unknown)

    def _with_own_labels(self, rows: Rows, y: Floats) -> tuple[Prediction, list[float]]:
        predicted, repeated = self.forecaster.stream(rows.X, y, rows.at), []
        for row, label in enumerate(y.tolist(), self.tally.rows):
            repeated.append(self._baseline.predict(row))
            self._baseline.give(row, label)
        return predicted, repeated

    def _with_joined_labels(self, rows: Rows, labels: LabelJoin) -> tuple[Prediction, list[float]]:
        if rows.at is None:
            raise InputError("Labels are joined to rows by time, so the rows need times.")
        if rows.labels is not None:
            labels.add(rows.labels, self.forecaster.row_at)
            self.tally.labels_to_come += len(rows.labels)
        nows = labels.match(self.tally.rows, rows.at)
        predicted, repeated = [], []
        for row, (x, at, now) in enumerate(
            zip(rows.X, rows.at.tolist(), nows, strict=True), self.tally.rows
        ):
            self._learn(labels.release(now))
            predicted.append(self.forecaster.predict_one(x, at))
            repeated.append(self._baseline.predict(row))
        return stacked(predicted), repeated

    def _learn(self, due: Iterable[tuple[int, float]]) -> None:
        for row, value in due:
            self.tally.labels_to_come -= 1
            try:
                self.forecaster.label(row, value)
            except KeyError:
                self.tally.labels_unmatched += 1
            else:
                self.tally.labels_used += 1
                self._baseline.give(row, value)


def _added_in_turn(total: float, values: Floats) -> float:
    """Add one value at a time, so that the rounding does not depend on where batches end."""
    return float(np.append(total, values).cumsum()[-1])
