import logging
import subprocess
import sys

import pytest

import streamsvm
import streamsvm.core.jit
from streamsvm.cli.messages import progress_bar, run_with_progress, showing_log


@pytest.mark.parametrize(
    "command", [[], ["accept"], ["demo"], ["forecast"], ["inspect"], ["monitor"], ["tune"]]
)
def test_help_imports_no_numerical_package(command):
    python = [sys.executable, "-X", "importtime", "-m", "streamsvm"]
    done = subprocess.run([*python, *command, "--help"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith("Usage: streamsvm")
    assert "click" in imported
    assert not imported & {"numpy", "numba", "scipy", "sklearn"}


def test_public_names_import_on_first_use():
    assert [getattr(streamsvm, name).__name__ for name in streamsvm.__all__] == streamsvm.__all__
    assert not hasattr(streamsvm, "no_such_name")


def test_version_is_printed(run):
    assert run("--version").stdout == f"streamsvm {streamsvm.__version__}\n"


def test_the_library_log_shows_on_standard_error_during_a_command_only(capsys):
    with showing_log():
        logging.getLogger("streamsvm").info("Compiling...")
    logging.getLogger("streamsvm").info("Afterwards")
    assert capsys.readouterr() == ("", "Compiling...\n")


def compile_for(seconds):
    """Log as the core does, while one function calls another that compiles each second."""
    course = logging.getLogger("streamsvm.compiling")
    for second, functions in [
        *((second, 1 + second % 2) for second in range(seconds)),
        (seconds, 0),
    ]:
        facts = {"levelno": logging.DEBUG, "args": (functions,), "created": second, "msg": "%d"}
        course.handle(logging.makeLogRecord(facts))


def test_a_log_gets_a_few_plain_lines_while_compiling(capsys):
    with showing_log():
        compile_for(13)
    assert capsys.readouterr() == (
        "",
        "Still compiling, after 5 s.\nStill compiling, after 10 s.\n",
    )


@pytest.mark.parametrize("running", [True, False])
def test_a_terminal_gets_a_bar_while_compiling(running, capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with showing_log(), progress_bar("Running", hidden=not running):
        compile_for(13)
    out, err = capsys.readouterr()
    assert (out, "Compiling" in err, "Still" in err) == ("", True, False)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_only(terminal, capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    rows, _ = run_with_progress(iter("abc"), 3, "Working")
    out, err = capsys.readouterr()
    assert (rows, out) == (["a", "b", "c"], "")
    assert "Working" in err if terminal else err == ""


def test_a_notice_is_said_once_but_a_loss_every_time(capsys):
    with showing_log():
        for _ in range(2):
            logging.getLogger("streamsvm").warning("Notice")
            logging.getLogger("streamsvm").error("Loss")
    assert capsys.readouterr().err.split() == ["Notice", "Loss", "Loss"]
