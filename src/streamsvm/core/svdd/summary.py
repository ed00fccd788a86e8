"""What follows from an ORLS-SVDD solution. Arrays are by position, as in the solver."""

import math

import numpy as np
from numpy.typing import NDArray

from streamsvm.core import expansion, kernels
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.jit import jit, jit_sums
from streamsvm.core.slices import run_slices
from streamsvm.core.svdd import inverse, updates
from streamsvm.core.svdd.solver import SVDDSolver
from streamsvm.core.svdd.state import State
from streamsvm.core.vectors import copy, median

CANCELLED = 1e-6
"""A leave-one-out δᵀH⁻¹δ under this share of its terms has lost its digits."""

UNSURE = 1e-10
"""Even so, it is right to within this share of its terms."""

_UNDERFLOW = 1e-300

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
    result = np.empty(len(X))

    def work(part: slice) -> None:
        delta, far = np.empty((len(X[part]), n)), np.empty(len(X[part]))
        _relative_columns(s.kernel, s.X, X[part], delta, far)
        result[part] = far - np.log(inverse.quadratic(s, delta))

    run_slices(work, len(X), n * (n / 16 + len(s.X) + 200))
    return result


@jit
def _relative_columns(
    kernel: kernels.Kernel, stored: Floats, X: Floats, delta: Floats, far: Floats
) -> None:
    for i in range(len(X)):
        kernels.compare(kernel.kind, stored, X[i], delta[i])
        far[i] = 2 * updates.relative(delta[i], kernel.gamma)


def held_out_scores(solver: SVDDSolver) -> Floats:
    """Return the score that each stored row would get from the others; a lone row, from itself."""
    return _held_out(solver, np.arange(len(solver)), None)


def _held_out(solver: SVDDSolver, rows: Ints, share: float | None) -> Floats:
    """Return the held-out scores of some rows.

    Given a share, only those next to the score that this share exceeds are sure to be exact. The
    others are on the right side of it.
    """
    s, n = solver.state, len(solver)
    if n < 2:
        return scores(solver, s.X[:, :n].T.copy()) if n else np.empty(0)
    ridge = 0.5 / (solver.now.C * s.weight[:n])
    if s.kernel.kind > kernels.LAPLACIAN:
        return _held_out_distances(solver, ridge)[rows]
    return _held_out_novelty(s, rows, 1 + ridge[rows], share)


def _held_out_novelty(s: State, rows: Ints, corners: Floats, share: float | None) -> Floats:
    """With P = H⁻¹, and δ row i's kernel column with δᵢ = 0, the others' δᵀH⁻¹δ has three forms.

        Hᵢᵢ − 1/Pᵢᵢ   =   −(Pδ)ᵢ/Pᵢᵢ   =   δᵀPδ − (Pδ)ᵢ²/Pᵢᵢ

    They cost 1, n and n², and each is used only where the one before has lost its digits.
    """
    n, diagonal = s.now[0].n, s.diagonal[rows]
    explained, terms = corners - 1 / diagonal, corners.copy()
    lost = np.flatnonzero(_in_doubt(explained, terms, share))
    delta, (far, own) = np.empty((len(lost), n)), np.empty((2, len(lost)))
    run_slices(
        lambda part: _held_out_columns(s, rows[lost[part]], delta[part], far[part], own[part]),
        len(lost),
        n * (len(s.X) + 20),
    )
    nearest = np.exp(-far)
    explained[lost], terms[lost] = -nearest * own / diagonal[lost], nearest * delta.sum(axis=1)
    with np.errstate(divide="ignore"):
        result: Floats = np.minimum(-np.log(np.maximum(explained, 0.0)), updates.FARTHEST)
    remote = np.flatnonzero(_in_doubt(explained, terms, share)[lost])

    def work(part: slice) -> None:
        i = remote[part]
        relative = inverse.quadratic(s, delta[i]) - own[i] ** 2 / diagonal[lost[i]]
        result[lost[i]] = 2 * far[i] - np.log(relative)

    run_slices(work, len(remote), n * n / 16)
    return result


def _in_doubt(values: Floats, terms: Floats, share: float | None) -> NDArray[np.bool_]:
    """Return which sums have lost their digits and, given a share, could decide that quantile."""
    doubtful = values < CANCELLED * terms + _UNDERFLOW
    if share is not None and doubtful.any():
        error, place = UNSURE * terms + _UNDERFLOW, share * (len(values) - 1)
        low, high = values - error, values + error
        least = np.sort(low)[max(math.ceil(place) - 1, 0)]
        most = np.sort(high)[min(math.floor(place) + 1, len(values) - 1)]
        doubtful &= (least <= high) & (low <= most)
    return doubtful


@jit
def _held_out_columns(s: State, rows: Ints, delta: Floats, far: Floats, own: Floats) -> None:
    """Write, for each row i, its δ over the largest entry, −log of that entry, and (H⁻¹δ)ᵢ."""
    for place, i in enumerate(rows):
        for j in range(len(s.X)):
            s.x_stored[j] = s.X[j, i]
        kernels.compare(s.kernel.kind, s.X, s.x_stored, delta[place])
        delta[place, i] = np.inf
        far[place] = updates.relative(delta[place], s.kernel.gamma)
        own[place] = inverse.row_times(s, i, delta[place])


def _held_out_distances(solver: SVDDSolver, ridge: Floats) -> Floats:
    """With Q = H⁻¹ − vvᵀ/Σv, removing row i takes α to β = α − tᵢQᵢ, where tᵢ = αᵢ/Qᵢᵢ.

    Then Hβ = ½(k + ηe) − tᵢeᵢ + tᵢvᵢe/Σv, which gives Kβ, and so d² = kᵢ − 2(Kβ)ᵢ + βᵀKβ.
    """
    s, n = solver.state, len(solver)
    k, v, w, (alpha, _) = s.k[:n], s.v[:n], s.w[:n], centre(solver)
    share, eta = v / v.sum(), (2 - w.sum()) / v.sum()
    t = alpha / (s.diagonal[:n] - v * share)
    k_beta, penalty = k @ alpha - t * (w - share * w.sum()), np.zeros(n)
    _add_penalties(s, alpha, t, share, ridge, penalty)
    result: Floats = 0.5 * (k_beta - eta) + t * (2 - share) - penalty
    return result


@jit_sums
def _add_penalties(
    s: State, alpha: Floats, t: Floats, share: Floats, ridge: Floats, out: Floats
) -> None:
    """Add βᵀ(H − K)β for the β of each row. Cost: one pass over n²/2 numbers."""
    g, q, v = s.g, s.q, s.v
    for i in range(len(out)):
        line, own = s.P[i], 0.0
        gi, qi, share_i, alpha_i, t_i, ridge_i = g[i], q[i], share[i], alpha[i], t[i], ridge[i]
        for j in range(i):
            Q = line[j] + qi * q[j] - gi * g[j] - share_i * v[j]
            own += ridge[j] * (alpha[j] - t_i * Q) ** 2
            out[j] += ridge_i * (alpha_i - t[j] * Q) ** 2
        out[i] += own


def threshold(solver: SVDDSolver, false_alarm_rate: float) -> float:
    """Return the score that this share of ordinary stored rows exceeds when held out."""
    s, n = solver.state, len(solver)
    reach = np.zeros(n)
    _reach(s.X, s.scratch[:n], reach)
    bulk = np.sort(reach)[max(n - 1 - max(5, n // 10), n // 2)]
    ordinary = _held_out(solver, np.flatnonzero(reach <= GROSS * bulk), false_alarm_rate)
    level = float(np.quantile(ordinary, 1 - false_alarm_rate))
    return level + TIE * max(abs(level), median(s.k[:n].copy()), 1e-200)


@jit
def _reach(X: Floats, scratch: Floats, out: Floats) -> None:
    """Raise `out` to each row's largest distance, in any one feature, from the median."""
    for j in range(len(X)):
        values = X[j]
        copy(scratch, values)
        middle = median(scratch)
        for i in range(len(out)):
            out[i] = max(out[i], abs(values[i] - middle))


def ledger_alphas(solver: SVDDSolver, ledger: Floats) -> Floats:
    """Return α under each iteration of the last arrival, of shape (rows, iterations)."""
    s, n, newest = solver.state, len(solver), int(np.argmax(solver.ids))
    border = solver.inverse()[newest]
    border /= border[newest]  # (−a, 1)
    v, w = (values[:n] - values[newest] * border for values in (s.v, s.w))
    eta, alpha_n = ledger[:, -2:].T
    return 0.5 * (w[:, None] + np.outer(v, eta)) + np.outer(border, alpha_n)
