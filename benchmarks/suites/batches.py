"""Many rows at once: `partial_fit` and `forget` beside a refit, and a stream on two cores."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.svm import SVR

from benchmarks.data import Dataset
from benchmarks.suites.svr import REFIT, SETTINGS, main_sets, parameters
from benchmarks.table import OURS, Table, Times, speed_table
from benchmarks.timing import Stopwatch
from streamsvm import OnlineSVR

SIZES, TURNS = (10, 100, 500), 4


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield a table for each call and size, and one for the cores."""
    window, sizes, sets = (100, (50,), datasets) if quick else (1000, SIZES, main_sets(datasets))
    for call in "partial_fit", "forget":
        for size in sizes:
            times = {data.name: _batch(data, window, call, size) for data in sets}
            title = f"OnlineSVR, {call} of {size} rows at window {window:,} ({SETTINGS})"
            yield speed_table(title, times)
    times = {data.name: _cores(data, window) for data in sets}
    yield speed_table(f"OnlineSVR, a whole set streamed on two cores at window {window:,}", times)


def _batch(data: Dataset, window: int, call: str, size: int) -> Times | None:
    """The refit is of the rows that the call leaves. The first turn is not timed."""
    X, y, given = data.X, data.y, parameters(data)
    if len(y) < window + size:
        return None
    ours, refit = Stopwatch(), Stopwatch()
    for turn, start in enumerate(np.linspace(0, len(y) - window - size, TURNS + 1).astype(int)):
        stop, clocks = start + window, (ours, refit) if turn else (Stopwatch(), Stopwatch())
        model = OnlineSVR(**given, window=window).fit(X[start:stop], y[start:stop])
        with clocks[0].timing():
            if call == "forget":
                model.forget(range(size))
            else:
                model.partial_fit(X[stop : stop + size], y[stop : stop + size])
        left = start + model.ids_
        with clocks[1].timing():
            SVR(**given).fit(X[left], y[left])
    return {OURS: ours.per_step, REFIT: refit.per_step}


def _cores(data: Dataset, window: int) -> Times | None:
    if len(data.y) < 2 * window:
        return None
    fitted = OnlineSVR(**parameters(data), window=window).fit(data.X[:window], data.y[:window])
    X, y = data.X[window:], data.y[window:]
    clocks, predictions = {OURS: Stopwatch(), "one core": Stopwatch()}, []
    for clock, jobs in zip(clocks.values(), (2, 1), strict=True):
        model = copy.deepcopy(fitted)
        with clock.timing(len(y)):
            predictions.append(model.stream(X, y, jobs=jobs))
    np.testing.assert_allclose(*predictions, rtol=0, atol=1e-8)
    return {name: clock.per_step for name, clock in clocks.items()}
