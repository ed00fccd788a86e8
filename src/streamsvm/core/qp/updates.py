"""Learning and forgetting: change the problem, then settle.

To learn is to add a row with θ = 0. To forget is to shrink a row's box to zero, and to remove it
once it has no weight. A window step does both and settles once.
"""

import math

import numpy as np

from streamsvm.core import kernels
from streamsvm.core.buffers import BUDGET, DONE, FULL, PAUSED, Floats, Scalars
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.kernels import Kernel
from streamsvm.core.qp import support, watch
from streamsvm.core.qp.margins import claim_column, free_columns, interval, place
from streamsvm.core.qp.settle import settle
from streamsvm.core.qp.state import NO_EVENT, NONE, State, StoredRows
from streamsvm.core.vectors import copy, dot, oldest, whole

AT_BOUND = 1e-12
"""A θ within this share of its larger bound from 0 or a bound counts as being there."""

LEAST_IDLE, ORDINARY = 32, 16.0
"""Among this many rows, one whose k(x, x) is under this many times ρ has not set the tolerance."""


@jit
def advance(s: State, X: Floats, y: Floats, lower: Floats, upper: Floats, out: Floats) -> int:
    """Finish the update under way, then predict and learn the rows from `now.cursor` on.

    Writes the predictions to `out`. A row set in `now.leaving` is replaced by the next one, which
    takes over its id. After any status but DONE, deal with it and call again.
    """
    now = s.now[0]
    now.work = 0.0
    while now.busy or now.cursor < len(y):
        if not now.busy:
            if now.n == len(s.rows.y):
                return FULL
            if now.work > BUDGET / 2:
                return PAUSED
            i = now.cursor
            out[i] = _arrive(s, X[i], y[i], lower[i], upper[i])
            now.cursor += 1
        status = settle(s) if now.busy else DONE
        if status != DONE:
            return status
        _finish(s)
    now.cursor = 0
    return DONE


@jit
def begin(s: State, i: int, lower: float, upper: float, remove: bool) -> None:
    """Begin an update that gives row i this box, or that only settles if i is NONE."""
    now, rows = s.now[0], s.rows
    now.leaving = i if remove else NONE
    now.busy, now.fresh, now.moves, now.aligns, now.event = True, False, 0, 0, NO_EVENT
    now.b_offset = 0.0
    copy(rows.theta_before[: now.n], rows.theta)
    now.rebounded, now.n_before, now.next_id_before = i, now.n, now.next_id
    if i == NONE:
        return
    if rows.slot[i] != NONE:  # between updates, only Support rows hold columns
        support.leave(s, support.position(s, i))
    now.lower_before, now.upper_before = rows.lower[i], rows.upper[i]
    rows.lower[i], rows.upper[i] = lower, upper
    place(rows, i, now.epsilon)
    if not lower <= rows.theta[i] <= upper:
        now.overdrawn = i


@jit
def predict_one(
    kernel: Kernel, state: Scalars, X: Floats, theta: Floats, x: Floats, k: Floats
) -> float:
    """Return f(x), or NaN if no row has weight. `k` is scratch."""
    now = state[0]
    kernels.column(kernel, X, x, k[: whole(now.n)])
    return _prediction(state, dot(k[: now.n], theta))


@jit_inline
def _prediction(state: Scalars, terms: float) -> float:
    now = state[0]
    return np.nan if now.empty else float(terms + (now.b + now.b_offset) + now.centre)


@jit_inline
def _arrive(s: State, x: Floats, y: float, lower: float, upper: float) -> float:
    """Add a row with θ = 0, mark the one that it pushes out, and return its prediction.

    Its kernel column goes into a free slot, and stays there if there is anything to settle.
    """
    now, rows, c = s.now[0], s.rows, s.now[0].n
    for j in range(len(x)):
        rows.X[j, c] = x[j]
    k = s.columns.K[s.columns.slots[now.n_columns]]
    kernels.column(s.kernel, rows.X, x, k[: whole(c + 1)])
    terms = dot(k[:c], rows.theta)
    prediction = _prediction(s.now, terms)
    if now.empty and upper > lower:
        _start_at(s, y)
    for slot in s.columns.slots[: now.n_columns]:
        s.columns.K[slot, c] = k[s.columns.owner[slot]]
    rows.y[c], rows.lower[c], rows.upper[c] = y, lower, upper
    rows.root[c] = math.sqrt(kernels.diagonal(s.kernel, x))
    rows.theta[c], rows.h[c] = 0.0, terms + now.b - (y - now.centre)
    rows.slot[c] = rows.watched[c] = NONE
    place(rows, c, now.epsilon)
    rows.ids[c] = now.next_id if now.leaving == NONE else rows.ids[now.leaving]
    if now.leaving == NONE and c >= now.window:
        now.leaving = oldest(rows.ids[:c])
    if not _is_idle(s, c):
        begin(s, now.leaving, 0.0, 0.0, now.leaving != NONE)
        claim_column(s, c)
    now.n, now.next_id = c + 1, max(now.next_id, rows.ids[c] + 1)
    now.work += c * (len(x) + 30) + 1000
    return prediction


@jit_inline
def _is_idle(s: State, c: int) -> bool:
    """Say whether row c can come, and any row go, with nothing to settle or to measure again."""
    now, rows, gone = s.now[0], s.rows, s.now[0].leaving
    if now.m == 0 or c < LEAST_IDLE or now.tracing or not _is_ordinary(s, c):
        return False
    valid = rows.h_lo[c] <= rows.h[c] <= rows.h_hi[c]
    if gone == NONE:
        return valid and now.nu == 0
    unused = rows.theta[gone] == 0 and rows.slot[gone] == NONE and _is_ordinary(s, gone)
    return valid and unused and (now.nu == 0 or rows.upper[gone] == rows.upper[c])


@jit_inline
def _is_ordinary(s: State, i: int) -> bool:
    now, rows = s.now[0], s.rows
    off = abs(rows.y[i] - now.centre) - now.spread
    inside = off < -now.tolerance or (off == 0 and now.epsilon == 0)  # classes lie at the ends
    return inside and rows.root[i] * rows.root[i] < ORDINARY * now.rho


@jit_inline
def _start_at(s: State, level: float) -> None:
    """Make f the constant `level`, in a model whose rows have no weight."""
    now = s.now[0]
    now.centre, now.b, now.b_flushed, now.b_offset = level, 0.0, 0.0, 0.0
    for i in range(now.n):
        s.rows.h[i] = level - s.rows.y[i]


@jit_inline
def _finish(s: State) -> None:
    now = s.now[0]
    if now.n_columns > now.m:
        free_columns(s)
    if now.leaving != NONE:
        _remove(s, now.leaving)
    if now.empty:
        _start_at(s, 0.0)
    elif not _pinned(s):
        now.b_offset = _middle(s)
        if now.m == 0:  # b itself can go there, and then tells nothing about forgotten targets
            for i in range(now.n):
                s.rows.h[i] += now.b_offset
            now.b = now.b_flushed = now.b + now.b_offset
            now.b_offset = 0.0
    now.leaving, now.busy = NONE, False


@jit_inline
def _snapped(rows: StoredRows, i: int) -> float:
    theta, lower, upper = rows.theta[i], rows.lower[i], rows.upper[i]
    near = AT_BOUND * max(upper, -lower)
    if abs(theta) <= near:
        return 0.0
    return upper if upper - theta <= near else lower if theta - lower <= near else theta


@jit_inline
def _pinned(s: State) -> bool:
    """Say whether a Support row lies strictly between its bounds, which makes b unique."""
    for i in s.support.rows[: s.now[0].m]:
        theta = _snapped(s.rows, i)
        if theta != 0 and s.rows.lower[i] < theta < s.rows.upper[i]:
            return True
    return False


@jit_inline
def _middle(s: State) -> float:
    """Return the shift from b to the middle of the values that keep every row valid.

    Where those have only one end, as with a single class, it is to that end.
    """
    now, rows = s.now[0], s.rows
    least, most = -np.inf, np.inf
    for i in range(now.n):
        lo, hi = interval(_snapped(rows, i), rows.lower[i], rows.upper[i], now.epsilon)
        least, most = max(least, lo - rows.h[i]), min(most, hi - rows.h[i])
    if np.isfinite(least + most):
        return 0.5 * (least + most)
    return least if np.isfinite(least) else most if np.isfinite(most) else 0.0


@jit_inline
def _remove(s: State, i: int) -> None:
    """Remove a row that has no weight; the last row takes its place."""
    now, rows = s.now[0], s.rows
    if rows.watched[i] != NONE:
        watch.drop(s, i)
    now.n -= 1
    last = now.n
    for j in range(len(rows.X)):
        rows.X[j, i] = rows.X[j, last]
    for slot in s.columns.slots[: now.n_columns]:
        s.columns.K[slot, i] = s.columns.K[slot, last]
    for values in (rows.y, rows.lower, rows.upper, rows.root, rows.theta):
        values[i] = values[last]
    for values in (rows.h, rows.h_lo, rows.h_hi):
        values[i] = values[last]
    for indices in (rows.ids, rows.slot, rows.watched):
        indices[i] = indices[last]
    if rows.slot[i] != NONE:
        s.columns.owner[rows.slot[i]] = s.support.rows[support.position(s, last)] = i
    if rows.watched[i] != NONE:
        s.watch.rows[rows.watched[i]] = i
