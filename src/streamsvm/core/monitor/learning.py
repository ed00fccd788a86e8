"""What a row teaches: sums for the regressions, moments for the limits, profiles, the detector."""

import math
from typing import Any

import numpy as np

from streamsvm.core.buffers import DONE, Floats
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.monitor import evidence, expected
from streamsvm.core.monitor.state import CHANNELS, SEASONAL, SUDDEN, TIME, Normal
from streamsvm.core.svdd import state as svdd
from streamsvm.core.svdd import updates
from streamsvm.core.vectors import add, argmax, fill, oldest, total

FEWEST_ROWS = 32  # that a window which is a duration keeps, however old
_RAREST = 0.02  # a column that is read in a smaller share of the rows gains no more weight


@jit
def add_row(normal: Normal, sums: Floats) -> None:
    """Add the features to some sums, and for each gap the variance that its filling lacks.

    A filling only repeats what its regression holds already. So it counts for little in a column
    that has few, and a reading counts for more in a column that has many.
    """
    f, rows, weight, rarest = normal.features, normal.now[0].rows + 1, 1.0, 1.0
    for sensor in normal.sensors:
        if sensor.gap:
            weight = min(weight, 1 - sensor.readings / rows)
        elif not sensor.counter:
            rarest = min(rarest, (sensor.readings + 1) / rows)
    weight /= math.sqrt(max(rarest, _RAREST))
    for i in range(len(f)):
        add(sums[i, : i + 1], weight * f[i], f)
    for j in range(len(normal.sensors)):
        sensor = normal.sensors[j]
        if sensor.gap and not sensor.counter:
            sums[1 + j, 1 + j] += weight * normal.channels[j, SUDDEN].squares / max(sensor.count, 1)


@jit
def note(normal: Normal, at_once: float) -> None:
    """Add the channels to their moments: this share at once, the rest when they next cross zero.

    So a creep, which never comes back, does not widen the limits that should catch it.
    """
    for j in range(len(normal.sensors)):
        sensor = normal.sensors[j]
        if sensor.gap:
            continue
        sensor.count += 1
        for c in range(CHANNELS):
            channel = normal.channels[j, c]
            if channel.value and channel.value * channel.side <= 0:
                _add_moments(channel, channel.open_squares, channel.open_moment)
                channel.open_squares = channel.open_moment = 0.0
                channel.side, channel.crossings = np.sign(channel.value), channel.crossings + 1
            square = channel.value**2
            _add_moments(channel, at_once * square, at_once * square**4)
            channel.open_squares += (1 - at_once) * square
            channel.open_moment += (1 - at_once) * square**4


@jit_inline
def _add_moments(channel: Any, squares: float, moment: float) -> None:
    channel.squares += squares
    channel.moment_above += moment * (channel.side > 0)
    channel.moment_below += moment * (channel.side < 0)


@jit_inline
def note_joint(normal: Normal) -> None:
    """Add the row's joint distance to its moment."""
    now = normal.now[0]
    now.joint_moment += now.joint**8
    now.joint_count += 1


@jit_inline
def note_peaks(normal: Normal) -> None:
    """Keep the furthest values of a run of alarms."""
    now = normal.now[0]
    now.joint_peak = max(now.joint_peak, now.joint)
    for j in range(len(normal.sensors)):
        for channel in normal.channels[j]:
            if abs(channel.value) > abs(channel.peak):
                channel.peak = channel.value


@jit_inline
def hold(normal: Normal) -> None:
    """Keep what an alarmed row would teach, in case its run of alarms joins the normal."""
    now = normal.now[0]
    add_row(normal, normal.held_sums)
    now.held, now.joint_held = now.held + 1, now.joint_held + now.joint**8
    for j in range(len(normal.sensors)):
        if not normal.sensors[j].gap:
            normal.sensors[j].held += 1
            for channel in normal.channels[j]:
                channel.held_squares += channel.value**2
                channel.held_above += max(channel.value, 0.0) ** 8
                channel.held_below += min(channel.value, 0.0) ** 8


@jit_inline
def drop_held(normal: Normal) -> None:
    """Forget what `hold` has kept."""
    now = normal.now[0]
    now.held = now.joint_peak = now.joint_held = 0.0
    for i in range(len(normal.held_sums)):
        fill(normal.held_sums[i, : i + 1], 0.0)
    for j in range(len(normal.sensors)):
        normal.sensors[j].held = 0.0
        for channel in normal.channels[j]:
            channel.peak = channel.held_squares = channel.held_above = channel.held_below = 0.0


@jit_inline
def remember(normal: Normal, detector: svdd.State, time: float, span: float) -> int:
    """Teach the row to the detector, and return its status.

    In a time series a full detector forgets the row that the others explain best, which has the
    largest diagonal entry of H⁻¹, so that rare states stay. Otherwise it forgets the oldest.
    """
    model, times, status = detector.now[0], normal.learned_at, DONE
    while span < np.inf and model.n > FEWEST_ROWS:
        first = oldest(detector.ids[: model.n])
        if not times[detector.ids[first] % len(times)] <= time - span:
            break
        status |= updates.forget(detector, first)
    updates.probe(detector, normal.place)
    if normal.now[0].serial and span == np.inf and model.n == model.window:
        detector.ids[argmax(detector.diagonal[: model.n])] = -1
    times[model.next_id % len(times)] = time
    return status | updates.learn(detector, normal.sums[:0])


@jit
def advance(k: Any, normal: Normal, time: float, learn: Any, normal_row: Any) -> None:
    """Make the row the last one: its past and, if `learn`, its profiles and records."""
    now, f, D = normal.now[0], normal.features, len(normal.sensors)
    past = 1 + D * (1 + now.seasons)
    if now.seasons and learn:
        _turn_slots(k, normal, time)
    for i in range(len(f) - 1, past + 2 * D - 1, -1):
        f[i] = f[i - D]
    for j in range(D):
        sensor, channel, value = normal.sensors[j], normal.channels[j, SEASONAL], f[1 + j]
        sane, usual = _tamed(sensor, channel, value, k.spike), _tamed(sensor, channel, value, 1.0)
        if len(f) > past:
            f[past + j] += k.short_rate * (sane - f[past + j])
            f[past + D + j] = sane
        sensor.day_sum, sensor.week_sum = sensor.day_sum + usual, sensor.week_sum + usual
        if not sensor.gap:
            if learn:
                _learn_value(sensor, value, normal_row)
            _count_run(k, sensor, value)
    now.day_rows, now.week_rows = now.day_rows + 1, now.week_rows + 1
    now.rows += 1


@jit_inline
def _tamed(sensor: Any, channel: Any, value: float, limits: float) -> float:
    """Bring a faulty value near the expected one, for it must not linger in the past or profiles.

    Where that would take it further from its mean, the fault is another sensor's.
    """
    near = value - channel.residual + evidence.clipped(channel, channel.residual, limits)
    return near if abs(near - sensor.middle) < abs(value - sensor.middle) else value


@jit_inline
def _learn_value(sensor: Any, value: float, normal_row: bool) -> None:
    if sensor.unit == 0 and value != 0:
        sensor.unit = abs(sensor.departure)
    reach, change = max(sensor.high - sensor.low, 1.0), abs(value - sensor.last)
    sensor.low = max(min(sensor.low, value), sensor.low - reach)
    sensor.high = min(max(sensor.high, value), sensor.high + reach)
    sensor.crossings += (value - sensor.middle) * (sensor.last - sensor.middle) < 0
    sensor.moves += value != 0
    rate = sensor.counter * (sensor.departure + sensor.centre)
    sensor.reversals = max(sensor.reversals + (4 if rate < 0 else -1), 0)
    if normal_row and change > expected.ROUNDING and not 0 < sensor.resolution < change:
        sensor.resolution = change


@jit_inline
def _count_run(k: Any, sensor: Any, value: float) -> None:
    sensor.readings += 1
    if value == sensor.last:
        sensor.run += 1
        return
    was_normal = sensor.run <= max(k.few, k.stuck * sensor.longest)
    if was_normal and sensor.low < sensor.last < sensor.high:
        sensor.longest = max(sensor.longest, sensor.run)
    sensor.run, sensor.last = 0, value


@jit_inline
def _turn_slots(k: Any, normal: Normal, time: float) -> None:
    """A slot learns its mean only once it is over, or it would follow the rows that it judges."""
    now, D, (day, week) = normal.now[0], len(normal.sensors), expected.slots(normal, time)
    if day != now.day_slot:
        line = normal.profiles[now.day_slot]
        rate = _visit(k, line, now.day_rows)
        for j in range(D):
            line[j] += rate * (normal.sensors[j].day_sum / max(now.day_rows, 1) - line[j])
            normal.sensors[j].day_sum = 0.0
        now.day_slot, now.day_rows = day, 0.0
    if week != now.week_slot:
        line = normal.profiles[now.week_slot]
        rate = _visit(k, line, now.week_rows)
        for j in range(D):
            line[j] += rate * (normal.sensors[j].week_sum / max(now.week_rows, 1) - line[j])
            normal.sensors[j].week_sum = 0.0
        now.week_slot, now.week_rows = week, 0.0


@jit_inline
def drop_day_slot(normal: Normal) -> None:
    """Keep the present slot's rows so far, which hold a gross fault, out of the daily profile.

    Taming holds back only some sensors. After a day's stop the profiles would disagree with each
    other, and the next working days would alarm.
    """
    normal.now[0].day_rows = 0.0
    for sensor in normal.sensors:
        sensor.day_sum = 0.0


@jit_inline
def _visit(k: Any, line: Floats, rows: float) -> float:
    line[-1] += rows > 0
    return max(k.profile_rate, 1 / line[-1]) if rows else 0.0


@jit
def study(k: Any, normal: Normal, lines: Floats, filled: Floats, features: Floats) -> None:
    """Take in normal lines, with the `filled` values in their gaps, and write their features."""
    for i in range(len(lines)):
        expected.compare(k, normal, lines[i], lines[max(i - 1, 0)], i)
        for j in range(len(normal.sensors)):
            if normal.sensors[j].gap:
                normal.features[1 + j] = filled[i, j]
        if np.isnan(normal.now[0].steps) and np.isnan(total(lines[i, :TIME])):
            expected.forget_past(normal)
        for j in range(len(normal.features)):
            features[i, j] = normal.features[j]
        advance(k, normal, lines[i, TIME], np.True_, np.True_)
        normal.now[0].next_row = i + 1


@jit
def calibrate(k: Any, normal: Normal, residuals: Floats) -> None:
    """Take the channels' first moments from residuals of shape (rows, 3, D); NaN is a gap."""
    for line in residuals:
        for j in range(len(normal.sensors)):
            sensor = normal.sensors[j]
            sensor.gap = np.isnan(line[0, j])
            for kind in range(len(line)):
                normal.channels[j, kind].residual = line[kind, j]
        evidence.weigh(k, normal, np.True_)
        note(normal, 1.0)
        for sensor in normal.sensors:
            sensor.readings += 1 - sensor.gap
