"""A Cholesky factor M = RᵀR that gains and loses one row at a time.

R is upper triangular and fills the leading m × m corner of its buffer; Rᵀ is the L of the
derivations. Kept this way round, the solves and the rotations all run along rows of the buffer.
The solves take four rows to a pass, since memory, not arithmetic, limits them.
"""

import math

from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.jit import jit, jit_inline, jit_sums
from streamsvm.core.vectors import copy, fill, whole


@jit
def forward(R: Floats, w: Floats) -> None:
    """Replace w by R⁻ᵀw, with m = len(w). Cost: m²/2."""
    m = len(w)
    blocked = m // 4 * 4
    for j in range(0, blocked, 4):
        a, b, c, d = R[j], R[j + 1], R[j + 2], R[j + 3]
        wa = _over(w[j], a[j])
        wb = _over(w[j + 1] - wa * a[j + 1], b[j + 1])
        wc = _over(w[j + 2] - wa * a[j + 2] - wb * b[j + 2], c[j + 2])
        wd = _over(w[j + 3] - wa * a[j + 3] - wb * b[j + 3] - wc * c[j + 3], d[j + 3])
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
    wa = wb = wc = wd = 0.0
    for j in range(m - 4, -1, -4):
        # The four entries just solved are taken from registers, so that the long sums over the
        # others need not wait for them.
        rest = w[j + 8 :]
        a, b, c, d = R[j, j + 8 :], R[j + 1, j + 8 :], R[j + 2, j + 8 :], R[j + 3, j + 8 :]
        sa, sb, sc, sd = w[j], w[j + 1], w[j + 2], w[j + 3]
        for i in range(len(rest)):
            sa -= a[i] * rest[i]
            sb -= b[i] * rest[i]
            sc -= c[i] * rest[i]
            sd -= d[i] * rest[i]
        a, b, c, d = R[j, j:], R[j + 1, j:], R[j + 2, j:], R[j + 3, j:]
        if j + 4 < m:
            sa, sb = _less_four(sa, a, wa, wb, wc, wd), _less_four(sb, b, wa, wb, wc, wd)
            sc, sd = _less_four(sc, c, wa, wb, wc, wd), _less_four(sd, d, wa, wb, wc, wd)
        wd = _over(sd, d[3])
        wc = _over(sc - c[3] * wd, c[2])
        wb = _over(sb - b[3] * wd - b[2] * wc, b[1])
        wa = _over(sa - a[3] * wd - a[2] * wc - a[1] * wb, a[0])
        w[j], w[j + 1], w[j + 2], w[j + 3] = wa, wb, wc, wd
    for j in range(m % 4 - 1, -1, -1):
        rest, a = w[j + 1 :], R[j, j + 1 :]
        sa = w[j]
        for i in range(len(rest)):
            sa -= a[i] * rest[i]
        w[j] = sa / R[j, j]


@jit_inline
def _over(value: float, pivot: float) -> float:
    """Divide by way of the reciprocal, which need not wait for `value`."""
    return value * (1 / pivot)


@jit_inline
def _less_four(s: float, row: Floats, a: float, b: float, c: float, d: float) -> float:
    return s - row[7] * d - row[6] * c - row[5] * b - row[4] * a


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
    which moves up and to the left as it goes. What is left over is kept as `spare`/√t, so that no
    row waits for the square root of the one before. `spare` is scratch, and like R it needs room
    past the next multiple of 8, since the loops run over whole vectors. Cost: at most m²/2.
    """
    stop = whole(m - 1)
    for j in range(p):
        close_gap(R[j, p:m])
    fill(spare[:stop], 0.0)
    copy(spare[p : m - 1], R[p, p + 1 :])
    first_spare, second_spare, t = first[p], second[p], 1.0
    for j in range(p, m - 1):
        ratio = _over(spare[j], R[j + 1, j + 1])
        grown = t + ratio * ratio
        scale = 1 / math.sqrt(t * grown)
        cos, sin, t = t * scale, ratio * scale, grown
        start = j // 8 * 8
        source, target, rest = R[j + 1, start + 1 :], R[j, start:stop], spare[start:]
        for i in range(len(target)):
            target[i], rest[i] = _rotate(cos, sin, ratio, source[i], rest[i])
        first[j], first_spare = _rotate(cos, sin, ratio, first[j + 1], first_spare)
        second[j], second_spare = _rotate(cos, sin, ratio, second[j + 1], second_spare)


@jit_inline
def _rotate(cos: float, sin: float, ratio: float, a: float, b: float) -> tuple[float, float]:
    return cos * a + sin * b, b - ratio * a


@jit_inline
def close_gap(values: Floats | Ints) -> None:
    """Move every entry one place towards the front, over the first."""
    for i in range(len(values) - 1):
        values[i] = values[i + 1]
