"""A state folder: the models, the input's position and the outputs', saved together."""

import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from time import monotonic
from typing import Any

import filelock

from streamsvm.errors import InputError
from streamsvm.run.request import STATE_FILE, Request
from streamsvm.saving import model_file
from streamsvm.saving.atomic import UNFINISHED
from streamsvm.tables.layout import Layout
from streamsvm.tables.time_writing import written

KIND = "run"
ADJUSTABLE = ("false_alarm_rate",)
"""The options that may change on resume. One that is left out keeps its last value."""

SAVING_SHARE = 0.1
"""Saves are spaced so that they take at most this share of the time."""


class Checkpoints:
    """Reads the last state, and writes new ones.

    Attributes
    ----------
    saved : dict
        The last state; empty if there is none.
    options : dict
        Those that shape the results. One that the first command left out, and this one too, keeps
        the value that was the default then.
    """

    def __init__(self, folder: Path, request: Request) -> None:
        self._path, self._every = folder / STATE_FILE, request.save_every
        self.options, self._defaulted = json.loads(json.dumps(request.shaping())), request.defaulted
        self._due = monotonic() + self._every
        self.saved = read(folder) if self._path.exists() else {}
        if self.saved:
            self._resume(self.saved["options"], self.saved["defaulted"])

    def adjusted(self) -> bool:
        """Say whether an option has changed since the last run, and so is yet to be saved."""
        return any(self.options.get(name) != self.saved["options"].get(name) for name in ADJUSTABLE)

    def due(self) -> bool:
        """Say whether it is time to save."""
        return monotonic() >= self._due

    def save(self, state: dict[str, Any]) -> None:
        """Replace the last state, atomically."""
        start, command = (
            monotonic(),
            {"options": self.options, "defaulted": sorted(self._defaulted)},
        )
        model_file.write(self._path, KIND, command | state, private=True)
        pause = (monotonic() - start) / SAVING_SHARE if self._every else 0
        self._due = monotonic() + max(self._every, pause)

    def _resume(self, first: dict[str, Any], defaulted: list[str]) -> None:
        for name, now in self.options.items():
            before = first.get(name)
            if name in ADJUSTABLE:
                self.options[name] = before if name in self._defaulted else now
            elif name in self._defaulted and (name in defaulted or name not in first):
                self.options[name] = first.get(name, now)
            elif now != before and (now or name in first):
                raise InputError(
                    f"The state in {self._path.parent} was made with {shown(name, before)}, not "
                    f"with {shown(name, now)}. Repeat the first command, or choose another "
                    "--state."
                )
        self._defaulted = {*defaulted, *(name for name in self._defaulted if name not in first)}


@contextlib.contextmanager
def opened(folder: str, request: Request) -> Iterator[Checkpoints]:
    """Hold a state folder against other processes, if it was made by the same request."""
    path = made(folder)
    try:
        held = lock(path).acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another process is using the state in {folder}. Stop it first."
        ) from None
    with held:
        for draft in path.glob(f".*{UNFINISHED}"):
            draft.unlink()
        yield Checkpoints(path, request)


def made(folder: str) -> Path:
    """Return the path of a state folder. A new one is for its owner alone."""
    path = Path(folder)
    path.mkdir(0o700, parents=True, exist_ok=True)
    return path


def lock(folder: Path) -> filelock.BaseFileLock:
    """Return the lock that whoever changes a state must hold. A kill frees it too."""
    return filelock.FileLock(folder / "lock", blocking=False, mode=0o600)


def read(folder: Path, *, outline: bool = False) -> dict[str, Any]:
    """Return the state in a folder, or only its `model_file.outline`."""
    if not (path := folder / STATE_FILE).is_file():
        raise InputError(f"{folder} holds no {STATE_FILE}. Name a model file, or a --state folder.")
    kind, saved = model_file.outline(path) if outline else model_file.read(path)
    if kind != KIND:
        raise InputError(f"{path} is a saved {kind}, not a run. Choose another --state.")
    return saved


def time_writer(state: dict[str, Any]) -> Callable[[float], str]:
    """Return what writes a time in the style, and the zone, of a state's newest row."""
    layout, example = Layout(**state["input"]["layout"]), state["outputs"]["results"]["last_time"]
    return lambda seconds: written(seconds, example, layout)


def shown(name: str, value: Any) -> str:
    """Write an option with its value, as on a command line."""
    option = name if name == "command" else f"--{name.replace('_', '-')}"
    if value is None or value is False or value == []:
        return f"no {option}"
    if value is True:
        return option
    return f"{option} {','.join(map(str, value)) if isinstance(value, list) else value}"
