"""A forecaster's raw features: for any row of its history, from what was known when it came.

They are, in order: the newest label; means of inputs over boxes of earlier rows; lagged labels; and
if the label has seasons, the `SEASONAL` block. Distances are measured along an *axis*, which is
the rows' times or else their ids, so that an absent row shifts nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.vectors import fill, median

ID, WALL, TIME, ELAPSED, Y, KNOWN, USABLE = range(7)
"""The lines of a history's table; see `forecast.history`."""

SEASONAL = (
    "short profile",
    "long profile",
    "one period back",
    "two periods back",
    "one long period back",
    "one period back, moved as it usually moves",
    "that move",
    "that label less the long profile",
    "the long profile less the short",
    "departure from the short profile",
    "departure from the long profile",
    "its mean over the last period, short",
    "its mean over the last period, long",
    "the short departure's recent change",
    "its change over a period",
    "sine",
    "cosine",
    "Saturday",
    "Sunday",
    "Monday",
)
LONG_PROFILE, MOVED, LEVELS = 1, 5, 6
"""Places in that block. The first `LEVELS` are levels of the label, and the rest are not."""

DAY = 86_400.0
VISITS, KEEP = (14, 6), (0.85, 0.8)
"""A short and a long profile reach back so many periods, each weighing this share of the next.

The short one is their mean. The long one is a median, so that a holiday does not come back.
"""

SLOTS = 288  # a label stands for this share of the short period, so older ones may be thinned
_SAMPLES = 8  # of the departures over the last period


class Recipe(NamedTuple):
    """Which features to make."""

    axis: int  # ID or WALL
    step: float  # from one row to the next, along the axis
    spacing: float  # from one label to the next
    lead: float  # from the newest label to a row, or NaN to count lags from that label
    boxes: Ints  # (count, 4): column, delay and width in steps, and rows by which it is held back
    lags: Ints  # 1 is the newest label
    periods: Floats  # none, or the short and the long one, which may be the same


@jit
def write(
    table: Floats, X: Floats, recipe: Recipe, positions: Ints, scratch: Floats, out: Floats
) -> None:
    """Write the features of the rows at these positions; NaN where there is nothing to go by."""
    axis = table[recipe.axis]
    for r, p in enumerate(positions):
        row, line, first = table[ID, p], out[r], 1 + len(recipe.boxes)
        newest = _usable(table, p, row)
        line[0] = table[Y, newest] if newest >= 0 else np.nan
        for b in range(len(recipe.boxes)):
            line[1 + b] = _box_mean(table, X, recipe, b, p)
        start = axis[max(newest, 0)] if np.isnan(recipe.lead) else axis[p] - recipe.lead
        for c, lag in enumerate(recipe.lags):
            place = start - (lag - 1) * recipe.spacing + recipe.step / 2
            j = (
                newest
                if lag == 1
                else _usable(table, _last_by(axis, newest, place, recipe.step), row)
            )
            line[first + c] = table[Y, j] if j >= 0 else np.nan
        if len(recipe.periods):
            _seasonal(table, recipe, p, newest, scratch, line[first + len(recipe.lags) :])


@jit
def _last_by(axis: Floats, last: int, place: float, step: float) -> int:
    """Return the last position, up to `last`, that is at or before a place; or −1."""
    back = (axis[max(last, 0)] - place) / step  # where it is if no row is absent
    if 0 < back < last:
        j = last - 1 - int(back)
        if axis[j] <= place < axis[j + 1]:
            return j
    low, high = 0, last + 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if axis[middle] <= place else (low, middle)
    return low - 1


@jit_inline
def _usable(table: Floats, j: int, row: float) -> int:
    while j >= 0 and table[USABLE, j] > row:
        j -= 1
    return j


@jit_inline
def _box_mean(table: Floats, X: Floats, recipe: Recipe, b: int, p: int) -> float:
    axis, box = table[recipe.axis], recipe.boxes[b]
    column, delay, width, held = box[0], box[1], box[2], box[3]
    j = _last_by(table[ID], p, table[ID, p] - held + 0.5, 1.0) if held else p
    if j < 0:
        return np.nan
    end = axis[j] - (delay - 0.5) * recipe.step
    j = max(_last_by(axis, j, end, recipe.step), 0) if delay else j
    total, count = X[j, column], 1
    while count < width and j >= count and axis[j - count] > end - width * recipe.step:
        total, count = total + X[j - count, column], count + 1
    return total / count


@jit_inline
def _seasonal(
    table: Floats, recipe: Recipe, p: int, newest: int, scratch: Floats, out: Floats
) -> None:
    axis, row, short, long = table[recipe.axis], table[ID, p], recipe.periods[0], recipe.periods[1]
    fill(out, np.nan)
    if newest < 0:
        return
    place, back = axis[p], short * _first(recipe, axis[p] - axis[newest], short)
    out[0], out[1] = _profiles(table, recipe, newest, row, place, scratch)
    out[2] = _label_at(table, recipe, newest, row, place - back, out[0])
    out[3] = _label_at(table, recipe, newest, row, place - back - short, out[2])
    first, count = _first(recipe, place - axis[newest], long), 0
    out[4] = _label_at(table, recipe, newest, row, place - first * long, out[1])
    for visit in range(first, first + VISITS[1]):
        then = place - visit * long
        scratch[count] = _label_at(table, recipe, newest, row, then, np.nan)
        scratch[count] -= _label_at(table, recipe, newest, row, then - back, np.nan)
        count += not np.isnan(scratch[count])
    move = median(scratch[:count]) if count else 0.0
    out[5], out[6], out[7], out[8] = out[2] + move, move, out[2] + move - out[1], out[1] - out[0]
    fill(out[9:15], 0.0)
    for sample in range(_SAMPLES + 1):
        then = axis[newest] - sample * short / _SAMPLES + recipe.step / 2
        j = _usable(table, _last_by(axis, newest, then, recipe.step), row)
        if j >= 0:
            usual, longer = _profiles(table, recipe, j, row, axis[j], scratch)
            _add_departures(sample, table[Y, j] - usual, table[Y, j] - longer, out[9:15])
    turn = 2 * math.pi * (place % short) / short
    out[15], out[16] = math.sin(turn), math.cos(turn)
    for day in range(3):  # the third day of 1970 was a Saturday
        out[17 + day] = long == 7 * DAY and recipe.axis == WALL and (place // DAY) % 7 == 2 + day


@jit_inline
def _add_departures(sample: int, short: float, long: float, out: Floats) -> None:
    if sample == 0:
        out[0], out[1] = short, long
    if sample == 1:
        out[4] = out[0] - short
    if sample == _SAMPLES:
        out[5] = out[0] - short
    else:
        out[2], out[3] = out[2] + short / _SAMPLES, out[3] + long / _SAMPLES


@jit_inline
def _first(recipe: Recipe, distance: float, period: float) -> int:
    """Return the fewest periods that reach back over the distance to the newest label."""
    return max(math.ceil((distance - recipe.step / 2) / period), 1)


@jit
def _profiles(
    table: Floats, recipe: Recipe, newest: int, row: float, place: float, scratch: Floats
) -> tuple[float, float]:
    """Return the short and the long profile at a place. Each falls back on what is nearer."""
    short = mean = table[Y, newest]
    count = 0
    for which in range(2):
        period, total, weights, count = recipe.periods[which], 0.0, 0.0, 0
        first, weight = _first(recipe, place - table[recipe.axis, newest], period), 1.0
        for visit in range(first, first + VISITS[which]):
            label = _label_at(table, recipe, newest, row, place - visit * period, np.nan)
            if not np.isnan(label):
                total, weights = total + weight * label, weights + weight
                scratch[count], count = label, count + 1
            weight *= KEEP[which]
        short, mean = mean, total / weights if count else mean
    count = min(count, VISITS[1] - 1)
    scratch[count] = mean
    return short, median(scratch[: count + 1])


@jit
def _label_at(
    table: Floats, recipe: Recipe, newest: int, row: float, place: float, otherwise: float
) -> float:
    """Return the label that stands for a place, if a row may use it."""
    axis, half = table[recipe.axis], recipe.step / 2
    earliest = place - max(recipe.spacing - half, recipe.periods[0] / SLOTS)
    j = _last_by(axis, newest, place + half, recipe.step)
    while j >= 0 and table[USABLE, j] > row and axis[j] > earliest:
        j -= 1
    return table[Y, j] if j >= 0 and axis[j] > earliest else otherwise
