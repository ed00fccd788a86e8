"""Every part of `benchmarks.forecaster`, with every method."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.forecaster.methods import METHODS
from benchmarks.forecaster.parts import PARTS
from benchmarks.monitor.sets import Sets
from benchmarks.table import Table

GROUPS = ()
READS_FOLDER = True


def run(folder: Path | None, quick: bool) -> Iterator[Table]:
    """Yield the tables of the data that is present."""
    for part in PARTS.values():
        yield from part(Sets(folder, quick), METHODS)
