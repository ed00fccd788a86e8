"""Forecast with one `OnlineSVR`, rescaled at doubling sizes and then once per window."""

from collections.abc import Iterator, Mapping
from math import nan
from typing import NamedTuple

import numpy as np

from streamsvm.models.svr import OnlineSVR
from streamsvm.streams.past import Array, centre_and_scale, lagged

WARMUP = 8
COVERAGE = 0.9


class Forecast(NamedTuple):
    """One row's prediction and interval; NaN when ``status`` is "warmup" or "gap", not "ok"."""

    prediction: float
    lower: float
    upper: float
    actual: float
    status: str


def forecast_rows(
    X: Array, y: Array, lags: int = 0, window: int = 1000, fixed: Mapping[str, float] | None = None
) -> Iterator[Forecast]:
    """Predict each label, then learn it. A row that lacks any value is a gap and is skipped.

    With any parameter of the SVR ``fixed``, it predicts the label itself from features and lags.
    """
    past = lagged(y[:, None], lags)
    # With lags the model predicts the change from the last label, which lets it follow a trend.
    base = past[:, 0] if lags and not fixed else np.zeros(len(y))
    history = [past] if fixed else [past[:, :1], np.diff(past)]
    Z = np.column_stack([X, *history, y - base])
    complete = np.isfinite(Z).all(axis=1)
    predictions = _predict_last_column(Z[complete], window, fixed or {})
    for t, actual in enumerate(y.tolist()):
        change, margin = next(predictions) if complete[t] else (nan, nan)
        value = float(base[t] + change)
        status = "warmup" if np.isnan(value) else "ok"
        if t >= lags and not complete[t]:
            status = "gap"
        yield Forecast(value, value - margin, value + margin, actual, status)


def _predict_last_column(
    Z: Array, window: int, fixed: Mapping[str, float]
) -> Iterator[tuple[float, float]]:
    """Yield each row's prediction, and a margin that covered most errors of the block before."""
    yield from [(nan, nan)] * WARMUP
    start, margin = WARMUP, nan
    while start < len(Z):
        size = min(start, window)
        past, block = Z[start - size : start], Z[start : start + size]
        centre, scale = centre_and_scale(past)
        P, B = (past - centre) / scale, (block - centre) / scale
        model = OnlineSVR(gamma=0.2 / (Z.shape[1] - 1), C=3.0, epsilon=0.1, window=window)
        model.set_params(**fixed).fit(P[:, :-1], P[:, -1])
        predictions = centre[-1] + scale[-1] * model.stream(B[:, :-1], B[:, -1])
        yield from ((value, margin) for value in predictions.tolist())
        margin = float(np.quantile(np.abs(block[:, -1] - predictions), COVERAGE))
        start += size
