"""--serve, as a real process that reads a pipe."""

import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager

import httpx
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamsvm import load
from tests.run.commands import PATIENCE, ended, start, until

KEY = 'a "b"\\ <i>é'


def lines(first, last, fault=0.0):
    """Return rows of two keys; `KEY` has the fault."""
    rng, quoted = np.random.default_rng(first), '"' + KEY.replace('"', '""') + '"'
    return "".join(
        f"{key},{7654.3 + rng.uniform(-2, 2) + shift:.4f},{rng.uniform(-2, 2):.4f}\n"
        for _ in range(first, last)
        for key, shift in (("quiet", 0), (quoted, fault))
    )


class Served:
    def __init__(self, process):
        self.process, address = process, re.search(r"http\S+", process.stderr.readline())[0]
        self.root, self.token = address.split("?token=")
        self.client = httpx.Client(base_url=self.root, trust_env=False, timeout=PATIENCE)

    def feed(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def ask(self, path, method="GET", **asked):
        return self.client.request(method, path, params={"token": self.token} | asked)

    def states(self):
        view = self.ask("view").json().get("view", {"assets": []})
        return [(asset[0], asset[2]) for asset in view["assets"]]

    def metrics(self):
        families = text_string_to_metric_families(self.client.get("metrics").text)
        return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


@contextmanager
def served(*words):
    process = start(*words, "--serve", 0, "--out", os.devnull, stdin=subprocess.PIPE)
    try:
        yield Served(process)
    finally:
        process.kill()
        process.communicate()


@contextmanager
def in_trouble(*words):
    with served("monitor", "-", "--by", "pump", *words) as run:
        run.feed("pump,flow,head\n" + lines(0, 400) + lines(400, 550, fault=15))
        until(lambda: run.metrics().get(("streamsvm_rows_total", KEY)) == 550)
        yield run


@pytest.fixture(scope="module")
def run():
    with in_trouble() as running:
        yield running


def test_the_asset_in_trouble_comes_first_while_its_event_is_open(run):
    assert run.states() == [(KEY, "Alarm"), ("quiet", "Normal")]
    [event] = [e for e in run.ask("view", key=KEY).json()["view"]["events"] if e["open"]]
    assert event["sentence"].startswith("flow has been high since row 802, 150 rows so far")


def test_a_view_that_was_seen_is_not_sent_again(run):
    stamp = run.ask("view", key=KEY).json()["stamp"]
    assert "view" not in run.ask("view", key=KEY, seen=stamp).json()


@pytest.mark.parametrize("path", ["", "view", "charts.js", "accept"])
def test_only_those_with_the_token_are_answered(run, path):
    method = "POST" if path == "accept" else "GET"
    assert run.ask(path, method, token="", key=KEY).status_code == 403
    for header, value in ("Origin", "http://localhost:1"), ("Host", "example.invalid"):
        asked = {"token": run.token, "key": KEY}
        reply = run.client.request(method, path, params=asked, headers={header: value})
        assert reply.status_code in (400, 403)
    assert run.states()[0] == (KEY, "Alarm")


def test_metrics_need_no_token_and_hold_no_readings(run):
    found = run.metrics()
    assert found["streamsvm_open_alarms", KEY] == 1
    assert found["streamsvm_open_alarms", "quiet"] == 0
    assert not any(7600 < value < 7700 for value in found.values())


def test_promtool_passes_the_metrics(run):
    if not shutil.which("promtool"):
        lacking = pytest.fail if os.environ.get("STREAMSVM_REQUIRE_PROMTOOL") else pytest.skip
        lacking("promtool is not installed")
    with served("forecast", "-", "--target", "flow", "--by", "pump") as other:
        other.feed("pump,flow,head\n" + lines(0, 60))
        until(lambda: ("streamsvm_error_ratio", KEY) in other.metrics())
        texts = [each.client.get("metrics").content for each in (run, other)]
    for text in texts:
        done = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")


def test_an_accept_outlasts_a_kill_and_so_do_the_address_and_the_pages(tmp_path):
    with in_trouble("--state", tmp_path / "state") as first:
        assert first.ask("accept", "POST", key="absent").status_code == 400
        assert first.ask("accept", "POST", key=KEY).status_code == 204
    assert not any(event.open for event in load(tmp_path / "state")[KEY].events)
    assert (tmp_path / "state/console.token").stat().st_mode & 0o077 == 0

    with served("monitor", "-", "--by", "pump", "--state", tmp_path / "state") as second:
        assert second.token == first.token
        second.feed("pump,flow,head\n" + lines(550, 560, fault=15))
        until(lambda: second.metrics().get(("streamsvm_rows_total", KEY)) == 560)
        assert second.states()[0] == (KEY, "Normal")
        events = second.ask("view", key=KEY).json()["view"]["events"]
    assert (events[0]["kind"], events[0]["plots"][0]["title"]) == ("Alarm", "flow")
    assert events[-1]["kind"] == "Accepted"


def test_a_restart_on_a_silent_pipe_shows_the_saved_assets_and_takes_an_accept(tmp_path):
    with in_trouble("--state", tmp_path / "state") as first:
        first.process.send_signal(signal.SIGTERM)
        assert first.process.wait(PATIENCE) == 0
    with served("monitor", "-", "--by", "pump", "--state", tmp_path / "state") as second:
        until(lambda: second.states() == [(KEY, "Alarm"), ("quiet", "Normal")])
        assert second.ask("accept", "POST", key=KEY).status_code == 204
        assert second.states()[0] == (KEY, "Normal")
        second.process.send_signal(signal.SIGTERM)
        assert second.process.wait(PATIENCE) == 0


def test_the_pages_of_a_file_stay_until_the_command_is_stopped(tmp_path):
    (path := tmp_path / "in.csv").write_text("pump,flow,head\n" + lines(0, 300))
    with served("monitor", path, "--by", "pump") as run:
        next(line for line in run.process.stderr if "stays until" in line)
        answer = run.ask("view", key="quiet").json()
        assert answer["ended"] and ["Rows", "300", "44 scored", ""] in answer["view"]["figures"]
        assert run.ask("accept", "POST", key="quiet").status_code == 400
        run.process.send_signal(signal.SIGTERM)
        assert run.process.wait(PATIENCE) == 0


def test_a_port_in_use_is_refused_before_any_row_is_awaited():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        process = start("monitor", "-", "--serve", taken.getsockname()[1], stdin=subprocess.PIPE)
        process.wait(PATIENCE)
    assert "Try another port for --serve" in ended(process, 2)


def test_the_demo_shows_faults_arriving():
    process = start("demo", "--serve", 0)
    try:
        demo = Served(process)
        until(lambda: ("P-112", "Alarm") in demo.states())
    finally:
        process.terminate()
    ended(process)
