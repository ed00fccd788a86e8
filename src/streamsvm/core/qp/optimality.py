"""Reading a solution: its sets, its distance from optimal, and its held-out predictions."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from streamsvm.core import expansion
from streamsvm.core.buffers import Floats
from streamsvm.core.qp import snapshot
from streamsvm.core.qp.solver import QPSolver
from streamsvm.core.qp.start import Problem
from streamsvm.core.qp.updates import AT_BOUND
from streamsvm.core.slices import share

_ROWS_PER_COPY, _MOST_COPIES = 128, 16


def sets(problem: Problem) -> NDArray[np.str_]:
    """Name the set of each row, from its coefficient and its box."""
    _, _, lower, upper, _, theta = problem
    near = AT_BOUND * np.maximum(upper, -lower)
    at_end = np.minimum(upper - theta, theta - lower) <= near
    return np.select([np.abs(theta) <= near, at_end], ["remaining", "error"], "support")


def violation(solver: QPSolver) -> float:
    """Return how far the worst margin, computed from the kernel, lies outside its interval.

    An error in Σθ and any θ past its box count too, by the change in f that they stand for.
    """
    X, y, lower, upper, _, theta = solver.problem()
    now, near = solver.now, AT_BOUND * np.maximum(upper, -lower)
    f = expansion.evaluate(solver.state.kernel, X.T, theta, X)
    h = f + (now.b + now.b_offset) - (y - now.centre)
    to_rise = (np.where(theta < -near, now.epsilon, -now.epsilon) - h)[theta < upper - near]
    to_fall = (h - np.where(theta > near, -now.epsilon, now.epsilon))[theta > lower + near]
    outside = np.maximum(theta - upper, lower - theta).max(initial=0.0)
    infeasible = max(abs(theta.sum() - now.nu * upper.sum()), outside)
    return float(max(to_rise.max(initial=0.0), to_fall.max(initial=0.0), infeasible * now.rho))


def leave_one_out(solver: QPSolver) -> Floats:
    """Return each row's prediction from all the others, by position."""
    n, saved = len(solver), snapshot.packed(solver.state)
    result = np.empty(n)

    def hold_out(positions: range) -> Iterator[None]:
        copy = QPSolver(snapshot.unpacked(saved))
        for i in positions:
            copy.rebound(i, 0.0, 0.0)
            result[i] = copy.predict_one(saved["X"][i])
            copy.rebound(i, saved["lower"][i], saved["upper"][i])
            yield

    parts = min(_MOST_COPIES, 1 + n // _ROWS_PER_COPY)
    share([hold_out(range(first, n, parts)) for first in range(parts)])
    return result
