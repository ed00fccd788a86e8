"""One window step of ORLSSVDD (score, forget, learn) against its limit and against NumPy."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle

import numpy as np
from numba import njit

from benchmarks.data import Array, Dataset
from benchmarks.suites.svr import main_sets
from benchmarks.table import OURS, Table, Times, duration, latency_table, speed_table
from benchmarks.timing import WARM_UP, Stopwatch, turns
from streamsvm import ORLSSVDD

C, NU, TOL = 1.0, 20.0, 1e-6
WEIGHT_FLOOR, MAX_ITERATIONS = 1e-6, 1000
# Window, our steps, and the turns that they are split into.
PLAN = [(256, 4000, 10), (1000, 2000, 2), (4000, 120, 2)]
QUICK_PLAN = [(256, 20, 1)]
READING, QUICK_READING = (1000, 500), (256, 10)  # the window, and the steps
# NumPy takes only a few steps after each turn, and none beyond this window.
PEER_STEPS, PEER_WINDOW = 10, 1000


class NumpyORLS:
    """The method as it is stated, on a full window with an RBF kernel.

    It keeps the kernel matrix and the inverse from step to step, and never inverts
    again: a row leaves by a downdate, and each iteration borders the old inverse.
    """

    def __init__(self, X: Array, H: Array, weights: Array, gamma: float) -> None:
        self.X, self.gamma = X, gamma
        self.K = H - np.diag(1 / (2 * C * weights))
        self.P = np.linalg.inv(H)

    def step(self, x: Array) -> float:
        """Score x, drop the oldest row, learn x and return the score."""
        delta = np.exp(-self.gamma * ((self.X - x) ** 2).sum(axis=1))
        with np.errstate(divide="ignore"):
            score = -np.log(delta @ self.P @ delta)

        P = self.P[1:, 1:] - np.outer(self.P[1:, 0], self.P[0, 1:] / self.P[0, 0])
        delta = delta[1:]
        self.X = np.vstack([self.X[1:], x])
        self.K = np.block([[self.K[1:, 1:], delta[:, None]], [delta, 1.0]])
        a = P @ delta
        u = -1.0
        for _ in range(MAX_ITERATIONS):
            s = 1 + 1 / (2 * C * -u) - delta @ a
            self.P = np.block([[P + np.outer(a, a / s), -a[:, None] / s], [-a / s, 1 / s]])
            # With a unit diagonal, alpha is H^-1 e scaled to sum to one.
            alpha = self.P.sum(axis=1)
            alpha /= alpha.sum()
            K_alpha = self.K @ alpha
            distance2 = 1 - 2 * K_alpha + alpha @ K_alpha
            z = distance2[-1] - distance2.mean()
            u_next = -max(np.exp(-NU * z**2), WEIGHT_FLOOR)
            if abs(u_next - u) < TOL:
                break
            u = u_next
        return float(score)


@njit(cache=True)
def one_pass(numbers: Array, repeats: int) -> None:
    """Read and write every number: the least that an update of a triangle can cost."""
    for repeat in range(repeats):
        for k in range(len(numbers)):
            numbers[k] += repeat


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield, for each window, the peers and the slow steps."""
    for window, steps, count in QUICK_PLAN if quick else PLAN:
        results = {d.name: measure(d.X, window, steps, count) for d in main_sets(datasets)}
        yield speed_table(
            f"ORLSSVDD, one step at window {window:,} "
            f"(RBF, gamma = 1/features, C = {C:g}, nu = {NU:g})\n"
            f"One pass reads and writes n^2/2 numbers: a ratio of 0.40x puts a step at 2.5 passes",
            {name: result and result[0] for name, result in results.items()},
        )
        yield latency_table(
            f"ORLSSVDD, single calls of learn_one at window {window:,}",
            {name: result[1] for name, result in results.items() if result},
        )
    yield reading_table(main_sets(datasets), *(QUICK_READING if quick else READING))


def reading_table(datasets: Sequence[Dataset], window: int, steps: int) -> Table:
    """Time calls that follow each `learn_one`, in steps of `stream`, with default settings."""
    calls: dict[str, Callable[[ORLSSVDD, Array], object]] = {
        "predict": ORLSSVDD.predict,
        "score_samples": ORLSSVDD.score_samples,
        "offset_": lambda model, row: model.offset_,
        "training_scores_": lambda model, row: model.training_scores_,
        "partial_fit": ORLSSVDD.partial_fit,
    }
    rows = []
    for data in (each for each in datasets if len(each.X) >= window + 2 * steps):
        streamed, single = np.split(data.X[window : window + 2 * steps], 2)
        model, clocks = ORLSSVDD(window=window).fit(data.X[:window]), defaultdict(Stopwatch)
        for call in calls.values():
            call(model, streamed[:1])  # loads its compiled code
        with clocks[OURS].timing(steps):
            model.stream(streamed)
        for x, (name, call) in zip(single, cycle(calls.items())):
            with clocks[name].timing():
                model.learn_one(x)
                call(model, x[None])
        step = clocks[OURS].per_step
        rows.append(
            [data.name, duration(step), *(f"{clocks[n].per_step / step:.1f}" for n in calls)]
        )
    title = f"ORLSSVDD, learn_one and then a call on that row at window {window:,}, in steps"
    return Table(title, ["data set", "a step of stream", *calls], rows)


def measure(X: Array, window: int, steps: int, count: int) -> tuple[Times, Stopwatch] | None:
    """Time each way to move the window by a row, and single calls; None on too few rows.

    The first half of each turn goes through `stream`, and the second through `learn_one`.
    """
    schedule = turns(len(X) - PEER_STEPS, window, steps, count)
    if not schedule:
        return None
    gamma = 1 / X.shape[1]
    model = ORLSSVDD(gamma=gamma, C=C, nu=NU, tol=TOL, window=window).fit(X[:window])
    model.learn_one(X[window])
    model.stream(X[window + 1 : window + WARM_UP])
    triangle = np.ones(window**2 // 2)
    one_pass(triangle, 1)

    clocks, single = defaultdict(Stopwatch), Stopwatch()
    for turn in schedule:
        rows, rest = np.array_split(X[turn.start : turn.stop], 2)
        with clocks[OURS].timing(len(rows)):
            model.stream(rows)
        for x in rest:
            single.call(model.learn_one, x)
        with clocks["one pass"].timing(len(rows)):
            one_pass(triangle, len(rows))
        if window <= PEER_WINDOW:
            peer = NumpyORLS(model.X_, model.H_, model.weights_, gamma)
            for x in X[turn.stop : turn.stop + PEER_STEPS]:
                clocks["NumPy steps"].call(peer.step, x)
    return {name: clock.per_step for name, clock in clocks.items()}, single
