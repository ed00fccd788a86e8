"""--scheduler: a real Dask cluster on the loopback address, and its failures."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.run.commands import ended, export_lines, guarded, line_count, start, until

pytest.importorskip("distributed")
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


class LocalCluster:
    def __init__(self, folder):
        file, self.folder, self.workers = folder / "scheduler.json", folder, []
        words = ["scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file]
        self.scheduler = guarded("dask", *words, stderr=subprocess.DEVNULL)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, package=None):
        """Start a worker; `package` is the text of what it imports as streamsvm."""
        log, path = self.folder / f"worker{len(self.workers)}.log", sys.path
        if package:
            (self.folder / "streamsvm.py").write_text(package)
            path = [str(self.folder)]
        words = ["worker", self.address, *LOOPBACK, "--no-nanny", "--nthreads", 1]
        with log.open("w") as messages:
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
            self.workers.append(guarded("dask", *words, stderr=messages, env=environment))
        until(lambda: "Registered to" in log.read_text())


@pytest.fixture
def cluster(tmp_path):
    yield (cluster := LocalCluster(tmp_path))
    statuses = [process.poll() for process in (cluster.scheduler, *cluster.workers)]
    for process in (cluster.scheduler, *cluster.workers):
        process.kill()
        process.wait()
    assert 99 not in statuses, "an address other than the loopback one was used"


def test_a_cluster_gives_the_serial_output_when_a_worker_is_killed(run, cluster, export, tmp_path):
    cluster.add_worker()
    cluster.add_worker()
    words, out = ["monitor", export(100_000, keys=6), "--by", "asset"], tmp_path / "out.csv"
    process = start(*words, "--out", out, "--scheduler", cluster.address)
    until(lambda: line_count(out) > 10_000 or process.poll() is not None)
    cluster.workers[0].kill()
    ended(process)
    assert out.read_text() == run(*words).stdout


@pytest.mark.parametrize(
    ("victim", "number", "cause"),
    [
        ("scheduler", signal.SIGKILL, "The Dask scheduler at"),
        ("scheduler", signal.SIGSTOP, "The Dask scheduler at"),
        ("worker", signal.SIGKILL, "The last worker"),
    ],
)
def test_a_run_that_loses_its_cluster_saves_and_fails(
    run, cluster, tmp_path, victim, number, cause
):
    cluster.add_worker()
    lines, live, out = export_lines(2000, keys=2), tmp_path / "live.csv", tmp_path / "out.csv"
    words = ["monitor", live, "--by", "asset"]
    saving = ["--out", out, "--state", tmp_path / "state", "--save-every", 3600]
    live.write_text("".join(lines[:1001]))
    process = start(*words, *saving, "--follow", "--scheduler", cluster.address)
    until(lambda: line_count(out) == 1001)
    (cluster.scheduler if victim == "scheduler" else cluster.workers[0]).send_signal(number)
    with live.open("a") as file:
        file.write("".join(lines[1001:]))
    assert cause in ended(process, 1)
    assert "Resuming after row" in (resumed := run(*words, *saving).stderr)
    assert "after row 0" not in resumed
    assert out.read_text() == run(*words).stdout


@pytest.mark.parametrize(
    ("package", "cause"),
    [("raise ModuleNotFoundError", "has no streamsvm"), ("__version__ = '0.0'", "streamsvm 0.0")],
)
def test_a_worker_without_this_version_is_named(cluster, export, package, cause):
    cluster.add_worker(package)
    assert cause in ended(start("monitor", export(10), "--scheduler", cluster.address), 1)


def test_tune_ranks_alike_on_cores_and_on_a_cluster(cluster, export):
    cluster.add_worker()
    words = ["tune", export(120), "--target", "y", "--C", "1,10", "--gamma", "0.1,1"]
    ways = ([], ["--jobs", 2], ["--scheduler", cluster.address])
    serial, *others = (start(*words, *way, stdout=subprocess.PIPE).communicate()[0] for way in ways)
    assert "rank" in serial
    assert others == [serial, serial]
