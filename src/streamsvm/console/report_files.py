"""The listener that records a run, and writes its report: one page, or one for each key."""

import hashlib
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from streamsvm.console import forecast_page, monitor_page
from streamsvm.console.recorder import BUCKETS, Recorder
from streamsvm.errors import InputError
from streamsvm.rows import groups
from streamsvm.run.fleet import Batch, Ending, Outcome
from streamsvm.run.request import Request
from streamsvm.run.runner import Listener
from streamsvm.saving.atomic import replacing
from streamsvm.saving.serialiser import from_tree, to_tree

MOST_PAGES = 100
KEYED_BUCKETS = 2048


class ReportFiles(Listener):
    """Keeps a recorder for each of the first `MOST_PAGES` keys.

    `names` are the columns' names, as the `Names` of the command's page takes them.

    Attributes
    ----------
    notes : list of str
        What was written, once it is.
    """

    def __init__(self, request: Request, names: tuple[Any, ...], saved: Any) -> None:
        self._path, self._by, self._names = Path(str(request.report)), request.by, names
        self._input = "standard input" if request.file == "-" else Path(request.file).name
        self._page: Any = monitor_page if request.command == "monitor" else forecast_page
        self._recorders = {key: from_tree(Recorder, tree) for key, tree in saved or ()}
        self.notes: list[str] = []
        if not self._path.resolve().parent.is_dir():
            raise InputError(f"Cannot write {self._path}: there is no such folder.")

    def take(self, batch: Batch, outcome: Outcome) -> None:
        """Record a batch."""
        for key, places in groups(batch.keys).items():
            if key not in self._recorders and len(self._recorders) < MOST_PAGES:
                self._recorders[key] = self._page.new_recorder(
                    KEYED_BUCKETS if self._by else BUCKETS
                )
            if key in self._recorders:
                at = np.array(places)
                own = outcome.results._make(column[at] for column in outcome.results)
                self._page.record(self._recorders[key], own, batch.rows.part(at).at)

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Write the pages."""
        written = [self._write(key, endings[key]) for key in self._recorders]
        if (count := len(written)) > 1:
            which = "the first" if count < len(endings) else "all"
            self.notes = [
                f"Wrote {written[0]} and {count - 1} more pages, for {which} {count} keys."
            ]
        else:
            self.notes = [f"Wrote {path}." for path in written]

    def position(self) -> Any:
        """Return the recorders' states."""
        return [(key, partial(to_tree, recorder)) for key, recorder in self._recorders.items()]

    def _write(self, key: str, ending: Ending) -> Path:
        path, subject, recorder = self._path, self._input, self._recorders[key]
        if self._by:
            path = path.with_stem(f"{path.stem}-{_file_name(key)}")
            subject += f", {self._by} {key}"
        self._page.record(recorder, ending.results, None)
        names = self._page.Names(subject, *self._names)
        page = self._page.page(recorder, ending.tally, ending.summary, names)
        with replacing(path) as file:
            file.write(page.encode(errors="replace"))
        return path


def _file_name(key: str) -> str:
    """Return part of a file name that is safe, and that differs between keys on any file system."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", key.lower())[:40]
    return (
        plain
        if plain == key
        else f"{plain}.{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:8]}"
    )
