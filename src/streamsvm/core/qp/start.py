"""A state for given rows, ready to be settled."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsvm.core import expansion
from streamsvm.core.buffers import BUDGET, Floats, Ints, copy_into
from streamsvm.core.jit import unchecked
from streamsvm.core.kernels import Kernel
from streamsvm.core.qp import batch, updates
from streamsvm.core.qp.settle import BALANCE, LEAST_RHO
from streamsvm.core.qp.state import NONE, State, allocate, enlarged
from streamsvm.core.slices import run_slices

ROUGH_GAP, CLOSER_GAP, MANY_FREE = 1e-2, 3e-3, 300
"""SMO hands over when no row is invalid by more than this share of the spread of y or, if that is
zero, of a single term of f. With many free rows moves are dear, so it comes closer first."""

ROUGH_STEPS, CLOSER_STEPS = 6, 24
"""It gives each of those two stages at most this many steps per row."""

USUAL_FREE, SPARE_SLOTS = 32, 32
"""A state begins with column slots for so many free rows, and so many to spare."""

_prepare, _steps = unchecked(batch.prepare), unchecked(batch.smo)
_admit, _begin = unchecked(batch.admit), unchecked(updates.begin)


class Problem(NamedTuple):
    """Rows, and coefficients for them to start from."""

    X: Floats  # (rows, features)
    y: Floats
    lower: Floats
    upper: Floats
    ids: Ints
    theta: Floats

    def part(self, rows: "slice | Ints") -> "Problem":
        """Return some of the rows."""
        return Problem._make(column[rows] for column in self)


class Terms(NamedTuple):
    """The terms of the problem that belong to no row."""

    kernel: Kernel
    epsilon: float = 0.0
    nu: float = 0.0


def loaded(terms: Terms, problem: Problem, room: int = 0) -> State:
    """Return a state that holds the rows, but no margins and no Support set yet."""
    n, features = problem.X.shape
    s = allocate(terms.kernel, features, max(n, room) + 1, min(n, USUAL_FREE) + SPARE_SLOTS)
    for name, values in problem._replace(X=problem.X.T)._asdict().items():
        copy_into(getattr(s.rows, name), values)
    s.now["n"], s.now["epsilon"], s.now["nu"] = n, terms.epsilon, terms.nu
    _prepare(s)
    return s


def started(terms: Terms, problem: Problem, rough: bool, room: int = 0) -> State:
    """Return a state with its free rows factored, after SMO if `rough`, and an update begun."""
    s = loaded(terms, problem, room)
    now, n, targets = s.now[0], len(problem.y), problem.y[problem.upper > problem.lower]
    if len(targets):
        now.centre = 0.5 * (targets.min() + targets.max())
        now.rho = max(float(np.mean(s.rows.root[:n] ** 2)) or 1.0, LEAST_RHO)
    recompute_margins(s)
    if rough and len(targets):
        term = now.rho * min(problem.upper.max(), terms.nu * problem.upper.sum())
        _smo(s, 0.5 * float(np.ptp(targets) or term), problem)
    free = np.flatnonzero(_free(problem._replace(theta=s.rows.theta[:n])))
    if len(free):
        shift = np.sort(s.rows.h_lo[free] - s.rows.h[free])[len(free) // 2]
        now.b = now.b_flushed = shift
        s.rows.h[:n] += shift
    s = enlarged(s, slots=len(free) + SPARE_SLOTS)
    cost = len(free) ** 2 / 2 + n * (len(s.rows.X) + 8)
    run_slices(lambda part: _admit(s, free[part]), len(free), cost)
    if n:
        _begin(s, NONE, 0.0, 0.0, False)
    return s


def recompute_margins(s: State) -> None:
    """Compute every margin from the kernel. Cost: rows × rows with θ ≠ 0."""
    now, rows, n = s.now[0], s.rows, s.now[0].n
    queries = np.ascontiguousarray(rows.X[:, :n].T)
    f = expansion.evaluate(s.kernel, rows.X, rows.theta[:n], queries)
    rows.h[:n] = f + now.b - (rows.y[:n] - now.centre)


def _smo(s: State, spread: float, problem: Problem) -> None:
    n = int(s.now[0].n)
    cache = batch.new_cache(n)
    steps = max(1, min(n, int(BUDGET / (2 * n * (len(s.rows.X) + 12)))))
    for gap, per_row in (ROUGH_GAP, ROUGH_STEPS), (CLOSER_GAP, CLOSER_STEPS):
        for _ in range(0, per_row * n, steps):
            if _steps(s, cache, steps, gap * spread):
                break
        if _free(problem._replace(theta=s.rows.theta[:n])).sum() < MANY_FREE:
            break


def feasible(problem: Problem, nu: float) -> Problem:
    """Clip coefficients to their boxes, and mend their sum by moving a few, the free first."""
    theta = np.clip(problem.theta, problem.lower, problem.upper)
    excess = theta.sum() - nu * problem.upper.sum()
    if abs(excess) > BALANCE * np.abs(theta).max(initial=0.0):
        ends = np.minimum(theta, 0.0) if excess > 0 else problem.upper if nu else theta.clip(0.0)
        order = np.argsort(~_free(problem._replace(theta=theta)), kind="stable")
        room = np.abs(ends - theta)[order]
        left = (abs(excess) - (room.cumsum() - room)).clip(0.0)
        theta[order] = np.where(left < room, theta[order] - np.sign(excess) * left, ends[order])
    return problem._replace(theta=theta)


def _free(problem: Problem) -> NDArray[np.bool_]:
    theta = problem.theta
    return np.asarray((theta != 0) & (problem.lower < theta) & (theta < problem.upper))
