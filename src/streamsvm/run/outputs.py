"""The listeners that write a run's results and events."""

from collections.abc import Mapping, Sequence
from typing import Any

from streamsvm.monitor import highlights as events
from streamsvm.rows import Rows
from streamsvm.run.fleet import Ending, Outcome
from streamsvm.run.result_file import ResultFile, cells, texts
from streamsvm.tables import Batch


class ResultLines:
    """One line for each row: its time and key, if it has them, its number, and its results."""

    def __init__(
        self, path: str, time: str | None, key: str | None, columns: Sequence[str], saved: Any
    ) -> None:
        self._timed, self._keyed, self._count = time is not None, key is not None, len(columns)
        copied = [name for name in (time, key) if name is not None]
        self._file = ResultFile(path, [*copied, "row", *columns], saved and saved["file"])
        self._rows: int = saved["rows"] if saved else 0
        self.close = self._file.close

    def take(self, batch: Batch, rows: Rows, outcome: Outcome) -> None:
        """Write a batch."""
        self._write(batch.times or [], batch.keys or [], outcome.results)

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Write any rows past the end."""
        for key, ending in endings.items():
            if count := len(ending.results.status):
                self._write([""] * count, [key] * count, ending.results)

    def export(self) -> Any:
        """Return how far the file has got."""
        return {"file": self._file.position(), "rows": self._rows}

    def _write(self, times: list[str], keys: list[str], results: Any) -> None:
        first, self._rows = self._rows + 1, self._rows + len(results.status)
        copied = [texts(times)] * self._timed + [texts(keys)] * self._keyed
        numbers = list(map(str, range(first, self._rows + 1)))
        self._file.write([*copied, numbers, *map(cells, results[: self._count])])


class EventLines:
    """One line for each event, once it has ended."""

    def __init__(self, path: str, key: str | None, saved: Any) -> None:
        self._keyed = key is not None
        header = [*([] if key is None else [key]), "event", *events.COLUMNS]
        self._file = ResultFile(path, header, saved and saved["file"])
        self._count: int = saved["count"] if saved else 0
        self.close = self._file.close

    def take(self, batch: Batch, rows: Rows, outcome: Outcome) -> None:
        """Write the events that ended in a batch."""
        self._write(outcome.events)

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Write the events that are still open."""
        self._write({key: ending.events for key, ending in endings.items()})

    def export(self) -> Any:
        """Return how far the file has got."""
        return {"file": self._file.position(), "count": self._count}

    def _write(self, ended: Mapping[str, Sequence[Any]]) -> None:
        lines = []
        for key, own in ended.items():
            for event in own:
                self._count += 1
                line = [*[key] * self._keyed, self._count, *events.cells(event)]
                lines.append(texts("" if cell is None else str(cell) for cell in line))
        if lines:
            self._file.write(list(zip(*lines, strict=True)))
