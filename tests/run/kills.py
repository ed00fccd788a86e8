"""Kill a run at random moments, restart it each time, and compare it with an unbroken run.

python -m tests.run.kills [KILLS]
"""

import random
import sys
import tempfile
import time
from pathlib import Path

from tests.run.commands import ended, export_lines, start, until

COMMANDS = {
    "monitor": (["monitor", "--by", "asset"], 12_000),
    "monitor on two cores": (["monitor", "--by", "asset", "--jobs", 2], 20_000),
    "forecast": (["forecast", "--target", "y", "--ignore", "asset", "--window", 60], 5000),
}


def outputs_after(kills, name, folder):
    """Return the files of an unbroken and of a broken run, and how many kills found it running."""
    words, rows_per_kill = COMMANDS[name]
    (source := folder / "in.csv").write_text(
        "".join(export_lines(rows_per_kill * (kills + 2), keys=3))
    )

    def begin(run, *more):
        events = ["--events", folder / f"{run}.events"] * (words[0] == "monitor")
        return start(*words, source, "--out", folder / f"{run}.csv", *events, *more)

    def size():
        return (folder / "broken.csv").stat().st_size if (folder / "broken.csv").exists() else 0

    ended(begin("whole"))
    rng, landed, saving = random.Random(0), 0, ("--state", folder / "state", "--save-every", 0)
    for _ in range(kills):
        before, process = size(), begin("broken", *saving)
        until(lambda before=before, process=process: size() > before or process.poll() is not None)
        time.sleep(rng.uniform(0, 0.1))  # into the solver, a write, or a save
        landed += process.poll() is None
        process.kill()
        process.communicate()
    ended(begin("broken", *saving))
    whole, broken = (
        [path.read_bytes() for path in sorted(folder.glob(f"{run}.*"))]
        for run in ("whole", "broken")
    )
    return whole, broken, landed


if __name__ == "__main__":
    same = []
    for name in COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            whole, broken, landed = outputs_after(int([*sys.argv, 50][1]), name, Path(folder))
        same.append(whole == broken)
        print(f"{name}: {landed} kills, {'identical' if same[-1] else 'DIFFERENT'}", flush=True)
    sys.exit(not all(same))
