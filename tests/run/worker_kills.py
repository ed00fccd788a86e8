"""Kill a worker of --jobs at random moments, and compare the output with that of one core.

python -m tests.run.worker_kills [KILLS]
"""

import contextlib
import random
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.run.commands import ended, export_lines, start, until


def workers(process):
    with contextlib.suppress(psutil.Error):
        children = psutil.Process(process.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]
    return []


def differing_runs(kills, folder):
    """Run until so many kills have hit a worker, two in a run at most."""
    (source := folder / "in.csv").write_text("".join(export_lines(60_000, keys=6)))
    out, events = folder / "out.csv", folder / "events.csv"
    words = ["monitor", source, "--by", "asset", "--out", out, "--events", events]
    ended(start(*words))
    serial, rng, differing = (out.read_bytes(), events.read_bytes()), random.Random(0), 0
    while kills > 0:
        out.unlink()
        process = start(*words, "--jobs", 2)
        for _ in range(min(kills, 2)):
            size = rng.randrange(len(serial[0]))  # then on into a step, a reply or a restart
            until(lambda size=size: out.exists() and out.stat().st_size >= size)
            time.sleep(rng.uniform(0, 0.03))
            with contextlib.suppress(IndexError, psutil.Error):
                rng.choice(workers(process)).kill()
                kills -= 1
        ended(process)
        differing += (out.read_bytes(), events.read_bytes()) != serial
    return differing


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        differing = differing_runs(kills := int([*sys.argv, 200][1]), Path(folder))
    print(f"{kills} kills: {differing} runs differed")
    sys.exit(differing > 0)
