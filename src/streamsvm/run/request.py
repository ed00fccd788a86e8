"""The options of a run over a table."""

import dataclasses
import os
import stat
from collections.abc import Collection, Hashable, Mapping
from pathlib import Path
from typing import Any

from streamsvm.errors import InputError
from streamsvm.tables import ReadOptions

STATE_FILE = "state.npz"


@dataclasses.dataclass
class Request:
    """What a command line asks for; "-" is standard input or output.

    Attributes
    ----------
    settings : dict
        The options that are the command's own, and shape its results.
    defaulted : collection of str
        Those of them that the user left out.
    """

    command: str
    settings: dict[str, Any]
    defaulted: Collection[str]
    file: str
    reading: ReadOptions
    features: list[str]
    ignore: list[str]
    by: str | None
    follow: bool
    out: str
    report: str | None
    state: str | None
    save_every: float
    jobs: int
    scheduler: str | None
    labels: str | None = None
    events: str | None = None
    steps: int = 0
    serve: Any = None  # the live pages, which hold their port
    save_model: str | None = None
    start_from: str | None = None
    notify: Collection[str] = dataclasses.field(default=(), repr=False)  # URLs, with secrets

    def shaping(self) -> dict[str, Any]:
        """Return the options that a resumed run must repeat."""
        chosen = {name: getattr(self, name) for name in ("command", "features", "ignore", "by")}
        files = {name: bool(getattr(self, name)) for name in ("report", "labels", "events")}
        files["out"] = self.out != "-"
        return chosen | dataclasses.asdict(self.reading) | files | self.settings

    def outputs(self) -> dict[str, str]:
        """Return the paths to write, by option."""
        paths = {"out": self.out, "report": self.report, "events": self.events}
        paths["save-model"] = self.save_model
        return {option: path for option, path in paths.items() if path}

    def inputs(self) -> list[str]:
        """Return the paths to read."""
        state = self.state and f"{self.state}/{STATE_FILE}"
        return [path for path in (self.file, self.labels, state) if path]


def require_apart(inputs: Collection[str], outputs: Mapping[str, str]) -> None:
    """Refuse an output, given by its option, that would overwrite an input or another output."""
    taken = {_identity(path, descriptor=0): "an input file" for path in inputs}
    for option, path in outputs.items():
        if (file := _identity(path, descriptor=1)) and file in taken:
            raise InputError(f"--{option} {path} is {taken[file]}; choose another name.")
        taken[file] = f"also given for --{option}"


def _identity(path: str, descriptor: int) -> Hashable:
    """Return what all names of a file share; "-" names `descriptor`. Devices may be shared."""
    try:
        found = os.fstat(descriptor) if path == "-" else Path(path).stat()
    except OSError:
        return descriptor if path == "-" else Path(path).resolve()
    if stat.S_ISREG(found.st_mode):
        return found.st_dev, found.st_ino
    return descriptor if path == "-" else None
