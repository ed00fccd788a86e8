"""Rows joining and leaving the Support set, with the factor of M = K_SS + ρ11ᵀ kept in step.

Because Σθ is fixed, the shift by ρ changes no solution, and M is positive definite exactly when
the usual bordered matrix is regular.
"""

import math

import numpy as np

from streamsvm.core import cholesky
from streamsvm.core.buffers import Floats
from streamsvm.core.jit import jit_inline
from streamsvm.core.qp import watch
from streamsvm.core.qp.margins import hold_column, piece, place
from streamsvm.core.qp.state import NONE, State
from streamsvm.core.vectors import dot

JOIN_PIVOT = 1e-9
"""A row whose squared pivot is under this share of its diagonal depends on S, and stays out."""


@jit_inline
def project(s: State, i: int, out: Floats) -> float:
    """Write R⁻ᵀ(k_Si + ρ1), and return the diagonal entry that row i would have in M."""
    now, members = s.now[0], s.support.rows
    k = s.columns.K[hold_column(s, i)]
    for p in range(len(out)):
        out[p] = k[np.uint64(members[p])] + now.rho
    cholesky.forward(s.support.R, out)
    return k[i] + now.rho


@jit_inline
def join(s: State, i: int, sigma: float, least_pivot: float) -> bool:
    """Add row i, whose θ is about to move in direction σ, unless it depends on S."""
    now, rows, support = s.now[0], s.rows, s.support
    m = now.m
    w = support.scratch[:m]
    watch.mute(s, i)
    diagonal = project(s, i, w)
    pivot2 = diagonal - dot(w, w)
    if not pivot2 > least_pivot * diagonal:
        return False
    pivot = math.sqrt(pivot2)
    cholesky.append(support.R, w, pivot)
    coupling = now.rho + (s.columns.K[rows.slot[i], now.driven] if now.driven >= 0 else 0.0)
    support.w1[m] = (1 - dot(w, support.w1)) / pivot
    support.wc[m] = (now.sigma * coupling - dot(w, support.wc)) / pivot
    lo, hi = piece(rows, i, sigma)
    rows.h_lo[i] = rows.h_hi[i] = -now.epsilon if hi > 0 else now.epsilon
    if now.epsilon == 0:  # both margins are one, so θ may pass through zero
        lo, hi = rows.lower[i], rows.upper[i]
    support.rows[m], support.slots[m] = i, rows.slot[i]
    support.theta_lo[m], support.theta_hi[m] = lo, hi
    now.m += 1
    return True


@jit_inline
def leave(s: State, p: int) -> None:
    """Remove the Support row at position p."""
    now, support = s.now[0], s.support
    place(s.rows, support.rows[p], now.epsilon)
    cholesky.delete(support.R, now.m, p, support.w1, support.wc, support.scratch)
    cholesky.close_gap(support.rows[p : now.m])
    cholesky.close_gap(support.slots[p : now.m])
    cholesky.close_gap(support.theta_lo[p : now.m])
    cholesky.close_gap(support.theta_hi[p : now.m])
    now.m -= 1


@jit_inline
def position(s: State, i: int) -> int:
    """Return the position of row i in S, or NONE."""
    for p in range(s.now[0].m):
        if s.support.rows[p] == i:
            return p
    return NONE
