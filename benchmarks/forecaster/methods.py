"""The Forecaster and its peers, on three tasks. None sees a label before it is due.

On hourly series, ridge and boosted trees have ten lags, the hour and the weekday, and are refitted
fortnightly to all that is known. As a soft sensor, ridge has the inputs at eleven delays and the
newest lab value, and is refitted every ten lab values. MSTL is statsforecast's, and is told the
periods, 24 and 168; it takes part where that package is installed.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge, RidgeCV

from benchmarks.data import Array
from benchmarks.monitor.sets import Times
from benchmarks.table import OURS
from streamsvm import Forecaster

DAY, WEEK, FORTNIGHT = 24, 168, 336
LATE, UNSCORED_LABELS, REFIT_LABELS = 2, 100, 10  # in intervals between lab values


class Method(NamedTuple):
    """What a method does on each task that it takes part in."""

    hourly: Callable[[Array, Times, int, int], Array] | None = None
    """From labels, times, a horizon and the first scored row: a prediction for each row."""

    soft_sensor: Callable[[Array, Array, int], Array] | None = None
    """From inputs, labels and the rows between lab values: a prediction for each row."""

    continued: Callable[[Array, int], Array] | None = None
    """From a series and a number of steps: its next values."""


Methods = Mapping[str, Method]


def earlier(values: Array, lags: Iterable[int]) -> Array:
    """Return the values at each lag, side by side. The first stands in for those before it."""
    rows = np.arange(len(values))
    return np.column_stack([values[(rows - lag).clip(0)] for lag in lags])


def _our_hourly(y, at, horizon, first):
    return Forecaster(horizon=horizon).stream(None, y, at=at).value


def _our_soft_sensor(X, y, every):
    model, predictions = Forecaster(), []
    for row, x in enumerate(X):
        predictions.append(model.predict_one(x))
        if (sampled := row - LATE * every) >= 0 and sampled % every == 0:
            model.label(predictions[sampled].id, y[sampled])
    return np.array([prediction.value for prediction in predictions])


def _our_continued(past, steps):
    model = Forecaster()
    model.stream(None, past)
    return model.forecast(steps).value


def _repeating(period):
    return Method(
        hourly=lambda y, at, horizon, first: earlier(y, [max(period, horizon)])[:, 0],
        continued=lambda past, steps: np.resize(past[-period:], steps),
    )


def _refitted(make, y, at, horizon, first):
    newest = range(horizon, horizon + 3)
    lags = {*newest, DAY, DAY + 1, 2 * DAY, 3 * DAY, WEEK, WEEK + horizon, FORTNIGHT}
    clock, scale = pd.DatetimeIndex(at), y[:first].std()
    calendar = [np.eye(DAY)[clock.hour], np.eye(7)[clock.day_of_week]]
    Z, values = np.hstack([earlier(y / scale, sorted(lags)), *calendar]), np.full(len(y), np.nan)
    for start in range(first, len(y), FORTNIGHT):
        known, due = slice(WEEK, start - horizon + 1), slice(start, start + FORTNIGHT)
        values[due] = scale * make().fit(Z[known], y[known] / scale).predict(Z[due])
    return values


def _delayed_ridge(X, y, every):
    first, rows = UNSCORED_LABELS * every, np.arange(len(y))
    newest = y[((rows - 1) // every - LATE).clip(0) * every]
    Z, values = np.column_stack([earlier(X, range(0, 22, 2)), newest]), np.full(len(y), np.nan)
    Z /= Z[:first].std(axis=0) + 1e-9
    for start in range(first, len(y), REFIT_LABELS * every):
        known, due = slice(0, start - LATE * every, every), rows[start:][: REFIT_LABELS * every]
        values[due] = RidgeCV(np.logspace(-3, 3, 13)).fit(Z[known], y[known]).predict(Z[due])
    return values


def _mstl(past, steps):
    from statsforecast.models import MSTL

    return MSTL(season_length=[DAY, WEEK]).forecast(past, steps)["mean"]


_trees = partial(HistGradientBoostingRegressor, loss="absolute_error", random_state=0)

METHODS = {
    OURS: Method(_our_hourly, _our_soft_sensor, _our_continued),
    "last": _repeating(1),
    "yesterday": _repeating(DAY),
    "last-week": _repeating(WEEK),
    "ridge": Method(partial(_refitted, Ridge), _delayed_ridge),
    "trees": Method(partial(_refitted, _trees)),
}
if find_spec("statsforecast"):
    METHODS["MSTL"] = Method(continued=_mstl)
