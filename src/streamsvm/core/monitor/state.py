"""The buffers of a monitor: one `Stream`, and a `Normal` for each operating state.

There are D columns. A column's *value* is its reading, or for a counter its rate, less a centre and
in a unit that are both fixed when the state is first learned. The *features* of a row are

    1, the values, their profiles by day and by week, their moving averages, their earlier values

and each sensor has three ridge regressions on a leading part of them, so three *residuals*:

    PLAIN      given the other columns: the long-lived reference, which shows wear
    SEASONAL   given the profiles too: this is the expected value that users see
    SUDDEN     given the recent past too, which shows the onset of a fault
"""

from typing import NamedTuple

import numpy as np

from streamsvm.core.buffers import Floats, Scalars, scalars

HOLD, LEARN, FROZEN = range(3)

PLAIN, SEASONAL, SUDDEN = range(3)
"""The residuals, which are also the first three channels. Five more follow from them."""

PLAIN_SHORT, SEASONAL_SHORT, ACTIVITY, PLAIN_LONG, SEASONAL_LONG = range(3, 8)
CHANNELS = 8
SOURCE = (PLAIN, SEASONAL, SUDDEN, PLAIN, SEASONAL, SUDDEN, PLAIN, SEASONAL)
"""The residual of each channel. SHORT and LONG are its moving averages, and ACTIVITY
the usual size of its changes."""

JUMPED, RECORD, STUCK = range(CHANNELS, CHANNELS + 3)
"""Beside the channels, what else can be the reason for a sensor's ratio."""

TIME, STRANGE = -2, -1  # places in a line of `Stream.recent`, after the D readings

STREAM = scalars(
    policy=np.int64,
    rate=np.float64,
    level=np.float64,  # the threshold that goes with the rate
    span=np.float64,  # the window, if it is a duration
    seen=np.int64,  # rows with any reading
    warming=np.int64,  # rows until a state is learned from them; 0 while running
    wariness=np.float64,  # the share by which recent events have raised the threshold
    age=np.int64,  # rows since the present run of alarms began; 0 without one
    alarms=np.int64,  # the alarmed rows among them
    log_scores=np.float64,  # the sum of their scores' logarithms
    quiet=np.int64,  # rows since an alarm
    others=np.int64,  # operating states beside the present one
    answer=np.int64,  # to UNFAMILIAR; see `verdict`
    changeover=np.int64,  # rows in a row that lay between two states
    displaced=np.int64,  # sensors that have yet to return to the reference
    cursor=np.int64,
)

NORMAL = scalars(
    seasons=np.int64,  # 2 with profiles, else 0
    serial=np.int64,  # whether the rows are a time series
    step=np.float64,  # the usual time between rows, or NaN
    day_slots=np.int64,
    day_slot=np.int64,  # the lines of `profiles` that are being filled, and their rows so far
    week_slot=np.int64,
    day_rows=np.float64,
    week_rows=np.float64,
    steps=np.float64,  # from the last row to this one; NaN if that one tells nothing
    next_row=np.int64,  # the value of `seen` that would follow on from this state's last row
    jumped=np.int64,  # whether any sensor has a jump that still stands
    rows=np.int64,  # judged, or learned from at the start
    fresh=np.int64,  # learned since the last renewal
    due=np.int64,
    joint=np.float64,  # the row's distance from the detector's rows
    joint_limit=np.float64,
    joint_moment=np.float64,
    joint_peak=np.float64,
    joint_held=np.float64,
    joint_count=np.float64,
    held=np.float64,  # rows in `held_sums`
)

SENSOR = scalars(
    context=np.int64,
    sine=np.int64,  # of an angle's cosine: the column of its sine; else 0
    watched=np.int64,  # neither context, nor short of readings
    centre=np.float64,
    unit=np.float64,  # 0 until a constant column first moves
    counter=np.float64,  # its direction, or 0 for any other column
    reversals=np.int64,  # small steps against that direction
    readings=np.int64,
    moves=np.int64,  # learned rows away from the centre
    middle=np.float64,  # the mean
    spread=np.float64,
    crossings=np.float64,  # of the mean
    resolution=np.float64,  # the least change seen
    low=np.float64,  # the records
    high=np.float64,
    day_sum=np.float64,
    week_sum=np.float64,
    last=np.float64,
    run=np.int64,  # repeats of the last value
    longest=np.int64,  # the longest normal run
    activity=np.float64,
    usual_activity=np.float64,
    anchor=np.float64,  # the SEASONAL residual before a jump that has not been undone
    jump=np.float64,  # 0 without one
    jump_ratio=np.float64,
    count=np.float64,  # of the rows in its channels' moments
    held=np.float64,
    value_gain=np.float64,  # into the detector's space
    residual_gain=np.float64,
    displaced=np.int64,  # in a reference: rows for which it must still fit to have returned
    # Of the row in hand.
    gap=np.int64,
    departure=np.float64,  # the reading or rate, less the centre
    expected=np.float64,
    ratio=np.float64,
    reason=np.int64,
)

CHANNEL = scalars(
    residual=np.float64,  # of the row in hand, in the first three
    value=np.float64,
    calm=np.float64,  # the value before any jump that still stands
    side=np.float64,  # the sign of the excursion under way
    crossings=np.float64,
    below=np.float64,  # the limits, both positive
    above=np.float64,
    spread=np.float64,  # of the residual, within the learned rows
    blame=np.float64,  # per unit of the value
    squares=np.float64,  # sums of second powers, and of eighth powers on either side
    moment_below=np.float64,
    moment_above=np.float64,
    open_squares=np.float64,  # the same for the excursion under way
    open_moment=np.float64,
    peak=np.float64,  # the furthest value in the present run of alarms
    held_squares=np.float64,  # and the sums over it
    held_below=np.float64,
    held_above=np.float64,
)


class Stream(NamedTuple):
    """What a monitor knows of its input, whatever the operating state."""

    now: Scalars
    recent: Floats  # a ring, by `seen`: readings, time, and whether the row was strange


class Normal(NamedTuple):
    """What is normal in one operating state, apart from its detector."""

    now: Scalars
    sensors: Scalars  # (D,)
    channels: Scalars  # (D, CHANNELS)
    features: Floats  # (F,)
    weights: Floats  # (3, D, F): a residual is a line of these times the features
    sums: Floats  # (F, F): the lower triangle of Σ features·featuresᵀ over the learned rows
    held_sums: Floats  # the same over the present run of alarms
    profiles: Floats  # (slots, D + 1): the usual values in each slot, and its count of visits
    place: Floats  # (2D,): the row in the detector's space
    learned_at: Floats  # a ring, by the detector's ids
