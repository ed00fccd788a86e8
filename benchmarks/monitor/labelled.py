"""Sets with a label on every row: SKAB, Tennessee Eastman and tabular outliers."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from benchmarks.data import Array
from benchmarks.monitor.aside import every_third
from benchmarks.monitor.methods import WARMUP, Judged, Methods, Task
from benchmarks.monitor.report import compare, percent, share
from benchmarks.monitor.sets import SKAB_FAULT_FREE, TEP_TRAINING, Flags, Run, Sets
from benchmarks.table import Table

SKAB_WARMUP = 400


class Marked(NamedTuple):
    """The verdicts after the warm-up, beside the truth."""

    score: Array
    alarm: Flags
    faulty: Flags


def skab(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate the alarms pooled over the runs with faults, then those of the fault-free run."""
    runs = sets.runs("skab")
    aside = every_third(runs)
    healthy = {name: runs.pop(name) for name in runs.keys() & {SKAB_FAULT_FREE}}
    yield from compare(
        f"SKAB: runs with faults, pooled over the rows after the first {SKAB_WARMUP} of each",
        methods,
        runs,
        aside,
        lambda method, run: _mark(method, run, SKAB_WARMUP, frozen=True),
        _pooled,
    )
    yield from compare(
        "SKAB: the long fault-free run",
        methods,
        healthy,
        aside,
        lambda method, run: _mark(method, run, SKAB_WARMUP).alarm,
        lambda alarms: {"false alarms": share(np.concatenate(alarms))},
    )


def tep(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate the alarms pooled over the test files, each of which follows the training rows."""
    runs = sets.runs("tep")
    if (training := runs.pop(TEP_TRAINING, None)) is None:
        return

    def measure(method, run):
        joined = Run(np.vstack([training.X, run.X]), np.append(training.faulty, run.faulty))
        return _mark(method, joined, len(training.X), frozen=True)

    title = f"Tennessee Eastman: test files, pooled, each after {len(training.X)} training rows"
    yield from compare(title, methods, runs, every_third(runs), measure, _pooled)


def tabular(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate how well scores rank outliers, and how often a stream without them alarms."""

    def measure(method, run):
        score, _, faulty = _mark(method, run, WARMUP)
        false = method(Task(run.X[~run.faulty])).alarm[WARMUP:].mean()
        return roc_auc_score(faulty, score), average_precision_score(faulty, score), false

    def summarise(results):
        auc, precision, false = np.mean(results, axis=0)
        return {"AUC": f"{auc:.3f}", "AP": f"{precision:.3f}", "false alarms": f"{false:.2%}"}

    title = (
        f"Outlier sets, after the first {WARMUP} rows: mean ROC-AUC and average precision (AP)\n"
        "False alarms are those on a stream of the normal rows alone"
    )
    runs = sets.runs("tabular")
    return compare(title, methods, runs, every_third(runs), measure, summarise, each=True)


def _mark(method: Callable[[Task], Judged], run: Run, warmup: int, frozen: bool = False) -> Marked:
    score, alarm, _ = method(Task(run.X, run.at, warmup, frozen))
    return Marked(score[warmup:], alarm[warmup:], run.faulty[warmup:])


def _pooled(results: list[Marked]) -> dict[str, str]:
    score, alarm, faulty = map(np.concatenate, zip(*results, strict=True))
    healthy = [marked.alarm.mean() for marked in results if not marked.faulty.any()]
    return {
        "AUC": f"{roc_auc_score(faulty, score):.3f}",
        "F1": f"{f1_score(faulty, alarm):.3f}",
        "false alarms": share(alarm[~faulty]),
        "missed": share(~alarm[faulty]),
        "fault-free files": percent(np.mean(healthy or np.nan)),
    }
