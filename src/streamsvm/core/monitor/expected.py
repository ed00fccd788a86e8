"""A row's features, what each sensor should read, and its residuals."""

import math
from typing import Any

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.core.features import DAY
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.monitor.state import CHANNELS, PLAIN, SEASONAL, SOURCE, SUDDEN, TIME, Normal
from streamsvm.core.vectors import dot, total

WEEK = 7 * DAY
FARTHEST = 1e6  # units from the centre, so that no power of a value overflows
ROUNDING = 1e-9  # a change under this share of a reading is no change
_SWEEPS = 8


@jit
def compare(k: Any, normal: Normal, line: Floats, before: Floats, row: int) -> None:
    """Write the features and residuals of a line of readings and time, given the line before."""
    now, f, D = normal.now[0], normal.features, len(normal.sensors)
    steps = (line[TIME] - before[TIME]) / now.step
    now.steps = np.nan if row != now.next_row or steps > k.pause else steps if steps > 0 else 1.0
    gaps = False
    for j in range(D):
        gaps |= _read(k, normal, j, line[j], before[j])
    if now.seasons:
        _look_up(normal, line[TIME])
    if np.isnan(now.steps):
        forget_past(normal)
    for kind in range(SUDDEN + 1):
        if kind == SUDDEN and np.isnan(now.steps) and np.isnan(total(line[:TIME])):
            forget_past(normal)  # again, now that the gaps are filled
        used = f if kind == SUDDEN else f[: 1 + D * (1 + kind * now.seasons)]
        for _ in range(_SWEEPS if gaps else 0):  # Gauss-Seidel towards the conditional mean
            for j in range(D):
                if normal.sensors[j].gap:
                    f[1 + j] = _filling(
                        normal.sensors[j], f[1 + j] - dot(used, normal.weights[kind, j])
                    )
        for j in range(D):
            normal.channels[j, kind].residual = residual = dot(used, normal.weights[kind, j])
            if kind == SEASONAL:
                normal.sensors[j].expected = f[1 + j] - residual
    for j in range(D if now.steps > 1 else 0):  # a value wanders further over absent rows
        normal.channels[j, SUDDEN].residual /= math.sqrt(now.steps)


@jit_inline
def _filling(sensor: Any, value: float) -> float:
    """Keep a gap's value near the readings so far: gaps that fill each other could run away."""
    room = (sensor.high - sensor.low) / 2
    return float(min(max(value, sensor.low - room), sensor.high + room))


@jit_inline
def forget_past(normal: Normal) -> None:
    """Take the values to have been as they are now."""
    f, D = normal.features, len(normal.sensors)
    for i in range(1 + D * (1 + normal.now[0].seasons), len(f)):
        f[i] = f[1 + (i - 1) % D]


@jit_inline
def _read(k: Any, normal: Normal, j: int, x: float, before: float) -> bool:
    """Write a column's value, and say whether it is a gap."""
    sensor, size = normal.sensors[j], abs(x)
    if sensor.counter:
        x = (x - before) / normal.now[0].steps
        if -sensor.counter * x > k.reset * (abs(sensor.centre) + sensor.unit):
            x = np.nan
    sensor.departure = departure = x - sensor.centre
    sensor.gap = np.isnan(departure)
    if sensor.unit == 0 and not sensor.gap:
        normal.features[1 + j] = np.sign(departure) if abs(departure) > ROUNDING * size else 0.0
    elif not sensor.gap:
        normal.features[1 + j] = min(max(departure / sensor.unit, -FARTHEST), FARTHEST)
    return bool(sensor.gap)


@jit_inline
def slots(normal: Normal, time: float) -> tuple[int, int]:
    """Return a time's lines of the daily and the weekly profile; without one, the last row's."""
    now = normal.now[0]
    if np.isnan(time):
        return now.day_slot, now.week_slot
    days, weeks = now.day_slots, len(normal.profiles) - now.day_slots
    time += min(now.step, DAY / days) / 4  # rows on the hour, a little early or late, share a slot
    return int(time % DAY / DAY * days) % days, days + int(time % WEEK / WEEK * weeks) % weeks


@jit_inline
def _look_up(normal: Normal, time: float) -> None:
    D, (day, week) = len(normal.sensors), slots(normal, time)
    for j in range(D):
        normal.features[1 + D + j] = normal.profiles[day, j]
        normal.features[1 + 2 * D + j] = normal.profiles[
            week if normal.profiles[week, D] else day, j
        ]


@jit_inline
def in_units(normal: Normal, leader: int, before: Floats, out: Floats) -> None:
    """Write the expected readings. `leader` is the sensor that alarms, or −1.

    Its fault is kept out of what the others should read. If it has jumped, it should have stayed
    where it was. If it has crept, the profiles have followed it, so they are left out.
    """
    for j in range(len(out)):
        sensor, channels = normal.sensors[j], normal.channels[j]
        value = sensor.expected
        if j == leader and sensor.jump:
            value += sensor.anchor
        elif j == leader and sensor.reason == SUDDEN:
            value = normal.features[1 + j] - channels[SUDDEN].residual
        elif j == leader and sensor.reason < CHANNELS and SOURCE[sensor.reason] == PLAIN:
            value = normal.features[1 + j] - channels[PLAIN].residual
        elif j != leader >= 0:
            fault = normal.channels[leader, SEASONAL].residual
            value += normal.weights[SEASONAL, j, 1 + leader] * fault
        out[j] = sensor.centre + sensor.unit * value
        if sensor.counter:
            out[j] = before[j] + out[j] * normal.now[0].steps
