"""Predictions of a fitted OnlineSVR, in a batch and one by one, against scikit-learn's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.data import Dataset
from benchmarks.suites.svr import SETTINGS, batch_peers, main_sets, parameters
from benchmarks.table import OURS, Table, Times, speed_table
from benchmarks.timing import Stopwatch
from streamsvm import OnlineSVR

# Rows fitted, rows in the batch, single rows a turn, and turns.
PLAN, QUICK_PLAN = (1000, 10_000, 300, 3), (200, 300, 10, 1)


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield a table for `predict` and one for `predict_one`."""
    fitted, rows, *_ = plan = QUICK_PLAN if quick else PLAN
    results = {
        d.name: measure(d, *plan) if len(d.y) > fitted else None for d in main_sets(datasets)
    }
    for index, call in enumerate([f"predict on {rows:,} rows", "predict_one"]):
        yield speed_table(
            f"OnlineSVR, {call} after a fit of {fitted:,} ({SETTINGS})",
            {name: both and both[index] for name, both in results.items()},
        )


def measure(data: Dataset, fitted: int, rows: int, singles: int, count: int) -> list[Times]:
    """Time the batch and the single rows. The rows after the fit repeat, if they are too few."""
    queries = np.resize(data.X[fitted:], (rows, data.X.shape[1]))
    models = {OURS: OnlineSVR(**parameters(data)), **batch_peers(data)}
    # Each is given one row in the shape that it asks for.
    one_row = {name: (model.predict, queries[:singles, None]) for name, model in models.items()}
    one_row[OURS] = models[OURS].predict_one, queries[:singles]
    for name, (predict, inputs) in one_row.items():
        models[name].fit(data.X[:fitted], data.y[:fitted]).predict(queries)
        predict(inputs[0])

    batch, single = defaultdict(Stopwatch), defaultdict(Stopwatch)
    for _ in range(count):
        for name, (predict, inputs) in one_row.items():
            batch[name].call(models[name].predict, queries)
            for x in inputs:
                single[name].call(predict, x)
    return [{name: clock.per_step for name, clock in each.items()} for each in (batch, single)]
