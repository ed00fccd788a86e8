"""What the pages keep of a run, and when a report is written."""

import base64
import json
import re
import subprocess
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

from streamsvm import Monitor, clock
from streamsvm.cli import main
from streamsvm.console import history
from streamsvm.console.board import Board
from streamsvm.console.monitor_page import MonitorPage
from streamsvm.console.wording import Input
from streamsvm.monitor.job import MonitorJob
from streamsvm.rows import Rows
from streamsvm.run.fleet import Batch, Jobs
from tests.run.commands import ended, start, until

NAMES = ["flow", "head", "heat"]
SOURCE = Input("in.csv", None, lambda times, _: list(map(clock.text, times)), lambda _: None)


def readings(rows=2500):
    """A spike, a missing sensor, and a shift that lasts until it is adapted to."""
    X = np.random.default_rng(0).normal(size=(rows, 3)).round(4)
    X[500, 0], X[700:760, 2] = 30, np.nan
    X[1200:, 1] += 12
    return X


def view_of(X, batches, restarts=False):
    page, jobs = MonitorPage(NAMES), Jobs(MonitorJob(Monitor(), NAMES), False)
    board, done = Board(page, SOURCE), 0
    for part in np.array_split(X, batches):
        batch, done = Batch(Rows(part), [""] * len(part), [], {}), done + len(part)
        board.take(batch, jobs.step(batch.rows, {"": len(part)}, {}))
        if restarts:
            board = Board(page, SOURCE, done, [(key, tree()) for key, tree in board.position()])
            board.begin(jobs.glances())
    return board.view("", jobs.describe(""))


def numbers(text):
    return np.frombuffer(base64.b64decode(text))


def held_by(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text())[1])


@pytest.mark.parametrize(("batches", "restarts"), [(7, False), (61, True), (2500, False)])
def test_batches_and_restarts_change_nothing(batches, restarts):
    assert view_of(readings(), batches, restarts) == view_of(readings(), 1)


def test_an_event_has_its_readings_and_the_expected_ones_before_and_during_it():
    X = readings()
    events = view_of(X, 9)["events"]
    severities = [float(dict(event["facts"]).get("Severity", 0)) for event in events]
    assert severities == sorted(severities, reverse=True)
    assert {"Alarm", "Missing sensor", "New normal"} == {event["kind"] for event in events}

    spike = next(event for event in events if event["id"] == "alarm 501")
    rows = numbers(spike["axis"]["rows"]["low"]).astype(int)
    shade, expected, read = (numbers(layer["low"]) for layer in spike["plots"][0]["layers"])
    assert (spike["plots"][0]["title"], rows[0], rows[shade == 1][0]) == ("flow", 441, 501)
    assert_array_equal(read, X[rows - 1, 0])
    assert_array_equal(expected, Monitor().stream(X).expected[rows - 1, 0])


def test_only_the_worst_and_the_newest_events_keep_their_readings(monkeypatch):
    monkeypatch.setattr(history, "ALONE", history.Room(64, 4))
    X = np.random.default_rng(0).uniform(size=(2000, 3))
    for first in range(400, 2000, 100):  # each gap is shorter than the last
        X[first : first + 60 - first // 100, 0] = np.nan
    drawn = [e["rows"][0] for e in view_of(X, 13)["events"] if e["plots"]]
    assert drawn == [420, 520, 620, 720, 1920]


def test_under_by_the_pages_number_rows_as_the_results_do(tmp_path):
    table = pd.DataFrame(readings(1100), columns=NAMES).assign(pump=["Pump A", "Pump B"] * 550)
    table.loc[1000:, "head"] += np.where(table.pump[1000:] == "Pump B", 20, 0)
    words = ["monitor", "-", "--by", "pump", "--report", str(tmp_path / "r.html")]
    result = CliRunner().invoke(main, words, input=table.to_csv(index=False))
    rows = pd.read_csv(StringIO(result.stdout)).query("pump == 'Pump B'")
    first = rows.query("alarm == 1 and row > 1000").row.min()

    key, link, state, _, text, *_ = held_by(tmp_path / "r.html")["assets"][0]
    assert (key, link, state) == ("Pump B", "r-Pump_B.html", "Alarm")
    assert f"since row {first:,}," in text
    page = held_by(tmp_path / link)
    assert page["events"][0]["rows"] == [first, 1100]
    assert_array_equal(numbers(page["axis"]["x"]), rows.row)


@pytest.mark.parametrize("with_state", [False, True])
def test_a_report_is_renewed_while_the_run_goes_on(tmp_path, with_state):
    path, state = tmp_path / "r.html", ["--state", tmp_path / "state"] * with_state
    words = ["monitor", "-", "--report", path, "--out", tmp_path / "out", "--save-every", 0.05]
    process = start(*words, *state, stdin=subprocess.PIPE)
    lines = pd.DataFrame(readings(1250), columns=NAMES).to_csv(index=False).splitlines(True)
    for part, shown in (lines[:401], "Normal"), (lines[401:], "Alarm"):
        process.stdin.writelines(part)
        process.stdin.flush()
        until(lambda shown=shown: path.exists() and held_by(path)["now"]["state"] == shown)
    ended(process)
