"""The command ``monitor`` at a plant's scale: long files, many assets, two cores and a pipe."""

import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread

from benchmarks.data import Dataset
from benchmarks.process import COMMAND, SENSORS, CommandError, environment, execute, write_export
from benchmarks.table import Table, duration, latency_table
from benchmarks.timing import Stopwatch
from streamsvm import Monitor

GROUPS = ()
# Rows of the shorter file; keys and rows each, for many assets and for two cores; piped rows.
PLAN = (100_000, (2000, 400), (8, 150_000), 2000)
QUICK_PLAN = (1000, (10, 400), (2, 1000), 50)
# Rows piped ahead of the timed ones, which take the start and the warm-up with them.
LEAD = 1500
PATIENCE = 60.0  # seconds to wait for an answer on the pipe


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield a table each for long files, many assets and the pipe."""
    rows, many, few, piped = QUICK_PLAN if quick else PLAN
    with TemporaryDirectory() as name:
        file = Path(name, "plant.csv")
        yield _long_files(file, rows)
        yield _assets(file, many, few)
        write_export(file, LEAD + piped)
        clock = _answers(file.read_bytes().splitlines(keepends=True))
        yield latency_table(
            "monitor on a pipe, from a row written to its answer read", {"-": clock}
        )


def _monitor(file: Path, *options: object) -> tuple[float, str]:
    """Return the seconds of a run, and its peak memory as text."""
    out = file.with_name("out.csv")
    seconds, memory = execute("monitor", file, "--out", out, *options)
    out.unlink()
    return seconds, f"{memory / 1e6:,.0f} MB"


def _long_files(file: Path, rows: int) -> Table:
    Monitor().stream(write_export(file, LEAD))
    _monitor(file)  # fills the caches
    cells = []
    for count in (rows, 10 * rows):
        X, clock = write_export(file, count), Stopwatch()
        seconds, memory = _monitor(file)
        with clock.timing(count):
            Monitor().stream(X)
        costs = map(duration, (seconds / count, clock.per_step))
        cells.append(
            [f"{count:,}", duration(seconds), memory, *costs, f"{seconds / clock.seconds:.2f}x"]
        )
    return Table(
        f"monitor on a file of {SENSORS} sensors and a time column, start-up included",
        ["rows", "time", "peak memory", "a row", "a row in Monitor.stream", "ratio"],
        cells,
    )


def _assets(file: Path, many: tuple[int, int], few: tuple[int, int]) -> Table:
    cells = []
    for (keys, rows), runs in [(many, [1]), (few, [1, 2])]:
        write_export(file, keys * rows, keys)
        results = {jobs: _monitor(file, "--by", "asset", "--jobs", jobs) for jobs in runs}
        for jobs, (seconds, memory) in results.items():
            label = f"{keys:,} keys x {rows:,} rows, --jobs {jobs}"
            cells.append([label, duration(seconds), memory, f"{results[1][0] / seconds:.2f}x"])
    header = ["run", "time", "peak memory of the largest process", "speed over serial"]
    return Table("monitor --by, on interleaved keys", header, cells)


def _answers(lines: list[bytes]) -> Stopwatch:
    """Write each row only once the last is answered, and time the answers after the lead."""
    answers: SimpleQueue[bytes] = SimpleQueue()
    clock = Stopwatch()
    with subprocess.Popen(
        [*COMMAND, "monitor", "-"],
        env=environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as child:

        def listen() -> None:
            for line in child.stdout:
                answers.put(line)
            answers.put(b"")

        def ask(batch: list[bytes]) -> None:
            child.stdin.write(b"".join(batch))
            child.stdin.flush()
            if not all(answers.get(timeout=PATIENCE) for _ in batch):
                raise EOFError

        listener = Thread(target=listen)
        listener.start()
        try:
            ask(lines[: 1 + LEAD])  # the header is answered by a header
            for line in lines[1 + LEAD :]:
                clock.call(ask, [line])
        except (BrokenPipeError, Empty, EOFError) as error:
            raise CommandError("streamsvm monitor - did not answer every row") from error
        finally:
            child.kill()
            listener.join()
    return clock
