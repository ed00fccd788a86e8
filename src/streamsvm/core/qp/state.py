"""The buffers of one solver. Memory: rows × (features + Support rows)."""

from typing import NamedTuple

import numpy as np

from streamsvm.core.buffers import (
    Floats,
    Ints,
    Scalars,
    copy_into,
    padded,
    require_memory,
    scalars,
    zeros,
)
from streamsvm.core.kernels import Kernel
from streamsvm.core.lanes import WIDTH

NONE = -1  # in place of a row, slot or position
ALIGNING = -2  # in place of a driven row: the Support rows are returning to their margins

# What ended the last move.
NO_EVENT, REACHED_END, REACHED_MARGIN, LEFT_SUPPORT, JOINED_SUPPORT, ANCHORED, ALIGNED = range(7)

WATCH_BASE, WATCH_MOST = 48, 128
"""With m Support rows, about WATCH_BASE + m/8 rows are watched, and at most WATCH_MOST + m/2."""

NOW = scalars(
    n=np.int64,  # rows
    m=np.int64,  # Support rows
    n_columns=np.int64,
    n_watched=np.int64,
    next_id=np.int64,
    window=np.int64,
    epsilon=np.float64,
    nu=np.float64,
    total=np.float64,  # the right-hand side, ν Σ upperᵢ
    rho=np.float64,  # a typical k(x, x)
    centre=np.float64,  # the middle of the targets; b and h are computed on y − centre
    spread=np.float64,  # half their range
    b=np.float64,
    b_flushed=np.float64,  # the b that `StoredRows.h` stands for
    b_offset=np.float64,  # from b to the middle of its interval, where it is not unique
    empty=np.bool_,  # no row has any weight
    band=np.float64,  # rows within this distance of their margin are watched
    audited=np.int64,  # the row whose margin was last recomputed from scratch
    # The update under way.
    busy=np.bool_,
    tracing=np.bool_,  # watch every row, and pause after each move
    fresh=np.bool_,  # the margins were recomputed during this update
    cursor=np.int64,  # the next row of the batch
    leaving=np.int64,  # the row to remove at the end
    overdrawn=np.int64,
    rebounded=np.int64,  # the row whose box it changed
    lower_before=np.float64,
    upper_before=np.float64,
    n_before=np.int64,
    next_id_before=np.int64,
    moves=np.int64,
    aligns=np.int64,
    work=np.float64,
    tolerance=np.float64,
    # The drive under way.
    driven=np.int64,
    sigma=np.float64,  # its direction; the Support coefficients sum to −σ per unit step
    to_go=np.float64,  # the step that would end it
    end=np.float64,  # the driven coefficient after that step
    h_driven=np.float64,
    # The last move.
    event=np.int64,
    moved=np.int64,
    step=np.float64,
)


class StoredRows(NamedTuple):
    """The stored rows, in the first n places and in no particular order.

    Here and below, loops may run on to a whole vector: what lies past the end is finite, and idle.
    """

    X: Floats  # (features, capacity)
    y: Floats
    lower: Floats
    upper: Floats
    root: Floats  # √k(xᵢ, xᵢ)
    theta: Floats
    h: Floats  # as of the last flush
    h_lo: Floats
    h_hi: Floats
    theta_before: Floats  # at the start of the update, in case it is refused
    scratch: Floats
    ids: Ints
    slot: Ints  # in `Columns`, or NONE
    watched: Ints  # position in `Watch`, or NONE
    x: Floats  # scratch, (features,)


class Columns(NamedTuple):
    """Kernel columns of the Support rows, and of rows whose θ changed since the last flush."""

    K: Floats  # (slots, capacity)
    slots: Ints  # every slot once, those in use first
    owner: Ints  # by slot
    theta_flushed: Floats  # by slot: the owner's θ that `StoredRows.h` stands for


class Support(NamedTuple):
    """The Support rows, in the first m places, in the order of the factor.

    Each vector, and each row of R, has eight places of room past the most rows that S can hold.
    From m up to a whole vector, w1 is zero; during a drive, so are wc and beta.
    """

    rows: Ints
    slots: Ints
    theta: Floats  # equal to `StoredRows.theta[rows]`
    theta_lo: Floats
    theta_hi: Floats
    R: Floats
    w1: Floats  # R⁻ᵀ1
    wc: Floats  # σ·R⁻ᵀ(k_Sc + ρ1) for the driven row c
    beta: Floats  # the change of θ_S per unit step
    scratch: Floats


class Watch(NamedTuple):
    """Compact copies for the watched rows. An entry with an endless interval is muted."""

    rows: Ints
    h: Floats
    h_lo: Floats
    h_hi: Floats
    gamma: Floats  # the change of h per unit step
    scratch: Floats
    K: Floats  # (slots, width)


class State(NamedTuple):
    """Everything that the compiled solver reads and writes."""

    kernel: Kernel
    now: Scalars
    rows: StoredRows
    columns: Columns
    support: Support
    watch: Watch


def allocate(kernel: Kernel, features: int, capacity: int, slots: int, width: int = 0) -> State:
    """Return an empty state with room for `capacity` rows and `slots` kernel columns."""
    width = padded(max(width, min(capacity, WATCH_MOST + slots // 2)))
    require_memory(capacity * (features + slots + 13) + slots * (slots + width), capacity - 1)
    capacity, side = padded(capacity), padded(slots + WIDTH)

    def floats(count: int, length: int) -> list[Floats]:
        return list(zeros(count, length))

    def ints(count: int, length: int) -> list[Ints]:
        return list(np.full((count, length), NONE))

    now = np.zeros(1, NOW)
    now["rho"], now["empty"] = 1.0, True
    now["leaving"] = now["overdrawn"] = now["driven"] = NONE
    rows = [zeros(features, capacity), *floats(10, capacity), *ints(3, capacity), zeros(features)]
    columns = [zeros(slots, capacity), np.arange(slots), *ints(1, slots), zeros(slots)]
    support = [*ints(2, side), *floats(3, side), zeros(slots, side), *floats(4, side)]
    watch = [*ints(1, width), *floats(5, width), zeros(slots, width)]
    return State(
        kernel,
        now,
        StoredRows._make(rows),
        Columns._make(columns),
        Support._make(support),
        Watch._make(watch),
    )


def enlarged(s: State, capacity: int = 0, slots: int = 0, width: int = 0) -> State:
    """Return the state, or a copy, with at least this much room. Room never changes a result."""
    if capacity <= len(s.rows.y) and slots <= len(s.columns.K) and width <= len(s.watch.rows):
        return s
    larger = allocate(
        s.kernel,
        len(s.rows.X),
        max(capacity, len(s.rows.y)),
        max(slots, len(s.columns.K)),
        max(width, len(s.watch.rows)),
    )
    larger.now[:] = s.now
    for new, old in zip(larger[2:], s[2:], strict=True):
        for target, source in zip(new, old, strict=True):
            copy_into(target, source)
    return larger
