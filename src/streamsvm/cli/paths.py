"""Open an output that the command line names; ``-`` is standard output."""

from pathlib import Path
from typing import IO

import click

from streamsvm.cli.errors import BadInput


def open_output(out: str, *inputs: str) -> IO[str]:
    """Open ``out`` for writing, unless that would overwrite one of the ``inputs``."""
    for file in inputs:
        if "-" not in (out, file) and Path(out).exists() and Path(out).samefile(file):
            raise BadInput(f"{out} is an input file; choose another name for the output.")
    try:
        return click.open_file(out, "w", encoding="utf-8")
    except OSError as error:
        raise BadInput(f"Cannot write {out}: {error.strerror}.") from error
