"""Every held-out prediction of OnlineSVR, by exact forgetting, against a refit for each row."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.svm import SVR

from benchmarks.data import Dataset
from benchmarks.suites.svr import EPSILON, C
from benchmarks.table import OURS, Table, Times, speed_table
from benchmarks.timing import Stopwatch
from streamsvm import OnlineSVR

# Rows, our timed runs, and the refits timed after each.
PLAN = (1000, 3, 10)
QUICK_PLAN = (200, 1, 2)
WARM_UP_ROWS = 100


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield one table."""
    rows, runs, refits = QUICK_PLAN if quick else PLAN
    yield speed_table(
        f"OnlineSVR, fit and leave_one_out of {rows:,} rows "
        f"(RBF, gamma = 1/features, C = {C:g}, epsilon = {EPSILON:g})\n"
        f"The time of {rows:,} refits is estimated from {runs * refits} of them.",
        {data.name: measure(data, rows, runs, refits) for data in datasets},
    )


def measure(data: Dataset, rows: int, runs: int, refits: int) -> Times | None:
    """Time both ways from the rows to all their held-out predictions; None on too few rows."""
    if len(data.y) < rows:
        return None
    X, y = data.X[:rows], data.y[:rows]
    parameters = {"gamma": 1 / X.shape[1], "C": C, "epsilon": EPSILON}
    model = OnlineSVR(**parameters)
    model.fit(X[:WARM_UP_ROWS], y[:WARM_UP_ROWS]).leave_one_out()
    # The peer keeps its default tolerance of 1e-3, so it solves far less exactly.
    peer = SVR(**parameters).fit(X[:WARM_UP_ROWS], y[:WARM_UP_ROWS])

    ours, refit = Stopwatch(), Stopwatch()
    for sample in np.random.default_rng(0).choice(rows, (runs, refits), replace=False):
        with ours.timing():
            model.fit(X, y).leave_one_out()
        for row in sample:
            others = np.delete(X, row, axis=0), np.delete(y, row)
            with refit.timing():
                peer.fit(*others).predict(X[row : row + 1])
    return {OURS: ours.per_step, "scikit-learn refits (estimated)": rows * refit.per_step}
