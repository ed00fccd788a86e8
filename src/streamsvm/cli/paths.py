"""Open the input and output that the command line names; ``-`` is the standard stream."""

from pathlib import Path
from typing import IO

import click

from streamsvm.cli.errors import BadInput


def input_name(file: str) -> str:
    """Return what a report calls its input."""
    return "standard input" if file == "-" else Path(file).name


def require_distinct(**outputs: str | None) -> None:
    """Refuse two options, given by their names, that would write to the same place."""
    taken: dict[Path, str] = {}
    for option, file in outputs.items():
        if file and (first := taken.setdefault(Path(file).resolve(), option)) != option:
            raise BadInput(f"--{first} and --{option} are both {file}; choose another name.")


def open_output(out: str, *inputs: str) -> IO[str]:
    """Open ``out`` for writing, unless that would overwrite one of the ``inputs``."""
    for file in inputs:
        if "-" not in (out, file) and Path(out).exists() and Path(out).samefile(file):
            raise BadInput(f"{out} is an input file; choose another name for the output.")
    try:
        return click.open_file(out, "w", encoding="utf-8")
    except OSError as error:
        raise BadInput(f"Cannot write {out}: {error.strerror}.") from error
