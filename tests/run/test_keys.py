"""--by: one model for each key, on one core and on two."""

import csv

import numpy as np
import pandas as pd
import polars as pl
import pytest

from streamsvm import Forecaster, Monitor, memory, run_by
from streamsvm.run import executors

MONITOR, FORECAST = ["monitor"], ["forecast", "--target", "y", "--window", "40"]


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
    named = {f"r-{name}.html" for name in ("_1_1", "_up", "A", "a.2", "-5", "x_y")}
    assert {page.name for page in pages.iterdir()} == {"r.html", "r.charts.js", *named}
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
    # pandas 2 misreads the last bit of numbers with 17 digits, which this column has.
    exactly = {"converters": {"a": float}} if library is pd else {}
    frame = run_by(model, library.read_csv(source, **exactly), "asset", target=target, time="time")
    written = table(run(*words, source, "--by", "asset").stdout)
    assert isinstance(frame, library.DataFrame)
    name = "prediction" if target else "score"
    np.testing.assert_array_equal(frame[name], [float(line[name] or "nan") for line in written])


def test_two_cores_give_the_same_also_across_snapshots(export, monkeypatch):
    frame = pd.read_csv(export(20_000, keys=5))
    monkeypatch.setattr(executors, "SNAPSHOT_SECONDS", 0)
    monkeypatch.setattr(executors, "SNAPSHOT_SHARE", np.inf)
    serial, shared = (run_by(Monitor(), frame, "asset", time="time", jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(shared, serial, check_exact=True)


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


def test_too_many_keys_for_the_memory_are_refused_by_name(run, export, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 10**7)
    result = run("monitor", export(500, keys=40), "--by", "asset")
    assert result.exit_code == 2
    assert "Memory ran out with models for 40 keys" in result.stderr
    assert "--by" in result.stderr
