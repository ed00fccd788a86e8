"""What is normal in one operating state: the regressions, and each channel's limits.

A limit comes from the eighth moment of the channel's past values. For a Gaussian channel it is a
stated number of standard deviations, and for one that spikes it is near the height of the spikes.
"""

import copy
import math
from functools import partial
from typing import Any

import numpy as np

from streamsvm.columns import forward_filled
from streamsvm.core import buffers
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.features import DAY
from streamsvm.core.monitor import expected, learning, state
from streamsvm.core.monitor.state import ACTIVITY, PLAIN, SEASONAL, SOURCE, TIME, Normal
from streamsvm.core.vectors import median
from streamsvm.monitor import gaps
from streamsvm.monitor.constants import k
from streamsvm.monitor.roles import Roles

GAUSSIAN = 105 ** (1 / 8)
"""The eighth root of a standard normal variable's eighth moment."""

WIDE = 200
"""Past this many columns there are no profiles, which would take the square of that in memory."""

MOST_SLOTS = (288, 336)  # of a day and of a week
FOLDS = 5
SERIAL = 0.3
"""Rows are a time series if some column's lag-1 autocorrelation is over this, and over chance."""

_LEAST_RIDGE = 1e-4
_CANCELLED = 1e-13  # what rounding may leave in a covariance, in the units of its columns
_ERROR_CODE = 100.0  # times further out than any other reading
_SOURCE = list(SOURCE)


def allocate(roles: Roles, lags: int, step: float, window: int) -> Normal:
    """Return a state that knows nothing, for rows `step` seconds apart, or NaN if untimed."""
    D = len(roles.context)
    timed = 0 < step <= expected.WEEK / 2 and D <= WIDE
    F = 1 + D * (1 + 2 * timed + (1 + lags if lags else 0))
    buffers.require_memory(6 * F * F, window)
    periods = zip((DAY, expected.WEEK), MOST_SLOTS, strict=True)
    days, weeks = (min(max(round(span / step), 1), most) if timed else 0 for span, most in periods)
    normal = Normal(
        np.zeros(1, state.NORMAL),
        np.zeros(D, state.SENSOR),
        np.zeros((D, state.CHANNELS), state.CHANNEL),
        np.zeros(F),
        np.zeros((3, D, F)),
        np.zeros((F, F)),
        np.zeros((F, F)),
        np.zeros((days + weeks, D + 1)),
        np.zeros(2 * D),
        np.zeros(window),
    )
    now = normal.now[0]
    now.seasons, now.step, now.next_row = 2 * timed, step, -1
    now.day_slots = now.week_slot = days
    normal.features[0] = normal.weights[:, range(D), range(1, D + 1)] = 1.0
    normal.sensors["context"], normal.sensors["sine"] = roles.context, roles.sine
    normal.channels["above"] = normal.channels["below"] = np.inf
    return normal


def learned(lines: Floats, roles: Roles, lags: int, window: int) -> tuple[Normal, Floats, Floats]:
    """Return the normal of some lines, with their values and their SEASONAL residuals.

    The first limits come from residuals of blocks that were left out of the regressions.
    """
    steps = np.diff(lines[:, TIME])
    step = float(np.median(steps[steps > 0])) if (steps > 0).any() else math.nan
    normal, lines, D = allocate(roles, lags, step, window), lines.copy(), len(roles.context)
    intervals = np.where(steps > 0, steps / step, 1.0)
    holed = np.isnan(lines[:, :TIME]).any(axis=0)
    values = _fix_columns(normal.sensors, lines[:, :TIME], intervals)
    unknown, blocks = np.isnan(values), np.array_split(np.arange(len(lines)), FOLDS)
    values[unknown & ~holed] = 0.0  # the few rates that a counter without gaps leaves unknown
    if holed.any():
        features, residuals = _regress_with_gaps(normal, roles, lines, values, blocks)
    else:
        features, residuals = _regress(normal, lines, blocks)
    values = features[:, 1 : D + 1]
    _describe(normal, values, unknown & holed)
    sensors, runs = normal.sensors, normal.sensors["run"].copy()
    sensors["run"] = sensors["readings"] = 0
    learning.calibrate(k, normal, np.where(unknown[:, None], np.nan, residuals))
    sensors["run"] = runs
    renew(normal)
    return normal, values, np.where(unknown, 0.0, residuals[:, SEASONAL])


def fading(normal: Normal) -> float:
    """Return the share of the past that the next renewal keeps."""
    return math.exp(-normal.now[0].fresh / k.memory)


def renew(normal: Normal, outdated: Floats | None = None) -> None:
    """Let the past fade, and solve the regressions and the limits again.

    `outdated` is a part of the sums to drop.
    """
    now, channels, kept = normal.now[0], normal.channels, fading(normal)
    normal.sums[:] = kept * (normal.sums if outdated is None else normal.sums - outdated)
    normal.sensors["count"] *= kept
    now.joint_moment, now.joint_count = kept * now.joint_moment, kept * now.joint_count
    before = channels["spread"][:, _SOURCE]
    _solve(normal, normal.sums)
    shrink = np.ones_like(before)
    if outdated is not None:  # the moments, too, come from a worse regression
        after = channels["spread"][:, _SOURCE]
        np.divide(after, before, out=shrink, where=(after > 0) & (after < before))
        shrink[:, ACTIVITY] = 1.0
    channels["squares"] *= kept * shrink**2
    channels["moment_above"] *= kept * shrink**8
    channels["moment_below"] *= kept * shrink**8
    now.fresh, now.due = 0, min(k.growth * normal.sums[0, 0], k.renewal)
    set_limits(normal)


def absorb(normal: Normal) -> None:
    """Learn the rows of the present run of alarms as they were."""
    now, channels = normal.now[0], normal.channels
    normal.sums[:] += normal.held_sums
    normal.sensors["count"] += normal.sensors["held"]
    normal.sensors["jump"] = now.jumped = 0
    channels["squares"] += channels["held_squares"]
    channels["moment_above"] += channels["held_above"]
    channels["moment_below"] += channels["held_below"]
    now.joint_moment += now.joint_held
    now.joint_count += now.held
    renew(normal)


def set_limits(normal: Normal) -> None:
    """Derive every limit from its moments."""
    now, sensors, channels = normal.now[0], normal.sensors, normal.channels
    count = np.maximum(sensors["count"], 1)[:, None]
    rates = np.array([1, 1, 1, k.short_rate, k.short_rate, 0, k.long_rate, k.long_rate])
    of_noise = np.sqrt(rates / (2 - rates))  # what averaging leaves of white noise
    spread = np.sqrt(channels["squares"] / count)
    spread[:, ACTIVITY] = np.maximum(spread[:, ACTIVITY], 0.85 * math.sqrt(k.long_rate / 2))
    moving = int(np.count_nonzero(sensors["watched"] * sensors["unit"])) or 1
    width = caution(normal) * math.sqrt(1 + k.breadth * math.log(moving))
    # Rice's formula: the level that a Gaussian channel passes this seldom, given how it crosses 0.
    passes = (channels["crossings"] + 1) / (sensors["readings"][:, None] + 1) / k.chance
    gaussian = spread * np.sqrt(2 * np.log(np.maximum(passes, 1.0)))
    # A column that has never moved alarms, as a gross fault would, when it does.
    step = np.where(sensors["resolution"] > 0, k.resolution * sensors["resolution"], 1 / k.gross)
    floor = step[:, None] * of_noise
    both = channels["moment_above"] + channels["moment_below"]
    for side in ("above", "below"):
        moment = (2 * (1 - k.other_side) * channels[f"moment_{side}"] + k.other_side * both) / count
        usual = np.maximum(moment**0.125 / GAUSSIAN, spread) * _deviations()
        channels[side] = np.maximum(width * np.maximum(usual, gaussian), floor)
    distance = (now.joint_moment / max(now.joint_count, 1)) ** 0.125
    margin = k.joint_limit * (1 + 2 / moving)  # a lone sensor makes no whole
    now.joint_limit = (
        margin * max(distance, 0.1) * (1 + k.caution / (1 + sensors["crossings"].max()))
    )


def caution(normal: Normal) -> Floats:
    """Return the factor by which each limit is wider while its channel has seldom crossed zero."""
    own = normal.channels["crossings"] + 1
    crossings = own**k.own_crossings * own[:, _SOURCE] ** (1 - k.own_crossings)
    return np.asarray(1 + k.caution / crossings)


def _deviations() -> Floats:
    instant = [k.seasonal_limit, k.seasonal_limit, k.sudden_limit]
    averaged = [k.short_limit, k.long_limit, k.activity_limit, k.long_limit, k.long_limit]
    return np.array(instant + averaged)


def _regress(normal: Normal, lines: Floats, blocks: list[Ints]) -> tuple[Floats, Floats]:
    """Take in some lines. Return their features, and each block's residuals given the others."""
    features = _study(normal, lines, np.zeros_like(lines[:, :TIME]))
    normal.sums[:] = features.T @ features
    residuals = np.empty((len(lines), 3, len(normal.sensors)))
    for block in blocks:
        _solve(normal, normal.sums - features[block].T @ features[block])
        residuals[block] = (normal.weights @ features[block].T).transpose(2, 0, 1)
    return features, residuals


def _regress_with_gaps(
    normal: Normal, roles: Roles, lines: Floats, values: Floats, blocks: list[Ints]
) -> tuple[Floats, Floats]:
    """Do as `_regress`. A block must not shape the fillings either, so each has its own."""
    regress, holes = partial(_plain_weights, allocate(roles, 0, math.nan, 1)), np.isnan(values)
    filled = gaps.fillings(values, blocks, regress)
    residuals = np.empty((len(lines), 3, len(normal.sensors)))
    for block, fillings in zip(blocks, filled.without, strict=True):
        trial, kept = copy.deepcopy(normal), np.delete(np.arange(len(lines)), block)
        features = _study(trial, lines, fillings)
        _solve(trial, gaps.sums(features[kept], holes[kept], filled.variance))
        for kind, weights in enumerate(trial.weights):
            settled = gaps.settled(features[block], holes[block], weights)
            residuals[block, kind] = settled @ weights.T
    features = _study(normal, lines, filled.whole)
    normal.sums[:] = gaps.sums(features, holes, filled.variance)
    _solve(normal, normal.sums)
    return features, residuals


def _study(normal: Normal, lines: Floats, filled: Floats) -> Floats:
    """Take in some lines, with these values in their gaps, and return their features."""
    features = np.empty((len(lines), len(normal.features)))
    learning.study(k, normal, lines, np.ascontiguousarray(filled), features)
    return features


def _plain_weights(plain: Normal, sums: Floats) -> Floats:
    _solve(plain, sums)
    return np.asarray(plain.weights[PLAIN])


def _solve(normal: Normal, sums: Floats) -> None:
    """Regress each column on the other features. One inverse serves all: see docs/methods."""
    sensors, D, n = normal.sensors, len(normal.sensors), sums[0, 0]
    mean, lower = sums[1:, 0] / n, np.tril(sums[1:, 1:])
    covariance = (lower + np.tril(lower, -1).T) / n - np.outer(mean, mean)
    spread = np.sqrt(np.maximum(covariance.diagonal(), 0.0)).reshape(-1, D)
    moving = spread[0] > 1e-6
    per_spread = (moving / np.maximum(np.maximum(spread, spread[0]), 1e-6)).ravel()
    least = np.maximum(_LEAST_RIDGE, _CANCELLED * per_spread**2)
    R = covariance * np.outer(per_spread, per_spread) + np.diag(least)
    # A ridge would blur a tight relation, so each is in proportion to what the others leave.
    unexplained = np.minimum(1 / np.linalg.inv(R[:D, :D]).diagonal(), 1.0)
    ridge = k.ridge * (moving.sum() / n) ** 1.5 * unexplained
    R += np.diag(np.resize(ridge, len(R)))
    sizes, own = (D, D * (1 + normal.now[0].seasons), len(R)), np.maximum(spread[0], 1e-6)
    for kind, size in enumerate(sizes):
        if kind == 0 or size > sizes[kind - 1]:
            P = np.linalg.solve(R[:size, :size], np.eye(size, D)).T
            for cosine in np.flatnonzero(sensors["sine"]):  # one fault moves both parts of an angle
                pair = [cosine, sensors["sine"][cosine]]
                covariance_left = np.linalg.inv(P[pair][:, pair])
                P[pair] = covariance_left @ P[pair] / covariance_left.diagonal()[:, None]
        # Before 2.0.2, NumPy rounds a power of a strided array by where it lies in memory.
        weights, left = normal.weights[kind], P.diagonal().copy() ** -0.5
        weights[:, 1 : size + 1] = P * per_spread[:size] * (moving * own * left**2)[:, None]
        weights[range(D), range(1, D + 1)] = 1.0
        weights[:, 0] = -weights[:, 1:] @ mean
        left = np.where(moving, left, 1.0)
        normal.channels["spread"][:, kind] = np.where(moving, own * left, 0.0)
        normal.channels["blame"][:, kind] = np.where(moving, left ** -(1 + k.parsimony) / own, 1e3)
    # Profiles that hardly help a sensor would only add their own noise.
    spreads = normal.channels["spread"]
    idle = spreads[:, SEASONAL] > k.profile_worth * spreads[:, PLAIN]
    normal.weights[SEASONAL, idle] = normal.weights[PLAIN, idle]
    sensors["middle"], sensors["spread"] = mean[:D], spread[0] * moving


def _fix_columns(sensors: Any, readings: Floats, steps: Floats) -> Floats:
    """Find the counters, fix each centre and unit, and clip lone glitches. Return the values."""
    scaled, sizes = np.full(readings.shape, np.nan), np.abs(readings.T, order="C")
    for j, sensor in enumerate(sensors):
        values, read = readings[:, j], ~np.isnan(readings[:, j])
        size = sizes[j, read]
        sensor.watched = not sensor.context and read.sum() >= min(k.few, len(values) // 2)
        if sensor.watched and (direction := _counting(changes := np.diff(values))):
            sensor.counter = direction
            values = np.append(np.nan, np.where(direction * changes < 0, np.nan, changes / steps))
            read = ~np.isnan(values)
        if len(known := values[read]):
            sensor.centre = centre = median(known)
            reach = _reach(np.abs(known - centre), bool(sensor.context))
            spread = np.clip(values, centre - reach, centre + reach, out=values)[read].std()
            sensor.unit = spread if spread > expected.ROUNDING * median(size) else 0.0
            scaled[:, j] = (values - centre) / (sensor.unit or math.inf)
    return scaled


def _reach(distances: Floats, context: bool) -> float:
    """Return how far from the centre a reading may lie and be no glitch.

    A glitch is one of the two furthest, or a brief spell of an error code such as −9999.
    """
    furthest = distances.max()
    rest = distances[distances < furthest]
    if len(distances) - len(rest) < k.few and 0 < _ERROR_CODE * rest.max(initial=0) < furthest:
        distances = rest
    reach = 1.5 * float(np.sort(distances)[-3:][0])
    return math.inf if context and not reach else reach  # a mode may be rare


def _counting(changes: Floats) -> float:
    """Return the direction in which a column counts, apart from its resets, or 0 if it does not."""
    for direction in (1.0, -1.0):
        on, back = (abs(changes[sign * changes > 0]) for sign in (direction, -direction))
        if len(on) >= max(k.few / 2, 5 * len(back)) and (back > k.reset * median(on)).all():
            return direction
    return 0.0


def _describe(normal: Normal, values: Floats, holes: gaps.Flags) -> None:
    """Set what `study` could not know row by row: the crossings, the runs, and the seriality."""
    sensors, n, centred = normal.sensors, len(values), values - values.mean(axis=0)
    sensors["crossings"] = np.diff(centred > 0, axis=0).sum(axis=0)
    inside = (sensors["low"] < values[1:]) & (values[1:] < sensors["high"])
    same = values[1:] == forward_filled(values, holes)[:-1]
    repeats = (same & inside & ~holes[1:]).cumsum(axis=0)
    ends = (np.diff(repeats, axis=0, prepend=0) == 0) & ~holes[1:]
    sensors["longest"] = (repeats - np.maximum.accumulate(repeats * ends, axis=0)).max(axis=0)
    rho = (centred[1:] * centred[:-1]).sum(axis=0) / np.maximum((centred**2).sum(axis=0), 1e-12)
    normal.now[0].serial = rho.max() > max(SERIAL, min(5 / math.sqrt(n), 0.7))
