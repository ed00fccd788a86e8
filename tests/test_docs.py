"""Every example runs, and the command reference says what --help says."""

import doctest
import importlib
import re
import runpy
import shlex
from pathlib import Path

import click
import pytest

from streamsvm.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SOURCES = [
    path for path in sorted((ROOT / "src").rglob("*.py")) if ">>>" in path.read_text("utf-8")
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def command_reference():
    parent = click.Context(main, info_name="streamsvm", terminal_width=96, **main.context_settings)
    sections = [
        "# Commands\n\nThe exit status is 0 when done, 2 for bad usage or input, and 1 otherwise.\n"
    ]
    for name, command in main.commands.items():
        text = command.get_help(click.Context(command, parent, name))
        sections.append(f"## {name}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


def essence(reference):
    # Versions of click wrap the same words differently. And a command keeps the help option of its
    # first run, which lacks -h if another test has called it outside its group.
    return "".join(reference.split()).replace("-h,--help", "--help")


def test_the_command_reference_is_up_to_date():
    written = (ROOT / "docs" / "commands.md").read_text("utf-8")
    assert essence(written) == essence(command_reference())


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "python"):
        if "from river" in block:
            pytest.importorskip("river")
        exec(block, names := {})
        assert len(names) > 1


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda p: p.name)
def test_the_commands_of_a_page_use_options_that_exist(page):
    for line in re.findall(r"(?:^|\| )streamsvm ([^#|>\n]*)", "".join(blocks(page, "sh")), re.M):
        name, *words = shlex.split(line)
        known = {flag for parameter in main.commands[name].params for flag in parameter.opts}
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_the_examples_in_docstrings_hold(path):
    name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    if name.startswith("streamsvm.river"):
        pytest.importorskip("river")
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted > failed == 0


@pytest.mark.parametrize(
    ("script", "words"), [("alarms", "pressure"), ("soft_sensor", "Mean error")]
)
def test_an_example_script_runs(script, words, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{script}.py"))
    assert words in capsys.readouterr().out


if __name__ == "__main__":
    (ROOT / "docs" / "commands.md").write_text(command_reference(), "utf-8")
