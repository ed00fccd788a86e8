"""The weight of an arriving row n, by half-quadratic iteration from u = −1:

    1. Cₙ = C·(−u), and h = k(xₙ,xₙ) + 1/(2Cₙ) borders the unchanged H.
    2. The Schur complement s = h − δᵀa gives the new inverse, and with it α.
    3. z = d²(xₙ) − R², and u_next = −exp(−ν z²).
    4. Stop when |u_next − u| < tol, keeping u.

For stored rows d²(xᵢ) = αᵢ/Cᵢ + a constant, so z = αₙ/Cₙ − mean(αᵢ/Cᵢ). After a few sums over
the old rows, each iteration is scalar arithmetic.
"""

import math

from streamsvm.core.buffers import Floats
from streamsvm.core.jit import jit_inline, jit_sums
from streamsvm.core.svdd.state import AUTO, State
from streamsvm.core.vectors import dot, median_near, total

LEAST_WEIGHT = 1e-6
MOST_ITERATIONS = 2000
UNWEIGHTED_ROWS = 20
"""With ν automatic, a row gets weight 1 until this many are stored."""

SIGMAS = 2 * 1.4826  # from a median absolute deviation to two standard deviations
TIED = 1e-9
"""A σ under this share of 1/(nC), the size of z, means that most rows are ties; then ν = 0."""

LEDGER = ("u", "C", "h", "s", "z", "u_next", "eta", "alpha_n")
"""What an iteration records. The old rows then have α = ½(w + ηv) − alpha_n·a."""


@jit_inline
def weigh(s: State, i: int, k: float, ledger: Floats) -> tuple[float, float]:
    """Return the weight and Schur complement of a row that is to fill the vacant place i."""
    now, n = s.now[0], s.now[0].n
    a, v, w = s.a[:n], s.v[:n], s.w[:n]
    explained, short_e, short_k = dot(a, s.delta), 1 - total(a), k - dot(a, s.k)
    sum_v, sum_w = total(v), total(w)
    s.weight[i] = 1.0
    v_over_C, w_over_C, a_over_C = _over_weights(v, w, a, s.weight, now.C)
    now.nu_used = nu = _automatic_nu(s, i, sum_v, sum_w) if now.nu == AUTO else now.nu
    u, weight, schur = -1.0, 1.0, 1.0
    for iteration in range(MOST_ITERATIONS):
        weight = -u
        C_n = now.C * weight
        h = k + 0.5 / C_n
        schur = max(k - explained, 0.0) + 0.5 / C_n
        v_n, w_n = short_e / schur, short_k / schur
        eta = (2 - sum_w - short_e * w_n) / (sum_v + short_e * v_n)
        alpha_n = 0.5 * (w_n + eta * v_n)
        old = 0.5 * (w_over_C + eta * v_over_C) - alpha_n * a_over_C
        z = alpha_n / C_n - (old + alpha_n / C_n) / n
        outward = 0.0 if now.nu == AUTO and z < 0 else z
        u_next = -max(math.exp(-nu * outward * outward), LEAST_WEIGHT)
        now.iterations = iteration + 1
        if iteration < len(ledger):
            for j, value in enumerate((u, C_n, h, schur, z, u_next, eta, alpha_n)):
                ledger[iteration, j] = value
        if abs(u_next - u) < now.tol:
            break
        u = u_next
    return weight, schur


@jit_sums
def _over_weights(
    v: Floats, w: Floats, a: Floats, weight: Floats, C: float
) -> tuple[float, float, float]:
    sum_v = sum_w = sum_a = 0.0
    for j in range(len(v)):
        share = 1 / weight[j]
        sum_v, sum_w, sum_a = sum_v + v[j] * share, sum_w + w[j] * share, sum_a + a[j] * share
    return sum_v / C, sum_w / C, sum_a / C


@jit_inline
def _automatic_nu(s: State, vacant: int, sum_v: float, sum_w: float) -> float:
    """Return 1/σ², with σ a robust spread of the leave-one-out residuals αᵢ/Pᵢᵢ."""
    now, stored = s.now[0], s.now[0].n - 1
    if stored < UNWEIGHTED_ROWS:
        return 0.0
    eta, v, w, diagonal = (2 - sum_w) / sum_v, s.v, s.w, s.diagonal
    residuals = s.scratch[: now.n]
    s.diagonal[vacant] = 1.0
    for j in range(len(residuals)):
        residuals[j] = 0.5 * (w[j] + eta * v[j]) / diagonal[j]
    s.diagonal[vacant], residuals[vacant] = 0.0, residuals[stored]
    residuals = residuals[:stored]
    now.median = centre = median_near(residuals, now.median, s.spare)
    for j in range(stored):
        residuals[j] = abs(residuals[j] - centre)
    now.deviation = median_near(residuals, now.deviation, s.spare)
    sigma = SIGMAS * now.deviation
    return 0.0 if sigma < TIED / (stored * now.C) else 1 / (sigma * sigma)
