"""Standard streams that are closed or redirected, and outputs that are not files."""

import os
import subprocess

import pytest

from streamsvm.saving.atomic import replacing
from tests.run.commands import ended, export_lines, line_count, start

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs descriptors and named pipes")


@pytest.fixture
def rows(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("".join(export_lines(30)))
    return path


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "page.html")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with replacing(pipe) as file:
            file.write(b"page")
        assert reader.read() == b"page"
    assert pipe.is_fifo()


def test_results_are_not_appended_to_the_input(rows):
    with rows.open("a") as out:
        assert "an input file" in ended(start("monitor", rows, stdout=out), 2)
    assert line_count(rows) == 31


def test_events_do_not_overwrite_redirected_results(rows, tmp_path):
    with (both := tmp_path / "both.csv").open("w") as out:
        assert "also given" in ended(start("monitor", rows, "--events", both, stdout=out), 2)


def test_messages_stay_out_of_the_results_when_standard_error_is_closed(rows, tmp_path):
    with (results := tmp_path / "results.csv").open("w") as out:
        ended(start("monitor", rows, stdout=out, preexec_fn=lambda: os.close(2)))
    assert line_count(results) == 31


def test_closed_standard_output_is_named(rows):
    process = start("monitor", rows, preexec_fn=lambda: os.close(1))
    assert "Standard output is closed" in ended(process, 2)


def test_closed_standard_input_is_named():
    process = start("monitor", "-", stdout=subprocess.DEVNULL, preexec_fn=lambda: os.close(0))
    assert ended(process, 1) == "Error: Standard input is closed; name a file to read.\n"
