"""The readings and the expected values around a monitor's events, in bounded memory."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from streamsvm.console.recorder import Recorder
from streamsvm.core.buffers import Floats
from streamsvm.monitor.events import QUIET, Event
from streamsvm.monitor.sentences import identity

TIME, ROW, OWN_ROW, SENSORS = range(4)
"""The columns of a line: its time, its row in the results and among its key's rows; then each
sensor's reading, and then each one's expected value."""

BEFORE, AFTER, BUCKETS = 3 * QUIET, QUIET, 256


@dataclass
class Episode:
    """An event, and the rows from `BEFORE` its start to `AFTER` its end.

    Attributes
    ----------
    first_row, last_row : float
        The event's ends, as the results number them.
    taken : int
        The last of its key's rows that it holds.
    recorder : Recorder or None
        All columns, until the last row is there; after that `kept` holds what `shown` returns.
    """

    event: Event
    taken: int
    recorder: Recorder | None = None
    first_row: float = math.nan
    last_row: float = math.nan
    kept: Floats | None = None

    def take(self, lines: Floats, sensors: Sequence[str]) -> None:
        """Take those of some consecutive lines that belong here, and are new."""
        if self.kept is not None:
            return
        self.recorder = self.recorder or Recorder(list(map(str, range(lines.shape[1]))), BUCKETS)
        event, own = self.event, lines[:, OWN_ROW]
        for row in lines[own == event.start, ROW]:
            self.first_row = float(row)
        for row in lines[own == event.end, ROW]:
            self.last_row = float(row)
        new = lines[(own > self.taken) & (own <= event.end + AFTER)]
        self.recorder.add(new)
        self.taken = int(new[:, OWN_ROW].max(initial=self.taken))
        if not event.open and own[-1] >= event.end + AFTER:
            self.kept, self.recorder = self.shown(sensors), None

    def shown(self, sensors: Sequence[str]) -> Floats:
        """Return buckets' least and greatest lines, with only the event's own sensors."""
        if self.recorder is None:
            return np.empty((1, 0, SENSORS)) if self.kept is None else self.kept
        own = [SENSORS + sensors.index(str(name)) for name, _ in self.event.sensors]
        columns = [TIME, ROW, OWN_ROW, *own, *(j + len(sensors) for j in own)]
        return self.recorder.extremes()[:, :, columns]


@dataclass
class Episodes:
    """Those of one key: all that are open, the `worst` of each kind, and a quarter as many newest.

    How rows are batched changes nothing.
    """

    worst: int
    by_identity: dict[str, Episode] = field(default_factory=dict)
    _recent: Floats | None = None

    def note(self, ended: Iterable[Event], lasting: Iterable[Event]) -> bool:
        """Take the events that have just ended, and all that are open. Say whether any is new."""
        events = {identity(event): event for event in (*ended, *lasting)}
        for name, episode in list(self.by_identity.items()):
            if episode.event.open and name not in events:  # it has become part of an earlier one
                del self.by_identity[name]
        begun = not events.keys() <= self.by_identity.keys()
        for name, event in events.items():
            if name in self.by_identity:
                self.by_identity[name].event = event
            else:
                self.by_identity[name] = Episode(event, event.start - BEFORE - 1)
        return begun

    def take(self, lines: Floats, sensors: Sequence[str]) -> None:
        """Take the next lines, once `note` has had the events up to the last of them."""
        if self._recent is not None:
            lines = np.concatenate([self._recent, lines])
        self._recent = lines[-BEFORE - 2 :].copy()
        self._drop_the_least()
        for episode in self.by_identity.values() if len(lines) else ():
            episode.take(lines, sensors)

    def _drop_the_least(self) -> None:
        if len(self.by_identity) <= self.worst:
            return
        events = {
            name: each.event for name, each in self.by_identity.items() if not each.event.open
        }
        newest = sorted(events, key=lambda name: (-events[name].end, name))
        places = Counter[str]()
        for name in sorted(newest, key=lambda name: -events[name].severity):
            places[events[name].kind] += 1
            if places[events[name].kind] > self.worst and name not in newest[: self.worst // 4]:
                del self.by_identity[name]
