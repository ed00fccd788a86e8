"""A raw row's record, its place in the model's space, and checks on single sensors.

The checks catch what a distance cannot: a reading that has frozen, the first move of a constant
column, and a leap of a slow sensor, whose level the model all but ignores because it drifts.
"""

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.core.jit import jit, jit_inline
from streamsvm.core.monitor.state import ELAPSED, Design, State
from streamsvm.core.vectors import add, dot, fill

SMOOTHING = 0.25
SMOOTH_CLIP = 6.0  # scales; so that one spike soon leaves an average
FARTHEST = 1e6
STUCK_LEAST, STUCK_TIMES = 20, 8
"""A sensor is stuck after this many repeats, and this many times its longest normal run."""

PAUSE = 20.0  # usual intervals, after which a row is not compared with the one before
CALM = 8
_SWEEPS = 8
FINE, MOVED, STUCK = range(3)


@jit_inline
def record(s: State, x: Floats, elapsed: float, out: Floats) -> int:
    """Write a row's values with their lags, its changes and its time. Return its count of gaps."""
    now, d, D = s.now[0], len(x), len(s.average)
    before = s.recent[(now.seen - 1) % len(s.recent)]
    interval = elapsed - before[ELAPSED]
    joined = now.seen > 0 and not interval > PAUSE * now.interval > 0
    if now.seen > 0:
        now.interval += (
            0.1 * (min(interval, 4 * now.interval) - now.interval) if now.interval else interval
        )
    gaps = 0
    for j in range(D):
        # A lag is kept as a change, so that a wandering level is one slow column and not several.
        lag = (
            np.nan
            if j < d or not joined
            else x[j - d] - before[j - d]
            if d <= j < 2 * d
            else before[j - d]
        )
        out[j] = x[j] if j < d else lag
        out[D + j] = out[j] - before[j] if joined else np.nan
        gaps += j < d and x[j] != x[j]
    out[ELAPSED] = elapsed
    return gaps


@jit_inline
def smooth(s: State, design: Design, record: Floats) -> None:
    """Move the averages towards a row, and put them in its record."""
    D = len(s.average)
    scaled(design, record, s.z)
    for j in range(D):
        if design.per_scale[j] > 0:
            near = min(max(s.z[j], -SMOOTH_CLIP), SMOOTH_CLIP) / design.per_scale[j]
            s.average[j] += SMOOTHING * (design.centre[j] + near - s.average[j])
        elif record[j] == record[j]:
            s.average[j] = record[j]
        record[2 * D + j] = s.average[j]


@jit
def scaled(design: Design, values: Floats, z: Floats) -> None:
    """Write values in scales from the centre. A gap takes what the other columns imply."""
    gaps = False
    for j in range(len(z)):
        value = (values[j] - design.centre[j]) * design.per_scale[j]
        z[j] = min(max(value, -FARTHEST), FARTHEST) if value == value else 0.0
        gaps |= values[j] != values[j]
    for _ in range(_SWEEPS if gaps else 0):  # Gauss-Seidel towards the conditional mean
        for j in range(len(z)):
            if values[j] != values[j]:
                z[j] -= dot(z, design.precision[j]) / design.precision[j, j]


@jit
def embed(design: Design, record: Floats, z: Floats, u: Floats) -> None:
    """Write a record's place in the model's space. `z` is scratch."""
    D = len(z)
    fill(u, 0.0)
    for start in range(0, len(u), D):  # the values and, in a time series, their averages
        scaled(design, record[2 * start :], z)
        for j in range(D):
            add(u[start : start + D], z[j], design.whitening[j])
    for j in range(len(u)):
        u[j] *= design.gain[j]


@jit
def embed_all(design: Design, records: Floats, z: Floats, out: Floats) -> None:
    """Write the places of many records."""
    for i in range(len(records)):
        embed(design, records[i], z, out[i])


@jit_inline
def count_repeats(s: State, x: Floats) -> None:
    """Keep each sensor's runs of equal readings and of gaps."""
    for j in range(len(x)):
        s.absent[j] = s.absent[j] + 1 if x[j] != x[j] else 0
        if x[j] == s.last[j]:
            s.run[j] += 1
        elif x[j] == x[j]:
            # A run that alarmed and then ended teaches a little, in case such runs are normal.
            normal = s.now[0].warming > 0 or not _stuck(s, j)
            s.longest[j] = max(s.longest[j], s.run[j] if normal else 2 * s.longest[j] + 1)
            s.run[j], s.last[j] = 0, x[j]


@jit_inline
def _stuck(s: State, j: int) -> bool:
    return s.run[j] > max(STUCK_LEAST, STUCK_TIMES * s.longest[j])


@jit_inline
def check(s: State, design: Design, record: Floats) -> int:
    """Write each sensor's FINE, MOVED or STUCK to `s.suspect`, and return the worst."""
    worst, D = FINE, len(s.average)
    for j in range(len(s.last)):
        x, low, high = record[j], design.low[j], design.high[j]
        if x != x:
            s.suspect[j] = FINE
        elif design.per_scale[j] == 0:
            s.suspect[j] = MOVED if abs(x - design.centre[j]) > 0 else FINE
        else:
            outside = not low <= x <= high
            s.calm[j] = 0 if outside else s.calm[j] + 1
            if s.calm[j] > CALM or (not outside and abs(x - s.anchor[j]) < design.leap[j] / 2):
                s.anchor[j] = np.nan
            well_outside = max(low - x, x - high) > 0.15 * (high - low)
            if well_outside and abs(record[D + j]) > design.leap[j] and np.isnan(s.anchor[j]):
                s.anchor[j] = x - record[D + j]
            s.suspect[j] = STUCK if _stuck(s, j) else FINE if np.isnan(s.anchor[j]) else MOVED
        worst = max(worst, s.suspect[j])
    return worst
