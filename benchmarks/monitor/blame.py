"""How often the Monitor names a changed sensor, beside the largest z-score."""

import copy
from collections.abc import Iterator

import numpy as np

from benchmarks.data import Array
from benchmarks.monitor.aside import every_third
from benchmarks.monitor.methods import Methods
from benchmarks.monitor.report import compare, percent
from benchmarks.monitor.sets import SKAB_FAULT_FREE, TEP_FAULT_FREE, Sets
from benchmarks.table import OURS, Table
from streamsvm import Monitor

BLAME_AFTER, ROWS, QUICK_ROWS = 600, 200, 10
SHIFT, CORRELATED = 4.0, 0.7
COLUMNS = ("shift", "shift by z-score", "mirror", "mirror by z-score")


def tables(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate the normal rows of the tabular sets, and then the fault-free plant runs."""
    if OURS not in methods:
        return
    rows, tabular = QUICK_ROWS if sets.quick else ROWS, sets.runs("tabular")
    plants = sets.runs("skab", names=SKAB_FAULT_FREE) | sets.runs("tep", names=TEP_FAULT_FREE)
    for kind, runs in (("tabular sets", tabular), ("fault-free plant runs", plants)):
        normal = {name: run.X[~run.faulty] for name, run in runs.items()}
        yield from compare(
            f"Blame, {kind}: how often the changed sensor leads, over {rows} rows after the first "
            f"{BLAME_AFTER}\nA shift adds ±{SHIFT:g} sigma; a mirror reflects about its mean a "
            f"sensor that is over one sigma out and has |r| > {CORRELATED} with another",
            {OURS: blame},
            {name: X for name, X in normal.items() if len(X) > BLAME_AFTER},
            every_third(tabular),
            lambda method, X: method(X, rows),
            _means,
            each=True,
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


def _means(results: list[Array]) -> dict[str, str]:
    means = np.ma.masked_invalid(results).mean(axis=0).filled(np.nan)
    return dict(zip(COLUMNS, map(percent, means), strict=True))
