"""Judgements from the way that rows arrive: whether they are history, and whether they are late."""

import math
from dataclasses import dataclass, field

import numpy as np

from streamsvm.rows import Rows

BULK, CALM = 2000, 0.5
"""A backlog fills a pipe, so it comes this many cells at a time; it is over after so many seconds
without that."""

SPAN, LONGEST_CATCH_UP = 5.0, 600.0
"""Seconds over which the rows' times are compared with the clock, and after which a feed that is
still ahead of the run is taken as live all the same."""

SHORTEST_SILENCE, OVERDUE = 15.0, 3
"""A feed is silent after so many seconds, and so many times its routine pause."""

ACQUAINTED, UNKNOWN_SILENCE = 2.0, 3600.0
"""Until rows have come for so many seconds their pace is unknown, and silence takes so long."""

REMEMBERED = 30
"""A pause is remembered for this many times its length."""


class Backlog:
    """The rows that were waiting when a live input was opened."""

    def __init__(self, now: float) -> None:
        self._began, self._last_bulk, self._mark = now, now, (-math.inf, math.nan)

    def note(self, rows: Rows, now: float) -> None:
        """Take a batch into account."""
        if rows.X.size < BULK:
            return
        self._last_bulk, (then, time) = now, self._mark
        if rows.at is not None and now - then >= SPAN:
            self._mark = now, float(np.fmax.reduce(rows.at))
            if 0 < self._mark[1] - time < 2 * (now - then):  # a large feed, in step with the clock
                self._began = -math.inf

    def over(self, now: float) -> bool:
        """Say whether the run has caught up."""
        return now - self._last_bulk >= CALM or now - self._began >= LONGEST_CATCH_UP


@dataclass
class Pace:
    """When rows came. `limit` is the wait after the `last` that counts as silence."""

    last: float
    limit: float = UNKNOWN_SILENCE
    _first: float | None = None
    _pauses: list[tuple[float, float]] = field(default_factory=list)  # a length, and its end

    def arrive(self, now: float) -> None:
        """Note that rows came."""
        if self._first is None:
            self._first = now
        elif (pause := now - self.last) * OVERDUE > SHORTEST_SILENCE:
            self._pauses.append((pause, now))
        self.last, watched = now, now - self._first
        self._pauses = [(p, end) for p, end in self._pauses if now - end < REMEMBERED * p]
        longest, second, *_ = sorted([0.0, 0.0, *(p for p, _ in self._pauses)], reverse=True)
        # One long pause was an outage, unless the feed has done little else.
        routine = longest if longest * OVERDUE > watched else second
        if watched >= ACQUAINTED:
            self.limit = max(SHORTEST_SILENCE, OVERDUE * routine)


class Silences:
    """The pace of a feed, and of each of its keys.

    The keys' clock runs only while the feed delivers, so a dead feed is one silence, not one for
    each key.
    """

    def __init__(self, keys: list[str], now: float) -> None:
        self._feed, self._clock = Pace(now), 0.0
        self._keys = {key: Pace(0.0) for key in keys}

    def arrive(self, keys: list[str], now: float) -> None:
        """Note that rows came for these keys."""
        self._clock += min(now - self._feed.last, self._feed.limit / OVERDUE)
        self._feed.arrive(now)
        for key in keys:
            self._keys.setdefault(key, Pace(self._clock)).arrive(self._clock)

    def waits(self, now: float) -> dict[str | None, float]:
        """Return the seconds since a row, for each key that is silent; None is the whole feed."""
        if now - self._feed.last > self._feed.limit:
            return {None: now - self._feed.last}
        waits = ((key, self._clock - pace.last, pace.limit) for key, pace in self._keys.items())
        return {key: wait for key, wait, limit in waits if wait > limit}
