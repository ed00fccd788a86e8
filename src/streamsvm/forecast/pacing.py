"""How a costly member keeps up with its window, for less than two updates a row.

One solve does the work of many updates, so the member either learns or forgets in batches. The
short member tells which. While that one holds its own, the newest rows matter and the oldest
hardly do. Once it is far behind, the plant is *steady*, and any row is as good as another.
"""

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.forecast.blend import FAR_BEHIND, Blend
from streamsvm.forecast.pool import SHORT, Learner

COSTLY, LONG = 64, 2000
"""A member is costly with so many Support rows. With so many rows, it always learns in batches."""

BATCH, TURNOVER = 0.08, 0.25
"""The share of its window that a member learns at once; and the share that it forgets at once, or
exchanges once the window is full and the plant is steady."""

CLOSE = 1.1
"""The short member holds its own while its error is under this many times the other's."""

WIDE = 500
"""In a smaller window, a batch to forget has too few rows to pay for a solve."""

SINGLY, FORGETS_IN_BATCHES, LEARNS_IN_BATCHES, STEADY = range(4)
"""The paces. A member at the last one also learns in batches."""


def pace(pool: list[Learner | None], blend: Blend, k: int) -> int:
    """Return the pace of a member. One fixed SVR always holds exactly its window."""
    each = pool[k]
    if len(pool) == 1 or not each or each.solver.support_size < COSTLY:
        return SINGLY
    if pool[SHORT] is None or blend.slow[SHORT] > FAR_BEHIND * blend.slow[k]:
        return STEADY
    if len(each.solver) > LONG:
        return LEARNS_IN_BATCHES
    holds_its_own = blend.slow[SHORT] < CLOSE * blend.slow[k]
    return FORGETS_IN_BATCHES if holds_its_own and each.member.window >= WIDE else SINGLY


def with_room(each: Learner) -> Learner:
    """Return a member that forgets in batches, without its oldest rows if its window is full."""
    solver, window = each.solver, each.member.window
    if len(solver) < window:
        return each
    kept = solver.problem().part(slice(int(TURNOVER * window), None))
    kept.theta[:] = 0.0  # the old coefficients would save little, and need more compiling
    return each._replace(solver=solver.solve(solver.terms, kept, window, solver.next_id, window))


def has_a_batch(each: Learner, pace: int, window: Floats) -> bool:
    """Say whether a member lacks so many of these ids that it is time to solve it again.

    One that waits for batches may lack any row, as labels can come late. One that learns each row
    at once has forgotten those older than all of its own, so they do not count.
    """
    held, wanted = each.solver.ids, window[-each.member.window :]
    if not (len(held) and len(wanted)):
        return len(wanted) > 0
    waits = pace >= LEARNS_IN_BATCHES
    first = wanted[0] if waits else max(held.min(), wanted[0])
    lacking = np.count_nonzero(wanted >= first) - np.count_nonzero(held >= first)
    share = TURNOVER if pace == STEADY and len(held) >= each.member.window else BATCH
    return bool(lacking > (share * len(wanted) if waits else 0))
