"""A batch fit of OnlineSVR against one of scikit-learn's SVR."""

from collections.abc import Iterator, Sequence

from sklearn.svm import SVR

from benchmarks.data import Dataset
from benchmarks.suites.svr import EPSILON, C
from benchmarks.table import OURS, Table, Times, speed_table
from benchmarks.timing import Stopwatch
from streamsvm import OnlineSVR

# The fewest rows that a data set must have, the most that are used, and the fits timed.
PLAN = [(1000, 1000, 7), (4000, 4000, 3), (8000, 9000, 1)]
QUICK_PLAN = [(200, 200, 1)]
WARM_UP_ROWS = 200


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield a table for each number of rows."""
    for fewest, most, repeats in QUICK_PLAN if quick else PLAN:
        results = {}
        for data in datasets:
            rows = min(len(data.y), most)
            name = f"{data.name} ({rows:,} rows)" if fewest <= rows < most else data.name
            results[name] = measure(data, rows, repeats) if rows >= fewest else None
        yield speed_table(
            f"OnlineSVR, fit of {most:,} rows "
            f"(RBF, gamma = 1/features, C = {C:g}, epsilon = {EPSILON:g})",
            results,
        )


def measure(data: Dataset, rows: int, repeats: int) -> Times:
    """Time both fits, in turns, on the first rows."""
    X, y = data.X[:rows], data.y[:rows]
    parameters = {"gamma": 1 / X.shape[1], "C": C, "epsilon": EPSILON}
    # The peer keeps its default tolerance of 1e-3, so it solves far less exactly.
    models = {OURS: OnlineSVR(**parameters), "scikit-learn": SVR(**parameters)}
    clocks = {name: Stopwatch() for name in models}
    for model in models.values():
        model.fit(X[:WARM_UP_ROWS], y[:WARM_UP_ROWS])
    for _ in range(repeats):
        for name, model in models.items():
            with clocks[name].timing():
                model.fit(X, y)
    return {name: clock.per_step for name, clock in clocks.items()}
