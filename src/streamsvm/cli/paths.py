"""Open the input and output that the command line names; ``-`` is the standard stream."""

from pathlib import Path
from typing import IO

import click

from streamsvm.cli.errors import BadInput
from streamsvm.files.table import Table, read_table


def read_input(file: str) -> Table:
    """Read the table in ``file``."""
    try:
        with click.open_file(file, encoding="utf-8-sig") as lines:
            return read_table(lines)
    except UnicodeDecodeError as error:
        raise BadInput(f"{file} is not UTF-8 text; save it as CSV in UTF-8.") from error


def open_output(out: str, file: str) -> IO[str]:
    """Open ``out`` for the results, unless that would overwrite the input ``file``."""
    if "-" not in (out, file) and Path(out).exists() and Path(out).samefile(file):
        raise BadInput(f"--out {out} is the input file; choose another name.")
    try:
        return click.open_file(out, "w", encoding="utf-8")
    except OSError as error:
        raise BadInput(f"Cannot write {out}: {error.strerror}.") from error
