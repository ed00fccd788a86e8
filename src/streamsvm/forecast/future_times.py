"""The times of rows that are yet to come."""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from dateutil.relativedelta import relativedelta

from streamsvm.core.buffers import Floats
from streamsvm.times import DAY, EPOCH

_LATEST_STEPS = 50  # which tell the usual one
_MONTH = 365.25 / 12 * DAY


def steps_ahead(times: Floats, step: float, ahead: Any) -> Any:
    """Return how many steps after the last of these times lie the rows so many `ahead` of it.

    A series passes over the times of the week at which it has had no row for four weeks or, if
    it is shorter, the times of day without one for three days; but not if rows are often absent.
    """
    span = times[-1] - times[0]
    cycle, visits = (7 * DAY, 4) if span >= 28 * DAY else (DAY, 3)
    slots = round(cycle / step)
    if span < visits * cycle or slots < 2 or abs(slots * step - cycle) > 0.05 * step:
        return ahead
    places = np.unique(np.round((times[times > times[-1] - visits * cycle] - times[-1]) / step))
    open_slots = np.unique(places % slots)
    if len(places) < 0.8 * visits * len(open_slots):
        return ahead
    cycles, place = np.divmod(np.asarray(ahead, int), len(open_slots))
    return slots * cycles + open_slots[place]


def continued(times: Floats, rows: Floats, ahead: Any) -> Floats:
    """Return the times so many rows after the last of these rows; NaN if that is unknown.

    Steps of whole months keep the day of the month, or its last day.
    """
    steps = (np.diff(times) / np.diff(rows))[-_LATEST_STEPS:]
    if not (steps > 0).any():
        return np.full(len(ahead), np.nan)
    step = np.sort(steps[steps > 0])[np.count_nonzero(steps > 0) // 2]
    months = round(step / _MONTH)
    even = len(steps) > 3 and np.ptp(steps) == 0  # every 4 weeks or 30 days, say
    if not months or abs(step / _MONTH - months) > 0.1 or even or abs(times[-1]) > 1e11:
        return np.asarray(times[-1] + step * steps_ahead(times, step, ahead), float)
    last = EPOCH.replace(tzinfo=UTC) + timedelta(seconds=times[-1])
    ends = all(datetime.fromtimestamp(t + DAY, UTC).day == 1 for t in times[-3:].tolist())
    later = (
        last + relativedelta(months=months * k, day=31 if ends else None) for k in ahead.tolist()
    )
    return np.array([moment.timestamp() for moment in later])
