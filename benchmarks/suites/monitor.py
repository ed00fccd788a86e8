"""The Monitor with its defaults against its peers: alarms, ranking, blame and speed.

Every method takes raw units, and scores each row before it may learn it. Only `warmup` follows a
benchmark's protocol. The accuracy tables need the public sets; speed also runs without them.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from river import anomaly, compose, preprocessing, stats
from scipy.signal import lfilter
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from benchmarks.data import Array, Dataset
from benchmarks.table import OURS, Table, duration
from benchmarks.timing import Stopwatch
from streamsvm import Monitor

GROUPS = ("skab", "tep", "tabular")
SKAB_FAULT_FREE, TEP_TRAINING, TEP_FAULT_FREE = "anomaly-free", "d00_train", "d00_te"
RATE, WARMUP, SKAB_WARMUP = 0.01, 256, 400
PEER = "HalfSpaceTrees"

BLAME_AFTER, BLAME_ROWS, QUICK_BLAME_ROWS = 600, 200, 10
SHIFT, CORRELATED = 4.0, 0.7
SPEED_COLUMNS, SPEED_ROWS, QUICK_ROWS, TURN = 10, 20_000, 700, 500

Flags = NDArray[np.bool_]


class Run(NamedTuple):
    """Rows in their own units, and which of them are faulty."""

    X: Array
    faulty: Flags


class Judged(NamedTuple):
    """What a method made of some rows."""

    score: Array
    alarm: Flags
    faulty: Flags


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield the tables of the groups that are present, and then the speed."""
    skab, tep, tabular = (_runs(datasets, group, quick) for group in GROUPS)
    fault_free = {
        f"{group} {name}": runs[name].X
        for group, runs, name in (("SKAB", skab, SKAB_FAULT_FREE), ("TEP", tep, TEP_FAULT_FREE))
        if name in runs
    }
    if set(skab) - {SKAB_FAULT_FREE}:
        yield skab_table(skab)
    if TEP_TRAINING in tep and len(tep) > 1:
        yield tep_table(tep)
    if tabular:
        yield tabular_table(tabular)
    normal = {name: X[~faulty] for name, (X, faulty) in tabular.items()}
    for title, sets in (("tabular sets", normal), ("fault-free plant runs", fault_free)):
        if sets := {name: X for name, X in sets.items() if len(X) > BLAME_AFTER}:
            yield blame_table(title, sets, QUICK_BLAME_ROWS if quick else BLAME_ROWS)
    real = {name: X for name, (X, _) in tabular.items() if X.shape[1] == SPEED_COLUMNS}
    yield speed_table(_generated(QUICK_ROWS if quick else SPEED_ROWS) | real)


def ours(data: Run, warmup: int) -> Judged:
    """Return the Monitor's verdicts on the rows after the warm-up."""
    verdict = Monitor(warmup=warmup).stream(data.X)
    return Judged(verdict.score[warmup:], verdict.alarm[warmup:], data.faulty[warmup:])


def half_space_trees(data: Run, warmup: int) -> Judged:
    """Return the peer's verdicts. It alarms over the running quantile of its earlier scores."""
    peer, threshold, scores, alarms = _peer(), stats.Quantile(1 - RATE), [], []
    for x in _mappings(data.X):
        scores.append(score := peer.score_one(x))
        alarms.append(score > (threshold.get() or np.inf))
        peer.learn_one(x)
        if score:  # it is 0 until the trees have seen their first window
            threshold.update(score)
    return Judged(np.array(scores[warmup:]), np.array(alarms[warmup:]), data.faulty[warmup:])


def mahalanobis(training: Array, X: Array, faulty: Flags, false_alarms: float) -> Judged:
    """Return the frozen distance's verdicts, at the threshold that gives these false alarms."""
    centred = X - training.mean(axis=0)
    score = (centred * np.linalg.solve(np.cov(training.T), centred.T).T).sum(axis=1)
    return Judged(score, score > np.quantile(score[~faulty], 1 - false_alarms), faulty)


METHODS = {OURS: ours, PEER: half_space_trees}


def skab_table(runs: Mapping[str, Run]) -> Table:
    """Tabulate the alarms pooled over the runs with faults, and those of the fault-free run."""
    pooled, quiet = {}, {}
    for method, judge in METHODS.items():
        judged = {name: judge(data, SKAB_WARMUP) for name, data in runs.items()}
        quiet[method] = judged.pop(SKAB_FAULT_FREE, None)
        pooled[method] = _pooled(judged)
    title = f"SKAB: {len(judged)} runs, pooled over the rows after the first {SKAB_WARMUP} of each"
    return _alarm_table(title, pooled, quiet)


def tep_table(runs: Mapping[str, Run]) -> Table:
    """Tabulate the alarms pooled over the test files, each of which follows the training rows."""
    training = runs[TEP_TRAINING]
    tests = {name: data for name, data in runs.items() if name != TEP_TRAINING}
    joined = {n: Run(*map(np.concatenate, zip(training, d, strict=True))) for n, d in tests.items()}
    pooled, quiet = {}, {}
    for method, judge in METHODS.items():
        judged = {name: judge(data, len(training.X)) for name, data in joined.items()}
        pooled[method], quiet[method] = _pooled(judged), judged.get(TEP_FAULT_FREE)
    _, alarm, faulty = pooled[OURS]
    X = np.vstack([data.X for data in tests.values()])
    pooled["frozen Mahalanobis"] = mahalanobis(training.X, X, faulty, alarm[~faulty].mean())
    title = (
        f"Tennessee Eastman: {len(tests)} test files, pooled, each after {len(training.X)} "
        "training rows\nThe Mahalanobis threshold is set in hindsight, to give our false alarms"
    )
    return _alarm_table(title, pooled, quiet)


def tabular_table(sets: Mapping[str, Run]) -> Table:
    """Tabulate how well scores rank outliers, and how often a stream without them alarms."""
    figures = {}
    for name, data in sets.items():
        judged = [judge(data, WARMUP) for judge in METHODS.values()]
        figures[name] = [
            metric(faulty, score)
            for metric in (roc_auc_score, average_precision_score)
            for score, _, faulty in judged
        ]
        normal = Run(data.X[~data.faulty], data.faulty[~data.faulty])
        figures[name] += [judge(normal, WARMUP).alarm.mean() for judge in METHODS.values()]
    figures["mean"] = np.mean(list(figures.values()), axis=0).tolist()
    return Table(
        f"Outlier sets, after the first {WARMUP} rows: ROC-AUC and average precision (AP)\n"
        f"False alarms are those at a nominal {RATE:.0%}, on a stream of the normal rows alone",
        ["data set", *(c for name in ("AUC", "AP", "false alarms") for c in (name, PEER))],
        [
            [name, *(f"{x:.3f}" for x in values[:4]), *(f"{x:.2%}" for x in values[4:])]
            for name, values in figures.items()
        ],
    )


def blame_table(title: str, sets: Mapping[str, Array], rows: int) -> Table:
    """Tabulate how often the changed sensor leads, for us and by the largest z-score."""
    figures = {name: blame(X, rows) for name, X in sets.items()}
    figures["mean"] = np.ma.masked_invalid(list(figures.values())).mean(axis=0).filled(np.nan)
    return Table(
        f"Blame, {title}: how often the changed sensor leads, over {rows} rows after the first "
        f"{BLAME_AFTER}\nA shift adds ±{SHIFT:g} sigma; a mirror reflects about its mean a sensor "
        f"that is over one sigma out and has |r| > {CORRELATED} with another",
        ["data set", "shift", "z-score", "mirror", "z-score"],
        [[name, *map(_percent, values)] for name, values in figures.items()],
    )


def blame(X: Array, rows: int) -> Array:
    """Change one row at a time, for a copy of the monitor. NaN where no sensor can be mirrored."""
    rng, past, monitor = np.random.default_rng(0), X[:BLAME_AFTER], Monitor()
    monitor.stream(past)
    mean, sigma = past.mean(axis=0), past.std(axis=0)
    moving = np.flatnonzero(sigma)
    correlation = abs(np.corrcoef(past[:, moving].T) - np.eye(len(moving)))
    correlated = moving[correlation.max(axis=0) > CORRELATED]

    def leads(x: Array, j: int, value: float) -> tuple[bool, bool]:
        x = np.where(np.arange(len(x)) == j, value, x)
        z = abs(x - mean)[moving] / sigma[moving]
        return copy.copy(monitor).observe(x).contributions.argmax() == j, moving[z.argmax()] == j

    shifts, mirrors = [], []
    for x in X[BLAME_AFTER : BLAME_AFTER + rows]:
        j = rng.choice(moving)
        shifts.append(leads(x, j, x[j] + rng.choice([-SHIFT, SHIFT]) * sigma[j]))
        if len(far := correlated[(abs(x - mean) > sigma)[correlated]]):
            j = rng.choice(far)
            mirrors.append(leads(x, j, 2 * mean[j] - x[j]))
        monitor.observe(x)
    return np.append(np.mean(shifts, axis=0), np.mean(mirrors or [(np.nan, np.nan)], axis=0))


def speed_table(sets: Mapping[str, Array]) -> Table:
    """Tabulate the time to judge and learn a row, rebuilds included."""
    rows = []
    for name, X in sets.items():
        *times, peer = speed(X)
        rows.append([name, *map(duration, (*times, peer)), *(f"{peer / t:.2f}x" for t in times)])
    return Table(
        f"Monitor: time to judge and learn a row after the warm-up, at window 256 and "
        f"{SPEED_COLUMNS} columns\nA ratio is the peer's time over ours",
        ["data set", "stream", "observe", PEER, "stream ratio", "observe ratio"],
        rows,
    )


def speed(X: Array) -> list[float]:
    """Return the seconds a row of `stream`, `observe` and the peer, which take turns."""
    Monitor().stream(X[:QUICK_ROWS])  # so that no timing includes compiling
    streamed, single, peer, mappings = Monitor(), Monitor(), _peer(), _mappings(X)
    streamed.stream(X[:WARMUP])
    for row, x in zip(X[:WARMUP], mappings, strict=False):
        single.observe(row)
        peer.learn_one(x)
    watches = [Stopwatch() for _ in range(3)]
    for start in range(WARMUP, len(X), TURN):
        rows, named = X[start : start + TURN], mappings[start : start + TURN]
        with watches[0].timing(len(rows)):
            streamed.stream(rows)
        with watches[1].timing(len(rows)):
            for row in rows:
                single.observe(row)
        with watches[2].timing(len(rows)):
            for x in named:
                peer.score_one(x)
                peer.learn_one(x)
    return [watch.per_step for watch in watches]


def _runs(datasets: Sequence[Dataset], group: str, quick: bool) -> dict[str, Run]:
    rows = slice(QUICK_ROWS if quick else None)
    return {
        data.name: Run(data.raw[rows, :-1], data.raw[rows, -1] > 0)
        for data in datasets
        if data.group == group
    }


def _generated(rows: int) -> dict[str, Array]:
    """Sensors on three hidden loads, which are independent from row to row or else wander."""
    rng = np.random.default_rng(0)
    loads, mixing = rng.normal(size=(rows, 3)), rng.normal(size=(3, SPEED_COLUMNS))
    wandering = lfilter([0.6], [1, -0.8], loads, axis=0)
    noise = 0.3 * rng.normal(size=(rows, SPEED_COLUMNS))
    return {"independent": loads @ mixing + noise, "time series": wandering @ mixing + noise}


def _peer() -> compose.Pipeline:
    return preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=0)


def _mappings(X: Array) -> list[dict[int, float]]:
    return [dict(enumerate(x)) for x in X.tolist()]


def _pooled(judged: Mapping[str, Judged]) -> Judged:
    return Judged(*map(np.concatenate, zip(*judged.values(), strict=True)))


def _alarm_table(
    title: str, pooled: Mapping[str, Judged], fault_free: Mapping[str, Judged | None]
) -> Table:
    rows = []
    for method, (score, alarm, faulty) in pooled.items():
        quiet = fault_free.get(method)
        rates = (
            alarm[~faulty].mean(),
            1 - alarm[faulty].mean(),
            quiet.alarm.mean() if quiet else np.nan,
        )
        figures = roc_auc_score(faulty, score), f1_score(faulty, alarm)
        rows.append([method, *(f"{x:.3f}" for x in figures), *map(_percent, rates)])
    return Table(title, ["method", "AUC", "F1", "false alarms", "missed", "fault-free run"], rows)


def _percent(share: float) -> str:
    return "" if np.isnan(share) else f"{share:.1%}"
