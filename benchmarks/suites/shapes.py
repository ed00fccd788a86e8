"""The OnlineSVR step for every kernel and few to many features, on data not used in tuning."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVR

from benchmarks.data import Array, Dataset
from benchmarks.suites.svr import EPSILON, REFIT
from benchmarks.table import OURS, Table, Times, speed_table
from benchmarks.timing import WARM_UP, Stopwatch, turns
from streamsvm import OnlineSVR

GROUPS = ()
# The default of both libraries. A linear refit slows as C grows.
C = 1.0
KERNELS = ("rbf", "laplacian", "poly", "linear")
# Window, numbers of features, our steps, and the refits spread among them.
PLAN = [(200, (3, 20, 200), 900, 6), (1000, (3, 20, 200), 400, 2)]
QUICK_PLAN = [(50, (3,), 10, 1)]


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield a table for each window."""
    for window, widths, steps, refits in QUICK_PLAN if quick else PLAN:
        results = {}
        for width in widths:
            X, y = generate(window + WARM_UP + steps, width)
            for kernel in KERNELS:
                results[f"{kernel}, {width} features"] = measure(X, y, kernel, window, refits)
        yield speed_table(
            f"OnlineSVR, one step at window {window:,} on generated data "
            f"(gamma = 1/features, C = {C:g}, epsilon = {EPSILON:g}, degree = 3, coef0 = 1)\n"
            "The laplacian refit is given its kernel matrix, which is computed off the clock",
            results,
        )


def generate(rows: int, width: int) -> tuple[Array, Array]:
    """Return noisy sensors of three hidden causes, and a smooth function of those causes."""
    rng = np.random.default_rng(width)
    causes = rng.normal(size=(rows, 3))
    X = causes @ rng.normal(size=(3, width)) + 0.3 * rng.normal(size=(rows, width))
    a, b, c = causes.T
    y = a + np.sin(2 * b) + 0.5 * a * c + 0.1 * rng.normal(size=rows)
    return X / X.std(axis=0), y / y.std()


def measure(X: Array, y: Array, kernel: str, window: int, refits: int) -> Times:
    """Time both ways to predict a row and move the window to it."""
    given = {"gamma": 1 / X.shape[1], "coef0": 1.0, "C": C, "epsilon": EPSILON}
    model = OnlineSVR(kernel=kernel, **given, window=window).fit(X[:window], y[:window])
    model.stream(X[window : window + WARM_UP], y[window : window + WARM_UP])
    peer = SVR(kernel="precomputed" if kernel == "laplacian" else kernel, **given)

    ours, refit = Stopwatch(), Stopwatch()
    for turn in turns(len(y), window, len(y), refits):
        with ours.timing(len(turn)):
            model.stream(X[turn.start : turn.stop], y[turn.start : turn.stop])
        row = turn[len(turn) // 2]
        inputs = X[row - window : row + 1]
        if kernel == "laplacian":
            inputs = laplacian_kernel(inputs, inputs[:-1], gamma=given["gamma"])
        with refit.timing():
            peer.fit(inputs[:-1], y[row - window : row]).predict(inputs[-1:])
    return {OURS: ours.per_step, REFIT: refit.per_step}
