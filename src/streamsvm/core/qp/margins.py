"""The margins of all rows.

A move does not touch them. Each row whose θ changes holds a kernel column, and `flush` later adds
all the changes in one pass: h += Σⱼ Δθⱼ·Kⱼ + Δb.
"""

import numpy as np

from streamsvm.core import kernels
from streamsvm.core.jit import jit_inline
from streamsvm.core.qp.state import NONE, State, StoredRows
from streamsvm.core.vectors import argmax, combine, smallest, whole


@jit_inline
def interval(theta: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    """Return the margins that are valid for a coefficient: under them it must rise, over fall."""
    lo = -np.inf if theta >= upper else epsilon if theta < 0 else -epsilon
    hi = np.inf if theta <= lower else -epsilon if theta > 0 else epsilon
    return lo, hi


@jit_inline
def piece(rows: StoredRows, i: int, sigma: float) -> tuple[float, float]:
    """Return the side of zero, as bounds, on which row i's coefficient moves in direction σ."""
    above = rows.theta[i] > 0 or (rows.theta[i] == 0 and sigma > 0)
    return (0.0, rows.upper[i]) if above else (rows.lower[i], 0.0)


@jit_inline
def widest_bound(rows: StoredRows, n: int) -> float:
    """Return the largest |θ| that any of the n boxes allows."""
    return max(rows.upper[argmax(rows.upper[:n])], -smallest(rows.lower[:n]))


@jit_inline
def place(rows: StoredRows, i: int, epsilon: float) -> None:
    """Give row i the interval that its coefficient calls for."""
    rows.h_lo[i], rows.h_hi[i] = interval(rows.theta[i], rows.lower[i], rows.upper[i], epsilon)


@jit_inline
def excess(h: float, lo: float, hi: float) -> float:
    """Return how far h lies outside its interval; inside, minus the room to the nearer end."""
    return lo - h if lo - h > h - hi else h - hi


@jit_inline
def hold_column(s: State, i: int) -> int:
    """Return the slot of row i's kernel column, which is computed if it has none."""
    now, rows, columns = s.now[0], s.rows, s.columns
    if rows.slot[i] == NONE:
        k = columns.K[columns.slots[now.n_columns], : whole(now.n)]
        kernels.stored_column(s.kernel, rows.X, i, rows.x, k)
        claim_column(s, i)
    return rows.slot[i]


@jit_inline
def claim_column(s: State, i: int) -> None:
    """Give row i the first free slot, which must hold its kernel column by now."""
    now, rows, columns = s.now[0], s.rows, s.columns
    slot = columns.slots[now.n_columns]
    now.n_columns += 1
    rows.slot[i], columns.owner[slot], columns.theta_flushed[slot] = slot, i, rows.theta[i]
    k, k_watched, watched = columns.K[slot], s.watch.K[slot], s.watch.rows
    for w in range(now.n_watched):
        k_watched[w] = k[np.uint64(watched[w])]


@jit_inline
def margin(s: State, i: int) -> float:
    """Return the present margin of a row that holds a column, without a flush."""
    now, columns = s.now[0], s.columns
    h, k = s.rows.h[i] + (now.b - now.b_flushed), columns.K[s.rows.slot[i]]
    for slot in columns.slots[: now.n_columns]:
        j = np.uint64(columns.owner[np.uint64(slot)])
        h += (s.rows.theta[j] - columns.theta_flushed[np.uint64(slot)]) * k[j]
    return h


@jit_inline
def flush(s: State) -> None:
    """Bring every margin up to date, and free the columns of rows outside S. Cost: rows × columns.

    Before an update's first move they stay: they are those of the rows that it is about to drive.
    """
    now, rows, columns = s.now[0], s.rows, s.columns
    slots, change, h = columns.slots[: now.n_columns], s.support.scratch, rows.h[: whole(now.n)]
    changed = False
    for q, slot in enumerate(slots):
        theta = rows.theta[columns.owner[slot]]
        change[q], columns.theta_flushed[slot] = theta - columns.theta_flushed[slot], theta
        changed |= change[q] != 0
    if changed:
        combine(h, columns.K, slots, change)
        now.work += now.n * now.n_columns
    if changed or now.b != now.b_flushed:
        shift, now.b_flushed = now.b - now.b_flushed, now.b
        for i in range(len(h)):
            h[i] += shift
    if now.moves > 0:
        free_columns(s)


@jit_inline
def free_columns(s: State) -> None:
    """Keep only the columns of Support rows. Call with no change of θ pending.

    They are listed in the factor's order, so that the sums of the next flush do not depend on
    which slots they happen to have.
    """
    now, rows, columns, support = s.now[0], s.rows, s.columns, s.support
    slots = columns.slots[: now.n_columns]
    for slot in slots:
        rows.slot[columns.owner[slot]] = NONE
    for p in range(now.m):
        rows.slot[support.rows[p]] = support.slots[p]
    free = len(slots)
    for q in range(len(slots) - 1, -1, -1):
        if rows.slot[columns.owner[slots[q]]] == NONE:
            free -= 1
            slots[free] = slots[q]
    for p in range(now.m):
        slots[p] = support.slots[p]
    now.n_columns = now.m
