"""Alarmed rows, grouped into events."""

import math
from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from streamsvm.core.buffers import Floats, Ints

QUIET = 20
"""Rows without an alarm that end an event, and without a reading that make a sensor missing."""

MOST_EVENTS = 1000
LEADING = 3


@dataclass
class Event:
    """Something that an operator should know of.

    Attributes
    ----------
    kind : str
        "alarm"; "missing", for a sensor that stopped reporting; "new normal", when the monitor took
        the present as normal by itself; or "accepted", when it was told to.
    start, end : int
        The ids of the first and last row.
    start_time, end_time : float or None
        Their times in seconds since 1970, if times were given.
    alarms : int
        The alarmed rows among them.
    peak, peak_score : int, float or None
        The row with the highest score, and that score.
    sensors : list of (name, share)
        The leading sensors, each with its mean share of the alarmed rows' scores. A sensor without
        a name has its position, from 0.
    """

    kind: str
    start: int
    end: int
    start_time: float | None = None
    end_time: float | None = None
    alarms: int = 0
    peak: int | None = None
    peak_score: float | None = None
    sensors: list[tuple[Hashable, float]] = field(default_factory=list)


@dataclass
class Log:
    """The newest finished events, and those that are still open.

    Attributes
    ----------
    finished : deque of Event
        In the order in which they ended.
    """

    _names: Sequence[Hashable]
    finished: deque[Event] = field(default_factory=lambda: deque(maxlen=MOST_EVENTS))
    missing: dict[int, Event] = field(default_factory=dict)
    _open: list[Event] = field(default_factory=list)
    _shares: Floats = field(default_factory=lambda: np.zeros(0))

    def events(self) -> list[Event]:
        """Return copies of all events, by their start."""
        every = [*self.finished, *map(self._named, self._open), *self.missing.values()]
        return sorted(map(replace, every), key=lambda event: event.start)

    def alarm(self, row: int, time: float, score: float, shares: Floats) -> None:
        """Add an alarmed row."""
        self.pass_to(row)
        if not self._open:
            self._open = [Event("alarm", row, row, _known(time))]
            self._shares = np.zeros(len(shares))
        event = self._open[0]
        event.end, event.end_time, event.alarms = row, _known(time), event.alarms + 1
        self._shares += shares
        if event.peak_score is None or score > event.peak_score:
            event.peak, event.peak_score = row, score

    def pass_to(self, row: float) -> None:
        """End the open event if it has been quiet for long enough before this row."""
        if self._open and row - self._open[0].end > QUIET:
            self.finished.append(self._named(self._open.pop()))

    def new_normal(self, kind: str, row: int, time: float) -> None:
        """End the open event, and note a new normal with the sensors that were behind it."""
        self.pass_to(row)
        sensors = self._named(self._open[0]).sensors if self._open else []
        self.pass_to(math.inf)
        self.finished.append(Event(kind, row, row, _known(time), _known(time), sensors=sensors))

    def gaps(self, row: int, time: float, absent: Ints) -> None:
        """Follow the sensors that have been without a reading for these counts of rows."""
        self.pass_to(row)
        for j in [j for j in self.missing if absent[j] == 0]:
            self.finished.append(self.missing.pop(j))
        for j in np.flatnonzero(absent >= QUIET).tolist():
            first = Event("missing", row, row, _known(time), sensors=[(self._names[j], 1.0)])
            event = self.missing.setdefault(j, first)
            event.end, event.end_time = row, _known(time)

    def _named(self, event: Event) -> Event:
        shares = self._shares / event.alarms
        order = np.argsort(-shares, kind="stable")[:LEADING].tolist()
        sensors = [
            (self._names[j], float(shares[j])) for j in order if shares[j] >= shares.max() / 4
        ]
        return replace(event, sensors=sensors)


def _known(time: float) -> float | None:
    return None if math.isnan(time) else time
