"""Many rows at once. The solution depends on the stored rows alone, which allows two short cuts.

Rows that come or go together need one solve, from the old coefficients, in place of an update each.
And a long windowed stream can be cut into stretches, which each begin with a solve on its own core.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from streamsvm.core.buffers import BUDGET, Floats
from streamsvm.core.qp.start import Problem
from streamsvm.core.slices import share

if TYPE_CHECKING:
    from streamsvm.core.qp.solver import QPSolver

FEW = 16
"""Up to this many rows always go one by one."""

STRETCHES, SOLVES = 4, 10
"""A core gets up to this many stretches, so that all finish together; each is worth at least this
many solves."""


def is_quicker_at_once(solver: "QPSolver", rows: int, stored: int) -> bool:
    """Say whether a solve of `stored` rows costs less than an update for each of `rows`."""
    return rows > FEW and (rows >= len(solver) or rows * _step(solver) > _solve(solver, stored))


def joined(solver: "QPSolver", batch: tuple[Floats, ...]) -> Problem:
    """Return what a solver would hold after a batch of X, y, lower and upper, with θ = 0 in it."""
    window = int(solver.now.window)
    new = _unsolved(batch, solver.next_id).part(slice(-window, None))
    both = Problem._make(map(np.concatenate, zip(solver.problem(), new, strict=True)))
    return both.part(slice(-window, None))


def stream_on_cores(solver: "QPSolver", batch: tuple[Floats, ...], jobs: int) -> Floats:
    """Predict and learn a batch's rows. Under Ctrl-C the solver keeps what it learned itself."""
    count, window = len(batch[0]), int(solver.now.window)
    least = max(window, int(SOLVES * _solve(solver, window) / _step(solver)))
    parts = min(count // least // jobs, STRETCHES) * jobs or count // least
    if parts < 2:
        return solver.stream(*batch)
    edges = [count * part // parts for part in range(parts + 1)]
    out, whole, terms = np.empty(count), _unsolved(batch, solver.next_id), solver.terms
    workers = {0: solver}

    def run(start: int, stop: int) -> Iterator[None]:
        if start:
            before = whole.part(slice(start - window, start))
            workers[start] = solver.solve(terms, before, window, int(whole.ids[start]))
        own, done = workers[start], start
        while done < stop:
            rows = slice(done, min(done + 1 + int(4 * BUDGET / _step(own)), stop))
            out[rows], done = own.stream(*(part[rows] for part in batch)), rows.stop
            yield
        if stop < count:
            del workers[start]

    share(list(map(run, edges, edges[1:])), jobs)
    solver.adopt(workers[edges[-2]].state)
    return out


def _unsolved(batch: tuple[Floats, ...], first_id: int) -> Problem:
    count = len(batch[0])
    return Problem._make([*batch, first_id + np.arange(count), np.zeros(count)])


def _active(solver: "QPSolver") -> float:
    """Return the share of the rows that count, which are those with θ ≠ 0."""
    return float(np.count_nonzero(solver.state.rows.theta[: len(solver)]) / max(len(solver), 1))


def _step(solver: "QPSolver") -> float:
    """Estimate the multiply-adds of an update: some 2√m moves and a flush, if its row counts."""
    n, m = len(solver), int(solver.now.m)
    column = n * (solver.features + 8)
    moves = 2 * math.sqrt(m) * (m * (m + 60) + column / 2 + 2000) + 2 * n * m
    return _active(solver) * moves + column + 20 * n + 5000


def _solve(solver: "QPSolver", n: int) -> float:
    """The same for a solve: the columns of the rows that count, SMO, the factor, and Python."""
    m = int(solver.now.m)
    return float(_active(solver) * n * n * (solver.features + 8) + 60 * n * m + m**3 / 6 + 3e6)
