"""Whether a sensor is in the habit of spiking, as the recent rows show.

Spikes that keep coming are part of a plant, and widen the limits. A lone one is a fault, and
teaches nothing. Once a habit has stopped, the limits that it widened fall again.
"""

import math

import numpy as np

from streamsvm.columns import forward_filled
from streamsvm.core.buffers import Floats
from streamsvm.core.monitor.expected import FARTHEST
from streamsvm.core.monitor.state import PLAIN, SUDDEN, TIME, Normal
from streamsvm.monitor.constants import k
from streamsvm.monitor.gaps import Flags, settled
from streamsvm.monitor.normal import GAUSSIAN, caution, set_limits

_FLAT = 1e-6  # in a column's unit: a lower spike is only rounding


def learn_peaks(normal: Normal, lines: Floats, age: int) -> None:
    """Learn the peaks of a brief run of alarms, as far as the earlier rows hold their like.

    The run began `age` rows before the end of the lines.
    """
    now, channels = normal.now[0], normal.channels
    limits = min(k.precedent * _precedents(normal, lines, age), k.gross)
    for side, sign in ("above", 1), ("below", -1):
        most = limits * channels[side] / caution(normal)  # which will widen the new limit again
        channels[f"moment_{side}"] += np.clip(sign * channels["peak"], 0, most) ** 8
    now.joint_moment += min(now.joint_peak, limits * now.joint_limit) ** 8
    # The spikes of a column that is otherwise constant are no measure of its least change.
    normal.sensors["resolution"][normal.sensors["moves"] < k.few] = 0.0
    set_limits(normal)


def forget_stopped(normal: Normal, lines: Floats) -> None:
    """Let limits that spikes have widened fade quickly, if nothing in the lines came near them."""
    channels, count = normal.channels, np.maximum(normal.sensors["count"], 1)[:, None]
    tail = ((channels["moment_above"] + channels["moment_below"]) / count) ** 0.125 / GAUSSIAN
    spiky = tail > k.spiky * np.sqrt(channels["squares"] / count)
    if not spiky.any():
        return
    holes = np.isnan(lines[:, :TIME])
    residuals = forward_filled(_residuals(normal, _values(normal, lines)), holes)
    changes = np.abs(np.diff(residuals, axis=0)).max(axis=0)
    stopped = k.gross * changes < np.maximum(channels["above"], channels["below"])[:, SUDDEN]
    kept = math.exp(-normal.now[0].fresh / k.wary_rows)  # of a limit
    for moment in channels["moment_above"], channels["moment_below"]:
        moment[spiky & stopped[:, None]] *= kept**8


def _precedents(normal: Normal, lines: Floats, age: int) -> int:
    """Count the earlier spikes that are like the highest one in the last `age` lines.

    Each sensor's values and residuals are counted apart, and the fewest decide. So a sensor that
    only shows its noise, which has hundreds, has no say.
    """
    values, watched = _values(normal, lines), normal.sensors["watched"] > 0
    series = np.hstack([values[:, watched], _residuals(normal, values)[:, watched]])
    heights = _spikes_among_readings(series, np.tile(np.isnan(lines[:, :TIME])[:, watched], 2))
    earlier, latest = heights[:-age], heights[-age:]
    height = latest[np.abs(latest).argmax(axis=0), range(latest.shape[1])]
    alike = k.alike * earlier * np.sign(height) > np.abs(height)
    counts = (alike[1:] & ~alike[:-1]).sum(axis=0)
    return int(counts[np.abs(height) > _FLAT].min(initial=len(lines)))


def _values(normal: Normal, lines: Floats) -> Floats:
    """Return the readings, or a counter's steps, in the state's units and with gaps filled."""
    sensors, readings, rows = normal.sensors, lines[:, :TIME], np.arange(len(lines))
    values = np.where(sensors["counter"], np.diff(readings, axis=0, prepend=np.nan), readings)
    values[sensors["counter"] * values < 0] = np.nan  # a reset
    unit = sensors["unit"]
    values = (values - sensors["centre"]).clip(-FARTHEST * unit, FARTHEST * unit)
    values /= np.where(unit > 0, unit, 1.0)
    for j in np.flatnonzero(np.isnan(values).any(axis=0)):
        known = ~np.isnan(values[:, j])
        values[:, j] = np.interp(rows, rows[known], values[known, j], right=0) if known.any() else 0
    features = np.column_stack([np.ones(len(values)), values])
    weights = normal.weights[PLAIN, :, : len(sensors) + 1]
    return settled(features, np.isnan(readings), weights)[:, 1:]


def _residuals(normal: Normal, values: Floats) -> Floats:
    """Return the PLAIN residuals, apart from their constant."""
    return values @ normal.weights[PLAIN, :, 1 : values.shape[1] + 1].T


def _spikes_among_readings(series: Floats, holes: Flags) -> Floats:
    """Return the `_spikes`, where a column with gaps is compared with its own readings alone."""
    heights, reach = _spikes(series), int(k.brief)
    for j in np.flatnonzero(holes.any(axis=0)):
        column, read = np.zeros(len(series)), ~holes[:, j]
        if read.any():
            column[read] = _spikes(np.pad(series[read, j], reach, "reflect"))
        heights[:, j] = column[reach:-reach]
    return heights


def _spikes(series: Floats) -> Floats:
    """Return how far each row stands out from both that are `brief` rows away. A step does not."""
    reach = int(k.brief)
    before, row, after = series[: -2 * reach], series[reach:-reach], series[2 * reach :]
    return row - np.clip(row, np.minimum(before, after), np.maximum(before, after))
