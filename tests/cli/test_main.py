import logging
import subprocess
import sys

import pytest

import streamsvm
from streamsvm.cli.messages import run_with_progress, showing_log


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
