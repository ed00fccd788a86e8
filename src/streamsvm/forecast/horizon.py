"""Continuing a series past its end, by feeding each prediction back as a label.

The pool is at its best close by, and passes its errors on from step to step. So a seasonal series
is also continued by a *far* member, which sees only labels whole periods back. A back-test gives
the weights of the two paths at each distance, and the growth of the intervals.
"""

import copy
import dataclasses
import math

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.core.features import ID, KNOWN, USABLE, WALL, Y
from streamsvm.forecast.blend import Blend
from streamsvm.forecast.engine import FIRST_FIT, Engine
from streamsvm.forecast.pool import DEPARTURE, PERIODS, Learner, Member

FAR_MEMBER = Member(250, None, 10.0, DEPARTURE, PERIODS)
FAR_PERIODS = 2
"""The far member's window grows to so many periods, so that it fits every part of one."""

SHARPNESS = 4
"""A path's weight is (least error / error) to this power: a short back-test is weak evidence."""

LONGEST_TRIAL, MOST_ORIGINS, MOST_TRIED_STEPS = 1500, 24, 9000
TRIAL_SPAN, LEAST_SPAN = 4, 200
"""The back-test covers so many times the distance, or so many rows; at most a third of all."""


def continued(engine: Engine, first: int, walls: Floats) -> tuple[Floats, Floats]:
    """Return the values of the rows from the id `first` on, at these places, and their half-widths.

    Up to the horizon they are those of `predict_one`.
    """
    n, lead, steps = engine.history.n, engine.settings.horizon, len(walls)
    ids, tried = first + np.arange(steps, dtype=float), min(steps, n // 5, LONGEST_TRIAL)
    values, halves = _path(engine, n, ids, walls)
    distances, growth = np.array([float(lead)]), np.ones(1)
    if tried > lead and (trial := _back_test(engine, tried)):
        errors, trial_halves = trial
        if len(errors) > 1:
            share = _far_share(errors, lead)
            far, _ = _path(_far(engine, n), n, ids, walls)
            values = values + np.pad(share, (0, steps - tried), "edge") * (far - values)
            errors = errors[:1] + share * (errors[1] - errors[0])
        misses = np.abs(errors[0]) / np.where(trial_halves > 0, trial_halves, np.nan)
        distances, growth = _growth(misses, lead, engine.settings.coverage)
    ahead = np.arange(1, steps + 1)
    untried = np.sqrt(np.maximum(ahead / max(tried, lead), 1.0))
    return values, halves * np.interp(ahead, distances, growth) * untried


def _back_test(engine: Engine, steps: int) -> tuple[Floats, Floats] | None:
    """Continue the series from recent rows, with members that have learned none of those rows.

    Return the errors by path, origin and step, with NaN for no label; and the pool's half-widths.
    None if too few labels came before those rows.
    """
    n, table = engine.history.n, engine.history.table
    start = n - min(max(TRIAL_SPAN * steps, LEAST_SPAN), n // 3)
    if np.count_nonzero(table[USABLE] <= table[ID, start]) < FIRST_FIT:
        return None
    near = copy.copy(engine)
    near.blend = dataclasses.replace(engine.blend, last_error=0.0)
    near.pool = [
        each and _solved(engine, each.member, error, start)
        for each, error in zip(engine.pool, engine.blend.slow, strict=False)
    ]
    seasonal = engine.settings.pooled and engine.design and len(engine.design.seasonal)
    engines = [near, _far(engine, start)] if seasonal else [near]
    origins = np.linspace(start, n - steps, min(MOST_ORIGINS, MOST_TRIED_STEPS // steps))
    spans = np.unique(origins.astype(int))[:, None] + np.arange(steps)
    paths = np.array(
        [
            [_path(each, int(span[0]), table[ID, span], table[WALL, span]) for span in spans]
            for each in engines
        ]
    )
    labels = np.where(table[USABLE] < np.inf, table[Y], np.nan)
    return paths[:, :, 0] - labels[spans], paths[0, :, 1]


def _far(engine: Engine, stop: int) -> Engine:
    """Return an engine that predicts by the far member alone."""
    assert engine.design is not None
    far, recipe = copy.copy(engine), engine.design.recipe
    rows = max(FAR_MEMBER.window, round(FAR_PERIODS * recipe.periods[0] / recipe.spacing))
    member = FAR_MEMBER._replace(window=min(rows, engine.settings.rows))
    far.pool = [_solved(engine, member, engine.intervals.slow_error, stop)]
    errors = [1.0, math.nan]  # the last label, being unscored, gets no weight
    far.blend = Blend(False, engine.settings.horizon, errors, errors)
    return far


def _solved(engine: Engine, member: Member, error: float, stop: int) -> Learner | None:
    """Solve a member on the labels that were known at a position of the history, or at its end."""
    history, plan, rows = engine.history, engine.design, engine.history.labelled()
    assert plan is not None
    if stop < history.n:
        rows = rows[history.table[USABLE, rows] <= history.table[ID, stop]]
    rows = rows[-min(member.window, max(len(engine.window()), FIRST_FIT)) :]
    ids, y = history.table[ID, rows].astype(np.int64), history.table[Y, rows]
    raw = history.features(plan.recipe, rows)
    return Learner.fit(member, plan, ids, raw, y, float(np.nan_to_num(error)))


def _far_share(errors: Floats, lead: int) -> Floats:
    """Return the far path's weight at each step, from both paths' errors up to that step."""
    losses = np.nansum(np.abs(errors), axis=1).cumsum(axis=1)
    total = losses.sum(axis=0)
    near, far = np.divide(losses, total, out=np.zeros_like(losses), where=total > 0) ** SHARPNESS
    share: Floats = np.divide(near, near + far, out=np.zeros_like(near), where=total > 0)
    share[:lead] = 0.0
    return share


def _growth(misses: Floats, lead: int, coverage: float) -> tuple[Floats, Floats]:
    """Return doubling distances, and by how much the half-widths had to grow to hold at each."""
    bands = []
    for near in lead * 2 ** np.arange(math.ceil(math.log2(misses.shape[1] / lead))):
        band = misses[:, near : 2 * near]
        if count := np.count_nonzero(~np.isnan(band)):
            needed = np.nanquantile(band, coverage, method="weibull")
            bands.append((near + (band.shape[1] + 1) / 2, needed, count))
    distances, needs, counts = np.reshape(bands, (-1, 3)).T
    # The nearest rising curve, so that a band of few errors does not widen all later ones.
    pooled = [
        np.min(np.cumsum(needs[k:] * counts[k:]) / np.cumsum(counts[k:])) for k in range(len(bands))
    ]
    return np.append(lead, distances), np.maximum.accumulate([1.0, *pooled])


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
