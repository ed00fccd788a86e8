"""The listener that records a run, and writes its report: one page, or one for each key."""

import hashlib
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from streamsvm.console.recorder import BUCKETS, Recorder
from streamsvm.errors import InputError
from streamsvm.rows import Rows, groups
from streamsvm.run.crew import NO_KEY
from streamsvm.run.fleet import Ending, Outcome
from streamsvm.saving.atomic import replacing
from streamsvm.saving.serialiser import from_tree, to_tree
from streamsvm.tables import Batch

MOST_PAGES = 100
KEYED_BUCKETS = 2048


class Reports:
    """Keeps a recorder for each of the first `MOST_PAGES` keys.

    `kind` is the module that records and draws one command's results, and `names` gives what it
    calls a key's input and columns.

    Attributes
    ----------
    written : list of Path
        The pages, once they are written.
    """

    def __init__(
        self, path: str, keyed: bool, kind: Any, names: Callable[[str], Any], saved: Any
    ) -> None:
        self._path, self._keyed, self._kind, self._names = Path(path), keyed, kind, names
        self._recorders = {key: from_tree(Recorder, state) for key, state in saved or ()}
        self.written: list[Path] = []
        if not self._path.resolve().parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no such folder.")

    def take(self, batch: Batch, rows: Rows, outcome: Outcome) -> None:
        """Record a batch."""
        for key, places in groups(batch.keys or [NO_KEY] * len(rows.X)).items():
            if key not in self._recorders and len(self._recorders) < MOST_PAGES:
                self._recorders[key] = self._kind.new_recorder(
                    KEYED_BUCKETS if self._keyed else BUCKETS
                )
            if key in self._recorders:
                at = np.array(places)
                own = outcome.results._make(column[at] for column in outcome.results)
                self._kind.record(self._recorders[key], own, rows.part(at).at)

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Write the pages."""
        for key, recorder in self._recorders.items():
            ending = endings[key]
            self._kind.record(recorder, ending.results, None)
            path = (
                self._path.with_stem(f"{self._path.stem}-{_file_name(key)}")
                if self._keyed
                else self._path
            )
            with replacing(path) as file:
                page = self._kind.page(recorder, ending.tally, ending.summary, self._names(key))
                file.write(page.encode(errors="replace"))
            self.written.append(path)

    def export(self) -> Any:
        """Return the recorders' states."""
        return [(key, partial(to_tree, recorder)) for key, recorder in self._recorders.items()]


def _file_name(key: str) -> str:
    """Return part of a file name that is safe, and that differs between keys on any file system."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", key.lower())[:40]
    return (
        plain
        if plain == key
        else f"{plain}.{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:8]}"
    )
