"""Monitor a stream batch by batch, and keep count of its alarms and events."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsvm.columns import numbers
from streamsvm.core.buffers import Floats
from streamsvm.errors import InputError
from streamsvm.monitor.events import MOST_EVENTS, QUIET, Event
from streamsvm.monitor.highlights import Highlights
from streamsvm.monitor.monitor import Monitor, Verdict
from streamsvm.monitor.truth import Detection
from streamsvm.rows import Rows, joined


class Results(NamedTuple):
    """An array for each of `MonitorJob.COLUMNS`, and three more."""

    score: Floats
    p_value: Floats
    alarm: NDArray[np.bool_]
    status: NDArray[np.str_]
    cause: NDArray[np.str_]
    reading: Floats
    expected: Floats
    threshold: Floats
    truth: Floats
    all_expected: Floats  # a column for each sensor


@dataclass
class Tally:
    """Counts over the rows so far. Adding two gives the tally of both jobs.

    Attributes
    ----------
    statuses, causes : Counter
        The rows by their status, and the alarmed rows by their leading sensor.
    """

    statuses: Counter[str] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)
    events: Highlights = field(default_factory=Highlights)
    detection: Detection = field(default_factory=Detection)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(value + vars(other)[name] for name, value in vars(self).items()))

    @property
    def rows(self) -> int:
        """All rows."""
        return self.statuses.total()

    @property
    def scored(self) -> int:
        """The rows that have a score."""
        return self.rows - sum(
            self.statuses[status] for status in ("warmup", "missing", "changeover")
        )

    @property
    def alarms(self) -> int:
        """The rows that alarmed."""
        return self.causes.total()

    def leading_sensors(self, count: int) -> dict[str, float]:
        """Return the sensors that led most often, each with its share of the alarmed rows."""
        ranked = sorted(self.causes, key=lambda name: (-self.causes[name], name))
        return {name: self.causes[name] / self.alarms for name in ranked[:count]}

    def count(self, results: Results) -> None:
        """Add a batch."""
        self.statuses.update(results.status.tolist())
        self.causes.update(results.cause[results.alarm].tolist())
        self.detection.count(results.score, results.alarm, results.truth)


class Glance(NamedTuple):
    """How a monitor stands. `ended` counts events; `worst` is the worst of those."""

    rows: int
    scored: int
    alarms: int
    ended: int
    worst: Event | None
    open: list[Event]


class MonitorJob:
    """A new `Monitor` with its sensors' names and its tally. How rows are batched changes nothing.

    A row's ``y`` is only what its verdict is judged against: 0 if it is normal, a positive number
    if it is faulty, and NaN if that is unknown.
    """

    COLUMNS = Results._fields[:7]

    monitor: Monitor
    names: list[str]
    tally: Tally
    _ended: list[Event]

    def __init__(self, monitor: Monitor, names: Sequence[str]) -> None:
        self.monitor, self.names, self.tally = monitor, list(names), Tally()
        self._ended = []

    def step(self, rows: Rows) -> Results:
        """Return the results of the next rows, one for each."""
        truth = np.full(len(rows.X), np.nan) if rows.y is None else rows.y
        if len(wrong := np.flatnonzero(truth < 0)):
            raise InputError(
                f"Row {self.tally.rows + wrong[0] + 1:,} has the truth {truth[wrong[0]]:g}; "
                "write 0 for a normal row and 1 for a faulty one."
            )
        # The monitor keeps MOST_EVENTS. In QUIET rows, each sensor can end a gap and a standing
        # alarm, other alarms can end two, and each row can follow an outage.
        most = 2 * len(self.names) + 2 + (0 if rows.at is None else QUIET)
        size = max(1, QUIET * (MOST_EVENTS // most - 1))
        verdicts, events = [], []
        for part in list(rows.batches(size)) or [rows]:
            verdicts.append(self.monitor.stream(part.X, part.at))
            events += self.monitor.take_finished_events()
        return self._counted(joined(verdicts), rows.X, truth, events)

    def blank(self, count: int, status: str) -> Results:
        """Return results for rows that were not run."""
        unknown, quiet = np.full(count, np.nan), np.zeros(count, bool)
        words = np.full(count, status), np.full(count, "")
        wide = np.full((count, len(self.names)), np.nan)
        return Results(unknown, unknown, quiet, *words, unknown, unknown, unknown, unknown, wide)

    def accept(self) -> list[Event]:
        """Take the present as normal, if an alarm is open. So asking twice does no harm."""
        earlier = len(self._ended)
        if any(event.open and event.kind == "alarm" for event in self.monitor.events):
            self.monitor.accept()
            self._note(self.monitor.take_finished_events())
        return self._ended[earlier:]

    def brought_in_line(self, tree: dict[str, Any]) -> dict[str, Any]:
        """Return a saved job with the names and the false-alarm rate of this one."""
        rate = self.monitor.false_alarm_rate
        if tree["monitor"]["parameters"]["false_alarm_rate"] != rate:
            monitor = Monitor.restore(tree["monitor"])
            monitor.false_alarm_rate = rate
            tree = tree | {"monitor": monitor.export()}
        return tree | {"names": self.names}

    def take_events(self) -> list[Event]:
        """Return the events that ended since the last call. Their rows count from 1."""
        ended, self._ended = self._ended, []
        return ended

    def glance(self) -> Glance:
        """Return the counts, and the events that are open. Their rows count from 1."""
        tally, events = self.tally, self.tally.events
        worst = next((event for event in events.worst if not event.open), None)
        lasting = [self._named(event) for event in self.monitor.events if event.open]
        ended = events.counts.total() - events.still_open
        return Glance(tally.rows, tally.scored, tally.alarms, ended, worst, lasting)

    def summary(self) -> dict[str, Any]:
        """Describe the monitor, and count the events that it has handed over too."""
        facts, glance = self.monitor.summary(), self.glance()
        return facts | ({"events": glance.ended + len(glance.open)} if "events" in facts else {})

    def finish(self, steps: int = 0) -> Results:
        """End the input, and hand over the events that are still open. The results have no rows."""
        X = np.empty((0, len(self.names)))
        return self._counted(self.monitor.stream(X), X, np.empty(0), self.monitor.events)

    def _counted(
        self, verdict: Verdict, X: NDArray[Any], truth: Floats, events: list[Event]
    ) -> Results:
        leaders = np.where(verdict.alarm, verdict.contributions.argmax(axis=1), -1)
        cause = np.array([*self.names, ""])[leaders]
        reading, expected = np.full((2, len(X)), np.nan)
        alarmed = np.flatnonzero(verdict.alarm)
        reading[alarmed] = numbers("X", X[alarmed, leaders[alarmed]].tolist())
        expected[alarmed] = verdict.expected[alarmed, leaders[alarmed]]
        columns = verdict.score, verdict.p_value, verdict.alarm, verdict.status, cause
        results = Results(*columns, reading, expected, verdict.threshold, truth, verdict.expected)
        self.tally.count(results)
        self._note(events)
        return results

    def _named(self, event: Event) -> Event:
        """Return an event with the job's names, and rows that count from 1."""
        own = self.monitor.names  # positions, unless it was trained in Python on named rows
        return replace(
            event,
            start=event.start + 1,
            end=event.end + 1,
            peak=None if event.peak is None else event.peak + 1,
            sensors=[(self.names[own.index(name)], share) for name, share in event.sensors],
        )

    def _note(self, events: list[Event]) -> None:
        if named := list(map(self._named, events)):
            self.tally.events.count(named)
            self._ended += named
