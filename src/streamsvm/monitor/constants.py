"""Every number that shapes the monitor's behaviour.

`python -m benchmarks.monitor.ablation` shows what they are worth, on data that was set aside.
"""

from typing import Any

import numpy as np

from streamsvm.core.buffers import scalars

VALUES = {
    # The regressions.
    "memory": 15_000,  # rows over which sums and moments fade
    "growth": 0.75,  # they are solved again when the rows have grown by this share,
    "renewal": 512,  # or by this many
    "ridge": 20.0,  # against many sensors in few rows
    "profile_rate": 0.04,  # for each visit to a slot
    "profile_worth": 0.9,  # profiles are used if they cut a residual to this share
    # The channels.
    "short_rate": 0.24,
    "long_rate": 0.075,
    "spike": 2.5,  # limits at which a value is clipped before it enters an average
    # Their limits, in standard deviations if the channel is Gaussian.
    "seasonal_limit": 5.5,
    "sudden_limit": 3.85,
    "short_limit": 3.55,  # of the PLAIN residual's short average
    "long_limit": 5.1,  # of the other averages
    "activity_limit": 6.0,
    "other_side": 0.1,  # the share of a limit's moment that comes from both sides
    "breadth": 0.4,  # squared limits grow by this share each time that the sensors grow by e
    "chance": 1e-4,  # how seldom a Gaussian channel may pass its limit, for each row
    "caution": 13.0,  # limits grow by this over the times that a channel has crossed zero,
    "own_crossings": 0.5,  # with this weight on its own crossings, and the rest on its residual's
    "at_once": 0.01,  # the share of an excursion that is learned before it is over
    "resolution": 0.8,  # no limit is under this share of a sensor's least change
    # Other evidence.
    "jump": 1.5,  # a SUDDEN ratio from which a jump is held on to
    "record": 0.04,  # a record broken by this share of the range, for each sensor, alarms
    "stuck": 8.0,  # times the longest normal run
    "stuck_score": 5.0,
    "parsimony": 0.15,  # blame favours the sensor that needs the least fault, for its range
    "reset": 3.0,  # usual steps by which a counter must fall to have been reset
    "pause": 20.0,  # usual intervals after which the last row tells nothing of the next
    # The detector.
    "joint_limit": 1.8,  # over the usual distance from its rows
    "gamma": 0.5,  # over that of `gamma="median"`
    "residual_gain": 0.5,  # of a residual at its limit, beside a standard deviation of the value
    "thinning": 4,  # it learns one row in this many
    # Runs of alarms.
    "few": 20,  # quiet rows that end one; also the fewest rows from which anything is concluded
    "hysteresis": 0.85,  # the threshold while it lasts
    "wariness": 0.01,  # each raises the threshold by this,
    "wary_rows": 3000,  # for about this long; a habit that has stopped fades as fast
    "gross": 4.0,  # a mean score under this is mild,
    "mild_hold": 115,  # and joins the normal after this many rows times its square
    "longest_hold": 1000,  # any other then becomes an operating state
    "least_rows": 100,  # from which a state is learned after `accept`
    "returned": 0.5,  # the ratio under which a sensor is back to what it was
    # Habits.
    "brief": 3,  # a run of up to this many alarms has its peak learned,
    "precedent": 1.5,  # clipped to this many limits for each like spike in the recent rows
    "alike": 3.0,  # an earlier spike is like it unless it is this many times lower
    "spiky": 2.0,  # spikes set a limit that is this many times a Gaussian channel's
}

TABLE = np.array([tuple(VALUES.values())], scalars(**dict.fromkeys(VALUES, np.float64)))
"""The same, as compiled code takes them."""

k: Any = TABLE[0]
