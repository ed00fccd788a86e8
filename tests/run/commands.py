"""Simulated exports, and the command as a real process."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
PATIENCE = 120  # seconds; a first run compiles


def export_lines(rows, keys=1, seed=0):
    """Return a header and lines of time, asset, two sensors and a label, with a fault and gaps."""
    rng = np.random.default_rng(seed)
    times = np.datetime64("2024-01-01T00:00:00") + np.arange(rows) * np.timedelta64(10, "s")
    assets, (a, b) = rng.integers(keys, size=rows), rng.normal(size=(2, rows)).round(4)
    y = (np.sin(a) + b + assets + 0.05 * rng.normal(size=rows)).round(4)
    a[rows // 2 : rows // 2 + 40 * keys] += 8
    lines = [
        f"{t},pump {k},{u},{v if n % 97 != 50 else ''},{w}\n"
        for n, (t, k, u, v, w) in enumerate(zip(times, assets, a, b, y, strict=True))
    ]
    return ["time,asset,a,b,y\n", *lines]


def guarded(module, *words, **options):
    """Start a program that may use the loopback address only."""
    command = [sys.executable, "-m", "tests.run.loopback", module, *map(str, words)]
    return subprocess.Popen(command, cwd=ROOT, text=True, **{"stderr": subprocess.PIPE} | options)


def start(*words, **options):
    """Start the command."""
    return guarded("streamsvm", *words, **options)


def ended(process, status=0):
    """Wait for a process, check its status, and return its messages."""
    messages = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == status, messages
    return messages


def line_count(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.002)
