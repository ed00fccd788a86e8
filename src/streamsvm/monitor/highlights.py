"""A job's events: those worth keeping for a summary, and their lines in a file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from streamsvm import clock
from streamsvm.monitor.events import LEADING, Event

LARGEST, NEW_NORMALS = 20, 1000

COLUMNS = (
    *("kind", "start", "end", "start_time", "end_time", "alarms", "peak", "peak_score"),
    *(f"{name}_{rank}" for rank in range(1, LEADING + 1) for name in ("sensor", "share")),
)


def cells(event: Event) -> list[object]:
    """Return an event's value for each of `COLUMNS`; None is an empty cell."""
    times = [None if t is None else clock.text(t) for t in (event.start_time, event.end_time)]
    line = [event.kind, event.start, event.end, *times, event.alarms, event.peak, event.peak_score]
    leading = [cell for pair in event.sensors for cell in pair]
    return [*line, *leading, *[None] * (2 * LEADING - len(leading))]


def rows_text(event: Event) -> str:
    """Say which rows an event covers."""
    start, end = event.start, event.end
    return f"row {start:,}" if start == end else f"rows {start:,} to {end:,}"


def for_results(event: Event, names: Sequence[str]) -> Event:
    """Return a monitor's event with rows that count from 1, and names in place of positions."""
    pairs: list[tuple[Any, float]] = event.sensors
    return replace(
        event,
        start=event.start + 1,
        end=event.end + 1,
        peak=None if event.peak is None else event.peak + 1,
        sensors=[(names[j], share) for j, share in pairs],
    )


@dataclass
class Highlights:
    """The count of events of each kind, and a bounded choice of them. Two can be added.

    Attributes
    ----------
    alarms, missing : list of Event
        The 20 with the most alarmed rows, and the 20 longest spells of a missing sensor.
    new_normals : list of Event
        The newest 1,000 that the monitor took by itself.
    """

    counts: Counter[str] = field(default_factory=Counter)
    alarms: list[Event] = field(default_factory=list)
    missing: list[Event] = field(default_factory=list)
    new_normals: list[Event] = field(default_factory=list)

    def __add__(self, other: "Highlights") -> "Highlights":
        both = Highlights(self.counts + other.counts)
        both._keep([*self.kept(), *other.kept()])
        return both

    def kept(self) -> list[Event]:
        """Return the chosen events of every kind."""
        return [*self.alarms, *self.missing, *self.new_normals]

    def count(self, events: Sequence[Event]) -> None:
        """Add events that have ended."""
        self.counts.update(event.kind for event in events)
        self._keep(events)

    def _keep(self, events: Iterable[Event]) -> None:
        lists = {"alarm": self.alarms, "missing": self.missing, "new normal": self.new_normals}
        for event in events:
            lists.get(event.kind, []).append(event)
        self.alarms.sort(key=lambda event: (-event.alarms, -(event.peak_score or 0.0)))
        self.missing.sort(key=lambda event: event.start - event.end)
        del self.alarms[LARGEST:], self.missing[LARGEST:], self.new_normals[:-NEW_NORMALS]
