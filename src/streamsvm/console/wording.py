"""Times as the input writes them, and rows as the results number them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from streamsvm.console.history import History
from streamsvm.monitor import sentences
from streamsvm.monitor.events import Event


class Input(NamedTuple):
    """The user's names for an input and its column of keys, and how its times are written.

    Both functions take the text of a time as the example of that.
    """

    name: str
    by: str | None
    write_times: Callable[[Sequence[float], str], list[str]]
    offset: Callable[[str], float | None]


class Wording(NamedTuple):
    """That of one key."""

    input: Input
    kept: History

    @property
    def keyed(self) -> bool:
        """Whether the key's rows lie among those of others."""
        return bool(self.input.by)

    @property
    def offset(self) -> float | None:
        """The seconds east of UTC of the newest time, if it states them."""
        return self.input.offset(self.kept.last_time)

    def time(self, seconds: float) -> str:
        """Write a time."""
        return self.input.write_times([seconds], self.kept.last_time)[0]

    def sentence(self, event: Event) -> str:
        """Put an event into words."""
        episode = self.kept.episodes.by_identity.get(sentences.identity(event))
        if episode and not math.isnan(episode.first_row):
            return sentences.sentence(event, self.time, number=int(episode.first_row))
        return sentences.sentence(event, self.time, "its row" if self.keyed else "row")
