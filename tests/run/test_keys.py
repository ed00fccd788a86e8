"""--by: one model for each key, on one core, on two, and on a Dask cluster."""

import csv
import json
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest

from streamsvm import Forecaster, Monitor, run_by
from streamsvm.run import lanes
from tests.run.commands import ended, export_lines, guarded, line_count, start, until

MONITOR, FORECAST = ["monitor"], ["forecast", "--target", "y", "--window", "40"]
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


def table(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize("words", [MONITOR, FORECAST])
def test_each_key_gets_the_results_of_its_rows_alone(run, export, tmp_path, words):
    source = export(1500, keys=3)
    together = table(run(*words, source, "--by", "asset").stdout)
    assert list(together[0])[:3] == ["time", "asset", "row"]
    assert [int(line.pop("row")) for line in together] == list(range(1, 1501))
    header, *lines = source.read_text().splitlines(keepends=True)
    (own := tmp_path / "own.csv").write_text(
        "".join([header, *(line for line in lines if "pump 1" in line)])
    )
    alone = [
        line | {"asset": "pump 1"} for line in table(run(*words, own).stdout) if line.pop("row")
    ]
    assert [line for line in together if line["asset"] == "pump 1"] == alone


def test_one_key_s_bad_data_does_not_stop_the_others(run, tmp_path):
    lines = [f"{'ab'[t % 2]},{np.sin(t)},{-(t == 7)}\n" for t in range(600)]
    (source := tmp_path / "in.csv").write_text("".join(["key,x,truth\n", *lines]))
    result = run("monitor", source, "--by", "key", "--truth", "truth")
    statuses = {
        key: {line["status"] for line in table(result.stdout) if line["key"] == key} for key in "ab"
    }
    assert [line["row"] for line in table(result.stdout) if line["status"] == "error"] == ["8"]
    assert "normal" in statuses["b"]
    assert "normal" in statuses["a"]
    assert "Key 'b'" in result.stderr


def test_keys_stay_text_in_results_and_in_file_names(run, tmp_path):
    keys = ["=1+1", "../up", "A", "a", "-5", "x;@y"]
    lines = [f'"{keys[t % 6]}",{np.sin(t)}\n' for t in range(60)]
    (source := tmp_path / "in.csv").write_text("".join(["+key,x\n", *lines]))
    (pages := tmp_path / "pages").mkdir()
    result = run("monitor", source, "--by", "+key", "--report", pages / "r.html")
    assert [line["'+key"] for line in table(result.stdout)[:6]] == [
        "'=1+1",
        "../up",
        "A",
        "a",
        "-5",
        "x;'@y",
    ]
    assert len({page.name.lower() for page in pages.iterdir()}) == 6
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "pages"}


def test_each_key_takes_its_own_labels(run, export, tmp_path):
    source = export(600, keys=2)
    lines = [line.split(",") for line in source.read_text().splitlines()]
    (labels := tmp_path / "labels.csv").write_text(
        "".join(f"{c[1]},{c[0]},{c[4]}\n" for c in lines)
    )
    joined = run("forecast", source, "--by", "asset", "--labels", labels).stdout
    assert joined == run("forecast", source, "--by", "asset", "--target", "y").stdout


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize(
    ("model", "words"), [(Monitor(), MONITOR), (Forecaster(window=40), FORECAST)]
)
def test_a_frame_gives_what_the_command_gives(run, export, library, model, words):
    source, target = export(900, keys=2), "y" if words is FORECAST else None
    frame = run_by(model, library.read_csv(source), "asset", target=target, time="time")
    written = table(run(*words, source, "--by", "asset").stdout)
    assert isinstance(frame, library.DataFrame)
    name = "prediction" if target else "score"
    np.testing.assert_array_equal(frame[name], [float(line[name] or "nan") for line in written])


def test_two_cores_give_the_same_also_across_snapshots(export, monkeypatch):
    frame = pd.read_csv(export(20_000, keys=5))
    monkeypatch.setattr(lanes, "LOG_CALLS", 1)
    serial, shared = (run_by(Monitor(), frame, "asset", time="time", jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(shared, serial, check_exact=True)


@pytest.fixture
def cluster(tmp_path):
    """The address of a real scheduler, and its two workers."""
    pytest.importorskip("distributed")
    file, quiet = tmp_path / "scheduler.json", {"stderr": subprocess.DEVNULL}
    processes = [
        guarded("dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file, **quiet)
    ]
    try:
        until(
            lambda: (
                processes[0].poll() is not None
                or (file.exists() and file.read_text().endswith("}"))
            )
        )
        address = json.loads(file.read_text())["address"]
        for k in range(2):
            with (log := tmp_path / f"worker{k}.log").open("w") as messages:
                words = ["worker", address, *LOOPBACK, "--no-nanny", "--nthreads", 1]
                processes.append(guarded("dask", *words, stderr=messages))
            until(
                lambda log=log: (
                    "Registered to" in log.read_text() or processes[-1].poll() is not None
                )
            )
        yield address, processes[1:]
    finally:
        statuses = [process.poll() for process in processes]
        for process in processes:
            process.kill()
            process.wait()
    assert 99 not in statuses, "an address other than the loopback one was used"


def run_losing_a_worker(source, out, options, workers):
    events = out.with_suffix(".events")
    process = start("monitor", source, "--by", "asset", "--out", out, "--events", events, *options)
    until(lambda: line_count(out) > 10_000 or process.poll() is not None)
    for worker in workers(process)[:1]:
        worker.kill()
        assert line_count(out) < line_count(source), "the worker was killed too late"
    ended(process)
    return out.read_bytes(), events.read_bytes()


def test_cores_and_a_cluster_give_the_serial_output_when_a_worker_is_killed(cluster, tmp_path):
    (source := tmp_path / "in.csv").write_text("".join(export_lines(100_000, keys=6)))

    def children(process):
        return [
            c
            for c in psutil.Process(process.pid).children()
            if "spawn_main" in " ".join(c.cmdline())
        ]

    address, workers = cluster
    serial = run_losing_a_worker(source, tmp_path / "1.csv", [], lambda _: [])
    assert run_losing_a_worker(source, tmp_path / "2.csv", ["--jobs", 2], children) == serial
    assert (
        run_losing_a_worker(source, tmp_path / "3.csv", ["--scheduler", address], lambda _: workers)
        == serial
    )


def test_tune_ranks_alike_on_cores_and_on_a_cluster(cluster, export):
    words = ["tune", export(120), "--target", "y", "--C", "1,10", "--gamma", "0.1,1"]
    ways = ([], ["--jobs", 2], ["--scheduler", cluster[0]])
    serial, *others = (start(*words, *way, stdout=subprocess.PIPE).communicate()[0] for way in ways)
    assert "rank" in serial
    assert others == [serial, serial]


def test_the_target_is_never_a_feature_of_a_frame(export):
    frame = pd.read_csv(export(100))
    named, plain = (
        run_by(Forecaster(), frame, "asset", target="y", features=names)
        for names in (["a", "y"], ["a"])
    )
    pd.testing.assert_frame_equal(named, plain)


@pytest.mark.parametrize(
    ("model", "by"), [(Monitor, "asset"), (Monitor(), ["asset", "a"]), (Monitor(), "status")]
)
def test_a_call_that_cannot_work_is_refused(export, model, by):
    with pytest.raises(ValueError, match="must be"):
        run_by(model, pd.read_csv(export(10)), by)
