"""How time and memory grow when one size of a job is ten times the usual."""

import tracemalloc
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks.data import Dataset
from benchmarks.process import Usage, execute, readings, write_export
from benchmarks.table import Table, duration
from streamsvm import ORLSSVDD, Monitor

GROUPS = ()
USUAL = {"rows": 10_000, "columns": 10, "window": 128, "lags": 1, "keys": 10}
QUICK = USUAL | {"rows": 400, "columns": 2, "window": 20, "keys": 2}
ROWS_PER_KEY = 400

NEEDED = {
    "rows": "10x",
    "columns": "100x: each is regressed on all",
    "window": "100x: the inverse has window² entries",
    "lags": "15x: the square of the features",
    "keys": "10x",
}
"""How much more work the method has to do."""


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield a table for each of the two detectors, and one for the command."""
    usual = QUICK if quick else USUAL
    of_model = {name: need for name, need in NEEDED.items() if name != "keys"}
    of_orls = {"rows": "10x", "columns": "10x", "window": NEEDED["window"]}
    yield _table("Monitor.stream; memory is the most allocated", _monitor, usual, of_model)
    yield _table("ORLSSVDD.stream; memory is the most allocated", _orls, usual, of_orls)
    yield _table("The monitor command, from start to exit", _command, usual, NEEDED)


def _table(
    title: str, job: Callable[..., Usage], usual: Mapping[str, int], needed: Mapping[str, str]
) -> Table:
    sizes = {name: usual[name] for name in needed if name != "keys"}
    job(**sizes)  # loads the compiled code
    plain, rows = job(**sizes), []
    for name, need in needed.items():
        small = job(**sizes, keys=usual[name]) if name == "keys" else plain
        large = job(**sizes | {name: 10 * usual[name]})
        rows.append(
            [
                f"{name}, {usual[name]:,} to {10 * usual[name]:,}",
                duration(small.seconds),
                f"{large.seconds / small.seconds:.1f}x",
                f"{small.memory / 1e6:.1f} MB",
                f"{large.memory / small.memory:.1f}x",
                need,
            ]
        )
    return Table(title, ["size", "time", "grows", "memory", "grows", "the work grows up to"], rows)


def _monitor(rows: int, columns: int, window: int, lags: int) -> Usage:
    X = readings(rows, columns)
    return _usage(lambda: Monitor(window=window, lags=lags).stream(X))


def _orls(rows: int, columns: int, window: int) -> Usage:
    X = readings(rows, columns)
    return _usage(lambda: ORLSSVDD(window=window).stream(X))


def _usage(work: Callable[[], object]) -> Usage:
    """Run twice: tracing allocations takes time, and a long job may need more compiled code."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    start = process_time()
    work()
    return Usage(process_time() - start, peak)


def _command(rows: int, columns: int, window: int, lags: int, keys: int = 0) -> Usage:
    with TemporaryDirectory() as name:
        file = Path(name, "plant.csv")
        write_export(file, keys * ROWS_PER_KEY or rows, keys, columns)
        by = ["--by", "asset"] if keys else []
        return execute("monitor", file, "--window", window, "--lags", lags, *by)
