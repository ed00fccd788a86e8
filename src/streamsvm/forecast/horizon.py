"""Continuing a series past its end, by feeding each prediction back as a label."""

import copy
import dataclasses

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.core.features import ID, KNOWN, USABLE, WALL, Y
from streamsvm.forecast.engine import Engine

ORIGINS, LONGEST_TRIAL = 12, 200


def continued(engine: Engine, first: int, walls: Floats) -> tuple[Floats, Floats]:
    """Return the values of the rows from the id `first` on, at these places, and their half-widths.

    The interval at the horizon is the calibrated one. It widens as errors grew, step by step, when
    the series was continued from earlier rows; past the steps that were tried, with their root.
    """
    values, halves = _path(
        engine, engine.history.n, first + np.arange(len(walls), dtype=float), walls
    )
    table, lead, growth = engine.history.table, engine.settings.horizon, np.ones(1)
    tried = min(len(walls), engine.history.n // 4, LONGEST_TRIAL)
    if tried > lead:
        errors = []
        for stop in np.linspace(engine.history.n // 2, engine.history.n - tried, ORIGINS).astype(
            int
        ):
            ahead = table[:, stop : stop + tried]
            path, _ = _path(engine, stop, ahead[ID], ahead[WALL])
            errors.append(np.where(ahead[USABLE] < np.inf, np.abs(path - ahead[Y]), 0.0))
        sizes = np.mean(errors, axis=0).cumsum() / np.arange(1, tried + 1)
        if sizes[lead - 1] > 0:
            growth = np.maximum.accumulate(np.maximum(sizes / sizes[lead - 1], 1.0))
    known = max(len(growth), min(lead, len(walls)))
    growth = np.append(growth, np.full(known - len(growth), growth[-1]))
    beyond = growth[-1] * np.sqrt(np.arange(known + 1, len(walls) + 1) / known)
    return values, halves * np.append(growth, beyond)


def _path(engine: Engine, stop: int, ids: Floats, walls: Floats) -> Floats:
    """Predict rows that follow the first `stop` of the history, as `predict_one` would."""
    trial, horizon = copy.copy(engine), engine.settings.horizon
    trial.history = history = copy.deepcopy(engine.history)
    trial.blend, history.n = dataclasses.replace(engine.blend), stop
    early = (history.table[KNOWN] == np.inf) & ~np.isnan(history.table[Y])
    history.table[USABLE, early] = history.table[ID, early] + horizon
    unknown, out = np.full(history.X.shape[1], np.nan), np.empty((2, len(ids)))
    for k, (row, wall) in enumerate(zip(ids.tolist(), walls.tolist(), strict=True)):
        position = history.stage(row, wall, unknown, gaps=bool(len(unknown)))
        history.add(np.nan, np.nan)
        if guess := trial.guess(position):
            out[:, k] = guess[:2]
            history.table[Y, position], history.table[USABLE, position] = guess.value, row + horizon
        trial.blend.last_error = 0.0
    return out
