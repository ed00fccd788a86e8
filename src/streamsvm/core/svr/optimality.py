"""Reading an SVR solution: its sets, its distance from optimal, and its held-out predictions."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from streamsvm.core import expansion
from streamsvm.core.buffers import Floats
from streamsvm.core.slices import share
from streamsvm.core.svr import snapshot
from streamsvm.core.svr.solver import SVRSolver
from streamsvm.core.svr.updates import AT_BOUND

_ROWS_PER_COPY, _MOST_COPIES = 128, 16


def sets(theta: Floats, C: Floats) -> NDArray[np.str_]:
    """Name the set of each row, from its coefficient and bound."""
    size = np.abs(theta)
    return np.select(
        [size <= AT_BOUND * C, C - size <= AT_BOUND * C], ["remaining", "error"], "support"
    )


def violation(solver: SVRSolver) -> float:
    """Return how far the worst margin, computed from the kernel, lies outside its interval.

    Σθ and any θ past its bound count too, by the change in f that they stand for.
    """
    (X, y, C, _, theta), now = solver.problem(), solver.now
    f = expansion.evaluate(solver.state.kernel, X.T, theta, X)
    h = f + (now.b + now.b_offset) - (y - now.centre)
    named = sets(theta, C)
    side = np.where(named == "remaining", 0.0, np.sign(theta))
    off = np.where(side == 0, np.abs(h) - now.epsilon, side * h + now.epsilon)
    off = np.where(named == "support", np.abs(off), off)[C > 0]
    infeasible = max(abs(theta.sum()), (np.abs(theta) - C).max(initial=0.0))
    return float(max(off.max(initial=0.0), infeasible * now.rho))


def leave_one_out(solver: SVRSolver) -> Floats:
    """Return each row's prediction from all the others, by position."""
    n, saved = len(solver), snapshot.packed(solver.state)
    result = np.empty(n)

    def hold_out(positions: range) -> Iterator[None]:
        copy = SVRSolver(snapshot.unpacked(saved))
        for i in positions:
            copy.rebound(i, 0.0)
            result[i] = copy.predict_one(saved["X"][i])
            copy.rebound(i, saved["C"][i])
            yield

    parts = min(_MOST_COPIES, 1 + n // _ROWS_PER_COPY)
    share([hold_out(range(first, n, parts)) for first in range(parts)])
    return result
