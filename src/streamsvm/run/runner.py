"""A run: batches from a table go through a crew to the listeners, with checkpoints in between."""

import contextlib
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from streamsvm.rows import Rows
from streamsvm.run.checkpoint import Checkpoints
from streamsvm.run.crew import NO_KEY, Crew
from streamsvm.run.fleet import Ending, Outcome
from streamsvm.run.label_file import LabelFile
from streamsvm.tables import Batch, Table


class Source(NamedTuple):
    """A table and the parts that its columns play."""

    table: Table
    features: list[int]
    y: int | None = None
    key: int | None = None
    labels: LabelFile | None = None


class Listener(Protocol):
    """Takes a run's results in order, and has a position that is saved with the models."""

    def take(self, batch: Batch, rows: Rows, outcome: Outcome) -> None:
        """Take what came of a batch."""

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Take what the jobs have to say at the end, which a resumed run will say anew."""

    def export(self) -> Any:
        """Make all that was taken durable, and return what is needed to go on from here."""


class Run:
    """Feeds a source to a crew until it ends or `stop` is set.

    A checkpoint is taken only when every batch read has reached the listeners, so it holds one
    moment of the input, the models and the outputs.

    Attributes
    ----------
    rows : int
        The rows read so far, those of earlier runs on the same state included.
    """

    def __init__(
        self,
        source: Source,
        crew: Crew,
        listeners: Mapping[str, Listener],
        checkpoints: Checkpoints | None,
    ) -> None:
        self._source, self._crew, self._listeners = source, crew, listeners
        self._checkpoints = checkpoints
        self._under_way: deque[tuple[Batch, Rows, Callable[[], Outcome]]] = deque()
        saved = checkpoints.saved if checkpoints else {}
        self.rows: int = saved.get("rows", 0)
        self._rows_saved = self.rows if saved else -1
        self._position = source.table.position()
        if saved:
            crew.restore(saved["jobs"])

    def go(self, stop: threading.Event, steps: int = 0) -> dict[str, Ending]:
        """Run, save, and end the jobs. If the input ended, they go on for `steps` rows past it."""
        source, crew = self._source, self._crew
        numbers = source.features if source.y is None else [*source.features, source.y]
        self._save()
        while not stop.is_set():
            try:
                batch = source.table.read(crew.batch_size(), numbers, source.key)
            except ValueError:
                self._save()  # the rows before a bad line are not lost
                raise
            if batch is None:
                break
            if batch.provisional:  # a line that may be half written is done again by the next run
                self._save()
                self._checkpoints = None
            if len(batch.values):
                self._submit(batch)
            self._drain(0 if source.table.live else crew.depth - 1)
            if self._checkpoints and self._checkpoints.due():
                self._save()
            if crew.wants_snapshot():
                self._drain()
                crew.snapshot()
        self._save()
        endings = crew.finish(0 if stop.is_set() else steps)
        for listener in self._listeners.values():
            listener.finish(endings)
        return endings

    def _submit(self, batch: Batch) -> None:
        source, count = self._source, len(batch.values)
        X = batch.values[:, : len(source.features)]
        y, labels = None if source.y is None else batch.values[:, -1], dict[str, Any]()
        if source.labels and batch.at is not None:
            y, labels = source.labels.join(batch.keys or [NO_KEY] * count, batch.at)
        rows = Rows(X, y, batch.at)
        self._under_way.append((batch, rows, self._crew.submit(rows, batch.keys, labels)))
        self.rows += count
        if self._checkpoints:
            self._position = source.table.position()

    def _drain(self, keep: int = 0) -> None:
        while len(self._under_way) > keep:
            batch, rows, answer = self._under_way.popleft()
            outcome = answer()
            for listener in self._listeners.values():
                listener.take(batch, rows, outcome)

    def _save(self) -> None:
        self._drain()
        if self._checkpoints and self.rows != self._rows_saved:
            labels = self._source.labels
            outputs = {name: listener.export() for name, listener in self._listeners.items()}
            state = {
                "rows": self.rows,
                "input": self._position,
                "labels": labels and labels.export(),
            }
            self._checkpoints.save(state | {"outputs": outputs, "jobs": self._crew.export()})
            self._rows_saved = self.rows


@contextlib.contextmanager
def stopping_on_signals() -> Iterator[threading.Event]:
    """Yield an event that SIGTERM or Ctrl-C sets. A second signal interrupts at once."""
    stop = threading.Event()

    def handle(number: int, frame: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    main = threading.current_thread() is threading.main_thread()
    before = {n: signal.signal(n, handle) for n in (signal.SIGINT, signal.SIGTERM) if main}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
