"""A rough start for many rows at once, by sequential minimal optimisation (SMO).

SMO moves two coefficients at a time. It sorts nearly every row into its final set quickly, and
then converges slowly; so it stops early, its free rows are factored, and settling finishes the job.
Pairs are chosen as in Fan, Chen and Lin, JMLR 6 (2005).
"""

import math
from typing import NamedTuple

import numpy as np

from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, Ints, aligned, padded
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.qp import support
from streamsvm.core.qp.margins import piece, place
from streamsvm.core.qp.state import NONE, State, StoredRows
from streamsvm.core.vectors import LOWEST, rank, unrank

CACHE_NUMBERS = 1 << 23
"""Kernel values kept while SMO runs: 64 MB."""

_INDEX = (1 << 21) - 1  # the low bits of a rank carry the row: one pass finds value and place
_FLAT = 1e-12  # curvature under this share of ρ counts as this much


class Cache(NamedTuple):
    """Kernel columns, evicted by the clock algorithm."""

    K: Floats
    owner: Ints
    used: Ints
    line: Ints  # by row, or NONE
    hand: Ints


def new_cache(n: int) -> Cache:
    """Return an empty cache for the columns of n rows."""
    lines = max(4, min(n, CACHE_NUMBERS // n))
    return Cache(
        aligned(np.empty, lines, padded(n)),  # most lines are never used
        np.full(lines, NONE),
        np.zeros(lines, np.int64),
        np.full(n, NONE),
        np.zeros(1, np.int64),
    )


@jit
def prepare(s: State) -> None:
    """Derive each row's √k(x, x) and interval."""
    now, rows = s.now[0], s.rows
    for i in range(now.n):
        for j in range(len(rows.x)):
            rows.x[j] = rows.X[j, i]
        rows.root[i] = math.sqrt(kernels.diagonal(s.kernel, rows.x))
        place(rows, i, now.epsilon)


@jit
def smo(s: State, cache: Cache, steps: int, gap: float) -> bool:
    """Take up to `steps` steps. Return whether some b leaves no row invalid by over gap/2."""
    now, rows = s.now[0], s.rows
    theta, h = rows.theta, rows.h[: now.n]
    i = _shift(h, rows.h_lo, 0.0, h, h)
    for _ in range(steps):
        k_i, need = cache.K[_cached(s, cache, i, i), : now.n], rows.h_lo[i] - h[i]
        j, spare = _partner(rows, i, need, k_i, _FLAT * now.rho)
        if not need + spare > gap:
            return True
        k_j = cache.K[_cached(s, cache, j, i), : now.n]
        curvature = max(k_i[i] + k_j[j] - 2 * k_i[j], _FLAT * now.rho)
        top, bottom = piece(rows, i, 1.0)[1], piece(rows, j, -1.0)[0]
        rise, fall = top - theta[i], theta[j] - bottom
        step = min((need + h[j] - rows.h_hi[j]) / curvature, rise, fall)
        theta[i] = top if step == rise else theta[i] + step
        theta[j] = bottom if step == fall else theta[j] - step
        place(rows, i, now.epsilon)
        place(rows, j, now.epsilon)
        i = _shift(h, rows.h_lo, step, k_i, k_j)
    return False


@jit
def _shift(h: Floats, h_lo: Floats, step: float, k_i: Floats, k_j: Floats) -> int:
    """Move the margins by one step, and return the row whose θ most needs to rise."""
    best = LOWEST
    for r in range(len(h)):
        value = h[r] + step * (k_i[r] - k_j[r])
        h[r] = value
        best = max(best, rank(h_lo[r] - value) & ~_INDEX | r)
    return best & _INDEX


@jit_inline
def _partner(rows: StoredRows, i: int, need: float, k_i: Floats, flat: float) -> tuple[int, float]:
    """Return the row whose fall, with i's rise, gains most; and the greatest h − h_hi."""
    h, h_hi, root, k_ii = rows.h, rows.h_hi, rows.root, k_i[i]
    best = top = LOWEST
    for r in range(len(k_i)):
        over = h[r] - h_hi[r]
        slope = need + over if need + over > 0 else 0.0
        curvature = k_ii + root[r] * root[r] - 2 * k_i[r]
        gain = slope * (slope / (curvature if curvature > flat else flat))  # slope² could underflow
        best = max(best, rank(gain) & ~_INDEX | r)
        top = max(top, rank(over))
    return best & _INDEX, unrank(top)


@jit_inline
def _cached(s: State, cache: Cache, i: int, keep: int) -> int:
    """Return the line that holds the column of row i, without evicting that of row `keep`."""
    n = s.now[0].n
    if cache.line[i] == NONE:
        line = cache.hand[0]
        while cache.used[line] or cache.owner[line] == keep:
            cache.used[line] = 0
            line = (line + 1) % len(cache.K)
        cache.hand[0] = (line + 1) % len(cache.K)
        if cache.owner[line] != NONE:
            cache.line[cache.owner[line]] = NONE
        cache.owner[line], cache.line[i] = i, line
        kernels.stored_column(s.kernel, s.rows.X, i, s.rows.x, cache.K[line, :n])
    else:
        cache.used[cache.line[i]] = 1
    return cache.line[i]


@jit
def admit(s: State, free: Ints) -> None:
    """Put rows into Support. Those that depend on it stay out, and settling drives them."""
    now = s.now[0]
    for i in free:
        if not support.join(s, i, 1.0, support.JOIN_PIVOT):
            s.rows.slot[i] = NONE
            now.n_columns -= 1
