"""A batch fit of OnlineSVR against one of scikit-learn's SVR."""

from collections.abc import Iterator, Sequence

from benchmarks.data import Dataset
from benchmarks.suites.svr import SETTINGS, batch_peers, main_sets, parameters
from benchmarks.table import OURS, Table, Times, speed_table
from benchmarks.timing import Stopwatch
from streamsvm import OnlineSVR

# The fewest rows that a data set must have, the most that are used, and the fits timed.
PLAN = [(1000, 1000, 5), (4000, 4000, 1), (8000, 9000, 1)]
QUICK_PLAN = [(200, 200, 1)]
WARM_UP_ROWS = 200


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield a table for each number of rows."""
    for fewest, most, repeats in QUICK_PLAN if quick else PLAN:
        results = {}
        for data in main_sets(datasets):
            rows = min(len(data.y), most)
            name = f"{data.name} ({rows:,} rows)" if fewest <= rows < most else data.name
            results[name] = measure(data, rows, repeats) if rows >= fewest else None
        yield speed_table(
            f"OnlineSVR, fit of {most:,} rows ({SETTINGS})",
            results,
        )


def measure(data: Dataset, rows: int, repeats: int) -> Times:
    """Time the fits, in turns, on the first rows."""
    X, y = data.X[:rows], data.y[:rows]
    models = {OURS: OnlineSVR(**parameters(data)), **batch_peers(data)}
    clocks = {name: Stopwatch() for name in models}
    for model in models.values():
        model.fit(X[:WARM_UP_ROWS], y[:WARM_UP_ROWS])
    for _ in range(repeats):
        for name, model in models.items():
            with clocks[name].timing():
                model.fit(X, y)
    return {name: clock.per_step for name, clock in clocks.items()}
