"""One window step of OnlineSVR (predict, forget, learn) against refitting the window."""

from collections.abc import Iterator, Sequence

from sklearn.svm import SVR

from benchmarks.data import Dataset
from benchmarks.table import OURS, Table, Times, speed_table
from benchmarks.timing import WARM_UP, Stopwatch, turns
from streamsvm import OnlineSVR

C, EPSILON = 10.0, 0.1
# Window, our steps, and the refits spread among them.
PLAN = [(200, 3000, 60), (1000, 2000, 20), (4000, 600, 4)]
QUICK_PLAN = [(200, 40, 2)]


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield a table for each window."""
    for window, steps, refits in QUICK_PLAN if quick else PLAN:
        yield speed_table(
            f"OnlineSVR, one step at window {window:,} "
            f"(RBF, gamma = 1/features, C = {C:g}, epsilon = {EPSILON:g})",
            {data.name: measure(data, window, steps, refits) for data in datasets},
        )


def measure(data: Dataset, window: int, steps: int, refits: int) -> Times | None:
    """Time both ways to move the window by a row and predict; None on too few rows."""
    X, y = data.X, data.y
    schedule = turns(len(y), window, steps, refits)
    if not schedule:
        return None
    gamma = 1 / X.shape[1]
    model = OnlineSVR(gamma=gamma, C=C, epsilon=EPSILON, window=window)
    model.fit(X[:window], y[:window])
    model.stream(X[window : window + WARM_UP], y[window : window + WARM_UP])
    # The peer keeps its default tolerance of 1e-3, so it solves far less exactly.
    peer = SVR(gamma=gamma, C=C, epsilon=EPSILON).fit(X[:WARM_UP], y[:WARM_UP])

    ours, refit = Stopwatch(), Stopwatch()
    for turn in schedule:
        with ours.timing(len(turn)):
            model.stream(X[turn.start : turn.stop], y[turn.start : turn.stop])
        row = turn[len(turn) // 2]
        with refit.timing():
            peer.fit(X[row - window : row], y[row - window : row]).predict(X[row : row + 1])
    return {OURS: ours.per_step, "scikit-learn refit": refit.per_step}
