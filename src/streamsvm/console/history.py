"""What the pages keep of one key's rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from streamsvm.console import axis
from streamsvm.console.episodes import Episodes
from streamsvm.console.recorder import BUCKETS, Recorder
from streamsvm.console.views import View
from streamsvm.core.buffers import Floats
from streamsvm.monitor.events import Event

TIME, ROW = "time", "row"
"""The series that hold the rows' times, or NaN, and their numbers in the results."""

PENDING = 256
"""Rows are gathered up to this many, since a fleet's batch has only a few for each key."""


class Room(NamedTuple):
    """The buckets of a key's charts, and the events of each kind that it keeps."""

    buckets: int
    events: int


ALONE, EARLY, LATE = Room(BUCKETS, 100), Room(2048, 40), Room(256, 8)
EARLY_KEYS = 100


class History:
    """One key's series and episodes. Call `settle` before reading them.

    Attributes
    ----------
    last_time : str
        The newest time, as the input wrote it.
    sensors : sequence of str
        Those whose readings the lines hold. They are not saved, so set them after loading.
    """

    recorder: Recorder
    episodes: Episodes
    last_time: str

    def __init__(self, series: Sequence[str], sensors: Sequence[str], room: Room) -> None:
        self.recorder = Recorder([TIME, ROW, *series], room.buckets)
        self.episodes, self.sensors, self.last_time = Episodes(room.events), list(sensors), ""
        self._after_loading()

    def _after_loading(self) -> None:
        self._pending: list[Floats] = []
        self._count = self._last_row = 0

    def add(self, lines: Floats, glance: Any, ended: Sequence[Event] = ()) -> None:
        """Take the next lines, the glance after them, and the events that ended in them.

        A line has the time, the row, the series, and any sensors' readings and expected values.
        """
        self._pending.append(lines)
        self._count, self._last_row = self._count + len(lines), glance.rows
        begun = self.sensors and self.episodes.note(ended, glance.open)
        if begun or self._count >= PENDING:  # the overview gives a new event's row at once
            self.settle()

    def settle(self) -> None:
        """Record the lines that are pending."""
        width = len(self.recorder.names)
        lines = np.concatenate([np.empty((0, width + 2 * len(self.sensors))), *self._pending])
        self.recorder.add(lines[:, :width])
        if self.sensors:
            own_rows = np.arange(self._last_row - len(lines), self._last_row)[:, None] + 1
            self.episodes.take(np.hstack([lines[:, :2], own_rows, lines[:, width:]]), self.sensors)
        self._pending, self._count = [], 0

    def axis(self, offset: float | None) -> View:
        """Return where the recorder's buckets lie."""
        rows = self.recorder.series(ROW)
        return axis.axis(self.recorder.series(TIME).low, rows.low, rows.high, offset)

    def _before_saving(self) -> None:
        self.settle()
