"""Pipes and growing files are answered row by row."""

import subprocess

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
