"""A Cholesky factor M = RᵀR that gains and loses one row at a time.

R is upper triangular and fills the leading m × m corner of its buffer; Rᵀ is the L of the
derivations. Kept this way round, the solves and the rotations all run along rows of the buffer.
The solves take four rows to a pass, since memory, not arithmetic, limits them.
"""

import math

from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.jit import jit, jit_inline, jit_sums


@jit
def forward(R: Floats, w: Floats) -> None:
    """Replace w by R⁻ᵀw, with m = len(w). Cost: m²/2."""
    m = len(w)
    blocked = m // 4 * 4
    for j in range(0, blocked, 4):
        a, b, c, d = R[j], R[j + 1], R[j + 2], R[j + 3]
        # The reciprocals do not wait for w, so they stay off the chain of dependent steps.
        wa = w[j] * (1 / a[j])
        wb = (w[j + 1] - wa * a[j + 1]) * (1 / b[j + 1])
        wc = (w[j + 2] - wa * a[j + 2] - wb * b[j + 2]) * (1 / c[j + 2])
        wd = (w[j + 3] - wa * a[j + 3] - wb * b[j + 3] - wc * c[j + 3]) * (1 / d[j + 3])
        w[j], w[j + 1], w[j + 2], w[j + 3] = wa, wb, wc, wd
        rest, a, b, c, d = w[j + 4 :], a[j + 4 :], b[j + 4 :], c[j + 4 :], d[j + 4 :]
        for i in range(len(rest)):
            rest[i] = rest[i] - wa * a[i] - wb * b[i] - wc * c[i] - wd * d[i]
    for j in range(blocked, m):
        w[j] /= R[j, j]
        for i in range(j + 1, m):
            w[i] -= w[j] * R[j, i]


@jit_sums
def backward(R: Floats, w: Floats) -> None:
    """Replace w by R⁻¹w, with m = len(w). Cost: m²/2."""
    m = len(w)
    for j in range(m - 4, -1, -4):
        rest = w[j + 4 :]
        a, b, c, d = R[j, j + 4 :], R[j + 1, j + 4 :], R[j + 2, j + 4 :], R[j + 3, j + 4 :]
        sa, sb, sc, sd = w[j], w[j + 1], w[j + 2], w[j + 3]
        for i in range(len(rest)):
            sa -= a[i] * rest[i]
            sb -= b[i] * rest[i]
            sc -= c[i] * rest[i]
            sd -= d[i] * rest[i]
        a, b, c, d = R[j], R[j + 1], R[j + 2], R[j + 3]
        wd = sd * (1 / d[j + 3])
        wc = (sc - c[j + 3] * wd) * (1 / c[j + 2])
        wb = (sb - b[j + 3] * wd - b[j + 2] * wc) * (1 / b[j + 1])
        wa = (sa - a[j + 3] * wd - a[j + 2] * wc - a[j + 1] * wb) * (1 / a[j])
        w[j], w[j + 1], w[j + 2], w[j + 3] = wa, wb, wc, wd
    for j in range(m % 4 - 1, -1, -1):
        rest, a = w[j + 1 :], R[j, j + 1 :]
        sa = w[j]
        for i in range(len(rest)):
            sa -= a[i] * rest[i]
        w[j] = sa / R[j, j]


@jit
def append(R: Floats, w: Floats, pivot: float) -> None:
    """Border M with a column z and a corner h, given w = R⁻ᵀz and pivot² = h − w·w."""
    m = len(w)
    for j in range(m):
        R[j, m] = w[j]
    R[m, m] = pivot


@jit
def delete(R: Floats, m: int, p: int, first: Floats, second: Floats, spare: Floats) -> None:
    """Remove row and column p of M, and keep two vectors of the form R⁻ᵀz in step.

    Without column p, row p of R is left over. A Givens rotation folds it into each later row,
    which moves up and to the left as it goes. `spare` is scratch. Cost: at most m²/2.
    """
    for i in range(p + 1, m):
        spare[i] = R[p, i]
    for j in range(p):
        close_gap(R[j, p:m])
    first_spare, second_spare = first[p], second[p]
    for j in range(p + 1, m):
        length = math.sqrt(R[j, j] * R[j, j] + spare[j] * spare[j])
        cos, sin = R[j, j] / length, spare[j] / length
        R[j - 1, j - 1] = length
        source, target, rest = R[j, j + 1 : m], R[j - 1, j:], spare[j + 1 :]
        for i in range(len(source)):
            target[i], rest[i] = _rotate(cos, sin, source[i], rest[i])
        first[j - 1], first_spare = _rotate(cos, sin, first[j], first_spare)
        second[j - 1], second_spare = _rotate(cos, sin, second[j], second_spare)


@jit_inline
def _rotate(cos: float, sin: float, a: float, b: float) -> tuple[float, float]:
    return cos * a + sin * b, cos * b - sin * a


@jit_inline
def close_gap(values: Floats | Ints) -> None:
    """Move every entry one place towards the front, over the first."""
    for i in range(len(values) - 1):
        values[i] = values[i + 1]
