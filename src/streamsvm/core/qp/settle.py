"""Drive invalid rows, worst first, until none is left.

This is the method's stabilisation step, and the only loop of the solver: learning, forgetting and
refitting each change the problem and then settle. No move raises the objective. Everything that
the loop knows is in the state, so it can stop after any move and go on later with the same bits.
"""

import numpy as np

from streamsvm.core import kernels
from streamsvm.core.buffers import BUDGET, DONE, FULL, NOISY, PAUSED, STALE, STALLED, Floats
from streamsvm.core.jit import jit_inline, jit_sums
from streamsvm.core.qp import moves, watch
from streamsvm.core.qp.margins import excess, flush, free_columns, place, widest_bound
from streamsvm.core.qp.state import NO_EVENT, NONE, State
from streamsvm.core.vectors import LOWEST, argmax, dot, rank, total, unrank, whole

# The tolerance on a margin is the sum of these three shares.
OF_SPREAD = 1e-10  # of half the range of y
OF_TARGETS = 4e-16  # of max|y|, the digits that the targets themselves lack
OF_TERMS = 1e-16  # of a bound on Σⱼ|Kᵢⱼθⱼ|

MOST_DOUBLINGS = 7
"""The last share doubles while rounding defeats an update: at each aligning, as moves mount."""

NOISE_LIMIT = 1e10
"""Where Σⱼ|Kᵢⱼθⱼ| is this many times the spread of y, rounding swamps the answer."""

LEAST_SPREAD = 1e-6
"""For that test, targets spread over at least this share of their level."""

BALANCE = 1e-13
"""The error in Σθ that is left alone, as a share of the largest |θᵢ| plus 1% of the total."""

GROSS = 1e-9
"""An error over this share is mended however many tries that takes."""

RHO_RANGE = 1e3
"""ρ is chosen again when the mean k(x, x) is off from it by this factor."""

LEAST_RHO = 1e-250
"""ρ is never less than this, since w₁·w₁ is about 1/ρ and must not overflow."""

PATIENCE = 50  # an update stalls after this many times the moves that a hard one needs
SPARE_COLUMNS = 48  # flush when this many columns of former Support rows have piled up
_GO_ON = -1


@jit_inline
def settle(s: State) -> int:
    """Restore optimality, or stop early with the reason."""
    now = s.now[0]
    while now.moves < PATIENCE * _usual_moves(s):
        # A round may hold the columns of two rows to drive and of one that joins. The last round
        # holds none, so a settled state has a free slot for the next row to arrive.
        if now.n_columns + 3 > len(s.columns.K):
            return FULL
        if now.driven == NONE:
            status = _choose(s)
            if status != _GO_ON:
                return status
        moves.move(s)
        now.moves += 1
        now.work += now.m * (now.m + now.n_watched) + now.n * (len(s.rows.X) + 8) + 1000
        if now.work > BUDGET or (now.tracing and now.event != NO_EVENT):
            return PAUSED
    return STALLED


@jit_inline
def _usual_moves(s: State) -> int:
    return 4 * s.now[0].n + 40


@jit_inline
def _choose(s: State) -> int:
    """Begin the next drive: from the watch list if it has an invalid row, else from all rows."""
    now = s.now[0]
    c = NONE
    if 0 < now.moves < _usual_moves(s) and now.n_columns < now.m + SPARE_COLUMNS:
        c = watch.worst_watched(s)
    if c == NONE:
        flush(s)
        tolerance_before = now.tolerance
        swamped, imbalance = _measure(s)
        worst, off = _survey(s)
        outside = s.rows.scratch[worst]
        if not np.isfinite(now.b + off) or np.isnan(outside):
            return STALLED
        align = off > now.tolerance or _unbalanced(s, imbalance)
        if now.overdrawn == NONE and not align and outside <= now.tolerance:
            return NOISY if swamped else STALE if _drifted(s, tolerance_before) else DONE
        c = worst if now.overdrawn == NONE else now.overdrawn
        watch.renew(s, c, worst if outside > now.tolerance else c)
        if align and now.overdrawn == NONE:
            moves.begin_aligning(s, off)
            return _GO_ON
    moves.begin_drive(s, c)
    return _GO_ON


@jit_inline
def _unbalanced(s: State, imbalance: float) -> bool:
    now = s.now[0]
    if (now.m > 0 or now.total > 0) and now.aligns < MOST_DOUBLINGS:
        return imbalance > BALANCE
    return imbalance > GROSS and not moves.is_leftover(s, total(s.rows.theta[: now.n]))


@jit_inline
def _survey(s: State) -> tuple[int, float]:
    """Return the worst row outside S, and how far the worst one in S is off its margin."""
    now, rows = s.now[0], s.rows
    outside = rows.scratch[: now.n]
    for i in range(len(outside)):
        outside[i] = excess(rows.h[i], rows.h_lo[i], rows.h_hi[i])
    off = 0.0
    for i in s.support.rows[: now.m]:
        off = outside[i] if outside[i] > off else off
        outside[i] = -np.inf
    return argmax(outside), off


@jit_inline
def _measure(s: State) -> tuple[bool, float]:
    """Set the centre, ρ, the total and the tolerance. Return if rounding rules, and Σθ's error."""
    now, rows = s.now[0], s.rows
    lowest, highest = extent(rows.y[: now.n], rows.lower, rows.upper)
    now.empty = not lowest <= highest
    if now.empty:
        lowest = highest = now.centre
    centre, spread = 0.5 * (lowest + highest), 0.5 * (highest - lowest)
    now.b = now.b_flushed = now.b + (now.centre - centre)
    now.centre, now.spread = centre, spread
    now.total = now.nu * total(rows.upper[: now.n]) if now.nu else 0.0
    terms, typical, imbalance = _sizes(rows.theta[: now.n], rows.root, now.total)
    if now.nu:
        typical = _geometric_mean(rows.root[: now.n], rows.upper) ** 2
    lost = terms
    if spread == 0:  # constant targets give nothing to measure by, so a single term stands in
        widest = widest_bound(rows, now.n)
        spread = typical * min(widest, now.total)
        lost += 0.0 if spread else now.rho * widest
    doublings = min(now.aligns + now.moves // _usual_moves(s), MOST_DOUBLINGS)
    now.tolerance = (
        OF_SPREAD * spread
        + OF_TARGETS * (abs(centre) + abs(now.b) + now.epsilon)
        + OF_TERMS * lost * (1 << doublings)
        + 1e-300
    )
    if now.band == 0:
        now.band = 0.05 * spread
    rho = max(typical, LEAST_RHO)
    if typical > 0 and (now.m == 0 or not 1 / RHO_RANGE < rho / now.rho < RHO_RANGE):
        # The former Support rows stay on their margins, and join again when they have to move.
        for i in s.support.rows[: now.m]:
            place(rows, i, now.epsilon)
        now.m, now.rho = 0, rho
        free_columns(s)
    scale = spread + now.epsilon + LEAST_SPREAD * abs(centre)
    return spread > 0 and terms > NOISE_LIMIT * scale, imbalance


@jit_sums
def extent(y: Floats, lower: Floats, upper: Floats) -> tuple[float, float]:
    """Return the least and greatest target among the rows that have weight."""
    top, bottom = rank(-np.inf), rank(np.inf)
    for i in range(len(y)):
        key = rank(y[i])
        top = max(top, key if upper[i] > lower[i] else LOWEST)
        bottom = min(bottom, key if upper[i] > lower[i] else -LOWEST)
    return unrank(bottom), unrank(top)


@jit_sums
def _sizes(theta: Floats, root: Floats, wanted: float) -> tuple[float, float, float]:
    """Return a bound on Σⱼ|Kᵢⱼθⱼ| from |Kᵢⱼ| ≤ √Kᵢᵢ√Kⱼⱼ, the mean Kᵢᵢ, and Σθ's error."""
    weighted, trace, top_root, top_theta = 0.0, 0.0, 0, 0
    for i in range(len(theta)):
        weighted += root[i] * abs(theta[i])
        trace += root[i] * root[i]
        top_root, top_theta = max(top_root, rank(root[i])), max(top_theta, rank(abs(theta[i])))
    size = unrank(top_theta) + 0.01 * wanted
    imbalance = abs(total(theta) - wanted) / size if size else 0.0
    return weighted * unrank(top_root), trace / len(theta), imbalance


@jit_sums
def _geometric_mean(root: Floats, upper: Floats) -> float:
    """Return roughly that of the non-zero roots of the rows with weight: a rank is a logarithm.

    With no targets, this alone sets the tolerance, so one far row must not decide it.
    """
    logarithms, count = 0, 0
    for i in range(len(root)):
        counted = (upper[i] > 0) & (root[i] > 0)
        logarithms += rank(root[i]) >> 32 if counted else 0
        count += counted
    return unrank(logarithms // count << 32) if count else 0.0


@jit_inline
def _drifted(s: State, tolerance_before: float) -> bool:
    """Recompute one margin from scratch, a different one each time, and compare.

    Margins drift only by moves; earlier drift comes to matter only if the tolerance falls.
    """
    now, rows = s.now[0], s.rows
    if now.fresh or (now.moves == 0 and now.tolerance > 0.5 * tolerance_before):
        return False
    now.audited = i = (now.audited + 1) % now.n
    for _ in range(now.n):
        if rows.upper[i] > rows.lower[i]:
            break
        i = (i + 1) % now.n
    kernels.stored_column(s.kernel, rows.X, i, rows.x, rows.scratch[: whole(now.n)])
    h = dot(rows.scratch[: now.n], rows.theta) + now.b - (rows.y[i] - now.centre)
    return rows.upper[i] > rows.lower[i] and abs(h - rows.h[i]) > 2 * now.tolerance
