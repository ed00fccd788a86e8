"""The real command in a process of its own, and the plant exports that it is given."""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.data import Array

COMMAND = [sys.executable, "-m", "streamsvm"]
SENSORS = 10

_THREADS = ("OMP", "OPENBLAS", "MKL", "NUMBA")
# A child's peak memory starts at its parent's size, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class CommandError(RuntimeError):
    """The command failed, so there is nothing to time."""


class Usage(NamedTuple):
    """The wall time of a run, and the peak resident bytes of its largest process."""

    seconds: float
    memory: int


def environment(**extra: str) -> dict[str, str]:
    """Return this process's environment, with one thread for each numerical library."""
    return {**os.environ, **{f"{name}_NUM_THREADS": "1" for name in _THREADS}, **extra}


def execute(*arguments: object, **variables: str) -> Usage:
    """Run the command to its end, with these extra environment variables."""
    words = list(map(str, arguments))
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *COMMAND, *words],
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise CommandError(f"streamsvm {' '.join(words)} failed:\n{done.stderr.strip()}")
    seconds, peak = done.stdout.split()
    return Usage(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024))


def readings(rows: int, sensors: int = SENSORS) -> Array:
    """Return a healthy plant's readings, which three hidden causes move."""
    rng = np.random.default_rng(3)
    mixing = rng.normal(size=(3, sensors))
    X = 50 + rng.normal(size=(rows, 3)) @ mixing + 0.3 * rng.normal(size=(rows, sensors))
    return X.round(4)


def write_export(path: Path, rows: int, keys: int = 0, sensors: int = SENSORS) -> Array:
    """Write a healthy plant's CSV file, and return its readings.

    It has an ISO time column and, given `keys`, a column ``asset`` in which they take turns.
    """
    X = readings(rows, sensors)
    times = np.datetime64("2024-01-01T00:00:00") + 60 * (np.arange(rows) // max(keys, 1))
    names = ["time", *["asset"] * bool(keys), *(f"sensor{i}" for i in range(sensors))]
    cells = ",".join(["%.4f"] * sensors)
    with path.open("w", encoding="utf-8") as file:
        file.write(",".join(names) + "\n")
        for row, (time, x) in enumerate(zip(times, X, strict=True)):
            key = f"pump{row % keys}," if keys else ""
            file.write(f"{time},{key}{cells % tuple(x.tolist())}\n")
    return X
