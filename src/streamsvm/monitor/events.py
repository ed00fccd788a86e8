"""Alarmed rows, missing sensors and outages, as events."""

import math
from collections import deque
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.features import DAY
from streamsvm.core.monitor.verdict import SCORE, SHARES
from streamsvm.monitor.constants import k

QUIET = int(k.few)
"""Rows without an alarm that end an event, and without a reading that make a sensor missing."""

MOST_EVENTS = 1000
LEADING = 3

OVERDUE = 3
"""A sensor that reports only now and then is missing after this many times its last wait."""

MOST_PAUSES, LONGEST_ROUTINE, PUNCTUAL = 8, 4 * DAY, 3600.0
"""A pause of under four days is routine if an earlier one began and ended at the same hours."""


@dataclass
class Event:
    """Something that an operator should know of.

    Attributes
    ----------
    kind : str
        "alarm"; "missing", for a sensor that stopped reporting; "outage", when the times jumped;
        "new normal", when the monitor adapted to a lasting change; or "accepted".
    start, end : int
        The ids of the first and last row; of an outage, the row after it.
    start_time, end_time : float or None
        Their times in seconds since 1970, if times were given.
    alarms : int
        The alarmed rows among them.
    peak, peak_score : int, float or None
        The row with the highest score, and that score.
    sensors : list of (name, share)
        The leading sensors, each with its share of all the alarmed rows' scores. A sensor without
        a name has its position, from 0.
    severity : float
        Higher is worse: the peak score × (1 + log₁₀ of the alarmed rows). For a missing sensor or
        an outage it is 1 + log₁₀ of the rows lost, and 0 for the other kinds.
    open : bool
        Whether it still lasts. An alarm that the monitor has adapted to stays open until its
        leading sensor returns, or it is accepted.
    reading, expected : float or None
        What the leading sensor read at the peak, and what it should have. An expected angle is
        within half a turn of the reading: beside 350, an expected 1 is 361.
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
    severity: float = 0.0
    open: bool = False
    reading: float | None = None
    expected: float | None = None


@dataclass
class _Alarm:
    """The event that alarmed rows are being added to."""

    event: Event
    shares: Floats  # summed over its rows, by their scores; a spike must not outweigh a long fault
    at_peak: Floats  # the readings, and the expected ones

    def described(self, names: Sequence[Hashable]) -> Event:
        event, shares = self.event, self.shares / self.shares.sum()
        order = np.argsort(-shares, kind="stable")[:LEADING].tolist()
        sensors = [(names[j], float(shares[j])) for j in order if shares[j] >= shares.max() / 4]
        reading, expected = map(_known, self.at_peak[:, order[0]].tolist())
        severity = (event.peak_score or 0.0) * _for_length(event.alarms)
        return replace(
            event, sensors=sensors, severity=severity, reading=reading, expected=expected
        )


@dataclass
class Log:
    """The newest finished events, and those that are still open.

    Attributes
    ----------
    absent : ndarray
        Each column's rows since a reading.
    finished : deque of Event
        In the order in which they ended.
    missing, standing : dict
        By sensor: its open "missing" event, and its alarm that the monitor has adapted to.
    """

    _names: Sequence[Hashable]
    absent: Ints
    finished: deque[Event] = field(default_factory=lambda: deque(maxlen=MOST_EVENTS))
    missing: dict[int, Event] = field(default_factory=dict)
    standing: dict[int, Event] = field(default_factory=dict)
    _alarm: _Alarm | None = None
    _pauses: list[tuple[float, float]] = field(default_factory=list)
    _waits: dict[int, tuple[int, int]] = field(default_factory=dict)  # a reading's row, its wait

    def events(self, row: int, time: float) -> list[Event]:
        """Return copies of all events as of the last row, by their start."""
        self.pass_to(row + 1)
        lasting = [replace(e, end=row, end_time=_known(time)) for e in self.standing.values()]
        lasting += [self._alarm.described(self._names)] if self._alarm else []
        still_open = [replace(event, open=True) for event in (*lasting, *self.missing.values())]
        return sorted([*map(replace, self.finished), *still_open], key=lambda event: event.start)

    def alarm(self, row: int, time: float, readings: Floats, line: Floats) -> None:
        """Add an alarmed row, given its line of the compiled monitor's output."""
        self.pass_to(row)
        score, count = line.item(SCORE), len(self._names)
        shares, expected = line[SHARES:].reshape(2, -1)[:, :count]
        if self._alarm is None:
            self._alarm = _Alarm(Event("alarm", row, row, _known(time)), np.zeros(count), shares)
        event = self._alarm.event
        event.end, event.end_time, event.alarms = row, _known(time), event.alarms + 1
        self._alarm.shares += min(score, k.gross) * shares
        if event.peak_score is None or score > event.peak_score:
            event.peak, event.peak_score = row, score
            self._alarm.at_peak = np.array([readings[:count], expected])

    def pass_to(self, row: float) -> None:
        """End the alarm under way if it has been quiet for long enough before this row."""
        if self._alarm and row - self._alarm.event.end > QUIET:
            self.finished.append(self._alarm.described(self._names))
            self._alarm = None

    def adapted(self, row: int, time: float) -> int:
        """Keep the alarm under way open until its leading sensor returns, and return that."""
        assert self._alarm is not None
        event, sensor = self._alarm.described(self._names), int(self._alarm.shares.argmax())
        self._alarm, first = None, self.standing.setdefault(sensor, event)
        if first is not event:  # the same change has gone further
            worse = max(first, event, key=lambda each: each.peak_score or 0.0)
            alarms = first.alarms + event.alarms
            self.standing[sensor] = replace(
                worse,
                start=first.start,
                start_time=first.start_time,
                alarms=alarms,
                severity=(worse.peak_score or 0.0) * _for_length(alarms),
            )
        self._mark("new normal", row, time, event.sensors)
        return sensor

    def returned(self, row: int, time: float, displaced: Collection[int]) -> None:
        """End the standing alarms of all sensors but those that are still displaced."""
        self.pass_to(row)
        for sensor in [j for j in self.standing if j not in displaced]:
            self.finished.append(replace(self.standing.pop(sensor), end=row, end_time=_known(time)))

    def accepted(self, row: int, time: float) -> None:
        """End every alarm, and note that with the sensors that were behind the newest."""
        alarms = [e for e in self.events(row, time) if e.open and e.kind == "alarm"]
        self.returned(row, time, ())
        self.pass_to(math.inf)
        self._mark("accepted", row, time, alarms[-1].sensors if alarms else [])

    def gaps(self, row: int, time: float, gaps: NDArray[np.bool_]) -> None:
        """Follow the columns that have no reading in a row."""
        self.pass_to(row)
        absent = (self.absent + 1) * gaps[: len(self.absent)]
        for j in np.flatnonzero((self.absent >= QUIET / OVERDUE) & (absent == 0)).tolist():
            self._waits[j] = int(row), self.absent.item(j)
        self.absent = absent
        for j in [j for j in self.missing if absent[j] == 0]:
            self.finished.append(self.missing.pop(j))
        for j in np.flatnonzero(absent >= QUIET).tolist():
            read_at, wait = self._waits.get(j, (0, 0))
            if read_at == row - absent[j] and absent[j] < OVERDUE * wait:
                continue
            first = Event("missing", row, row, _known(time), sensors=[(self._names[j], 1.0)])
            event = self.missing.setdefault(j, first)
            event.end, event.end_time, event.severity = row, _known(time), _for_length(absent[j])

    def pause(self, row: int, start: float, end: float, step: float) -> None:
        """Note that no row came between two times, before this one, unless that is routine."""
        routine = end - start < LONGEST_ROUTINE and any(
            abs((start - first + DAY / 2) % DAY - DAY / 2) < PUNCTUAL
            and abs(end - start - (last - first)) < min(PUNCTUAL, (end - start) / 10)
            for first, last in self._pauses
        )
        if not routine:
            self._pauses = [*self._pauses[1 - MOST_PAUSES :], (start, end)]
            self.pass_to(row)
            severity = _for_length((end - start) / step)
            self.finished.append(Event("outage", row, row, start, end, severity=severity))

    def _mark(
        self, kind: str, row: int, time: float, sensors: list[tuple[Hashable, float]]
    ) -> None:
        self.finished.append(Event(kind, row, row, _known(time), _known(time), sensors=sensors))


def _for_length(rows: float) -> float:
    return 1 + math.log10(rows)


def _known(value: float) -> float | None:
    return None if math.isnan(value) else value
