"""The one loop: batches from a source go through a fleet to the listeners, with saves between."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from streamsvm.errors import InputError
from streamsvm.run.checkpoint import Checkpoints
from streamsvm.run.fleet import NO_ROWS, Batch, Ending, Fleet, Outcome

NAMED_ERRORS = 5


class Source:
    """Rows to run. A `live` one waits for them, and is answered batch by batch."""

    live = False

    def read(self, size: int, stopping: bool) -> Batch | None:
        """Return up to `size` rows, or None at the end.

        When `stopping`, only rows that would otherwise be lost are still given.
        """
        raise NotImplementedError

    def position(self) -> dict[str, Any]:
        """Return what a later run needs to go on after the last batch that was not provisional."""
        return {}


class Listener:
    """Takes a run's results in order, and has a position that is saved with the models."""

    def begin(self, glances: Mapping[str, Any]) -> None:
        """Take how the keys of a resumed run stand, before any batch."""

    def ready(self) -> None:
        """Do what is due before the first read, now that all listeners have begun."""

    def take(self, batch: Batch, outcome: Outcome) -> None:
        """Take what came of a batch."""

    def pause(self, saved: bool) -> None:
        """Do what is due between two reads, which a live input makes several times a second."""

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Take what the jobs have to say at the end, which a resumed run will say anew."""

    def position(self) -> Any:
        """Make all that was taken durable, and return what is needed to go on from here."""


class Runner:
    """Feeds a source to a fleet until it ends or `stop` is set.

    A save is made only when every batch read has reached the listeners, so it holds one moment of
    the input, the models and the outputs.

    Attributes
    ----------
    rows : int
        The rows read so far, those of earlier runs on the same state included.
    failed : set of str
        The keys that have rows which their model refused.
    endings : dict
        What each key's job had to say at the end.
    past_last_save : bool
        Whether a row has been run that must not be saved, so that nothing more can be.
    """

    def __init__(
        self,
        source: Source,
        fleet: Fleet,
        listeners: Mapping[str, Listener],
        checkpoints: Checkpoints | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        self._source, self._fleet, self._listeners = source, fleet, dict(listeners)
        self._checkpoints, self._stop = checkpoints, stop or threading.Event()
        self._under_way: deque[tuple[Batch, Callable[[], Outcome]]] = deque()
        self._saved = checkpoints.saved if checkpoints else {}
        self.rows: int = self._saved.get("rows", 0)
        self.failed: set[str] = set()
        self.endings: dict[str, Ending] = {}
        self._position = source.position()
        current = checkpoints and self._saved and not checkpoints.adjusted()
        self._last_save = (self._position, self.rows) if current else None
        self.past_last_save = False

    def add(self, name: str, listener: Listener) -> None:
        """Add a listener that needs the runner, before the run."""
        self._listeners[name] = listener

    def run(self, steps: int = 0) -> None:
        """Run, save, and end the jobs. If the input ended, they go on for `steps` rows past it."""
        try:
            self._fleet.load(self._saved.get("jobs", []))
            glances = self._fleet.glances()
            for key in self._saved.get("accepted", ()):  # while stopped; only its events are due
                self._queue_acceptance(key)
            for listener in self._listeners.values():
                listener.begin(glances)
            for listener in self._listeners.values():
                listener.ready()
            self._save()
            self._feed()
            self._save()
            self.endings = self._fleet.finish(0 if self._stopping() else steps)
        except MemoryError:
            keys = len(self._fleet.keys)
            remedy = (
                "Split the input, or choose a --by with fewer keys"
                if keys > 1
                else "Use fewer columns"
            )
            raise InputError(
                f"Memory ran out with models for {keys:,} key{'s' * (keys != 1)}. {remedy}, "
                "set a smaller --window, or allow more memory."
            ) from None
        for listener in self._listeners.values():
            listener.finish(self.endings)
        if failure := self._fleet.failure():
            saved = " The run is saved, and the same command resumes it." * bool(self._checkpoints)
            raise OSError(f"{failure}{saved}")

    def describe(self, key: str) -> Ending:
        """Bring the listeners up to date, and return what a key's job has to say so far."""
        self._hand_over()
        return self._fleet.describe(key)

    def accept(self, key: str) -> list[Any]:
        """End a key's open alarms, take its present as normal, and save. Call it between batches.

        Returns the events that this ended or made: none, and no change, if no alarm was open.
        """
        if self.past_last_save:
            raise InputError("The run is ending. Use `streamsvm accept` on its --state folder.")
        self._hand_over()
        outcome = self._queue_acceptance(key)
        self._save()
        return outcome.events.get(key, [])

    def _queue_acceptance(self, key: str) -> Outcome:
        outcome, self._last_save = self._fleet.accept(key), None
        self._under_way.append((NO_ROWS, lambda: outcome))
        return outcome

    def _feed(self) -> None:
        while (batch := self._read()) is not None:
            if batch.provisional:  # the next run does it again
                self._save()
                self.past_last_save |= self._checkpoints is not None
                self._checkpoints = None
            if batch.keys:
                self._under_way.append((batch, self._fleet.submit(batch)))
                self.rows += len(batch.keys)
            if self._checkpoints:
                self._position = self._source.position()
            self._hand_over(0 if self._source.live else self._fleet.depth - 1)
            if saving := bool(self._checkpoints and self._checkpoints.due()):
                self._save()
            for listener in self._listeners.values():
                listener.pause(saving)

    def _stopping(self) -> bool:
        return self._stop.is_set() or self._fleet.failure() is not None

    def _read(self) -> Batch | None:
        try:
            return self._source.read(self._fleet.batch_size(), self._stopping())
        except (InputError, OSError):
            self._save()  # the rows before a bad line are not lost
            raise

    def _hand_over(self, keep: int = 0) -> None:
        while len(self._under_way) > keep:
            batch, answer = self._under_way.popleft()
            outcome = answer()
            for listener in self._listeners.values():
                listener.take(batch, outcome)
            for key, message in outcome.errors.items():
                if key not in self.failed and len(self.failed) < NAMED_ERRORS:
                    logging.getLogger("streamsvm").warning(f"Key {key!r}: {message}")
                self.failed.add(key)

    def _save(self) -> None:
        self._hand_over()
        if self._checkpoints and (self._position, self.rows) != self._last_save:
            outputs = {name: listener.position() for name, listener in self._listeners.items()}
            state = {"rows": self.rows, **self._position, "outputs": outputs}
            self._checkpoints.save(state | {"jobs": self._fleet.trees()})
            self._last_save = self._position, self.rows
