"""``streamsvm lab`` as a command."""

import re
import signal
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from streamsvm.cli import main


@pytest.fixture
def csv(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("when,flow,level\n" + "".join(f"day {i},{i % 7},{i % 5}\n" for i in range(45)))
    return str(path)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_it_serves_a_file_until_ctrl_c_and_then_ends_quietly(csv):
    options = ["--no-browser", "--target", "flow", "--ignore", "when"]
    with subprocess.Popen(
        [sys.executable, "-m", "streamsvm", "lab", csv, *options],
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            address = next(m[0] for line in process.stderr if (m := re.search(r"http:\S+", line)))
            with httpx.Client(trust_env=False) as client:
                assert '"features":["level"]' in client.get(address).text
                process.send_signal(signal.SIGINT)
                assert (process.wait(30), process.stderr.read()) == (0, "")
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--target", "absent"], "No column"),
        (["--ignore", "flow,level"], "1 to 500 columns"),
        (["--ignore", "when", "--export", "FILE"], "input file"),
    ],
)
def test_bad_input_is_one_line(csv, options, reason):
    result = CliRunner().invoke(main, ["lab", csv, *(csv if o == "FILE" else o for o in options)])
    assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
    assert reason in result.stderr


def test_column_options_need_a_file():
    result = CliRunner().invoke(main, ["lab", "--target", "flow"])
    assert result.exit_code == 2
    assert "give a FILE" in result.stderr
