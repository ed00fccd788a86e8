"""The buffers of one monitor.

There are d sensors and, with their last changes as lags, D columns. The *record* of a row is its D
values, their changes since the row before, their moving averages, its score and its time.
"""

from typing import NamedTuple

import numpy as np

from streamsvm.core.buffers import Floats, Ints, Scalars, scalars

HOLD, LEARN, FROZEN = range(3)
SCORE, ELAPSED = -2, -1  # places in a record

SPAN = 20
"""Rows over which alarms are counted for a hold, and for which an alarmed row waits."""

NOW = scalars(
    policy=np.int64,
    rate=np.float64,
    hold_at=np.int64,  # this many alarms within SPAN rows
    mild_hold=np.int64,  # the lengths at which a hold is reviewed
    longest_hold=np.int64,
    span=np.float64,  # the window, if it is a duration
    seen=np.int64,  # rows recorded
    warming=np.int64,  # rows until the next start; 0 while running
    learned=np.int64,
    period=np.int64,  # rows learned between rebuilds
    unscaled=np.int64,  # readings learned since then of columns that have no scale yet
    rebuild_at=np.int64,
    calibrated=np.int64,  # scores added to `scores`
    held=np.int64,  # the length of the present run of alarms
    threshold=np.float64,  # for the last row
    interval=np.float64,  # the usual time between rows
    cursor=np.int64,
)
COUNTS = (
    "seen",
    "warming",
    "learned",
    "period",
    "unscaled",
    "rebuild_at",
    "calibrated",
    "held",
    "interval",
)
"""The part of NOW that is saved: the rest follows from the settings, or is scratch."""


class Design(NamedTuple):
    """What is normal for each column, and the map into the model's space."""

    centre: Floats
    per_scale: Floats  # 0 for a column that has not moved
    precision: Floats  # (D, D): the inverse of the correlation matrix
    whitening: Floats  # (D, D)
    gain: Floats  # on the whitened values and, in a time series, then on their whitened averages
    emphasis: Floats  # on each coordinate's part of the blame
    low: Floats  # the usual range
    high: Floats
    leap: Floats  # a change from one row to the next that is beyond the usual

    @property
    def serial(self) -> bool:
        """Whether the rows are taken as a time series."""
        return len(self.gain) > len(self.centre)


class State(NamedTuple):
    """Everything that the compiled monitor reads and writes, apart from the detector."""

    now: Scalars
    recent: Floats  # a ring of records: every row, by `seen`
    history: Floats  # a ring of records: the learned rows, by `learned`
    scores: Floats  # a ring: the scores that p-values are taken among
    alarmed: Ints  # a ring of SPAN: bit 1 for an alarm, bit 2 while that row waits to be learned
    average: Floats  # (D,)
    last: Floats  # (d,): the newest reading
    anchor: Floats  # the reading before a leap that has not been undone, or NaN
    calm: Ints  # rows within the usual range since then
    run: Ints  # repeats of the newest reading
    longest: Ints  # the longest run known to be normal
    absent: Ints  # rows since a reading
    suspect: Ints  # scratch: the result of the checks
    z: Floats  # scratch, (D,)
    u: Floats  # scratch, (2D,): a row in the model's space
    ranked: Floats  # scratch, as long as `scores`


SAVED = State._fields[1:-4]


def allocate(sensors: int, lags: int, recent: int, history: int, scores: int) -> State:
    """Return the state of a monitor that has seen nothing."""
    D = sensors * (lags + 1)
    rings = [np.zeros((recent, 3 * D + 2)), np.zeros((history, 3 * D + 2)), np.zeros(scores)]
    readings = [np.zeros(D), np.full(sensors, np.nan), np.full(sensors, np.nan)]
    counts = np.zeros((5, sensors), np.int64)
    return State._make(
        [
            np.zeros(1, NOW),
            *rings,
            np.zeros(SPAN, np.int64),
            *readings,
            *counts,
            np.zeros(D),
            np.zeros(2 * D),
            np.zeros(scores),
        ]
    )
