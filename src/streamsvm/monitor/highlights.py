"""A job's events: those worth keeping for a summary, and their lines in a file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from streamsvm import clock
from streamsvm.monitor.events import LEADING, Event

WORST = 20

COLUMNS = (
    *("kind", "start", "end", "start_time", "end_time", "alarms", "peak", "peak_score"),
    *(f"{name}_{rank}" for rank in range(1, LEADING + 1) for name in ("sensor", "share")),
    *("severity", "open", "reading", "expected"),
)


def cells(event: Event) -> list[object]:
    """Return an event's value for each of `COLUMNS`; None is an empty cell."""
    times = [None if t is None else clock.text(t) for t in (event.start_time, event.end_time)]
    line = [event.kind, event.start, event.end, *times, event.alarms, event.peak, event.peak_score]
    leading = [cell for pair in event.sensors for cell in pair]
    padding = [None] * (2 * LEADING - len(leading))
    return [
        *line,
        *leading,
        *padding,
        event.severity,
        int(event.open),
        event.reading,
        event.expected,
    ]


@dataclass
class Highlights:
    """The count of events of each kind, and a bounded choice of them. Two can be added.

    Attributes
    ----------
    still_open : int
        The events that had not ended when the input did.
    worst : list of Event
        The worst first: up to 20 of each kind that have ended, and 20 that are open.
    """

    counts: Counter[str] = field(default_factory=Counter)
    still_open: int = 0
    worst: list[Event] = field(default_factory=list)

    def __add__(self, other: "Highlights") -> "Highlights":
        worst = _worst([*self.worst, *other.worst])
        return Highlights(self.counts + other.counts, self.still_open + other.still_open, worst)

    def count(self, events: Sequence[Event]) -> None:
        """Add events that will not change any more."""
        self.counts.update(event.kind for event in events)
        self.still_open += sum(event.open for event in events)
        self.worst = _worst([*self.worst, *events])


def _worst(events: Iterable[Event]) -> list[Event]:
    kept, places = [], Counter[tuple[str, bool]]()
    for event in sorted(events, key=lambda event: (-event.severity, event.start)):
        places[event.kind, event.open] += 1
        if places[event.kind, event.open] <= WORST:
            kept.append(event)
    return kept
