"""The options of a run over a table."""

import contextlib
import dataclasses
import os
from collections.abc import Collection, Mapping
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

    def shaping(self) -> dict[str, Any]:
        """Return the options that a resumed run must repeat."""
        chosen = {name: getattr(self, name) for name in ("command", "features", "ignore", "by")}
        files = {name: bool(getattr(self, name)) for name in ("report", "labels", "events")}
        files["out"] = self.out != "-"
        return chosen | dataclasses.asdict(self.reading) | files | self.settings

    def outputs(self) -> dict[str, str]:
        """Return the paths to write, by option."""
        paths = {"out": self.out, "report": self.report, "events": self.events}
        return {option: path for option, path in paths.items() if path}

    def inputs(self) -> list[str]:
        """Return the paths to read."""
        state = self.state and f"{self.state}/{STATE_FILE}"
        return [path for path in (self.file, self.labels, state) if path]


def require_apart(inputs: Collection[str], outputs: Mapping[str, str]) -> None:
    """Refuse an output, given by its option, that would overwrite an input or another output."""
    taken = [(path, "an input file") for path in inputs if path != "-"]
    for option, path in outputs.items():
        roles = [role for other, role in taken if _same(path, other)]
        if roles or ("-" in inputs and _is_standard_input(path)):
            role = roles[0] if roles else "an input file"
            raise InputError(f"--{option} {path} is {role}; choose another name.")
        taken.append((path, f"also given for --{option}"))


def _same(first: str, second: str) -> bool:
    a, b = Path(first), Path(second)
    if a.exists() and b.exists():
        return a.is_file() and a.samefile(b)
    return a.resolve() == b.resolve()


def _is_standard_input(path: str) -> bool:
    with contextlib.suppress(OSError):
        return Path(path).is_file() and os.path.samestat(Path(path).stat(), os.fstat(0))
    return False
