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

ID, WALL, TIME, ELAPSED, Y, KNOWN, USABLE = range(7)
"""The lines of a history's table; see `forecast.history`."""

SEASONAL = (
    "short profile",
    "long profile",
    "one period back",
    "two periods back",
    "one long period back",
    "departure from the short profile",
    "departure from the long profile",
    "its mean over the last period, short",
    "its mean over the last period, long",
    "sine",
    "cosine",
    "Saturday",
    "Sunday",
    "Monday",
)
SHORT_PROFILE, LONG_PROFILE = range(2)

DAY = 86_400.0
VISITS, KEEP = (14, 6), (0.85, 0.8)
"""A short and a long profile average so many periods, each weighing this share of the next."""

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
def write(table: Floats, X: Floats, recipe: Recipe, positions: Ints, out: Floats) -> None:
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
            j = newest if lag == 1 else _usable(table, _last_by(axis, newest, place), row)
            line[first + c] = table[Y, j] if j >= 0 else np.nan
        if len(recipe.periods):
            _seasonal(table, recipe, p, newest, line[first + len(recipe.lags) :])


@jit
def _last_by(axis: Floats, last: int, place: float) -> int:
    """Return the last position, up to `last`, that is at or before a place; or −1."""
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
    j = _last_by(table[ID], p, table[ID, p] - held) if held else p
    if j < 0:
        return np.nan
    end = axis[j] - (delay - 0.5) * recipe.step
    j = max(_last_by(axis, j, end), 0) if delay else j
    total, count = X[j, column], 1
    while count < width and j >= count and axis[j - count] > end - width * recipe.step:
        total, count = total + X[j - count, column], count + 1
    return total / count


@jit_inline
def _seasonal(table: Floats, recipe: Recipe, p: int, newest: int, out: Floats) -> None:
    axis, row, short = table[recipe.axis], table[ID, p], recipe.periods[0]
    last = table[Y, newest] if newest >= 0 else np.nan
    out[0] = _profile(table, recipe, newest, row, axis[p], 0, 0, VISITS[0], last)
    out[1] = _profile(table, recipe, newest, row, axis[p], 1, 0, VISITS[1], out[0])
    out[2] = _profile(table, recipe, newest, row, axis[p], 0, 0, 1, out[0])
    out[3] = _profile(table, recipe, newest, row, axis[p], 0, 1, 1, out[2])
    out[4] = _profile(table, recipe, newest, row, axis[p], 1, 0, 1, out[1])
    out[5] = out[6] = out[7] = out[8] = 0.0
    for sample in range(_SAMPLES if newest >= 0 else 0):
        place = axis[newest] - sample * short / _SAMPLES + recipe.step / 2
        j = _usable(table, _last_by(axis, newest, place), row)
        if j >= 0:
            usual = _profile(table, recipe, j, row, axis[j], 0, 0, VISITS[0], table[Y, j])
            longer = _profile(table, recipe, j, row, axis[j], 1, 0, VISITS[1], usual)
            if sample == 0:
                out[5], out[6] = last - usual, last - longer
            out[7] += (table[Y, j] - usual) / _SAMPLES
            out[8] += (table[Y, j] - longer) / _SAMPLES
    turn = 2 * math.pi * (axis[p] % short) / short
    out[9], out[10] = math.sin(turn), math.cos(turn)
    weekly = recipe.periods[1] == 7 * DAY and recipe.axis == WALL
    for day in range(3):  # the third day of 1970 was a Saturday
        out[11 + day] = weekly and (axis[p] // DAY) % 7 == 2 + day


@jit
def _profile(
    table: Floats,
    recipe: Recipe,
    newest: int,
    row: float,
    place: float,
    which: int,
    skipped: int,
    visits: int,
    otherwise: float,
) -> float:
    """Return a weighted mean of the labels whole periods before a place, from the newest known."""
    if newest < 0:
        return otherwise
    axis, period, half = table[recipe.axis], recipe.periods[which], recipe.step / 2
    reach = max(recipe.spacing - half, recipe.periods[0] / SLOTS) + half
    first = max(math.ceil((place - axis[newest] - half) / period), 1) + skipped
    total, weights, weight, j = 0.0, 0.0, 1.0, newest
    for back in range(first, first + visits):
        end = place - back * period + half
        j = _last_by(axis, j, end)
        while j >= 0 and table[USABLE, j] > row and axis[j] > end - reach:
            j -= 1
        if j >= 0 and axis[j] > end - reach:
            total, weights = total + weight * table[Y, j], weights + weight
        weight *= KEEP[which]
    return total / weights if weights else otherwise
