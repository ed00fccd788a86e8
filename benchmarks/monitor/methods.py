"""The Monitor and its peers behind one call. None sees a label or a later row.

The peers aim at the Monitor's default false-alarm rate.

PCA and the regression are fitted to the warm-up. Their limits are quantiles of statistics on rows
that the fit did not see, in four blocks of time; T² and Q share the rate. On a long history they
are refitted every 250 rows to the last 4,000, alarmed or not, so that they follow the seasons. On
a short run into a fault they stay frozen, so that they do not learn it. Given times, the regression
also has the time of day, for weekdays and weekends apart.

HalfSpaceTrees is River's, with its window cut to half of a short warm-up. Its threshold is fixed
from the warm-up rows after the first window. It goes on learning only on a long history. It names
no sensor, so it is lent the one with the largest z-score against the earlier rows.
"""

from collections.abc import Callable, Mapping
from functools import partial
from inspect import signature
from typing import NamedTuple

import numpy as np
import pandas as pd
from river import anomaly, compose, preprocessing

from benchmarks.data import Array
from benchmarks.monitor.linear import PCA, TINY, Regression
from benchmarks.monitor.sets import Flags, Times
from benchmarks.table import OURS
from streamsvm import Monitor

TREES = "HalfSpaceTrees"
RATE = signature(Monitor).parameters["false_alarm_rate"].default
WARMUP, REFIT_EVERY, HISTORY, FOLDS, HARMONICS, TREE_WINDOW = 256, 250, 4000, 4, 3, 250


class Task(NamedTuple):
    """Rows to judge. `frozen` tells the peers that this is a short run into a fault."""

    X: Array
    at: Times | None = None
    warmup: int = WARMUP
    frozen: bool = False


class Judged(NamedTuple):
    """Each row's score, alarm and leading sensor. The warm-up has no alarm."""

    score: Array
    alarm: Flags
    leader: Array


Methods = Mapping[str, Callable[[Task], Judged]]


def ours(task: Task) -> Judged:
    """Judge by the Monitor."""
    run = Monitor(warmup=task.warmup).stream(task.X, at=task.at)
    leader = np.nan_to_num(run.contributions).argmax(axis=1)
    return Judged(run.score, np.asarray(run.alarm, bool), leader)


def linear(kind: type[PCA | Regression], task: Task) -> Judged:
    """Judge by a classical model. The score is the largest statistic over its limit."""
    X, calendar = task.X, _calendar(task)
    score, leader = np.zeros(len(X)), np.zeros(len(X), int)
    step = len(X) if task.frozen else REFIT_EVERY
    for start in range(task.warmup, len(X), step):
        past, ahead = slice(max(start - HISTORY, 0), start), slice(start, start + step)
        statistics, leaders = kind(X[past], calendar[past])(X[ahead], calendar[ahead])
        ratios = statistics / _limits(kind, X[past], calendar[past])
        score[ahead] = ratios.max(axis=1)
        leader[ahead] = leaders[np.arange(len(ratios)), ratios.argmax(axis=1)]
    return Judged(score, score > 1, leader)


def half_space_trees(task: Task) -> Judged:
    """Judge by River's trees."""
    window = min(TREE_WINDOW, task.warmup // 2)
    peer, score = trees(window), np.zeros(len(task.X))
    for row, x in enumerate(mappings(task.X)):
        score[row] = peer.score_one(x)
        if row < task.warmup or not task.frozen:
            peer.learn_one(x)
    alarm = score > np.quantile(score[window : task.warmup], 1 - RATE)
    alarm[: task.warmup] = False
    earlier = pd.DataFrame(task.X).shift().expanding()
    z = ((task.X - earlier.mean()) / earlier.std()).abs().fillna(0)
    return Judged(score, alarm, z.to_numpy().argmax(axis=1))


METHODS: Methods = {
    OURS: ours,
    "PCA": partial(linear, PCA),
    "regression": partial(linear, Regression),
    TREES: half_space_trees,
}


def trees(window: int = TREE_WINDOW) -> compose.Pipeline:
    """Return new trees, behind the scaler that they need."""
    return preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(window_size=window, seed=0)


def mappings(X: Array) -> list[dict[int, float]]:
    """Return the rows as River takes them."""
    return [dict(enumerate(x)) for x in X.tolist()]


def _limits(kind: type[PCA | Regression], X: Array, calendar: Array) -> Array:
    unseen = []
    for block in np.array_split(np.arange(len(X)), FOLDS):
        model = kind(np.delete(X, block, axis=0), np.delete(calendar, block, axis=0))
        unseen.append(model(X[block], calendar[block])[0])
    statistics = np.vstack(unseen)
    return np.maximum(np.quantile(statistics, 1 - RATE / statistics.shape[1], axis=0), TINY)


def _calendar(task: Task) -> Array:
    if task.at is None:
        return np.empty((len(task.X), 0))
    times = pd.DatetimeIndex(task.at)
    angles = np.outer(times.hour + times.minute / 60, np.arange(1, HARMONICS + 1)) * np.pi / 12
    day = np.column_stack([np.sin(angles), np.cos(angles)])
    weekend = np.asarray(times.day_of_week >= 5)[:, None]
    return np.hstack([day, weekend, weekend * day])
