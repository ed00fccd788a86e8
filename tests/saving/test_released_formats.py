"""Files of every released format open whole. Never write the files under saved/ again.

A file is judged by what it holds and by its going on sensibly, since heuristics may improve.
`held.json` has what the release that wrote the files read from them.
"""

import csv
import json
import shutil
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

from streamsvm import load
from streamsvm.cli import main

V1 = Path(__file__).parent / "saved" / "v1"
HELD = json.loads((V1 / "held.json").read_text())
STEPS = np.arange(400.0)
X = np.column_stack([np.sin(0.7 * STEPS), np.cos(1.3 * STEPS)])
Y = X[:, 0] * X[:, 1] + 0.2 * np.sin(5.1 * STEPS)
AT = 1.7e9 + 60 * STEPS
FIRST_MODELS = ("OnlineSVR", "ORLSSVDD", "Forecaster", "Monitor")


def stream(model, part):
    needs_labels = type(model).__name__ in ("OnlineSVR", "Forecaster")
    return model.stream(X[part], Y[part]) if needs_labels else model.stream(X[part])


@pytest.mark.parametrize("name", ["OnlineSVR", "OnlineSVR-named", "ORLSSVDD", "ORLSSVDD-named"])
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_an_exact_model_keeps_its_rows_and_its_answers(name):
    model = load(V1 / f"{name}.npz")
    assert model.ids_.tolist() == HELD[name]["ids"]
    assert_allclose(model.X_, X[model.ids_], atol=1e-12)
    answer = model.predict if "SVR" in name else model.score_samples
    # Processors round differently, so a file from another one agrees only to the tolerance.
    assert_allclose(answer(X[100:104]), HELD[name]["outputs"], atol=1e-8)
    stream(model, slice(60, 90))
    assert model.ids_[-1] == HELD[name]["ids"][-1] + 30
    assert model.summary()["optimality violation"] < 1e-8


def test_names_that_were_saved_as_tuples_match_again():
    model = load(V1 / "OnlineSVR-named.npz")
    assert model.predict_one({("level", 2): 0.5, ("flow", 1): 0.1}) == model.predict_one([0.1, 0.5])


@pytest.mark.parametrize("kind", FIRST_MODELS)
def test_a_model_that_was_never_used_starts_from_its_parameters(kind):
    model = load(V1 / f"{kind}-unused.npz")
    assert model.summary()["parameters"]["window"] == 24
    stream(model, slice(300))
    rows = model.summary()["rows"]
    assert rows.get("seen", rows.get("learned")) == 300


def test_a_forecaster_goes_on_without_a_new_warm_up():
    predicted = stream(load(V1 / "Forecaster.npz"), slice(60, 160))
    assert_array_equal(predicted.id, np.arange(60, 160))
    assert set(predicted.status) == {"ok"}
    assert np.abs(predicted.value - Y[60:160]).mean() < np.abs(Y[60:160] - Y[58:158]).mean()


def test_a_forecaster_keeps_its_names_times_waiting_rows_and_early_labels():
    model = load(V1 / "Forecaster-waiting.npz")
    assert model.summary()["features"] == ["flow", "level"]
    assert model.summary()["rows"]["waiting"] == 3
    assert model.row_at(AT[55] + 1) == 55
    for row in (50, 55, 58):
        model.label(row, Y[row])
    for row in range(60, 64):
        predicted = model.predict_one({"level": X[row, 1], "flow": X[row, 0]}, AT[row])
        assert (predicted.id, predicted.status) == (row, "ok")
    assert model.summary()["rows"]["waiting"] == 4  # row 59's label came early, and was kept
    assert model.forget(between=(AT[50], AT[59])) == 10


def test_a_monitor_goes_on_without_a_new_warm_up():
    model = load(V1 / "Monitor.npz")
    verdicts = stream(model, slice(60, 90))
    assert_array_equal(verdicts.id, np.arange(60, 90))
    assert np.isfinite(verdicts.score).all()
    assert verdicts.alarm.mean() < 0.5
    assert model.observe([50.0, 0.0]).alarm


def test_a_warming_monitor_ends_its_warm_up_on_time():
    verdicts = load(V1 / "Monitor-warming.npz").stream(X[10:40, 0])
    assert_array_equal(verdicts.id[verdicts.status == "warmup"], np.arange(10, 30))


def test_a_monitor_keeps_its_finished_open_and_missing_events():
    model = load(V1 / "Monitor-events.npz")
    events = json.loads(json.dumps(list(map(asdict, model.events))))
    for event, held in zip(events, HELD["Monitor-events"], strict=True):
        assert event.items() >= held.items()
    assert [event.open for event in model.events] == [False, True, True]
    assert model.observe({"flow": 40.0, "level": None}, AT[130]).alarm
    spans = [(event.kind, event.start, event.end) for event in model.events]
    assert spans == [("alarm", 60, 64), ("missing", 119, 130), ("alarm", 128, 130)]


RUNS = {
    "forecast": ["--target", "y", "--window", "24", "--by", "key"],
    "monitor": ["--window", "24", "--warmup", "20", "--false-alarm-rate", "0.1", "--by", "key"],
}


def invoke(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("name", RUNS)
def test_a_run_by_keys_resumes_at_its_next_row(tmp_path, name):
    (state := tmp_path / "state").mkdir()
    shutil.copy(V1 / f"{name}-run.npz", state / "state.npz")
    assert {k: m.summary()["rows"]["seen"] for k, m in load(state).items()} == {"0": 30, "1": 30}
    lines = [f"{t % 2},{X[t, 0]:.6f},{X[t, 1]:.6f},{Y[t]:.6f}\n" for t in range(90)]
    (source := tmp_path / "rows.csv").write_bytes("".join(["key,a,b,y\n", *lines]).encode())
    rows = list(csv.DictReader(invoke(name, source, *RUNS[name], "--state", state).splitlines()))
    assert [int(row["row"]) for row in rows] == list(range(61, 91))
    assert "warmup" not in {row["status"] for row in rows}


@pytest.mark.parametrize(
    "name", ["monitor-files", "monitor-defaults", "forecast-defaults", "forecast-labels"]
)
def test_a_run_resumes_under_its_old_command_and_its_files_go_on(tmp_path, monkeypatch, name):
    shutil.unpack_archive(V1 / f"{name}.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    words = Path("command.txt").read_text().split()
    before = {
        path: path.read_text() for path in map(Path, ["out.csv", "events.csv"]) if path.exists()
    }
    with Path("rows.csv").open("a") as source:
        for t in range(120, 400):
            time = f"2024-01-01T{t // 60:02}:{t % 60:02}:00"
            source.write(f"{time},{'pq'[t % 2]},{X[t, 0]:.6f},{X[t, 1]:.6f},{Y[t]:.6f}\n")
    invoke(*words)
    for path, old in before.items():
        lines = path.read_text().splitlines()
        assert lines[:2] == old.splitlines()[:2]
        assert len({len(cells) for cells in csv.reader(lines)}) == 1
    assert Path("out.csv").read_text().startswith(before[Path("out.csv")])
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [int(row["row"]) for row in rows] == list(range(1, 401))
    assert "warmup" not in {row["status"] for row in rows[256:]}
    assert ("--report" in words) == any(tmp_path.glob("report*.html"))
    models = load("state")
    models = models.values() if "--by" in words else [models]
    assert sum(model.summary()["rows"]["seen"] for model in models) == 400


@pytest.mark.parametrize(
    "path",
    [
        "streamsvm.streams.forecaster.Prediction",
        "streamsvm.streams.monitor.Verdict",
        "streamsvm.streams.monitoring.events.Event",
        "streamsvm.models.svr_trace.Move",
        "streamsvm.models.svdd.Iteration",
        "streamsvm.models.tuning.search",
        *(f"streamsvm.{name}" for name in ("load", "run_by", *FIRST_MODELS)),
        *(f"streamsvm.river.{name}" for name in FIRST_MODELS),
    ],
)
def test_an_import_path_that_the_first_release_documented_still_imports(path):
    module, _, name = path.rpartition(".")
    if module == "streamsvm.river":
        pytest.importorskip("river")
    assert getattr(import_module(module), name).__name__ == name
