"""The time that the Monitor takes for a row, and the memory that it holds."""

import gc
import tracemalloc
from collections.abc import Iterator

import numpy as np
from scipy.signal import lfilter

from benchmarks.data import Array
from benchmarks.monitor.methods import TREES, WARMUP, Methods, mappings, trees
from benchmarks.monitor.sets import QUICK_ROWS, Sets
from benchmarks.table import OURS, Table, duration
from benchmarks.timing import Stopwatch
from streamsvm import Monitor

SENSORS, ROWS, TURN = 10, 20_000, 500


def speed(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate the time to judge and learn a row. The trees are the one peer that streams."""
    if OURS not in methods:
        return
    real = {name: run.X for name, run in sets.runs("tabular").items() if run.X.shape[1] == SENSORS}
    header, rows = ["data set", "stream", "observe"], []
    if TREES in methods:
        header += [TREES, "stream ratio", "observe ratio"]
    for name, X in (_generated(sets.quick) | real).items():
        times = _seconds(X, TREES in methods)
        ratios = [f"{peer / time:.2f}x" for peer in times[2:] for time in times[:2]]
        rows.append([name, *map(duration, times), *ratios])
    title = (
        f"Monitor: time to judge and learn a row of {SENSORS} sensors after the warm-up\n"
        "A ratio is the peer's time over ours"
    )
    yield Table(title, header, rows)


def memory(sets: Sets, methods: Methods) -> Iterator[Table]:
    """Tabulate what a monitor holds after a long stream of hourly rows."""
    if OURS not in methods:
        return
    rows = []
    for name, X in _generated(sets.quick).items():
        at = np.datetime64("2024-01-01T00:00:00") + 3600 * np.arange(len(X))
        Monitor().stream(X[:QUICK_ROWS], at=at[:QUICK_ROWS])  # so that compiling is not counted
        tracemalloc.start()
        monitor = Monitor()
        monitor.stream(X, at=at)
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        rows.append([name, f"{len(X):,}", f"{held / 1e6:.2f} MB"])
    yield Table(
        f"Memory held by a monitor of {SENSORS} sensors", ["data set", "rows", "held"], rows
    )


def _seconds(X: Array, with_peer: bool) -> list[float]:
    """Return the seconds a row of `stream`, `observe` and the peer, which take turns."""
    Monitor().stream(X[:QUICK_ROWS])  # so that no timing includes compiling
    streamed, single, peer, named = Monitor(), Monitor(), trees(), mappings(X)

    def observe(rows: slice) -> None:
        for x in X[rows]:
            single.observe(x)

    def river(rows: slice) -> None:
        for x in named[rows]:
            peer.score_one(x)
            peer.learn_one(x)

    contenders = [lambda rows: streamed.stream(X[rows]), observe, *([river] if with_peer else [])]
    watches = {contender: Stopwatch() for contender in contenders}
    for contender in contenders:
        contender(slice(WARMUP))
    for start in range(WARMUP, len(X), TURN):
        for contender, watch in watches.items():
            with watch.timing(min(TURN, len(X) - start)):
                contender(slice(start, start + TURN))
    return [watch.per_step for watch in watches.values()]


def _generated(quick: bool) -> dict[str, Array]:
    """Sensors on three hidden loads, which are independent from row to row or else wander."""
    rng, rows = np.random.default_rng(0), QUICK_ROWS if quick else ROWS
    loads, mixing = rng.normal(size=(rows, 3)), rng.normal(size=(3, SENSORS))
    wandering = lfilter([0.6], [1, -0.8], loads, axis=0)
    noise = 0.3 * rng.normal(size=(rows, SENSORS))
    return {"independent": loads @ mixing + noise, "time series": wandering @ mixing + noise}
