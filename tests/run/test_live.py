"""Pipes and growing files are answered row by row."""

import signal
import subprocess

import pytest

from tests.run.commands import ended, export_lines, line_count, start, until

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def test_each_row_of_a_pipe_is_answered_before_the_next_is_sent(run, export):
    header, *lines = export_lines(300)
    process = start("monitor", "-", **PIPES)
    process.stdin.write(header)
    answers = []
    for line in lines:
        process.stdin.write(line)
        process.stdin.flush()
        answers += [process.stdout.readline() for _ in range(1 if answers else 2)]
    ended(process)
    assert "".join(answers) == run("monitor", export(300)).stdout


def test_a_closed_output_pipe_ends_the_command_quietly(export):
    process = start("monitor", export(20_000), stdout=subprocess.PIPE)
    process.stdout.readline()
    process.stdout.close()
    messages = process.stderr.read()
    assert process.wait() == 0
    assert "Error" not in messages
    assert "pipe" not in messages.lower()


def test_a_followed_file_may_be_half_written_and_rotated(run, export, tmp_path):
    (header, *lines), live, out = export_lines(400), tmp_path / "live.csv", tmp_path / "out.csv"
    live.write_text("".join([header, *lines[:100], lines[100][:25]]))
    process = start("monitor", live, "--follow", "--out", out)
    until(lambda: line_count(out) == 101)
    with live.open("a") as file:
        file.write("".join([lines[100][25:], *lines[101:300]]))
    live.rename(tmp_path / "live.1.csv")
    live.write_text("".join([header, *lines[300:]]))
    until(lambda: line_count(out) == 401)
    process.terminate()
    ended(process)
    assert out.read_text() == run("monitor", export(400)).stdout


def test_a_closed_pipe_of_messages_loses_no_result(export, tmp_path):
    process = start("monitor", export(20_000), "--out", out := tmp_path / "out.csv")
    process.stderr.close()
    assert process.wait() == 0
    assert line_count(out) == 20_001


def test_a_closed_pipe_is_a_failure_if_it_cuts_another_output_short(export, tmp_path):
    events = tmp_path / "events.csv"
    process = start("monitor", export(20_000), "--events", events, stdout=subprocess.PIPE)
    process.stdout.close()
    assert "incomplete" in process.stderr.read()
    assert process.wait() == 1


@pytest.mark.parametrize("sent", ["", "time,a,b\n"], ids=["nothing", "a header"])
@pytest.mark.parametrize("piped", [True, False], ids=["pipe", "followed file"])
def test_a_signal_before_the_first_row_is_a_normal_end(tmp_path, sent, piped):
    (live := tmp_path / "live.csv").write_text(sent)
    source = ["-"] if piped else [live, "--follow"]
    process = start("monitor", *source, "--state", tmp_path / "state", **PIPES)
    process.stdin.write(sent)
    process.stdin.flush()
    until((tmp_path / "state" / "lock").exists)
    process.terminate()
    assert process.wait() == 0
    assert ended(process) == "Stopped before the first row.\n"


def test_rows_taken_from_a_pipe_are_answered_before_a_signal_ends_the_run(tmp_path):
    text, out = "".join(export_lines(60_000)).encode(), tmp_path / "out.csv"
    (source := tmp_path / "in.csv").write_bytes(text)
    feeder = subprocess.Popen(["cat", source], stdout=subprocess.PIPE)
    process = start("monitor", "-", "--out", out, stdin=feeder.stdout)
    until(lambda: line_count(out) > 1)
    process.terminate()
    ended(process)
    assert line_count(out) + feeder.communicate()[0].count(b"\n") == text.count(b"\n")


def test_a_hangup_does_not_end_a_run(tmp_path):
    lines, out = export_lines(20), tmp_path / "out.csv"
    process = start("monitor", "-", "--out", out, stdin=subprocess.PIPE)
    process.stdin.write("".join(lines[:11]))
    process.stdin.flush()
    until(lambda: line_count(out) == 11)
    process.send_signal(signal.SIGHUP)
    process.stdin.write("".join(lines[11:]))
    ended(process)
    assert line_count(out) == 21
