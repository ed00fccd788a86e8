"""Loops over vectors, in the shapes that the compiler turns into vector instructions."""

import numpy as np

from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.jit import jit, jit_inline, jit_sums
from streamsvm.core.lanes import WIDTH, across, fused, load, spread, store

_MAGNITUDE = (1 << 63) - 1
LOWEST = -_MAGNITUDE
_WALK = 12  # places; from further off, quickselect is quicker


@jit_inline
def whole(length: int) -> int:
    """Round a length up to whole vectors. A ragged end costs more than a few idle entries."""
    return (length + 7) & -8


@jit_inline
def rank(value: float) -> int:
    """Return an integer that sorts as `value` does: integer maxima vectorise, others do not."""
    bits = np.float64(value).view(np.int64)
    return bits ^ ((bits >> 63) & _MAGNITUDE)  # type: ignore[return-value]


@jit_inline
def unrank(key: int) -> float:
    """Invert `rank`."""
    return np.int64(key ^ ((key >> 63) & _MAGNITUDE)).view(np.float64)


@jit
def argmax(values: Floats) -> int:
    """Return the first position of the largest value."""
    top = LOWEST
    for i in range(len(values)):
        top = max(top, rank(values[i]))
    first = len(values)
    for i in range(len(values)):
        first = min(first, i if rank(values[i]) == top else len(values))
    return first


@jit
def smallest(values: Floats) -> float:
    """Return the least value."""
    bottom = -LOWEST
    for i in range(len(values)):
        bottom = min(bottom, rank(values[i]))
    return unrank(bottom)


@jit
def oldest(ids: Ints) -> int:
    """Return the position of the least id."""
    least, where = ids[0], 0
    for i in range(len(ids)):
        least = min(least, ids[i])
    for i in range(len(ids)):
        where = max(where, i if ids[i] == least else 0)
    return where


@jit
def within(values: Floats, limit: float) -> bool:
    """Say whether every value is a number no larger in size than `limit`."""
    fine = True
    for i in range(len(values)):
        fine &= abs(values[i]) <= limit
    return fine


@jit_sums
def dot(a: Floats, b: Floats) -> float:
    """Return Σ aᵢbᵢ over the length of `a`."""
    result = 0.0
    for i in range(len(a)):
        result += a[i] * b[i]
    return result


@jit_sums
def total(a: Floats) -> float:
    """Return Σ aᵢ."""
    result = 0.0
    for i in range(len(a)):
        result += a[i]
    return result


@jit_inline
def fill(out: Floats, value: float) -> None:
    """Set every entry of `out`."""
    for i in range(len(out)):
        out[i] = value


@jit_inline
def copy(out: Floats, source: Floats) -> None:
    """Fill `out` from the start of `source`."""
    for i in range(len(out)):
        out[i] = source[i]


@jit_inline
def add(out: Floats, factor: float, source: Floats) -> None:
    """Add factor·source to `out`."""
    for i in range(len(out)):
        out[i] += factor * source[i]


@jit_inline
def padded_fill(out: Floats, value: float, length: int) -> None:
    """Like `fill`, and quicker on a short vector, which must have room for whole lanes."""
    for i in range(0, length, WIDTH):
        store(out, i, spread(value))


@jit_inline
def padded_add(out: Floats, factor: float, source: Floats, length: int) -> None:
    """Like `add`, for short vectors with room for whole lanes."""
    for i in range(0, length, WIDTH):
        store(out, i, fused(spread(factor), load(source, i), load(out, i)))


@jit_inline
def padded_dot(a: Floats, b: Floats, length: int) -> float:
    """Like `dot`, in whole lanes. Past `length`, one vector must be zero and the other finite."""
    sums = spread(0.0)
    for i in range(0, length, WIDTH):
        sums = fused(load(a, i), load(b, i), sums)
    return across(sums)


@jit
def combine(out: Floats, A: Floats, lines: Ints, factors: Floats) -> None:
    """Add Σₚ factors[p]·A[lines[p]] to `out`, whose length is in whole lanes.

    A strip of 32 entries stays in registers for all the lines. Where the last strip is shorter, it
    repeats its final eight entries, which are then computed and stored more than once.
    """
    last = len(out) - WIDTH
    for i in range(0, len(out), 4 * WIDTH):
        j, k, n = min(i + WIDTH, last), min(i + 2 * WIDTH, last), min(i + 3 * WIDTH, last)
        a, b, c, d = load(out, i), load(out, j), load(out, k), load(out, n)
        for p in range(len(lines)):
            factor, line = spread(factors[p]), A[np.uint64(lines[p])]
            a, b = fused(factor, load(line, i), a), fused(factor, load(line, j), b)
            c, d = fused(factor, load(line, k), c), fused(factor, load(line, n), d)
        store(out, i, a)
        store(out, j, b)
        store(out, k, c)
        store(out, n, d)


@jit
def select(values: Floats, k: int) -> float:
    """Return the k-th smallest value, counting from 0. Reorders `values` around position k."""
    low, high = 0, len(values)
    for _ in range(len(values)):
        pivot = values[k]
        below = low + _partition(values[low:high], pivot)
        if k < below:
            high = below
            continue
        low = below + _partition(values[below:high], unrank(rank(pivot + 0.0) + 1))
        if k < low:
            break
    return float(values[k])


@jit
def select_near(values: Floats, k: int, guess: float, scratch: Floats) -> float:
    """Return the k-th smallest value, quickly if `guess` is within a few places of it."""
    key = rank(guess)
    for _ in range(_WALK):
        under, over, previous, following = 0, 0, LOWEST, -LOWEST
        for i in range(len(values)):
            own = rank(values[i])
            under, over = under + (own < key), over + (own > key)
            previous = max(previous, own if own < key else LOWEST)
            following = min(following, own if own > key else -LOWEST)
        if under <= k < len(values) - over:
            return unrank(key)
        if k == under - 1 or k == len(values) - over:
            return unrank(previous if k < under else following)
        key = previous if k < under else following
    copy(scratch[: len(values)], values)
    return select(scratch[: len(values)], k)


@jit_inline
def median_near(values: Floats, guess: float, scratch: Floats) -> float:
    """Return the median, quickly if `guess` is within a few places of it."""
    half = len(values) // 2
    upper = select_near(values, half, guess, scratch)
    return (
        upper if len(values) % 2 else 0.5 * (upper + select_near(values, half - 1, upper, scratch))
    )


@jit_inline
def _partition(values: Floats, pivot: float) -> int:
    """Move the values under `pivot` to the front, without a branch, and count them."""
    count = np.uint64(0)
    for i in range(len(values)):
        value = values[i]
        values[i] = values[count]
        values[count] = value
        count += np.uint64(value < pivot)
    return np.int64(count)  # type: ignore[return-value]


@jit
def median(values: Floats) -> float:
    """Return the median. Reorders `values`."""
    half = len(values) // 2
    upper = select(values, half)
    return upper if len(values) % 2 else 0.5 * (upper + values[argmax(values[:half])])
