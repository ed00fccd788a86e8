"""The inverse of H, as rows come and go.

Adding a row with kernel column δ and corner h, with a = H⁻¹δ and the Schur complement s = h − δᵀa:

    H⁻¹ ← H⁻¹ + qqᵀ,   q = (a, −1)/√s

Removing row o, whose column of H⁻¹ is p:

    H⁻¹ ← H⁻¹ − ggᵀ,   g = p/√pₒ

Neither touches P. The next multiplication applies both on its way, so a whole window step reads
and writes one triangle once.
"""

import math

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.core.jit import jit_inline, jit_sums
from streamsvm.core.svdd.state import BLOCK, State
from streamsvm.core.vectors import add, dot, fill, total

_PANEL = 8 * BLOCK  # rows of P in one matrix product
_FEW = 8  # fewer vectors are multiplied one by one: for two or more, BLAS first copies P


@jit_sums
def multiply(P: Floats, g: Floats, q: Floats, n: int, z: Floats, out: Floats) -> None:
    """Add qqᵀ − ggᵀ to P, clear g and q, and write Pz. Cost: one pass over n²/2 numbers."""
    for start in range(0, n, BLOCK):
        stop = start + BLOCK
        for i in range(start, stop, 4):
            a, b, c, d = P[i], P[i + 1], P[i + 2], P[i + 3]
            ga, gb, gc, gd = g[i], g[i + 1], g[i + 2], g[i + 3]
            qa, qb, qc, qd = q[i], q[i + 1], q[i + 2], q[i + 3]
            za, zb, zc, zd = z[i], z[i + 1], z[i + 2], z[i + 3]
            sa = sb = sc = sd = 0.0
            for j in range(stop):
                gj, qj, zj = g[j], q[j], z[j]
                pa, pb = a[j] + qa * qj - ga * gj, b[j] + qb * qj - gb * gj
                pc, pd = c[j] + qc * qj - gc * gj, d[j] + qd * qj - gd * gj
                a[j], b[j], c[j], d[j] = pa, pb, pc, pd
                sa, sb, sc, sd = sa + pa * zj, sb + pb * zj, sc + pc * zj, sd + pd * zj
                out[j] += za * pa + zb * pb + zc * pc + zd * pd
            # The diagonal block is whole, so its rows need no mirror image. Their sums wait in
            # the unused upper triangle, and then replace what was added to `out` for them.
            a[stop], b[stop], c[stop], d[stop] = sa, sb, sc, sd
        for i in range(start, stop):
            out[i], P[i, stop] = P[i, stop], 0.0
    fill(g[:n], 0.0)
    fill(q[:n], 0.0)


def quadratic(s: State, delta: Floats) -> Floats:
    """Return δᵀH⁻¹δ for each row δ of `delta`. P is read once, where it lies."""
    n = delta.shape[1]
    result: Floats = (delta @ s.q[:n]) ** 2 - (delta @ s.g[:n]) ** 2
    stack = delta[:, None] if len(delta) < _FEW else delta[None]
    for start in range(0, n, _PANEL):
        stop = min(start + _PANEL, n)
        below = stack[..., start:stop] @ s.P[start:stop, :stop]
        result += 2 * np.einsum("hij,hij->hi", below, stack[..., :stop]).ravel()
    _take_off_diagonal_blocks(s.P, delta, result)  # they are whole, so they were counted twice
    return result


@jit_sums
def _take_off_diagonal_blocks(P: Floats, delta: Floats, out: Floats) -> None:
    for row in range(len(delta)):
        z, twice = delta[row], 0.0
        for i in range(len(z)):
            start = i // BLOCK * BLOCK
            twice += z[i] * dot(z[start : start + BLOCK], P[i, start:])
        out[row] -= twice


@jit_inline
def row_times(s: State, i: int, z: Floats) -> float:
    """Return entry i of H⁻¹z."""
    P, stop = s.P, i // BLOCK * BLOCK + BLOCK
    result = dot(z[:stop], P[i]) + s.q[i] * dot(z, s.q) - s.g[i] * dot(z, s.g)
    for j in range(stop, len(z)):
        result += P[j, i] * z[j]
    return float(result)


@jit_inline
def border(s: State, i: int, schur: float) -> None:
    """Add the row in place i, given `s.a` and the Schur complement. Nothing may be pending in q."""
    n = s.now[0].n
    a, q, diagonal = s.a[:n], s.q, s.diagonal
    a[i] = -1.0
    add(s.v[:n], total(a) / schur, a)
    add(s.w[:n], dot(a, s.k) / schur, a)
    scale = 1 / math.sqrt(schur)
    for j in range(n):
        q[j] = a[j] * scale
        diagonal[j] += q[j] * q[j]


@jit_inline
def remove(s: State, o: int) -> None:
    """Leave place o vacant, and keep `s.a` equal to H⁻¹δ. Nothing may be pending."""
    n, P, g, diagonal = s.now[0].n, s.P, s.g, s.diagonal
    scale = 1 / math.sqrt(P[o, o])
    start = o // BLOCK * BLOCK
    line = P[o, : start + BLOCK]
    for j in range(len(line)):
        g[j], line[j] = line[j] * scale, 0.0
    for j in range(start, n):
        if j >= start + BLOCK:
            g[j] = P[j, o] * scale
        P[j, o] = 0.0
    for values in (s.v, s.w, s.a):
        add(values[:n], -values[o] * scale, g)
        values[o] = 0.0
    for j in range(n):
        diagonal[j] -= g[j] * g[j]
    g[o] = diagonal[o] = s.delta[o] = 0.0


@jit_inline
def close_vacancy(s: State, o: int) -> None:
    """Move the last row into the vacant place o."""
    now, P = s.now[0], s.P
    now.n -= 1
    last = now.n
    for j in range(last):
        value = P[last, last] if j == o else P[last, j]
        if o != last and j // BLOCK <= o // BLOCK:
            P[o, j] = value
        if o != last and j // BLOCK >= o // BLOCK:
            P[j, o] = value
    for j in range(last + 1):
        P[last, j] = P[j, last] = 0.0
    for j in range(len(s.X)):
        s.X[j, o] = s.X[j, last]
    s.ids[o] = s.ids[last]
    for values in (s.k, s.weight, s.v, s.w, s.diagonal, s.g, s.delta):
        values[o] = values[last]
        values[last] = 0.0
