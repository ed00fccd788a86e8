"""`streamsvm accept`, a new false-alarm rate, and what `inspect` says of them."""

import os
import subprocess

import numpy as np
import pandas as pd
import pytest

import streamsvm
from streamsvm.run import accepting, checkpoint
from tests.run.commands import ended, export_lines, line_count, start, until

LOSS, SEEN = 600, 750


def pump_lines(rows=1500):
    """Two pumps, turn about. From its row `LOSS` on, pump a gives 20% less flow."""
    rng, lines = np.random.default_rng(0), ["pump,speed,flow,head\n"]
    for row in range(rows):
        for pump in "ab":
            speed = 50 + rng.normal()
            flow = 2 * speed * (0.8 if pump == "a" and row >= LOSS else 1) + rng.normal(0, 0.3)
            lines.append(f"{pump},{speed:.3f},{flow:.3f},{speed / 5 + rng.normal(0, 0.1):.3f}\n")
    return lines


class Plant:
    def __init__(self, folder):
        self.source, self.state = folder / "pumps.csv", folder / "state"
        self.out, self.events, self.lines = folder / "out.csv", folder / "events.csv", pump_lines()
        self.source.write_text("".join(self.lines[: 1 + 2 * SEEN]))
        self.command = ["monitor", self.source, "--by", "pump", "--state", self.state]
        self.command += ["--out", self.out, "--events", self.events]

    def require_accepted_once(self, run):
        with self.source.open("a") as file:
            file.writelines(self.lines[1 + 2 * SEEN :])
        assert run(*self.command).exit_code == 0
        events, out = pd.read_csv(self.events), pd.read_csv(self.out)
        [accepted] = events[events.kind == "accepted"].itertuples()
        loss = events.loc[accepted.Index - 1]
        assert (accepted.pump, accepted.sensor_1, loss.kind, loss.open) == ("a", "flow", "alarm", 0)
        alarms = out[out.pump == "a"].alarm.to_numpy()
        assert alarms[LOSS:SEEN].mean() > 0.9
        assert alarms[SEEN:].mean() < 0.01
        assert sorted(path.name for path in self.state.iterdir()) == ["lock", "state.npz"]


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_running_monitor_accepts_and_a_kill_does_not_undo_it(run, plant, jobs):
    service = start(*plant.command, "--follow", "--save-every", 1000, "--jobs", jobs)
    try:
        until(lambda: line_count(plant.out) > 2 * SEEN)
        refusal = run("accept", plant.state)
        said = run("accept", plant.state, "--key", "a").stdout
        shown = run("inspect", plant.state).stdout
    finally:
        service.kill()
        ended(service, -9)
    assert (refusal.exit_code, "Alarms are open for 'a'." in refusal.stderr) == (2, True)
    assert "The operator accepted the change in flow" in said
    assert "accepted=1" in shown
    plant.require_accepted_once(run)


def test_a_stopped_monitor_accepts_at_once_and_reports_it_on_resume(run, plant):
    run(*plant.command)
    assert "a: flow has been low" in run("inspect", plant.state).stdout
    assert "flow was low" in run("accept", plant.state, "--key", "a").stdout
    assert "has been" not in run("inspect", plant.state).stdout
    assert not any(event.open for event in streamsvm.load(plant.state)["a"].events)
    run(*plant.command)  # with no new row
    assert plant.events.read_text().count("accepted") == 1
    plant.require_accepted_once(run)


def test_a_request_that_is_not_answered_waits_for_the_next_run(run, plant):
    run(*plant.command)
    with checkpoint.lock(plant.state):
        result = run("accept", plant.state, "--key", "a", "--wait", 0)
    assert (result.exit_code, "The request stays" in result.stderr) == (1, True)
    run(*plant.command)
    [answer] = plant.state.glob(f"*{accepting.ANSWER}")
    first = answer.read_text()
    # As after a kill between the save and the answer:
    answer.rename(answer.with_suffix(accepting.REQUEST)).write_text('{"key": "a"}')
    run(*plant.command)
    assert answer.read_text() == first
    answer.unlink()
    plant.require_accepted_once(run)


def test_a_request_that_waited_reaches_the_pages(run, plant, tmp_path):
    plant.command += ["--report", tmp_path / "run.html"]
    run(*plant.command)
    with checkpoint.lock(plant.state):
        run("accept", plant.state, "--key", "a", "--wait", 0)
    assert run(*plant.command).exit_code == 0
    page = (tmp_path / "run-a.html").read_text()
    assert "The operator accepted" in page
    assert "has been low" not in page


def test_with_no_alarm_open_nothing_changes(run, plant, export, tmp_path):
    run(*plant.command)
    before = (plant.state / "state.npz").read_bytes()
    assert "nothing was changed" in run("accept", plant.state, "--key", "b").stdout
    assert (plant.state / "state.npz").read_bytes() == before
    run("monitor", export(30), "--state", tmp_path / "new")
    assert "still warming up" in run("accept", tmp_path / "new").stdout


def test_refusals_name_the_remedy(run, plant, export, tmp_path):
    run(*plant.command)
    run("monitor", export(30), "--state", tmp_path / "one")
    run("forecast", export(30), "--target", "y", "--state", tmp_path / "forecast")
    for words, remedy in [
        ([plant.state, "--key", "c"], "no key 'c'. Name a value of 'pump' with --key"),
        ([tmp_path / "one", "--key", "a"], "Leave out --key"),
        ([tmp_path / "forecast"], "Name a monitor's --state"),
        ([tmp_path], "holds no state.npz"),
    ]:
        result = run("accept", *words)
        assert (result.exit_code, remedy in result.stderr) == (2, True), result.stderr


@pytest.mark.skipif(os.name != "posix", reason="permissions")
def test_states_and_models_are_private(export, tmp_path):
    state, model = tmp_path / "state", tmp_path / "model.npz"
    words = "monitor", export(30), "--state", state, "--save-model", model
    ended(start(*words, stdout=subprocess.DEVNULL, umask=0))
    assert [path.stat().st_mode & 0o077 for path in (state, model, *state.iterdir())] == [0] * 4


def test_the_rate_may_change_on_resume_for_old_keys_and_new(run, tmp_path):
    source, state, lines = tmp_path / "in.csv", tmp_path / "state", export_lines(900, keys=2)
    command = "monitor", source, "--by", "asset", "--state", state
    source.write_text("".join(lines))
    run(*command, "--false-alarm-rate", 0.01)
    assert run(*command, "--false-alarm-rate", 0.05).exit_code == 0  # with no new row
    source.write_text("".join([*lines, "2024-01-02T00:00:00,pump 9,1,2,3\n"]))
    assert run(*command).exit_code == 0
    models = streamsvm.load(state).values()
    assert [model.false_alarm_rate for model in models] == [0.05] * 3
    assert sum(model.summary()["rows"]["seen"] for model in models) == 901


def test_a_monitor_with_a_new_rate_judges_as_one_that_always_had_it():
    X = np.random.default_rng(0).normal(size=(900, 3))
    changed = streamsvm.Monitor(policy="frozen")
    always = streamsvm.Monitor(policy="frozen", false_alarm_rate=0.2)
    changed.stream(X[:256]), always.stream(X[:256])
    changed.false_alarm_rate = 0.2
    with pytest.raises(ValueError, match="false_alarm_rate"):
        changed.false_alarm_rate = 2
    np.testing.assert_equal(changed.stream(X[256:]).threshold, always.stream(X[256:]).threshold)


def test_a_request_whose_save_fails_is_withdrawn(run, plant, monkeypatch):
    def full(*arguments, **options):
        raise OSError("No space left on device")

    run(*plant.command)
    monkeypatch.setattr(accepting.model_file, "write", full)
    assert run("accept", plant.state, "--key", "a").exit_code == 1
    assert sorted(path.name for path in plant.state.iterdir()) == ["lock", "state.npz"]


def test_inspect_counts_alike_in_a_state_and_in_its_saved_models(run, plant, tmp_path):
    run(*plant.command, "--save-model", tmp_path / "m.npz")
    shown = run("inspect", plant.state).stdout
    assert shown == run("inspect", tmp_path / "m.npz").stdout
    assert f"alarmed rows {pd.read_csv(plant.out).alarm.sum()} " in " ".join(shown.split())
