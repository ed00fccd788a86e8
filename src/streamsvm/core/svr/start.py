"""A state for given rows, ready to be settled."""

from typing import NamedTuple

import numpy as np

from streamsvm.core import expansion
from streamsvm.core.buffers import BUDGET, Floats, Ints, copy_into
from streamsvm.core.kernels import Kernel
from streamsvm.core.slices import run_slices
from streamsvm.core.svr import batch, updates
from streamsvm.core.svr.settle import BALANCE
from streamsvm.core.svr.state import NONE, State, allocate, enlarged

ROUGH_GAP = 2e-3
"""SMO hands over when no row is invalid by more than this share of the spread of y."""

ROUGH_STEPS = 30
"""It also hands over after this many steps per row."""

SPARE_SLOTS = 32


class Problem(NamedTuple):
    """Rows, and coefficients for them that are feasible but need not be optimal."""

    X: Floats  # (rows, features)
    y: Floats
    C: Floats
    ids: Ints
    theta: Floats


def loaded(kernel: Kernel, epsilon: float, problem: Problem, slots: int = SPARE_SLOTS) -> State:
    """Return a state that holds the rows, but no margins and no Support set yet."""
    n, features = problem.X.shape
    s = allocate(kernel, features, n + 1, slots)
    for name, values in problem._replace(X=problem.X.T)._asdict().items():
        copy_into(getattr(s.rows, name), values)
    s.now["n"], s.now["epsilon"] = n, epsilon
    batch.prepare(s)
    return s


def started(kernel: Kernel, epsilon: float, problem: Problem, rough: bool) -> State:
    """Return a state with its free rows factored, after SMO if `rough`, and an update begun."""
    s = loaded(kernel, epsilon, problem)
    now, n, targets = s.now[0], len(problem.y), problem.y[problem.C > 0]
    if len(targets):
        now.centre = 0.5 * (targets.min() + targets.max())
        now.rho = float(np.mean(s.rows.root[:n] ** 2)) or 1.0
    recompute_margins(s)
    if rough and len(targets):
        _smo(s, 0.5 * ROUGH_GAP * float(np.ptp(targets)))
    size = np.abs(s.rows.theta[:n])
    free = np.flatnonzero((size > 0) & (size < problem.C))
    if len(free):
        shift = np.median(s.rows.h_lo[free] - s.rows.h[free])
        now.b = now.b_flushed = shift
        s.rows.h[:n] += shift
    s = enlarged(s, slots=len(free) + SPARE_SLOTS)
    cost = len(free) ** 2 / 2 + n * (len(s.rows.X) + 8)
    run_slices(lambda part: batch.admit(s, free[part]), len(free), cost)
    if n:
        updates.begin(s, NONE, 0.0, False)
    return s


def recompute_margins(s: State) -> None:
    """Compute every margin from the kernel. Cost: rows × rows with θ ≠ 0."""
    now, rows, n = s.now[0], s.rows, s.now[0].n
    queries = np.ascontiguousarray(rows.X[:, :n].T)
    f = expansion.evaluate(s.kernel, rows.X, rows.theta[:n], queries)
    rows.h[:n] = f + now.b - (rows.y[:n] - now.centre)


def _smo(s: State, gap: float) -> None:
    n = int(s.now[0].n)
    cache = batch.new_cache(n)
    steps = max(1, min(n, int(BUDGET / (2 * n * (len(s.rows.X) + 12)))))
    for _ in range(0, ROUGH_STEPS * n, steps):
        if batch.smo(s, cache, steps, gap):
            break


def rebalanced(problem: Problem) -> Problem:
    """Make coefficients feasible: clip them to their bounds, then shrink the heavier sign."""
    theta = np.clip(problem.theta, -problem.C, problem.C)
    up, down = theta[theta > 0].sum(), -theta[theta < 0].sum()
    if abs(up - down) > BALANCE * np.abs(theta).max(initial=0.0):
        theta[theta > 0 if up > down else theta < 0] *= min(up, down) / max(up, down)
    return problem._replace(theta=theta)
