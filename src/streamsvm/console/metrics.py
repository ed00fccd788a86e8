"""A run's counts for Prometheus. Anyone on the machine may ask, so they hold no readings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import Metric

from streamsvm.console.board import Board, Standing
from streamsvm.run.notify.outbox import Outbox

_Family = tuple[type[Counter] | type[Gauge], str, str, Callable[[Standing], float | None]]

_OF_BOTH: list[_Family] = [
    (Counter, "rows", "Rows taken.", lambda s: s.glance.rows),
    (Counter, "scored_rows", "Rows that were judged.", lambda s: s.glance.scored),
    (Gauge, "last_row_timestamp_seconds", "When the newest row came.", lambda s: s.came),
]
_OWN: dict[str, list[_Family]] = {
    "Monitor": [
        (Counter, "alarmed_rows", "Rows that alarmed.", lambda s: s.glance.alarms),
        (Counter, "ended_events", "Events that have ended.", lambda s: s.glance.ended),
        (Gauge, "open_alarms", "Alarm events that are open.", lambda s: _open(s, "alarm")),
        (Gauge, "missing_sensors", "Sensors that give no reading.", lambda s: _open(s, "missing")),
    ],
    "Forecast": [
        (
            Gauge,
            "error_ratio",
            "Mean absolute error over that of the best simple rule.",
            lambda s: s.glance.error / s.glance.simple_error if s.glance.simple_error > 0 else None,
        ),
        (
            Gauge,
            "coverage_ratio",
            "Share of the labels that lay within their intervals.",
            lambda s: s.glance.coverage if s.glance.scored else None,
        ),
    ],
}


@dataclass
class Metrics:
    """Collects from a board and from the outbox of messages, where there are such."""

    board: Board | None = None
    outbox: Outbox | None = None

    def collect(self) -> Iterator[Metric]:
        """Yield each family; with --by, it has a sample for each key."""
        if not self.board:
            return
        standings, keyed = self.board.standings.copy(), bool(self.board.input.by)
        for kind, name, meaning, measure in (*_OF_BOTH, *_OWN[self.board.page.KIND]):
            family = kind(f"streamsvm_{name}", meaning, labels=["key"] * keyed)
            for key, standing in standings.items():
                if (value := measure(standing)) is not None:
                    family.add_metric([key] * keyed, value)
            yield family
        if self.outbox:
            yield Counter("streamsvm_sent_messages", "Messages delivered.", self.outbox.sent)
            yield Gauge("streamsvm_unsent_messages", "Messages that wait.", self.outbox.unsent)


def _open(standing: Standing, kind: str) -> int:
    return sum(event.kind == kind for event in standing.glance.open)
