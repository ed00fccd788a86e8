"""A Cholesky factor M = RᵀR that gains and loses one row at a time.

R is upper triangular and fills the leading m × m corner of its buffer; Rᵀ is the L of the
derivations. Kept this way round, the solves and the rotations all run along rows of the buffer.

Loops run over whole lanes, so every vector and each row of R needs eight places of room past m.
There, and under the diagonal, R may hold any finite numbers. The solves take eight rows to a pass,
since memory limits them.
"""

import math

import numpy as np

from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.lanes import WIDTH, across, fused, load, spread, store
from streamsvm.core.vectors import whole

_at = np.uint64  # an index that is not checked for being negative


@jit
def forward(R: Floats, w: Floats, m: int) -> None:
    """Replace w by R⁻ᵀw, and zero the eight places past m. Cost: m²/2."""
    last = m - m % WIDTH
    for j in range(0, last, WIDTH):
        _forward_block(R, w, j, WIDTH)
        v = w[_at(j) :]
        solved = (-v[0], -v[1], -v[2], -v[3], -v[4], -v[5], -v[6], -v[7])
        for i in range(j + WIDTH, m, WIDTH):
            rest = load(w, i)
            for k in range(WIDTH):
                rest = fused(spread(solved[k]), load(R[_at(j + k)], i), rest)
            store(w, i, rest)
    _forward_block(R, w, last, m - last)
    store(w, m, spread(0.0))


@jit_inline
def _forward_block(R: Floats, w: Floats, start: int, size: int) -> None:
    for k in range(size):
        j = _at(start + k)
        rest = w[j]
        for i in range(k):
            rest -= w[_at(start + i)] * R[_at(start + i), j]
        w[j] = _over(rest, R[j, j])


@jit
def backward(R: Floats, w: Floats, m: int) -> None:
    """Replace w, which must be zero from m up to a whole vector, by R⁻¹w. Cost: m²/2."""
    last = m - m % WIDTH
    _backward_block(R, w, last, m - last)
    for j in range(last - WIDTH, -1, -WIDTH):
        for half in range(2):  # four rows at a time, for their sums to stay in registers
            first = j + 4 - 4 * half
            a, b, c, d = R[_at(first)], R[_at(first + 1)], R[_at(first + 2)], R[_at(first + 3)]
            sa = sb = sc = sd = spread(0.0)
            for i in range(whole(m) - WIDTH, j, -WIDTH):  # the entries just solved come last
                x = load(w, i)
                sa, sb = fused(x, load(a, i), sa), fused(x, load(b, i), sb)
                sc, sd = fused(x, load(c, i), sc), fused(x, load(d, i), sd)
            sums = across(sa), across(sb), across(sc), across(sd)
            for k in range(4):
                w[_at(first + k)] -= sums[k]
        _backward_block(R, w, j, WIDTH)


@jit_inline
def _backward_block(R: Floats, w: Floats, start: int, size: int) -> None:
    end = start + size - 1
    for k in range(size):
        j = _at(end - k)
        rest = w[j]
        for i in range(k):
            rest -= w[_at(end - i)] * R[j, _at(end - i)]
        w[j] = _over(rest, R[j, j])


@jit_inline
def _over(value: float, pivot: float) -> float:
    """Divide by way of the reciprocal, which need not wait for `value`."""
    return value * (1 / pivot)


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
    row waits for the square root of the one before. `spare` is scratch. Cost: at most m²/2.
    """
    zero = spread(0.0)
    for j in range(p):
        close_gap(R[j], p, m)
    for i in range(p - p % WIDTH, m - 1, WIDTH):
        store(spare, i, load(R[p], i + 1))
    first_spare, second_spare, t = first[p], second[p], 1.0
    for j in range(p, m - 1):
        here, below = _at(j), _at(j + 1)
        ratio = _over(spare[here], R[below, below])
        grown = t + ratio * ratio
        scale = 1 / math.sqrt(t * grown)
        cos, sin, t = t * scale, ratio * scale, grown
        for i in range(j & -WIDTH, m - 1, WIDTH):
            a, b = load(R[below], i + 1), load(spare, i)
            store(spare, i, fused(spread(-ratio), a, b))
            store(R[here], i, fused(spread(cos), a, fused(spread(sin), b, zero)))
        first[here], first_spare = _rotate(cos, sin, ratio, first[below], first_spare)
        second[here], second_spare = _rotate(cos, sin, ratio, second[below], second_spare)
    first[m - 1] = second[m - 1] = 0.0


@jit_inline
def _rotate(cos: float, sin: float, ratio: float, a: float, b: float) -> tuple[float, float]:
    return cos * a + sin * b, b - ratio * a


@jit_inline
def close_gap(values: Floats | Ints, p: int, m: int) -> None:
    """Remove entry p of the first m, by moving the later ones up."""
    for i in range(p, m - 1, WIDTH):
        store(values, i, load(values, i + 1))
