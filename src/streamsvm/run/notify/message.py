"""A message, and the one that stands for many."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import NamedTuple

OPEN, CLEARED, OVER, SUMMARY = "open", "cleared", "over", "summary"
"""An event is OVER if it had ended before its opening could be told."""

QUOTED = 10
"""The messages that a summary gives in full."""


class Message(NamedTuple):
    """What became of an event. `key` is its asset, if any, and `source` the input's name."""

    id: str
    state: str
    source: str
    key: str
    text: str
    kind: str = "alarm"
    severity: float = 0.0

    def title(self) -> str:
        """Return a heading. Services escape only the body, so names lose all punctuation here."""
        name = " ".join(re.findall(r"[^\W_]+", self.key or self.source))
        return f"streamsvm {self.state}: {name[:80]}"

    def body(self) -> str:
        """Return the state, the id, the place and the sentence; one line, but for a summary."""
        place = f"{self.key} in {self.source}" if self.key else self.source
        whole = f"{self.state.upper()} {self.id} {place}: {self.text}"
        return whole if self.state == SUMMARY else " ".join(whole.split())


def short_id(*parts: object) -> str:
    """Return twelve hexadecimal digits that depend on the parts alone."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def summary(messages: Sequence[Message], dropped: int = 0) -> Message:
    """Sum up by each event's last message: counts, the worst in full, and then every id."""
    last = list({message.id: message for message in messages}.values())
    ids = {state: [m.id for m in last if m.state == state] for state in (CLEARED, OPEN, OVER)}
    opened, ended = len(ids[OPEN]), len(last) - len(ids[OPEN])
    counts = f"{len(messages):,} messages in one. Events open: {opened:,}; ended: {ended:,}."
    if dropped:
        counts += f" {dropped:,} older messages found no room in the queue."
    worst = sorted(last, key=lambda message: (message.state != OPEN, -message.severity))[:QUOTED]
    lists = [f"All {state}: {' '.join(own)}" for state, own in ids.items() if own]
    lines = [counts, *(message.body() for message in worst), *(lists * (len(last) > QUOTED))]
    return Message(short_id(ids), SUMMARY, last[-1].source, "", "\n".join(lines))
