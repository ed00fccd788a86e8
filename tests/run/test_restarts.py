"""--state: whatever stops a run, the same command ends with the output of an unbroken one."""

import errno
import signal
import subprocess

import pytest

from streamsvm.cli.monitor import monitor
from streamsvm.monitor.job import MonitorJob
from streamsvm.saving import model_file
from tests.run import kills
from tests.run.commands import ended, export_lines, line_count, start, until

COMMANDS = [
    ["monitor"],
    ["monitor", "--by", "asset"],
    ["forecast", "--target", "y", "--window", "40"],
]


@pytest.mark.parametrize("name", kills.COMMANDS)
def test_a_run_killed_at_random_moments_writes_what_an_unbroken_one_does(tmp_path, name):
    whole, broken, landed = kills.outputs_after(3, name, tmp_path)
    assert landed >= 2
    assert broken == whole


@pytest.mark.parametrize("words", COMMANDS)
@pytest.mark.parametrize("cut", [0, 4], ids=["between lines", "in a line"])
def test_the_same_command_takes_only_the_appended_rows(run, tmp_path, words, cut):
    lines, source, out = export_lines(1500, keys=2), tmp_path / "in.csv", tmp_path / "out.csv"
    text, split = "".join(lines), len("".join(lines[:701])) - cut
    for part in (text[:split], text, text):
        source.write_text(part)
        result = run(
            *words,
            source,
            "--state",
            tmp_path / "state",
            "--out",
            out,
            "--report",
            tmp_path / "r.html",
        )
        assert result.exit_code == 0, result.stderr
    assert "Resuming after row 1,500" in result.stderr
    assert out.read_text() == run(*words, source).stdout


def test_rows_past_the_end_are_replaced_when_the_series_grows(run, tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    words = ["forecast", source, "--target", "y", "--ignore", "a,b", "--steps", 5]
    for rows in (100, 200):
        source.write_text("".join(export_lines(200)[: rows + 1]))
        run(*words, "--state", tmp_path / "state", "--out", out)
    assert out.read_text() == run(*words).stdout


def test_labels_appended_between_runs_reach_earlier_rows(run, export, tmp_path):
    source, labels = export(300), tmp_path / "labels.csv"
    rows = [line.split(",") for line in source.read_text().splitlines()[1:]]
    words = ["forecast", source, "--labels", labels, "--state", tmp_path / "state"]
    labels.write_text("time,y\n" + "".join(f"{r[0]},{r[4]}\n" for r in rows[:3]))
    assert "Labels: 3 used" in run(*words).stderr
    labels.write_text("time,y\n" + "".join(f"{r[0]},{r[4]}\n" for r in rows))
    export(300).write_text(source.read_text() + "2024-02-01T00:00:00,pump 0,0,1,\n")
    result = run(*words)
    assert "Labels: 300 used" in result.stderr
    assert float(result.stdout.splitlines()[1].split(",")[2]) == pytest.approx(1, abs=0.3)
    labels.write_text(labels.read_text().replace(rows[5][4], "77"))
    assert "have changed" in run(*words).stderr


def test_other_options_another_input_or_an_edited_output_are_refused(run, export, tmp_path):
    source, out = export(400), tmp_path / "out.csv"
    words = ["monitor", source, "--state", tmp_path / "state", "--out", out]
    run(*words)
    written, saved = out.read_bytes(), (tmp_path / "state" / "state.npz").read_bytes()

    def refusal(*more):
        result = run(*words, *more)
        assert result.exit_code == 2
        assert (tmp_path / "state" / "state.npz").read_bytes() == saved
        return result.stderr

    assert "made with --warmup 256, not with --warmup 300" in refusal("--warmup", 300)
    out.write_bytes(written[:-20])
    assert "not as this state's run left it" in refusal()
    out.write_bytes(written)
    source.write_text("".join(export_lines(500, seed=1)))
    assert "export.csv" in refusal()
    assert out.read_bytes() == written


def test_an_output_that_was_moved_away_is_begun_again(run, tmp_path):
    source, out, lines = tmp_path / "in.csv", tmp_path / "out.csv", export_lines(30)
    for rows in (20, 30):
        out.unlink(missing_ok=True)
        source.write_text("".join(lines[: rows + 1]))
        run("monitor", source, "--state", tmp_path / "state", "--out", out)
    assert [line.split(",")[1] for line in out.read_text().splitlines()] == [
        "row",
        *map(str, range(21, 31)),
    ]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_saves_first_and_a_second_process_is_refused(run, export, tmp_path, number):
    source, out = export(500), tmp_path / "out.csv"
    words = ["monitor", source, "--state", tmp_path / "state", "--out", out, "--save-every", 3600]
    process = start(*words, "--follow")
    until(lambda: line_count(out) == 501)
    assert "Another process" in run(*words).stderr
    process.send_signal(number)
    assert "500 rows" in ended(process)
    assert "Resuming after row 500" in run(*words).stderr


def test_a_full_disk_leaves_the_last_state_good(run, tmp_path, monkeypatch):
    source, out, lines = tmp_path / "in.csv", tmp_path / "out.csv", export_lines(900)
    words = ["monitor", source, "--state", tmp_path / "state", "--out", out]
    source.write_text("".join(lines[:400]))
    run(*words)
    source.write_text("".join(lines))

    def no_room(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(model_file, "_digest", no_room)
        result = run(*words)
    assert (result.exit_code, "No space left" in result.stderr) == (1, True)
    assert "Resuming after row 399" in run(*words).stderr
    assert out.read_text() == run("monitor", source).stdout


def test_a_pipe_continues_the_models_and_the_row_numbers(run, tmp_path):
    header, *lines = export_lines(600)
    outputs = []
    for part in (lines[:300], lines[300:]):
        process = start(
            "monitor", "-", "--state", tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        outputs += process.communicate("".join([header, *part]))[0].splitlines()[1:]
    (whole := tmp_path / "whole.csv").write_text("".join([header, *lines]))
    assert outputs == run("monitor", whole).stdout.splitlines()[1:]


def test_inspect_shows_a_state_folder(run, export, tmp_path):
    run("monitor", export(900, keys=2), "--by", "asset", "--state", tmp_path / "state")
    shown = run("inspect", tmp_path / "state").stdout
    assert "rows=900, keys=2" in shown
    assert float(shown.split("optimality violation")[1]) < 1e-9


def test_a_resumed_run_keeps_the_defaults_and_columns_that_it_began_with(
    run, tmp_path, monkeypatch
):
    source, out, lines = tmp_path / "in.csv", tmp_path / "out.csv", export_lines(1500, keys=2)
    words = ["monitor", source, "--by", "asset"]
    source.write_text("".join(lines[:2]))
    run(*words, "--state", tmp_path / "state", "--out", out)
    source.write_text("".join(lines))
    unbroken = run(*words).stdout
    [warmup] = [option for option in monitor.params if option.name == "warmup"]
    monkeypatch.setattr(warmup, "default", 100)
    monkeypatch.setattr(MonitorJob, "COLUMNS", ("threshold", *MonitorJob.COLUMNS))
    assert run(*words).stdout != unbroken
    assert run(*words, "--state", tmp_path / "state", "--out", out).exit_code == 0
    assert out.read_text() == unbroken


def test_an_option_that_was_given_must_be_given_again(run, export, tmp_path):
    words = ["monitor", export(50), "--state", tmp_path / "state"]
    run(*words, "--warmup", 30)
    assert "made with --warmup 30, not with" in run(*words).stderr
