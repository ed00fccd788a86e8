"""A search for the C, epsilon and gamma of a `Forecaster` that runs one fixed SVR."""

import functools
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from streamsvm.columns import Columns
from streamsvm.core.buffers import Floats, Ints
from streamsvm.errors import InputError
from streamsvm.forecast.baseline import RULES
from streamsvm.forecast.design import model_rows
from streamsvm.forecast.forecaster import Forecaster
from streamsvm.forecast.job import ForecastJob
from streamsvm.models import tuning
from streamsvm.models.tuning import Trial
from streamsvm.rows import Rows

Map = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]


class Tuned(NamedTuple):
    """The trials, the best first; the rows scored; and the best simple rule with its errors."""

    trials: list[Trial]
    scored: Ints
    rule: str
    rule_errors: tuple[float, float]


def search(
    rows: Rows,
    settings: dict[str, Any],
    grids: dict[str, Any],
    method: str,
    folds: int,
    map: Map = map,
) -> Tuned:
    """Rank every combination of `grids`, for a forecaster with these other `settings`.

    Predict-then-learn runs the forecaster itself, so that its errors are those of a real run. The
    other methods hold out rows of the features that it would choose from all of them.
    `settings["known"]` lists positions.
    """
    if (count := len(labelled := np.flatnonzero(~np.isnan(rows.y)))) < tuning.FEWEST_ROWS:  # type: ignore[arg-type]
        raise InputError(f"Tuning needs at least {tuning.FEWEST_ROWS} labelled rows; got {count}.")
    ours, simple = ForecastJob(Forecaster(**settings, C=1.0)).step(rows).errors()
    if not len(predicted := np.flatnonzero(~np.isnan(ours))):
        raise InputError(
            f"The warm-up takes all {count:,} labelled rows; give more, or a shorter --horizon."
        )
    Z, t, unit = _model_rows(rows, settings)
    grid = tuning.Grid.of(Z.shape[1], **grids)
    if method == "predict-then-learn":
        run = functools.partial(_streamed, rows, settings)
        trials, scored = tuning.ranked(map(run, list(product(*grid)))), predicted
    else:
        kept, scored = slice(-settings["window"], None), labelled[-settings["window"] :]
        trials = tuning.trials(Z[kept], t[kept], unit, len(scored), method, folds, None, grid, map)
    errors = [tuning.errors(column) for column in simple[np.intersect1d(scored, predicted)].T]
    rule, least = min(zip(RULES, errors, strict=True), key=lambda pair: pair[1][0])
    return Tuned(trials, scored, rule, least)


def _model_rows(rows: Rows, settings: dict[str, Any]) -> tuple[Floats, Floats, float]:
    sensors = Columns(text_in=None, angles_in=settings.get("angles", []))
    X = sensors.table(rows.X)
    sensors.fix(rows.X, X.shape[1], table=True)
    known = np.isin(sensors.owners(), settings["known"])
    Z, t, unit = model_rows(
        X, np.asarray(rows.y), rows.at, settings["lags"], settings["horizon"], known
    )
    if not Z.shape[1]:
        raise InputError("No feature ever changes, so there is nothing to tune.")
    return Z, t, unit


def _streamed(rows: Rows, settings: dict[str, Any], setting: tuple[float, float, float]) -> Trial:
    C, epsilon, gamma = setting
    forecaster = Forecaster(**settings, C=C, epsilon=epsilon, gamma=gamma)
    residuals = rows.y - forecaster.stream(rows.X, rows.y, rows.at).value
    return Trial(*setting, *tuning.errors(residuals[~np.isnan(residuals)]))
