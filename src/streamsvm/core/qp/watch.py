"""The watch list: the rows near their margin, which are the ones likely to join Support.

Only their margins follow each move. A row that was not watched and crosses its margin is found
at the next flush and driven back, so the list decides the speed and never the solution.
"""

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.core.jit import jit_inline
from streamsvm.core.qp.margins import excess, hold_column
from streamsvm.core.qp.state import NONE, WATCH_BASE, WATCH_MOST, State
from streamsvm.core.vectors import argmax

_KEEP = 1.3  # a watched row stays until it is this many bands away, since a change costs a copy
_FAR = 0.2  # how far a row unlike the driven ones is expected to move; a twin moves 1 + _FAR


@jit_inline
def renew(s: State, first: int, second: int) -> None:
    """Watch the rows within the band, which is widest near the two rows to be driven next.

    Call after a flush, with each row's excess in `rows.scratch` and −∞ there for Support rows.
    """
    now, rows, watch = s.now[0], s.rows, s.watch
    wanted = WATCH_BASE + now.m // 8
    band = np.inf if now.tracing else now.band
    outside, near = rows.scratch[: now.n], 0
    _allow_for_reach(s, outside, first, second)
    for w in range(now.n_watched - 1, -1, -1):
        i = watch.rows[w]
        if outside[i] > -_KEEP * band:
            watch.h[w], watch.h_lo[w], watch.h_hi[w] = rows.h[i], rows.h_lo[i], rows.h_hi[i]
            near += outside[i] > -band
            outside[i] = -np.inf
        else:
            drop(s, i)
    for i in range(len(outside)):
        if outside[i] > -band:
            near += 1
            enlist(s, i, rows.h[i])
    if not now.tracing:
        steer = min(max(wanted / (near + 1), 0.25), 4.0 if near < now.n - now.m else 1.0)
        now.band = min(max(now.band * np.sqrt(steer), now.tolerance), 1e300)


@jit_inline
def _allow_for_reach(s: State, outside: Floats, first: int, second: int) -> None:
    """Divide each excess by how far that margin is likely to move when these two rows are driven.

    The more a row is like one of them, by its kernel value, the further that is.
    """
    k, other = s.columns.K[hold_column(s, first)], s.columns.K[hold_column(s, second)]
    unit = 1 / s.now[0].rho
    for i in range(len(outside)):
        alike = unit * (abs(k[i]) if abs(k[i]) > abs(other[i]) else abs(other[i]))
        outside[i] /= _FAR + alike * alike


@jit_inline
def _has_room(s: State) -> bool:
    now = s.now[0]
    return now.tracing or now.n_watched < WATCH_MOST + now.m // 2


@jit_inline
def enlist(s: State, i: int, h: float) -> None:
    """Watch row i, whose margin is now h, if there is room."""
    now, rows, watch = s.now[0], s.rows, s.watch
    w = rows.watched[i]
    if w == NONE:
        if not _has_room(s):
            return
        w = now.n_watched
        now.n_watched += 1
        rows.watched[i], watch.rows[w] = w, i
        K, own, owner = s.columns.K, rows.slot[i], s.columns.owner
        for slot in s.columns.slots[: now.n_columns]:
            j = np.uint64(slot)  # K is symmetric, and a row's own column is the nearer in memory
            watch.K[j, w] = K[j, i] if own == NONE else K[own, np.uint64(owner[j])]
    watch.h[w], watch.h_lo[w], watch.h_hi[w] = h, rows.h_lo[i], rows.h_hi[i]


@jit_inline
def mute(s: State, i: int) -> None:
    """Ignore row i until it is enlisted again."""
    w = s.rows.watched[i]
    if w != NONE:
        s.watch.h_lo[w], s.watch.h_hi[w] = -np.inf, np.inf


@jit_inline
def drop(s: State, i: int) -> None:
    """Take a watched row off the list; the last entry takes its place."""
    now, rows, watch = s.now[0], s.rows, s.watch
    now.n_watched -= 1
    w, last = rows.watched[i], now.n_watched
    watch.rows[w], watch.h[w] = watch.rows[last], watch.h[last]
    watch.h_lo[w], watch.h_hi[w] = watch.h_lo[last], watch.h_hi[last]
    for slot in s.columns.slots[: now.n_columns]:
        watch.K[np.uint64(slot), w] = watch.K[np.uint64(slot), last]
    rows.watched[watch.rows[w]] = w
    rows.watched[i] = NONE


@jit_inline
def worst_watched(s: State) -> int:
    """Return the watched row that is furthest outside its interval, or NONE if all are valid."""
    now, watch = s.now[0], s.watch
    if now.n_watched == 0:
        return NONE
    outside = watch.scratch[: now.n_watched]
    for w in range(len(outside)):
        outside[w] = excess(watch.h[w], watch.h_lo[w], watch.h_hi[w])
    w = argmax(outside)
    return watch.rows[w] if outside[w] > now.tolerance else NONE
