"""A state folder: the models, the input's position and the outputs', saved together."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from time import monotonic
from typing import Any

import filelock

from streamsvm.errors import InputError
from streamsvm.forecast.job import ForecastJob
from streamsvm.monitor.job import MonitorJob
from streamsvm.saving import model_file
from streamsvm.saving.atomic import UNFINISHED
from streamsvm.saving.serialiser import from_tree

KIND, FILE = "run", "state.npz"
SAVING_SHARE = 0.1
"""Saves are spaced so that they take at most this share of the time."""


class Checkpoints:
    """Reads the last state, and writes new ones.

    Attributes
    ----------
    saved : dict
        The last state; empty if there is none.
    """

    def __init__(self, folder: Path, options: dict[str, Any], every: float) -> None:
        self._path, self._every = folder / FILE, every
        self._options = json.loads(json.dumps(options))
        self._due = monotonic() + every
        self.saved: dict[str, Any] = {}
        if self._path.exists():
            kind, self.saved = model_file.read(self._path)
            if kind != KIND:
                raise InputError(
                    f"{self._path} is a saved {kind}, not a run. Choose another --state."
                )
            self._check_options(folder)

    def due(self) -> bool:
        """Say whether it is time to save."""
        return monotonic() >= self._due

    def save(self, state: dict[str, Any]) -> None:
        """Replace the last state, atomically."""
        start = monotonic()
        model_file.write(self._path, KIND, {"options": self._options, **state})
        self._due = monotonic() + max(
            self._every, (monotonic() - start) / SAVING_SHARE * bool(self._every)
        )

    def _check_options(self, folder: Path) -> None:
        for name, before in self.saved["options"].items():
            if (now := self._options.get(name)) != before:
                raise InputError(
                    f"The state in {folder} was made with {_shown(name, before)}, not with "
                    f"{_shown(name, now)}. Repeat the first command, or choose another --state."
                )


@contextlib.contextmanager
def opened(folder: str, options: dict[str, Any], every: float) -> Iterator[Checkpoints]:
    """Hold a state folder against other processes, if it was made with these options."""
    path = Path(folder)
    path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path / "lock", blocking=False)  # the system frees it if we are killed
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another process is using the state in {folder}. Stop it first."
        ) from None
    try:
        for draft in path.glob(f".*{UNFINISHED}"):
            draft.unlink()
        yield Checkpoints(path, options, every)
    finally:
        lock.release()


def summary(folder: Path) -> dict[str, Any]:
    """Describe the run that a state folder holds, and the model of its first key."""
    if not (folder / FILE).is_file():
        raise InputError(f"{folder} holds no {FILE}. Name a model file, or a --state folder.")
    saved = model_file.read(folder / FILE)[1]
    facts = {"run": {"rows": saved["rows"], "keys": len(saved["jobs"])}}
    job = MonitorJob if saved["options"]["command"] == "monitor" else ForecastJob
    for key, state in saved["jobs"][:1]:
        facts |= ({"first key": key} if saved["options"]["by"] else {}) | from_tree(
            job, state
        ).summary()
    return facts


def _shown(name: str, value: Any) -> str:
    option = name if name == "command" else f"--{name.replace('_', '-')}"
    if value is None or value is False or value == []:
        return f"no {option}"
    return (
        option
        if value is True
        else f"{option} {','.join(map(str, value)) if isinstance(value, list) else value}"
    )
