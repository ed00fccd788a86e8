"""A sensor whose events keep coming and going is told of once."""

from dataclasses import dataclass

from streamsvm.monitor.events import Event

FEW, SETTLED = 3, 600.0
"""A sensor flaps after so many events, until it has had no new one for so many seconds."""

LASTING, WORSE = 60.0, 2
"""An event is told all the same if it lasts so many seconds, or is so many times as severe."""


@dataclass
class Spell:
    """One sensor's events, each soon after the last. `id` is that of the message about them."""

    id: str
    count: int = 0
    _start: int = -1
    _seen: float = 0.0
    _worst: float = 0.0

    def hides(self, event: Event, now: float) -> bool:
        """Count an event that has not been told, and say whether it is only more of the same."""
        if event.start > self._start:
            self.count, self._start, self._seen = self.count + 1, event.start, now
        stands_out = now - self._seen >= LASTING or event.severity > WORSE * self._worst
        if self.count > FEW and not stands_out:
            return True
        self._worst = max(self._worst, event.severity)
        return False

    def settled(self, now: float) -> bool:
        """Say whether the spell is over."""
        return now - self._seen >= SETTLED
