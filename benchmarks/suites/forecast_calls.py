"""The Forecaster beyond its usual row: corrections, late labels, many keys, and large settings."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.data import Array, Dataset
from benchmarks.process import execute, write_export
from benchmarks.table import Table, duration
from benchmarks.timing import Stopwatch
from streamsvm import Forecaster
from streamsvm.forecast.job import ForecastJob
from streamsvm.rows import Rows

GROUPS = ()
USUAL = {"rows": 1500, "columns": 8, "window": 1000, "lags": 8}
CORRECTIONS, WAITING, KEYS, ROWS_PER_KEY = 50, 10_000, 1000, 5


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield the cost of single calls, and how that of a run grows with each size."""
    shrink = 10 if quick else 1
    Forecaster().stream(*generate(100, 2))  # so that no timing includes compiling
    calls = [*corrections(), *late_labels(WAITING // shrink), *keys(KEYS // shrink)]
    yield Table("Forecaster, calls on generated data", ["call", "time", "in rows"], calls)
    usual = {name: max(size // shrink, 2) for name, size in USUAL.items()}
    larger = [usual | {name: 10 * size} for name, size in usual.items()]
    larger[2]["rows"] = larger[2]["window"]  # to fill it
    yield Table(
        "The forecast command at ten times each usual size, start-up included",
        [*usual, "time", "peak memory"],
        [growth(**sizes) for sizes in (usual, *larger)],
    )


def generate(rows: int, columns: int) -> tuple[Array, Array]:
    """Return noisy sensors of three hidden causes, and a label that follows those slowly."""
    rng = np.random.default_rng(columns)
    a, b, c = causes = rng.normal(size=(3, rows))
    X = causes.T @ rng.normal(size=(3, columns)) + 0.3 * rng.normal(size=(rows, columns))
    drift = np.convolve(rng.normal(size=rows), 0.9 ** np.arange(40))[:rows]
    return X, a + np.sin(2 * b) + 0.5 * a * c + 0.3 * drift


def corrections() -> Iterator[list[str]]:
    """Time a correction with the prediction after it, against a row of the same stream."""
    (X, y), model, row = generate(1500 + 3 * CORRECTIONS, 8), Forecaster(), Stopwatch()
    with row.timing(1500):
        model.stream(X[:1500], y[:1500])
    coming = iter(range(1500, len(y)))
    for name, back, change, count in (
        ("correct a label 10 rows back", 10, 1.0, CORRECTIONS),
        ("correct a label 500 rows back", 500, 1.0, CORRECTIONS),
        ("correct a label by 100 scales", 50, 100.0, 3),
    ):
        watch = Stopwatch()
        for _, now in zip(range(count), coming, strict=False):
            with watch.timing():
                model.label(now - back, y[now - back] + change)
                model.predict_one(X[now])
            model.label(now, y[now])
        yield [name, duration(watch.per_step), f"{watch.per_step / row.per_step:.0f}"]


def late_labels(waiting: int) -> Iterator[list[str]]:
    """Time finding the rows of late labels. NaN stands for the value, so that none is learned."""
    X, times = generate(waiting, 8)[0], 60.0 * np.arange(waiting)
    late = np.random.default_rng(0).permutation(times)[: waiting // 10] + 1
    job, called, joined = ForecastJob(Forecaster(), joined=True), Stopwatch(), Stopwatch()
    job.step(Rows(X[:-1], at=times[:-1]))
    with called.timing(len(late)):
        for time in late.tolist():
            job.forecaster.label(job.forecaster.row_at(time), np.nan)
    lines = np.column_stack([late, np.full(len(late), np.nan), late])
    with joined.timing(len(late)):
        job.step(Rows(X[-1:], at=times[-1:], labels=lines))
    for name, watch in (("row_at and label", called), ("--labels", joined)):
        yield [f"match a label among {waiting:,} waiting, {name}", duration(watch.per_step), ""]


def keys(count: int) -> Iterator[list[str]]:
    """Time the command on many short keys, and on one, which is nearly all start-up."""
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for number in (1, count):
            write_export(path := Path(folder, "fleet.csv"), number * ROWS_PER_KEY, number)
            seconds.append(execute("forecast", path, "--target=sensor0", "--by=asset").seconds)
    name = f"forecast --by, {count:,} keys of {ROWS_PER_KEY} rows"
    yield [name, duration(seconds[1]), ""]
    yield [f"{name}, less start-up", duration(max(seconds[1] - seconds[0], 0.0)), ""]


def growth(rows: int, columns: int, window: int, lags: int) -> list[str]:
    """Run the command on generated rows. The figures include its start-up."""
    with tempfile.TemporaryDirectory() as folder:
        names, path = [*(f"x{j}" for j in range(columns)), "y"], Path(folder, "rows.csv")
        table = np.column_stack(generate(rows, columns))
        np.savetxt(path, table, "%.4f", ",", header=",".join(names), comments="")
        used = execute("forecast", path, "--target=y", f"--window={window}", f"--lags={lags}")
    sizes = (f"{size:,}" for size in (rows, columns, window, lags))
    return [*sizes, duration(used.seconds), f"{used.memory / 1e6:.0f} MB"]
