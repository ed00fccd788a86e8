"""From residuals to *ratios*: how far a sensor, or the whole row, has gone towards its limit."""

import math
from typing import Any

from streamsvm.core.buffers import Floats
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.monitor import expected
from streamsvm.core.monitor.state import (
    ACTIVITY,
    CHANNELS,
    JUMPED,
    PLAIN,
    PLAIN_LONG,
    PLAIN_SHORT,
    RECORD,
    SEASONAL,
    SEASONAL_SHORT,
    SOURCE,
    STUCK,
    SUDDEN,
    Normal,
)
from streamsvm.core.vectors import total

_TINY = 1e-12
_STILL = 0.1  # added to the activity, as a share of the usual, so that its logarithm has a floor
_LEANING = 0.5  # the weight of the gaps in what a sensor should read, from which they mirror it


@jit_inline
def ratio(channel: Any, value: float) -> float:
    """Return a value over the channel's limit on its side."""
    return value / channel.above if value > 0 else -value / channel.below


@jit_inline
def clipped(channel: Any, value: float, limits: float) -> float:
    """Return a value brought within so many of the channel's limits."""
    return min(max(value, -limits * channel.below), limits * channel.above)


@jit
def locate(normal: Normal) -> None:
    """Write the row's place in the detector's space."""
    D = len(normal.sensors)
    for j in range(D):
        sensor = normal.sensors[j]
        normal.place[j] = sensor.value_gain * normal.features[1 + j]
        normal.place[D + j] = sensor.residual_gain * normal.channels[j, SEASONAL].residual


@jit
def strangeness(normal: Normal, score: float) -> float:
    """Return the ratio of the row by itself, without its past, given the detector's score.

    Its joint distance is kept.
    """
    now = normal.now[0]
    now.joint = math.sqrt(max(score, 0.0))
    worst = now.joint / now.joint_limit
    for j in range(len(normal.sensors)):
        channel = normal.channels[j, SEASONAL]
        if normal.sensors[j].watched:
            worst = max(worst, ratio(channel, channel.residual))
    return float(worst)


@jit
def weigh(k: Any, normal: Normal, calm: Any) -> None:
    """Move the channels on by a row, and give each sensor its ratio and the reason for it.

    The usual activity follows only `calm` rows, or the end of a long fault would alarm in its turn.
    """
    _follow_jumps(k, normal)
    gaps = False
    for sensor in normal.sensors:
        gaps |= sensor.gap != 0
    for j in range(len(normal.sensors)):
        sensor, channels = normal.sensors[j], normal.channels[j]
        sensor.ratio, sensor.reason = 0.0, SEASONAL
        if sensor.gap or not sensor.watched:
            continue
        _average(k, sensor, channels, calm, gaps and _leans_on_gaps(normal, j))
        for c in range(SEASONAL, CHANNELS):
            _offer(sensor, ratio(channels[c], channels[c].value), c)
        if sensor.jump:
            kept = (channels[SEASONAL].value - sensor.anchor) / sensor.jump
            _offer(sensor, sensor.jump_ratio * min(kept, 1.0), JUMPED)
        if is_stuck(k, sensor, normal.features[1 + j]):
            sensor.ratio, sensor.reason = max(sensor.ratio, k.stuck_score), STUCK


@jit_inline
def _offer(sensor: Any, evidence: float, reason: int) -> None:
    if evidence > sensor.ratio:
        sensor.ratio, sensor.reason = evidence, reason


@jit_inline
def _leans_on_gaps(normal: Normal, j: int) -> bool:
    """Say whether gaps explain much of a sensor. Being filled from it, they still its residual."""
    weight = 0.0
    for i in range(len(normal.sensors)):
        weight += abs(normal.weights[SUDDEN, j, 1 + i]) if normal.sensors[i].gap else 0.0
    return weight > _LEANING


@jit_inline
def _average(k: Any, sensor: Any, channels: Any, calm: bool, stilled: bool) -> None:
    sudden, first = channels[SUDDEN], 1 / (sensor.readings + 1)
    size = abs(clipped(sudden, sudden.residual, k.spike) - clipped(sudden, sudden.value, k.spike))
    for kind in range(SUDDEN + 1):
        channels[kind].value = channels[kind].residual
    for kind in (PLAIN, SEASONAL):
        near = clipped(channels[kind], channels[kind].value, k.spike)
        short, long = channels[PLAIN_SHORT + kind], channels[PLAIN_LONG + kind]
        short.value = _within_reach(
            short.value + k.short_rate * (near - short.value), channels[kind]
        )
        long.value = _within_reach(long.value + k.long_rate * (near - long.value), short)
    sensor.activity += max(k.long_rate, first) * (size - sensor.activity)
    if stilled:
        sensor.activity = max(sensor.activity, sensor.usual_activity)
    elif calm:
        sensor.usual_activity += max(1 / k.memory, first) * (size - sensor.usual_activity)
    floor = _STILL * sensor.usual_activity + _TINY
    channels[ACTIVITY].value = math.log((sensor.activity + floor) / (sensor.usual_activity + floor))


@jit_inline
def _within_reach(average: float, quicker: Any) -> float:
    """Keep an average from outlasting a fault that a quicker channel shows to be over."""
    least = min(quicker.value, 0.0) - quicker.below / 2
    return min(max(average, least), max(quicker.value, 0.0) + quicker.above / 2)


@jit_inline
def _follow_jumps(k: Any, normal: Normal) -> None:
    """Once every jump is undone, go on as if there had been none, so that the alarm ends too.

    The jump of a sensor in a gap waits for its next reading, and does not hold up the others.
    """
    now, D, jumped = normal.now[0], len(normal.sensors), False
    for j in range(D):
        sensor = normal.sensors[j]
        if sensor.watched and not sensor.gap:
            now.jumped |= sensor.jump != 0
            _follow_jump(k, sensor, normal.channels[j])
            jumped |= sensor.jump != 0
    for j in range(D):
        sensor, channels = normal.sensors[j], normal.channels[j]
        if sensor.gap and sensor.jump:
            continue
        if not now.jumped:
            for channel in channels:
                channel.calm = channel.value
        elif not jumped:
            for channel in channels:
                channel.value = channel.calm
            channels[SUDDEN].residual, sensor.activity = 0.0, sensor.usual_activity
    if now.jumped and not jumped:
        expected.forget_past(normal)
    now.jumped = jumped


@jit_inline
def _follow_jump(k: Any, sensor: Any, channels: Any) -> None:
    """Hold on to a jump away from the expected value, for as long as half of it remains."""
    seasonal, sudden = channels[SEASONAL], channels[SUDDEN]
    if sensor.jump:
        if (seasonal.residual - sensor.anchor) / sensor.jump < 0.5:
            sensor.jump = 0.0
        return
    anchor, size = channels[SEASONAL_SHORT].value, ratio(sudden, sudden.residual)
    away = abs(seasonal.residual) > abs(seasonal.value)
    if size > k.jump and away and abs(seasonal.residual - anchor) > abs(sudden.residual) / 2:
        sensor.anchor, sensor.jump = anchor, seasonal.residual - anchor
        sensor.jump_ratio = min(size, k.spike)


@jit_inline
def is_stuck(k: Any, sensor: Any, value: float) -> bool:
    """Say whether a value has frozen. At the end of its range, such as zero, it is only resting."""
    frozen = value == sensor.last and sensor.run >= max(k.few, k.stuck * sensor.longest)
    return bool(frozen and sensor.low < value < sensor.high)


@jit_inline
def leader(k: Any, normal: Normal) -> int:
    """Add the evidence of broken records, and return the sensor with the highest ratio."""
    D, best = len(normal.sensors), 0
    for j in range(D):
        sensor, value = normal.sensors[j], normal.features[1 + j]
        if sensor.ratio > 0 and sensor.value_gain > 0 and sensor.high > sensor.low:
            beyond = max(value - sensor.high, sensor.low - value) / (sensor.high - sensor.low)
            if beyond > k.record * D:
                _offer(sensor, min(beyond / (k.record * D), k.gross), RECORD)
        if sensor.ratio > normal.sensors[best].ratio:
            best = j
    return best


@jit_inline
def blame(k: Any, normal: Normal, first: int, shares: Floats) -> None:
    """Share the score among the sensors, given the one with the highest ratio.

    One wrong sensor moves the residuals of all that it helps to explain. In standard deviations
    its own moves furthest, so those decide, and not the limits. The averages of a gross fault are
    clipped, so its residuals decide instead.
    """
    c = normal.sensors[first].reason
    shared = c < CHANNELS and c != ACTIVITY
    gross = False
    for j in range(len(shares) if shared else 0):
        source = normal.channels[j, SOURCE[c]]
        gross |= normal.sensors[j].ratio > 0 and ratio(source, source.value) > k.spike
    c = SOURCE[c] if gross else c
    for j in range(len(shares)):
        sensor = normal.sensors[j]
        if shared and sensor.ratio > 0:
            size = abs(normal.channels[j, c].value) * normal.channels[j, SOURCE[c]].blame
            weight = size if gross else sensor.ratio
            shares[j] = weight * (size * (1.5 if sensor.jump else 1.0)) ** 4
        else:
            shares[j] = sensor.ratio**4
        shares[j] += _TINY * sensor.watched * (1 - sensor.gap)
    if total(shares) == 0:  # no watched sensor has a value
        for j in range(len(shares)):
            shares[j] = 1 - normal.sensors[j].context
    whole = total(shares)
    for j in range(len(shares)):
        shares[j] = shares[j] / whole
