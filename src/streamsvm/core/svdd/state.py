"""The buffers of one ORLS-SVDD. Memory: rows²."""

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

BLOCK = 16
"""P keeps its lower triangle in square blocks of this side, so that no loop has a ragged end."""

AUTO = -1.0  # in place of ν

NOW = scalars(
    n=np.int64,
    next_id=np.int64,
    window=np.int64,
    C=np.float64,
    nu=np.float64,  # or AUTO
    nu_used=np.float64,  # for the last arrival
    median=np.float64,  # of the residuals at the last arrival, and their deviation: only guesses
    deviation=np.float64,
    tol=np.float64,
    suspicion=np.float64,  # P is checked when this reaches 1
    audited=np.int64,  # the row whose column was last checked
    cursor=np.int64,  # the next row of the batch
    probed=np.bool_,  # `delta`, `a` and `score` belong to `x`
    score=np.float64,
    nearest=np.float64,  # the largest kernel value, which `delta` and `a` have been divided by
    iterations=np.int64,
)


class State(NamedTuple):
    """Everything that the compiled detector reads and writes.

    Rows fill the first n places, in no particular order. Past them, P, g, q and δ are zero.
    """

    kernel: Kernel
    now: Scalars
    X: Floats  # (features, capacity)
    ids: Ints
    P: Floats
    k: Floats  # k(xᵢ, xᵢ)
    weight: Floats  # −uᵢ
    v: Floats
    w: Floats
    diagonal: Floats  # of H⁻¹
    g: Floats
    q: Floats
    delta: Floats  # the kernel column δ of the row x
    a: Floats  # H⁻¹δ
    scratch: Floats
    spare: Floats
    x: Floats
    x_stored: Floats  # scratch


def allocate(kernel: Kernel, features: int, capacity: int) -> State:
    """Return an empty state with room for `capacity` rows."""
    require_memory(capacity * (capacity + features + 12), capacity)
    capacity = -(-capacity // BLOCK) * BLOCK
    line = padded(capacity + WIDTH)
    return State._make(
        [
            *(kernel, np.zeros(1, NOW), zeros(features, line), np.zeros(capacity, np.int64)),
            *(zeros(capacity, line), *zeros(11, line), *zeros(2, features)),
        ]
    )


def enlarged(s: State, capacity: int) -> State:
    """Return a copy with more room."""
    larger = allocate(s.kernel, len(s.X), capacity)
    for target, source in zip(larger[1:], s[1:], strict=True):
        copy_into(target, source)
    return larger
