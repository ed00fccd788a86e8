"""One window step of ORLSSVDD (score, forget, learn) against the method in NumPy."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.data import Array, Dataset
from benchmarks.table import OURS, Table, Times, speed_table
from benchmarks.timing import WARM_UP, Stopwatch, turns
from streamsvm import ORLSSVDD

C, NU, TOL = 1.0, 20.0, 1e-6
WEIGHT_FLOOR, MAX_ITERATIONS = 1e-6, 1000
# Window, our steps, and the turns that they are split into.
PLAN = [(256, 4000, 10), (1000, 2000, 4)]
QUICK_PLAN = [(256, 20, 1)]
# The peer takes only the first steps of each turn.
PEER_STEPS = 20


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


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield a table for each window."""
    for window, steps, count in QUICK_PLAN if quick else PLAN:
        yield speed_table(
            f"ORLSSVDD, one step at window {window:,} "
            f"(RBF, gamma = 1/features, C = {C:g}, nu = {NU:g})",
            {data.name: measure(data.X, window, steps, count) for data in datasets},
        )


def measure(X: Array, window: int, steps: int, count: int) -> Times | None:
    """Time both ways to score a row and move the window to it; None on too few rows."""
    schedule = turns(len(X), window, steps, count)
    if not schedule:
        return None
    gamma = 1 / X.shape[1]
    model = ORLSSVDD(gamma=gamma, C=C, nu=NU, tol=TOL, window=window).fit(X[:window])
    model.stream(X[window : window + WARM_UP])

    ours, plain = Stopwatch(), Stopwatch()
    for turn in schedule:
        rows = X[turn.start : turn.stop]
        peer = NumpyORLS(model.X_, model.H_, model.weights_, gamma)
        for x in rows[:PEER_STEPS]:
            with plain.timing():
                peer.step(x)
        with ours.timing(len(rows)):
            model.stream(rows)
    return {OURS: ours.per_step, "NumPy steps": plain.per_step}
