"""Every number that shapes the monitor's behaviour.

`python -m benchmarks.ablation` shows what each is worth, on data that it was not chosen on.
"""

from typing import Any

import numpy as np

from streamsvm.core.buffers import scalars

VALUES = {
    # The regressions.
    "memory": 10_000,  # rows over which sums and moments fade
    "growth": 0.5,  # they are solved again when the rows have grown by this share,
    "renewal": 512,  # or by this many
    "ridge": 11.0,  # against many sensors in few rows
    "mix": 0.3,
    "side": 0.2,
    "width": 0.5,
    "profile_rate": 0.125,
    # The channels.
    "short_rate": 0.125,
    "long_rate": 0.04,
    "spike": 2.0,  # limits at which a value is clipped before it enters an average
    # Their limits, in standard deviations if the channel is Gaussian.
    "seasonal_limit": 5.5,
    "sudden_limit": 3.55,
    "average_limit": 4.3,
    "plain_limit": 3.25,
    "shift_limit": 4.0,
    "long_limit": 4.3,
    "activity_limit": 6.0,
    "breadth": 0.45,  # their squares grow by this share each time that the sensors grow by e
    "chance": 1e-4,  # how seldom a Gaussian channel may pass its limit, for each row
    "caution": 19.0,  # and they grow by this over the times that the channel has crossed zero
    "at_once": 0.02,  # the share of an excursion that is learned before it is over
    "brief_clip": 2.7,  # limits at which an alarmed row is clipped for the moments
    "resolution": 0.8,  # no limit is under this share of a sensor's least change
    # Other evidence.
    "jump": 1.5,  # a SUDDEN ratio from which a jump is held on to
    "record": 0.03,  # a record broken by this share of the range, for each sensor, alarms
    "stuck": 8.0,  # times the longest normal run
    "stuck_score": 5.0,
    "parsimony": 0.45,  # blame favours the sensor that needs the least fault, for its range
    "reset": 3.0,  # usual steps by which a counter must fall to have been reset
    "pause": 20.0,  # usual intervals that make an outage
    # The detector.
    "joint_limit": 1.8,  # over the usual distance from its rows
    "residual_gain": 0.5,  # of a residual at its limit, beside a standard deviation of the value
    "thinning": 4,  # it learns one row in this many
    # Runs of alarms.
    "few": 20,  # quiet rows that end one; also the fewest rows from which anything is concluded
    "brief": 20,
    "long_clip": 1.3,
    "hysteresis": 0.87,  # the threshold while it lasts
    "wariness": 0.007,  # each raises the threshold by this,
    "wary_rows": 3000,  # for about this long
    "gross": 4.0,  # a mean score under this is mild,
    "mild_hold": 400,  # and joins the normal after this many rows
    "longest_hold": 1000,  # any other then becomes an operating state
    "least_rows": 100,  # from which a state is learned after `accept`
    "returned": 0.5,  # the ratio under which a sensor is back to what it was
}

TABLE = np.array([tuple(VALUES.values())], scalars(**dict.fromkeys(VALUES, np.float64)))
"""The same, as compiled code takes them."""

k: Any = TABLE[0]
