"""What the live console costs a large fleet, how soon it opens, and its memory over a long run."""

import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from benchmarks import browser
from benchmarks.data import Dataset
from benchmarks.process import COMMAND, environment, write_export
from benchmarks.table import Table, duration

GROUPS = ()


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield one table, if there is a browser."""
    if browser.missing():
        return
    keys, each, repeats, block = (5, 300, 1, 300) if quick else (2000, 400, 2, 100_000)
    with TemporaryDirectory() as name, browser.chromium() as chromium:
        write_export(file := Path(name, "fleet.csv"), keys * each, keys)
        runs = [(_alone(file), *_watched(file, chromium)) for _ in range(repeats)]
        write_export(file, block, 10)
        sizes = _memory(file, 10 if quick else 100)
    alone, watched, opening = map(median, zip(*runs, strict=True))
    rows = [
        [f"{keys:,} keys of {each} rows", duration(alone)],
        ["served, with the overview open", f"{duration(watched)} ({watched / alone - 1:+.0%})"],
        ["opening the overview during that run", duration(opening)],
        *([f"memory after {n * block:,} rows of 10 keys", f"{size:,.0f} MB"] for n, size in sizes),
    ]
    yield Table("The console", ["measure", "figure"], rows)


@contextmanager
def _monitor(*words: object) -> Iterator["subprocess.Popen[str]"]:
    command = [*COMMAND, "monitor", *map(str, words), "--by", "asset", "--out", os.devnull]
    pipes: Any = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment(), text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def _said(process: Any, pattern: str) -> str:
    return next(found[1] for line in process.stderr if (found := re.search(pattern, line)))


def _alone(file: Path) -> float:
    with _monitor(file) as process:
        return float(_said(process, r"rows in ([\d.]+) s"))


def _watched(file: Path, chromium: Any) -> tuple[float, float]:
    """Return the run's seconds, and those from asking for the overview to its first line."""
    with _monitor(file, "--serve", 0) as process, chromium.new_page() as page:
        page.goto(_said(process, r"(http\S+)"))
        page.wait_for_selector("#assets a")
        start = time.perf_counter()
        page.reload()
        page.wait_for_selector("#assets a")
        opening = time.perf_counter() - start
        return float(_said(process, r"rows in ([\d.]+) s")), opening


def _memory(file: Path, blocks: int) -> list[tuple[int, float]]:
    """Pipe a file's rows again and again, and return the megabytes after some of the blocks."""
    heading, rows = file.read_text().split("\n", 1)
    sizes = []
    with _monitor("-", "--serve", 0, "--time", "none", "--ignore", "time") as process:
        assert process.stdin
        process.stdin.write(heading + "\n")
        for block in range(1, blocks + 1):
            process.stdin.write(rows)
            if block in (blocks // 10, blocks // 2, blocks):
                sizes.append((block, psutil.Process(process.pid).memory_info().rss / 1e6))
    return sizes
