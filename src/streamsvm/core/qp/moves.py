"""One step along the solution path.

A *drive* moves θ_c in the direction σ = ±1 while the Support rows stay on their margins. Per unit
step the Support coefficients change by β, the bias by β_b, and the other margins by γ:

    w_c = σ·R⁻ᵀ(k_Sc + ρ1)         β_b = (σ − w₁·w_c) / (w₁·w₁)
    β = −R⁻¹(w_c + β_b·w₁)         γ = σ·k_c + K_·S β + β_b

For the driven row itself that comes to γ_c = σ·(p² + β_b²·w₁·w₁), where p² = k_cc + ρ − w_c·w_c is
the squared pivot with which it would join S.

A *move* steps to the first of four events:

    1. θ_c reaches the next of 0 and the ends of its box. The drive ends.
    2. h_c reaches its margin: c joins Support, and the drive ends.
    3. A Support row reaches 0 or an end of its box, and leaves for Remaining or Error.
    4. A watched row reaches its margin, and joins Support.

*Aligning* is the same walk with no driven row. It takes the Support rows back to their margins,
after a rough start or rounding has left them off, and Σθ to the right-hand side.
"""

import numpy as np

from streamsvm.core import cholesky
from streamsvm.core.jit import jit_inline
from streamsvm.core.qp import state, support, watch
from streamsvm.core.qp.margins import flush, hold_column, margin, piece, place, widest_bound
from streamsvm.core.qp.state import ALIGNING, NONE, State
from streamsvm.core.vectors import (
    argmax,
    combine,
    padded_add,
    padded_dot,
    padded_fill,
    total,
    whole,
)

DRIVEN_PIVOT = 1e-14
"""The driven row cannot join S while its squared pivot is under this share of its diagonal."""

STILL = 1e-11
"""A β under this is rounding, and limits no step."""

FLAT = 1e-14
"""So is a γ under this share of ρ."""

LEFTOVER = 1e-12
"""So is a Σθ that should be zero, and is under this share of the widest bound."""


@jit_inline
def begin_drive(s: State, c: int) -> None:
    """Start to drive an invalid row towards its interval, or an overdrawn one to its bound."""
    now, rows = s.now[0], s.rows
    wc = s.support.wc
    support.project(s, c, wc)
    theta, now.h_driven = rows.theta[c], margin(s, c)
    if c == now.overdrawn:
        now.sigma = -1.0 if theta > 0 else 1.0
        now.end = rows.upper[c] if theta > 0 else rows.lower[c] + 0.0
    else:
        now.sigma = 1.0 if rows.h_lo[c] - now.h_driven > now.h_driven - rows.h_hi[c] else -1.0
        lo, hi = piece(rows, c, now.sigma)
        now.end = hi if now.sigma > 0 else lo
    now.driven, now.to_go = c, abs(now.end - theta)
    watch.mute(s, c)
    for p in range(now.m):
        wc[p] *= now.sigma


@jit_inline
def begin_aligning(s: State, off: float) -> None:
    """Start to remove the residuals r ≤ `off` of S: K_SS β + β_b = −r, Σβ = total − Σθ.

    The rounding of β moves Σθ in proportion to off/ρ, which is huge where kernel values are tiny.
    So residuals within the tolerance stay, unless the step that Σθ needs is the longer one.
    """
    now, rows = s.now[0], s.rows
    imbalance = total(rows.theta[: now.n]) - now.total
    removing = off > now.tolerance or off <= now.rho * abs(imbalance)
    now.driven, now.to_go = ALIGNING, max(off / now.rho if removing else 0.0, abs(imbalance))
    now.sigma = imbalance / now.to_go
    now.aligns += 1
    wc = s.support.wc
    for p in range(now.m):
        i = s.support.rows[p]
        residual = rows.h[i] - rows.h_lo[i] if removing else 0.0
        wc[p] = residual / now.to_go + now.rho * now.sigma
    cholesky.forward(s.support.R, wc, now.m)


@jit_inline
def is_leftover(s: State, imbalance: float) -> bool:
    """Say whether this error in Σθ is only what rounding leaves of coefficients that cancel."""
    now = s.now[0]
    return now.total == 0 and abs(imbalance) <= LEFTOVER * widest_bound(s.rows, now.n)


@jit_inline
def move(s: State) -> None:
    """Step to the next event and act on it. Cost: m² + m × watched, and a kernel column."""
    now, c = s.now[0], s.now[0].driven
    if now.m == 0:
        event, i, sigma = _anchor(s)
    else:
        event, i, sigma = _step(s)
    if event in (state.REACHED_MARGIN, state.JOINED_SUPPORT, state.ANCHORED):
        if not support.join(s, i, sigma, DRIVEN_PIVOT if i == c else support.JOIN_PIVOT):
            event = state.NO_EVENT
    elif event == state.LEFT_SUPPORT:
        h = margin(s, i) if c == ALIGNING else s.rows.h_lo[i]
        support.leave(s, support.position(s, i))
        if now.step > 0:  # a row that left on a step of length zero could come and go for ever
            watch.enlist(s, i, h)
    elif event == state.REACHED_END:
        s.rows.theta[c], now.overdrawn = now.end, NONE
    if i == c:
        now.driven = NONE
        if event in (state.REACHED_END, state.NO_EVENT):
            place(s.rows, c, now.epsilon)
    if event == state.REACHED_END and s.rows.lower[c] < s.rows.upper[c]:
        watch.enlist(s, c, margin(s, c))
    now.event, now.moved = event, i


@jit_inline
def _step(s: State) -> tuple[int, int, float]:
    """Advance to the first event. Return it, its row, and the way that row's θ would go on."""
    now, c = s.now[0], s.now[0].driven
    beta_b, gamma_c, independent = _direction(s)
    step, event, i, sigma = now.to_go, state.REACHED_END, c, now.sigma
    if c == ALIGNING:
        event = state.ALIGNED
    elif c != now.overdrawn and independent:
        to_margin = max(now.sigma * (_target(s) - now.h_driven), 0.0) / abs(gamma_c)
        if to_margin < step:
            step, event = to_margin, state.REACHED_MARGIN
    p, to_bound = _first_to_leave(s)
    if to_bound < step:
        step, event, i = to_bound, state.LEFT_SUPPORT, s.support.rows[p]
    w, to_join = _first_to_join(s)
    if to_join < step:
        step, event, i = to_join, state.JOINED_SUPPORT, s.watch.rows[w]
        sigma = -s.watch.gamma[w]
    _advance(s, step, beta_b, gamma_c)
    if event == state.LEFT_SUPPORT:
        s.rows.theta[i] = s.support.theta_hi[p] if s.support.beta[p] > 0 else s.support.theta_lo[p]
    return event, i, sigma


@jit_inline
def _target(s: State) -> float:
    """Return the margin that the driven row approaches."""
    now = s.now[0]
    return s.rows.h_lo[now.driven] if now.sigma > 0 else s.rows.h_hi[now.driven]


@jit_inline
def _direction(s: State) -> tuple[float, float, bool]:
    """Write β and the watched rows' γ. Return β_b, γ_c, and whether c is independent of S."""
    now, c, m = s.now[0], s.now[0].driven, s.now[0].m
    w1, wc, beta, gamma = s.support.w1, s.support.wc, s.support.beta, s.watch.gamma
    w1_w1 = padded_dot(w1, w1, m)
    beta_b = (now.sigma - padded_dot(w1, wc, m)) / w1_w1
    padded_fill(beta, 0.0, m)
    padded_add(beta, -beta_b, w1, m)
    padded_add(beta, -1.0, wc, m)
    cholesky.backward(s.support.R, beta, m)
    padded_fill(gamma, beta_b, now.n_watched)
    combine(gamma[: whole(now.n_watched)], s.watch.K, s.support.slots[:m], beta)
    if c == ALIGNING:
        return beta_b, 0.0, False
    padded_add(gamma, now.sigma, s.watch.K[s.rows.slot[c]], now.n_watched)
    diagonal = s.columns.K[s.rows.slot[c], c] + now.rho
    pivot2 = diagonal - padded_dot(wc, wc, m)
    gamma_c = now.sigma * (pivot2 + beta_b * (beta_b * w1_w1))  # β_b² alone could underflow
    return beta_b, gamma_c, pivot2 > 2 * DRIVEN_PIVOT * diagonal


@jit_inline
def _first_to_leave(s: State) -> tuple[int, float]:
    """Return the position in S that reaches an end of its interval first, and the step to it."""
    members = s.support
    lead = members.scratch[: whole(s.now[0].m)]  # minus the step, so that the first is the largest
    for p in range(len(lead)):
        beta, lo, hi = members.beta[p], members.theta_lo[p], members.theta_hi[p]
        room = hi - members.theta[p] if beta > 0 else members.theta[p] - lo
        lead[p] = -room / abs(beta) if abs(beta) > STILL else -np.inf
    p = argmax(lead)
    return p, -lead[p]


@jit_inline
def _first_to_join(s: State) -> tuple[int, float]:
    """Return the watched entry that reaches its margin first, and the step to it.

    Rows that are invalid already take no part: they wait for a drive of their own.
    """
    now, watched = s.now[0], s.watch
    if now.n_watched == 0:
        return NONE, np.inf
    count, slack, still = now.n_watched, -now.tolerance, FLAT * now.rho
    lead = watched.scratch[: whole(count)]
    for w in range(len(lead)):
        gamma = watched.gamma[w]
        above, below = watched.h_hi[w] - watched.h[w], watched.h[w] - watched.h_lo[w]
        room = above if gamma > 0 else below
        moving = (abs(gamma) > still) & (above >= slack) & (below >= slack) & (w < count)
        lead[w] = -(room if room > 0 else 0.0) / abs(gamma) if moving else -np.inf
    w = argmax(lead)
    return w, -lead[w]


@jit_inline
def _advance(s: State, step: float, beta_b: float, gamma_c: float) -> None:
    now, members, theta = s.now[0], s.support, s.rows.theta
    for p in range(whole(now.m)):
        lo, hi = members.theta_lo[p], members.theta_hi[p]
        value = members.theta[p] + step * members.beta[p]
        members.theta[p] = lo if value < lo else hi if value > hi else value
    for p in range(now.m):
        theta[np.uint64(members.rows[p])] = members.theta[p]
    padded_add(s.watch.h, step, s.watch.gamma, now.n_watched)
    now.b += step * beta_b
    now.step, now.to_go = step, now.to_go - step
    if now.driven != ALIGNING:
        theta[now.driven] += now.sigma * step
        now.to_go = max(now.sigma * (now.end - theta[now.driven]), 0.0)
        now.h_driven += step * gamma_c


@jit_inline
def _anchor(s: State) -> tuple[int, int, float]:
    """With no Support row only b can move: put the row with the least room on its margin.

    That room may be negative, so that b moves against σ. Clipping it would give wrong models.
    """
    now, rows, c = s.now[0], s.rows, s.now[0].driven
    now.step, sigma = 0.0, 1.0 if now.sigma > 0 else -1.0
    finished = state.ALIGNED if c == ALIGNING else state.REACHED_END
    imbalance = now.sigma * now.to_go
    if c == ALIGNING and (imbalance == 0 or is_leftover(s, imbalance)):
        return finished, c, sigma
    flush(s)
    lead, limit = rows.scratch[: now.n], rows.h_hi if sigma > 0 else rows.h_lo
    for i in range(len(lead)):
        lead[i] = sigma * (rows.h[i] - limit[i])
    if c != ALIGNING:
        hold_column(s, c)
        lead[c] = -np.inf if c == now.overdrawn else sigma * (rows.h[c] - _target(s))
        now.h_driven = rows.h[c]
    i = argmax(lead)
    if lead[i] == -np.inf:  # no row can take the rest: it is rounding, or the total has fallen too
        return finished, c, sigma
    shift = -sigma * lead[i]
    now.b, now.h_driven, now.step = now.b + shift, now.h_driven + shift, abs(shift)
    for w in range(now.n_watched):
        s.watch.h[w] += shift
    return state.ANCHORED, i, sigma if i == c else -sigma
