"""Scoring, learning and forgetting rows, and keeping the inverse honest."""

import math

import numpy as np

from streamsvm.core import cholesky, kernels
from streamsvm.core.buffers import BUDGET, DONE, FULL, NOISY, PAUSED, STALE, Floats
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.svdd import inverse
from streamsvm.core.svdd.state import BLOCK, State
from streamsvm.core.svdd.weights import weigh
from streamsvm.core.vectors import add, argmax, copy, dot, fill, oldest, smallest, total

EPS = 2.2e-16
DRIFT = 2e-11
"""P is rebuilt when a column of HP − I exceeds this, plus what rounding alone explains."""

AUDIT_EVERY = 256
"""Updates between checks of a well-conditioned P. The worse its condition, the fewer."""

MOST_CONDITION = 1e10
"""A row that would take the condition 2C·trace(K) past this is refused: HP − I could pass 1e-6."""

FARTHEST = 1e300


@jit
def advance(s: State, X: Floats, out: Floats, ledger: Floats) -> int:
    """Score each row from `now.cursor` on into `out`, then learn it.

    After any status but DONE, deal with it and call again.
    """
    now, work = s.now[0], 0.0
    while now.cursor < len(X):
        if now.n == len(s.ids) and now.n < now.window:
            return FULL
        if work > BUDGET:
            return PAUSED
        out[now.cursor] = probe(s, X[now.cursor])
        status = learn(s, ledger)
        if status == NOISY:
            return status
        now.cursor += 1
        if status == STALE:
            return status
        work += now.n * now.n * (len(s.X) + 8 if _ill_conditioned(s) else 1) + 2000
    now.cursor = 0
    return DONE


@jit
def probe(s: State, x: Floats) -> float:
    """Return the anomaly score of x, and keep δ and H⁻¹δ in case x is learned next.

    The score is −log(δᵀH⁻¹δ) for rbf and laplacian, and d² for the other kernels.
    """
    now, n = s.now[0], s.now[0].n
    for j in range(len(x)):
        now.probed &= s.x[j] == x[j]
    if now.probed:
        return now.score
    copy(s.x, x)
    delta, now.nearest, now.score, now.probed = s.delta[:n], 1.0, np.nan, True
    if n == 0:
        return np.nan
    if s.kernel.kind <= kernels.LAPLACIAN:
        kernels.compare(s.kernel.kind, s.X, x, delta)
        far = relative(delta, s.kernel.gamma)
        _solve(s)
        now.nearest, now.score = math.exp(-far), 2 * far - math.log(dot(delta, s.a))
    else:
        kernels.column(s.kernel, s.X, x, delta)
        _solve(s)
        alpha = s.scratch[:n]
        norm2 = centre(s, alpha)
        now.score = max(kernels.diagonal(s.kernel, x) - 2 * dot(alpha, delta) + norm2, 0.0)
    return now.score


@jit_inline
def relative(distances: Floats, gamma: float) -> float:
    """Turn distances into δ/max δ, which cannot underflow for a far row. Return −log max δ."""
    least = smallest(distances)
    kernels.decay(distances, gamma, least)
    return min(gamma * least, FARTHEST)


@jit
def centre(s: State, alpha: Floats) -> float:
    """Write α, and return αᵀKα, which follows from Hα = ½(k + ηe)."""
    n = len(alpha)
    eta, ridge = (2 - total(s.w[:n])) / total(s.v[:n]), 0.0
    for i in range(n):
        alpha[i] = 0.5 * (s.w[i] + eta * s.v[i])
        ridge += alpha[i] * alpha[i] / s.weight[i]
    return 0.5 * (dot(alpha, s.k) + eta - ridge / s.now[0].C)


@jit
def learn(s: State, ledger: Floats) -> int:
    """Learn the row that was just probed; a full window first drops its oldest row.

    Returns NOISY if the row is refused, and STALE if it was learned but P must be rebuilt.
    """
    now, n = s.now[0], s.now[0].n
    k = kernels.diagonal(s.kernel, s.x)
    if not 2 * now.C * (total(s.k[:n]) + k) < MOST_CONDITION:
        return NOISY
    now.probed = False
    for j in range(n):
        s.delta[j] *= now.nearest
        s.a[j] *= now.nearest
    if n >= now.window:
        i = oldest(s.ids[:n])
        inverse.remove(s, i)
    else:
        i, now.n = n, n + 1
        s.a[i] = 0.0
    s.weight[i], schur = weigh(s, i, k, ledger)
    for j in range(len(s.x)):
        s.X[j, i] = s.x[j]
    s.k[i], s.ids[i] = k, now.next_id
    now.next_id += 1
    inverse.border(s, i, schur)
    return _check(s)


@jit
def forget(s: State, o: int) -> int:
    """Forget the row in place o. Returns STALE if P must be rebuilt."""
    s.now[0].probed = False
    inverse.multiply(s.P, s.g, s.q, s.now[0].n, s.delta, s.a)
    inverse.remove(s, o)
    inverse.close_vacancy(s, o)
    return _check(s) if s.now[0].n else DONE


@jit
def rebuild(s: State, R: Floats, stop: int) -> None:
    """Take stored rows into an inverse that holds those before them, until it holds `stop`.

    This is the same bordering, with H⁻¹δ from a Cholesky factor R, which is stable.
    """
    now = s.now[0]
    for i in range(now.n, stop):
        a = s.a[:i]
        kernels.stored_column(s.kernel, s.X, i, s.x_stored, a)
        s.k[i] = kernels.diagonal(s.kernel, s.x_stored)
        cholesky.forward(R, s.a, i)
        schur = max(s.k[i] - dot(a, a), 0.0) + 0.5 / (now.C * s.weight[i])
        cholesky.append(R, a, math.sqrt(schur))
        cholesky.backward(R, s.a, i)
        now.n = i + 1
        inverse.border(s, i, schur)
        inverse.multiply(s.P, s.g, s.q, now.n, s.delta, s.scratch)


@jit_inline
def _condition(s: State) -> float:
    """Return a bound on the condition of H, had every row the weight 1."""
    return 2 * s.now[0].C * total(s.k[: s.now[0].n])


@jit_inline
def _ill_conditioned(s: State) -> bool:
    """Say whether the error of δᵀPδ, about ε·condition²/n of the Schur complement, matters."""
    return EPS * _condition(s) ** 2 > DRIFT * 0.25 * s.now[0].n


@jit_inline
def _solve(s: State) -> None:
    """Write a = H⁻¹δ. Where H is ill-conditioned, refine it once against H itself."""
    n = s.now[0].n
    inverse.multiply(s.P, s.g, s.q, n, s.delta, s.a)
    if _ill_conditioned(s):
        residual = _padded(s.scratch, n)
        for i in range(n):
            _column_of_H(s, i, s.spare[:n])
            residual[i] = s.delta[i] - dot(s.spare[:n], s.a)
        inverse.multiply(s.P, s.g, s.q, n, residual, s.spare)
        add(s.a[:n], 1.0, s.spare)


@jit_inline
def _padded(values: Floats, n: int) -> Floats:
    fill(values[n : n + BLOCK], 0.0)
    return values


@jit_inline
def _column_of_H(s: State, i: int, h: Floats) -> None:
    kernels.stored_column(s.kernel, s.X, i, s.x_stored, h)
    h[i] += 0.5 / (s.now[0].C * s.weight[i])


@jit_inline
def _check(s: State) -> int:
    """Now and then, test one column of HP − I, and that row of Hv = e and Hw = k."""
    now, n = s.now[0], s.now[0].n
    rounding = EPS * _condition(s)
    now.suspicion += 1 / AUDIT_EVERY + 0.2 * rounding / DRIFT
    if now.suspicion < 1:
        return DONE
    now.suspicion, now.audited = 0.0, (now.audited + 1) % n
    h, error = s.spare[:n], s.scratch[:n]
    _column_of_H(s, now.audited, h)
    inverse.multiply(s.P, s.g, s.q, n, _padded(s.spare, n), s.scratch)
    error[now.audited] -= 1
    for j in range(n):
        error[j] = abs(error[j])
    off_v, off_w = abs(dot(h, s.v) - 1), abs(dot(h, s.w) - s.k[now.audited]) / h[now.audited]
    limit = DRIFT + 2 * rounding
    return DONE if error[argmax(error)] < limit and off_v < limit and off_w < limit else STALE
