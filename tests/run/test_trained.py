"""--save-model and --start-from."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest

import streamsvm
from tests.run.commands import PATIENCE, start

COMMANDS = {"monitor": ["monitor"], "forecast": ["forecast", "--target", "y"]}


def plant(rows, first="2024-03-04", seed=0):
    rng, time = np.random.default_rng(seed), pd.date_range(first, periods=rows, freq="h")
    a, b, noise = rng.normal(size=(3, rows))
    y = a + 2 * b + 0.1 * noise + 3 * np.sin(time.hour / 24 * 2 * np.pi)
    return pd.DataFrame({"time": time, "a": a, "b": b, "y": y}).round({"a": 4, "b": 4, "y": 4})


def table(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.fixture
def csv(tmp_path):
    def write(frame, name="new.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


@pytest.fixture
def trained(run, csv, tmp_path):
    def train(command, *words, frame=None):
        source, model = csv(plant(600) if frame is None else frame, "old.csv"), tmp_path / "m.npz"
        table(run(*COMMANDS[command], source, "--save-model", model, *words))
        return model

    return train


@pytest.mark.parametrize("command", COMMANDS)
def test_a_model_trained_on_a_file_runs_on_a_pipe_in_any_column_order(run, csv, trained, command):
    model, new = trained(command, "--window", 300), plant(100, "2023-01-05 07:00", seed=1)
    from_file = run(*COMMANDS[command], csv(new), "--start-from", model)
    words = *COMMANDS[command], "-", "--start-from", model
    process = start(*words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    turned = new[["y", "b", "time", "a"]].to_csv(index=False)
    assert process.communicate(turned, timeout=PATIENCE)[0] == from_file.stdout
    out = table(from_file)
    assert out.row.tolist() == list(range(1, 101))
    assert set(out.status) <= {"normal", "ok"}
    assert "steps back" not in from_file.stderr
    if command == "forecast":  # the day's shape is in step, though the times lie a year back
        assert (out.prediction - out.actual).abs().mean() < 0.5


def test_events_are_numbered_like_the_new_results(run, csv, trained, tmp_path):
    old, new = plant(600), plant(200, seed=1)
    old.loc[590:, "a"] += 20
    new.loc[100:104, "y"] += 20
    words = "--start-from", trained("monitor", frame=old), "--events", tmp_path / "events.csv"
    result = run("monitor", csv(new), *words)
    assert "Training ended with an alarm open" in result.stderr
    [event] = pd.read_csv(tmp_path / "events.csv").itertuples()
    assert (event.start, event.sensor_1) == (table(result).query("alarm == 1").row.min(), "y")
    assert event.start == 101


def test_joined_labels_reach_the_new_rows(run, csv, trained):
    new = plant(200, seed=1)
    new["y"] += 5
    labels = csv(new[["time", "y"]], "labels.csv")
    words = csv(new.drop(columns="y")), "--labels", labels, "--start-from", trained("forecast")
    out = table(run("forecast", *words))
    assert (out.prediction - out.actual)[-50:].abs().mean() < 1


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_fleet_keeps_its_keys_and_begins_new_ones(run, csv, trained, jobs):
    old = pd.concat([plant(300, seed=n).assign(pump=key) for n, key in enumerate("pq")])
    model = trained("monitor", "--by", "pump", frame=old)
    new = csv(pd.concat([plant(20).assign(pump=key) for key in "rq"]))
    words = "--by", "pump", "--start-from", model, "--save-model", model, "--jobs", jobs
    out = table(run("monitor", new, *words))
    assert set(out.pump[out.status == "warmup"]) == {"r"}
    assert sorted(streamsvm.load(model)) == ["p", "q", "r"]
    assert "keys=3" in run("inspect", model).stdout
    assert "Add --by" in run("monitor", csv(plant(20)), "--start-from", model).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_the_state_needs_the_model_file_no_more(run, csv, trained, tmp_path, command):
    model = trained(command, "--window", 300)
    new = pd.concat([plant(40, seed=1).assign(pump=key) for key in "pq"])
    new = new[["pump", "b", "a", "y", "time"]]
    words = *COMMANDS[command], csv(new), "--by", "pump", "--start-from", model
    whole = run(*words)
    kept = "--state", tmp_path / "state", "--out", tmp_path / "out.csv"
    csv(new[:30])
    run(*words, *kept)
    model.unlink()
    csv(new)
    assert run(*words, *kept).exit_code == 0
    assert (tmp_path / "out.csv").read_text() == whole.stdout
    assert "warmup" not in whole.stdout
    assert "warmup" not in table(run(*words[:-1], tmp_path / "state")).status.tolist()


@pytest.mark.parametrize("named", [True, False])
def test_a_monitor_from_python_runs_by_names_or_positions(run, csv, tmp_path, named):
    old, new = plant(400)[["a", "b", "y"]], plant(60, seed=1)
    monitor = streamsvm.Monitor(context=["a" if named else 0])
    monitor.stream(old if named else old.to_numpy())
    monitor.save(model := tmp_path / "m.npz")
    new.loc[50:, "y"] += 30
    result = run("monitor", csv(new.iloc[:, ::-1] if named else new), "--start-from", model)
    monitor.start_over()
    verdict, out = monitor.stream(new[["a", "b", "y"]]), table(result)
    np.testing.assert_allclose(out.score, verdict.score, rtol=1e-4)
    assert out.cause[50:].tolist() == ["aby"[j] for j in verdict.contributions[50:].argmax(axis=1)]
    assert run("monitor", csv(new.drop(columns="b")), "--start-from", model).exit_code == 2


def test_what_does_not_match_is_refused_before_anything_is_written(run, csv, trained, tmp_path):
    model, new, out = trained("monitor"), plant(20), tmp_path / "out.csv"
    for frame, words, remedy in [
        (new.drop(columns="b"), [], "needs 'b', but the input has only"),
        (new.assign(c=new.a**2), [], "not trained on 'c'. Name them in --ignore"),
        (new, ["--ignore", "a"], "needs 'a' among its inputs"),
        (new, ["--policy", "learn"], "--policy hold. Leave out --policy"),
        (new, ["--context", "a"], "no --context. Leave out --context"),
        (new, ["--events", model], "is an input file"),
        (new, ["--save-model", tmp_path / "new.csv"], "is an input file"),
        (new, ["--save-model", tmp_path / "no" / "m.npz"], "Choose another --save-model"),
    ]:
        result = run("monitor", csv(frame), "--start-from", model, "--out", out, *words)
        assert (result.exit_code, remedy in result.stderr) == (2, True), result.stderr
        assert not out.exists()
    other = "forecast", csv(new), "--start-from", model, "--target"
    assert "Use it with streamsvm monitor" in run(*other, "y").stderr
    trained("forecast")
    assert "predicts 'y', not 'a'" in run(*other, "a").stderr


def test_columns_that_training_left_out_stay_out_and_the_rate_may_differ(run, csv, trained):
    model = trained("monitor", "--ignore", "b")
    words = "--start-from", model, "--false-alarm-rate", 0.02, "--save-model", model
    assert "Using 2 columns" in run("monitor", csv(plant(20)), *words).stderr
    assert streamsvm.load(model).false_alarm_rate == 0.02
