"""Rows joining and leaving the Support set, with the factor of M = K_SS + ρ11ᵀ kept in step.

Because Σθ is fixed, the shift by ρ changes no solution, and M is positive definite exactly when
the usual bordered matrix is regular.
"""

import math

import numpy as np

from streamsvm.core import cholesky
from streamsvm.core.buffers import Floats
from streamsvm.core.jit import jit_inline
from streamsvm.core.lanes import spread, store
from streamsvm.core.qp import watch
from streamsvm.core.qp.margins import hold_column, piece, place
from streamsvm.core.qp.state import NONE, State
from streamsvm.core.vectors import padded_dot

JOIN_PIVOT = 1e-9
"""A row whose squared pivot is under this share of its diagonal depends on S, and stays out."""


@jit_inline
def project(s: State, i: int, out: Floats) -> float:
    """Write R⁻ᵀ(k_Si + ρ1), and return the diagonal entry that row i would have in M."""
    now, members = s.now[0], s.support.rows
    k = s.columns.K[hold_column(s, i)]
    for p in range(now.m):
        out[p] = k[np.uint64(members[p])] + now.rho
    cholesky.forward(s.support.R, out, now.m)
    return k[i] + now.rho


@jit_inline
def join(s: State, i: int, sigma: float, least_pivot: float) -> bool:
    """Add row i, whose θ is about to move in direction σ, unless it depends on S."""
    now, rows, support = s.now[0], s.rows, s.support
    m = now.m
    w = support.scratch
    watch.mute(s, i)
    diagonal = project(s, i, w)
    pivot2 = diagonal - padded_dot(w, w, m)
    if not pivot2 > least_pivot * diagonal:
        return False
    pivot = math.sqrt(pivot2)
    cholesky.append(support.R, w[:m], pivot)
    coupling = now.rho + (s.columns.K[rows.slot[i], now.driven] if now.driven >= 0 else 0.0)
    for solved, entry in ((support.w1, 1.0), (support.wc, now.sigma * coupling)):
        solved[m] = (entry - padded_dot(w, solved, m)) / pivot
        store(solved, m + 1, spread(0.0))
    lo, hi = piece(rows, i, sigma)
    rows.h_lo[i] = rows.h_hi[i] = -now.epsilon if hi > 0 else now.epsilon
    if now.epsilon == 0:  # both margins are one, so θ may pass through zero
        lo, hi = rows.lower[i], rows.upper[i]
    support.rows[m], support.slots[m] = i, rows.slot[i]
    support.theta[m], support.theta_lo[m], support.theta_hi[m] = rows.theta[i], lo, hi
    now.m += 1
    return True


@jit_inline
def leave(s: State, p: int) -> None:
    """Remove the Support row at position p."""
    now, support = s.now[0], s.support
    place(s.rows, support.rows[p], now.epsilon)
    cholesky.delete(support.R, now.m, p, support.w1, support.wc, support.scratch)
    cholesky.close_gap(support.rows, p, now.m)
    cholesky.close_gap(support.slots, p, now.m)
    for values in (support.theta, support.theta_lo, support.theta_hi):
        cholesky.close_gap(values, p, now.m)
    now.m -= 1


@jit_inline
def position(s: State, i: int) -> int:
    """Return the position of row i in S, or NONE."""
    for p in range(s.now[0].m):
        if s.support.rows[p] == i:
            return p
    return NONE
