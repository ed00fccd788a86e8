"""What follows from an ORLS-SVDD solution. Arrays are by position, as in the solver."""

import numpy as np

from streamsvm.core import expansion, kernels
from streamsvm.core.buffers import Floats, Ints, zeros
from streamsvm.core.jit import jit
from streamsvm.core.slices import run_slices
from streamsvm.core.svdd import inverse, updates
from streamsvm.core.svdd.solver import SVDDSolver
from streamsvm.core.svdd.state import State
from streamsvm.core.vectors import dot

CANCELLED = 1e-6
"""A leave-one-out δᵀH⁻¹δ under this share of Hᵢᵢ has lost its digits, and is computed directly."""

GROSS = 10.0
"""A row this many times as far from the median as the bulk reaches is a gross outlier."""

TIE = 1e-9
"""A score within this share of the threshold, or of k(x, x), is a tie, and normal."""


def centre(solver: SVDDSolver) -> tuple[Floats, float]:
    """Return α and αᵀKα."""
    alpha = np.empty(len(solver))
    return alpha, updates.centre(solver.state, alpha) if len(solver) else np.nan


def distance2(solver: SVDDSolver, X: Floats) -> Floats:
    """Return the squared distance of each row of X to the centre."""
    s, (alpha, norm2) = solver.state, centre(solver)
    f = expansion.evaluate(s.kernel, s.X, alpha, X)
    return np.maximum(kernels.diagonals(s.kernel, X) - 2 * f + norm2, 0.0)


def violation(solver: SVDDSolver) -> float:
    """Return how far, recomputed from the kernel, 2Hα − k is from a constant, or Σα from 1."""
    s, n, (alpha, _) = solver.state, len(solver), centre(solver)
    f = expansion.evaluate(s.kernel, s.X, alpha, np.ascontiguousarray(s.X[:, :n].T))
    eta = 2 * f + alpha / (solver.now.C * s.weight[:n]) - s.k[:n]
    return float(max(np.ptp(eta), abs(alpha.sum() - 1)))


def scores(solver: SVDDSolver, X: Floats) -> Floats:
    """Return the anomaly score of each row of X, as the solver's `score_one` would."""
    s, n = solver.state, len(solver)
    if s.kernel.kind > kernels.LAPLACIAN:
        return distance2(solver, X)
    P, result = solver.inverse(), np.empty(len(X))

    def work(part: slice) -> None:
        delta, far = np.empty((len(X[part]), n)), np.empty(len(X[part]))
        _relative_columns(s, X[part], delta, far)
        result[part] = far - np.log(np.einsum("ij,ij->i", delta @ P, delta))

    run_slices(work, len(X), n * (n / 8 + len(s.X) + 200))
    return result


@jit
def _relative_columns(s: State, X: Floats, delta: Floats, far: Floats) -> None:
    for i in range(len(X)):
        kernels.compare(s.kernel.kind, s.X, X[i], delta[i])
        far[i] = 2 * updates.relative(delta[i], s.kernel.gamma)


def held_out_scores(solver: SVDDSolver) -> Floats:
    """Return the score that each stored row would get from the others; a lone row, from itself."""
    s, n = solver.state, len(solver)
    if n < 2:
        return scores(solver, s.X[:, :n].T.copy()) if n else np.empty(0)
    ridge = 0.5 / (solver.now.C * s.weight[:n])
    if s.kernel.kind > kernels.LAPLACIAN:
        return _held_out_distances(solver, ridge)
    explained = 1 + ridge - 1 / s.diagonal[:n]  # Hᵢᵢ less its Schur complement
    lost = np.flatnonzero(explained < CANCELLED * (1 + ridge))
    explained[lost] = 1.0
    result: Floats = -np.log(explained)
    delta, a = zeros(2, len(s.a))
    run_slices(lambda part: _held_out(s, lost[part], delta, a, result), len(lost), n * n)
    return result


@jit
def _held_out(s: State, lost: Ints, delta: Floats, a: Floats, out: Floats) -> None:
    """Without row i, δᵀH⁻¹δ is δᵀPδ − (Pδ)ᵢ²/Pᵢᵢ with δᵢ = 0."""
    n = s.now[0].n
    for i in lost:
        for j in range(len(s.X)):
            s.x_stored[j] = s.X[j, i]
        kernels.compare(s.kernel.kind, s.X, s.x_stored, delta[:n])
        delta[i] = np.inf
        far = 2 * updates.relative(delta[:n], s.kernel.gamma)
        inverse.multiply(s.P, s.g, s.q, n, delta, a)
        out[i] = far - np.log(dot(delta[:n], a) - a[i] * a[i] / s.diagonal[i])


def _held_out_distances(solver: SVDDSolver, ridge: Floats) -> Floats:
    """With Q = P − vvᵀ/Σv, removing row i takes α to α − tᵢQᵢ, where tᵢ = αᵢ/Qᵢᵢ."""
    s, n = solver.state, len(solver)
    k, v, (alpha, _) = s.k[:n], s.v[:n], centre(solver)
    Q = solver.inverse() - np.outer(v, v) / v.sum()
    t = alpha / np.diag(Q)
    A = alpha[:, None] - Q * t
    eta = (2 - s.w[:n].sum()) / v.sum()
    KA = 0.5 * (k + eta)[:, None] - np.diag(t) + t * v / v.sum() - ridge[:, None] * A
    return k - 2 * np.diag(KA) + np.einsum("ij,ij->j", A, KA)


def threshold(solver: SVDDSolver, false_alarm_rate: float) -> float:
    """Return the score that this share of ordinary stored rows exceeds when held out."""
    s, n = solver.state, len(solver)
    X = s.X[:, :n].T
    reach = np.abs(X - np.median(X, axis=0)).max(axis=1)
    bulk = np.sort(reach)[max(n - 1 - max(5, n // 10), n // 2)]
    ordinary = held_out_scores(solver)[reach <= GROSS * bulk]
    level = float(np.quantile(ordinary, 1 - false_alarm_rate))
    return level + TIE * max(abs(level), float(np.median(s.k[:n])), 1e-200)


def ledger_alphas(solver: SVDDSolver, ledger: Floats) -> Floats:
    """Return α under each iteration of the last arrival, of shape (rows, iterations)."""
    s, n, newest = solver.state, len(solver), int(np.argmax(solver.ids))
    border = solver.inverse()[newest]
    border /= border[newest]  # (−a, 1)
    v, w = (values[:n] - values[newest] * border for values in (s.v, s.w))
    eta, alpha_n = ledger[:, -2:].T
    return 0.5 * (w[:, None] + np.outer(v, eta)) + np.outer(border, alpha_n)
