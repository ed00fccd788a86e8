"""How long the command keeps a person waiting: help, a short run, and the very first run."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.data import Dataset
from benchmarks.process import execute, write_export
from benchmarks.table import Table, duration

GROUPS = ()
ROWS, REPEATS = 1000, 3


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield one table. A quick run leaves out the compilation."""
    repeats = 1 if quick else REPEATS
    with TemporaryDirectory() as name:
        file = Path(name, "plant.csv")
        write_export(file, ROWS)
        times = {
            "--help": _typical(repeats, "--help"),
            f"monitor, {ROWS:,} rows": _typical(repeats, "monitor", file),
        }
        if not quick:
            for command, *rest in ("monitor", file), ("forecast", file, "--target", "sensor0"):
                first = execute(command, *rest, NUMBA_CACHE_DIR=str(Path(name, command)))
                times[f"{command}, first run, with compilation"] = first.seconds
    rows = [[label, duration(seconds)] for label, seconds in times.items()]
    yield Table("The command, from start to exit", ["run", "time"], rows)


def _typical(repeats: int, *arguments: object) -> float:
    """Return the median time, after one run that fills the caches."""
    execute(*arguments)
    return median(execute(*arguments).seconds for _ in range(repeats))
