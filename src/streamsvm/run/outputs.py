"""The listeners that write a run's results and events."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from streamsvm.monitor import highlights
from streamsvm.run.fleet import Batch, Ending, Outcome
from streamsvm.run.result_file import ResultFile, cells, texts
from streamsvm.run.runner import Listener


class _NumberedLines(Listener):
    """Columns copied from the input, a running number, and those that the run began with."""

    def __init__(
        self,
        path: str,
        copied: Sequence[str | None],
        number: str,
        columns: Sequence[str],
        saved: Any,
    ) -> None:
        self._present = [name is not None for name in copied]
        self._columns: list[str] = saved["columns"] if saved else list(columns)
        self._count: int = saved["count"] if saved else 0
        header = [*(name for name in copied if name is not None), number, *self._columns]
        self._file = ResultFile(path, header, saved and saved["file"])

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def position(self) -> Any:
        """Return how far the file has got."""
        return {"file": self._file.position(), "count": self._count, "columns": self._columns}

    def _write(self, copied: Sequence[Sequence[str]], columns: list[list[str]]) -> None:
        if count := len(columns[0]):
            first, self._count = self._count + 1, self._count + count
            kept = [texts(own) for own, there in zip(copied, self._present, strict=True) if there]
            self._file.write([*kept, list(map(str, range(first, first + count))), *columns])


class ResultLines(_NumberedLines):
    """One line for each row. `write_times` writes new times in the style of an example."""

    def __init__(
        self,
        path: str,
        time: str | None,
        key: str | None,
        columns: Sequence[str],
        saved: Any,
        write_times: Callable[[Sequence[float], str], list[str]],
    ) -> None:
        super().__init__(path, [time, key], "row", columns, saved)
        self._write_times, self._last_time = write_times, saved["last_time"] if saved else ""

    def take(self, batch: Batch, outcome: Outcome) -> None:
        """Write a batch."""
        self._last_time = next(filter(None, reversed(batch.times)), self._last_time)
        self._write([batch.times, batch.keys], self._cells(outcome.results))

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Write any rows past the end."""
        for key, ending in endings.items():
            if count := len(ending.results.status):
                times = self._write_times(ending.results.time.tolist(), self._last_time)
                self._write([times, [key] * count], self._cells(ending.results))

    def position(self) -> Any:
        """Return how far the file has got, and the style of its times."""
        return super().position() | {"last_time": self._last_time}

    def when(self, seconds: float) -> str:
        """Write a time in the style, and the zone, of the newest row's."""
        return self._write_times([seconds], self._last_time)[0]

    def _cells(self, results: Any) -> list[list[str]]:
        return [cells(getattr(results, name)) for name in self._columns]


class EventLines(_NumberedLines):
    """One line for each event, once it has ended."""

    def __init__(self, path: str, key: str | None, saved: Any) -> None:
        super().__init__(path, [key], "event", highlights.COLUMNS, saved)

    def take(self, batch: Batch, outcome: Outcome) -> None:
        """Write the events that ended in a batch."""
        self._write_events(outcome.events)

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Write the events that are still open."""
        self._write_events({key: ending.events for key, ending in endings.items()})

    def _write_events(self, by_key: Mapping[str, Sequence[Any]]) -> None:
        keys = [key for key, own in by_key.items() for _ in own]
        lines = [highlights.cells(event) for own in by_key.values() for event in own]
        columns = (
            [line[highlights.COLUMNS.index(name)] for line in lines] for name in self._columns
        )
        self._write([keys], [texts("" if c is None else str(c) for c in own) for own in columns])
