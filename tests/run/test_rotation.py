"""The command under logrotate, and as a service."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.run.commands import ROOT, ended, export_lines, line_count, start, until
from tests.run.logrotate import logrotate
from tests.run.test_result_file import contents


@pytest.mark.parametrize("mode", ["create", "copytruncate", "create compress"])
def test_rotating_input_and_output_around_a_kill_changes_no_line(run, export, tmp_path, mode):
    (header, *lines), live, out = export_lines(400), tmp_path / "live.csv", tmp_path / "out.csv"
    words = ["monitor", live, "--follow", "--out", out, "--state", tmp_path / "state"]

    def rotate_input(first, last):
        logrotate(live, mode)
        with live.open("a") as file:
            file.write("".join([header, *lines[first:last]]))

    live.write_text("".join([header, *lines[:100]]))
    with start(*words, "--save-every", 3600) as process:
        try:
            until(lambda: line_count(out) == 101)
            logrotate(out, mode)
            rotate_input(100, 200)
            until(lambda: line_count(out) == 101)
        finally:
            process.kill()
    rotate_input(200, 300)
    rotate_input(300, 400)
    process = start(*words)
    try:
        until(lambda: line_count(out) >= 301 or process.poll() is not None)
    finally:
        process.terminate()
    assert "missing from" not in ended(process)
    names, *results = run("monitor", export(400)).stdout.splitlines(keepends=True)
    assert contents(out) == ["".join([names, *part]) for part in (results[:100], results[100:])]


def test_the_documented_service_starts_at_boot_and_keeps_trying(tmp_path):
    unit = re.search(r"```ini\n(.*?)```", (ROOT / "docs/production.md").read_text(), re.DOTALL)[1]
    needed = {"WantedBy=multi-user.target", "Restart=always", "StartLimitIntervalSec=0"}
    assert needed <= set(unit.splitlines())
    if shutil.which("systemd-analyze"):
        path = tmp_path / "pump.service"
        path.write_text(unit.replace("/opt/streamsvm/bin/streamsvm", sys.executable))
        command = ["systemd-analyze", "verify", path]
        checked = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
        assert "pump.service" not in checked.stderr
