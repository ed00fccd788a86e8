"""A result file holds every line once, or the run fails."""

import gzip
import io
import os
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from streamsvm.errors import InputError
from streamsvm.run.result_file import ResultFile
from tests.run.logrotate import MODES, logrotate

NAMES = ["row", "score"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.csv"


def opened(path, saved=None):
    return closing(ResultFile(str(path), NAMES, saved))


def write(file, first, last):
    numbers = [str(number) for number in range(first, last + 1)]
    file.write([numbers, ["0.5"] * len(numbers)])


def text(first, last):
    return "row,score\n" + "".join(f"{number},0.5\n" for number in range(first, last + 1))


def contents(out):
    """Return the text of the rotated files, oldest first, and of the present one."""
    paths = sorted(out.parent.glob(f"{out.name}*"), reverse=True)
    return [
        (gzip.decompress if p.suffix == ".gz" else bytes)(p.read_bytes()).decode() for p in paths
    ]


@pytest.mark.parametrize("buffering", [0, -1])
def test_a_pipe_that_takes_part_of_a_write_gets_every_line(monkeypatch, buffering):
    source, sink = os.pipe()
    os.set_blocking(sink, False)
    with os.fdopen(source) as reader, ThreadPoolExecutor() as pool:
        received = pool.submit(reader.read)
        with (
            io.TextIOWrapper(os.fdopen(sink, "wb", buffering)) as stdout,
            monkeypatch.context() as patch,
        ):
            patch.setattr(sys, "stdout", stdout)
            write(ResultFile("-", NAMES), 1, 100_000)
        assert received.result(60) == text(1, 100_000)


def test_a_disk_that_fills_within_a_write_is_a_failure(out):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with opened(out) as file, pytest.raises(OSError, match="too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            write(file, 1, 100)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("saved_at", [0, 2, 4])
@pytest.mark.parametrize("killed_at", [4, 6, 8])
def test_a_kill_after_rotations_loses_and_repeats_no_line(out, mode, saved_at, killed_at):
    with opened(out) as file:
        for row in range(killed_at):
            if row:
                write(file, row, row)
            if row == saved_at or (row == 3 and saved_at == 4):
                saved, done = file.position(), row
            if row in (3, 6):
                logrotate(out, mode)
    with opened(out, saved) as file:
        write(file, done + 1, done + 2)
        write(file, done + 3, 9)
    later = [text(4, 6), text(7, 9)] if killed_at > 6 else [text(4, 9)]
    assert contents(out) == [text(1, 3), *later]


@pytest.mark.parametrize("discard", [os.remove, lambda path: os.truncate(path, 0)])
def test_a_discarded_file_is_begun_again_and_can_be_resumed(out, discard):
    with opened(out) as file:
        write(file, 1, 2)
        before = file.position()
        write(file, 3, 3)
        discard(out)
        write(file, 4, 5)
        after = file.position()
    for saved, first, expected in (after, 6, text(4, 7)), (before, 3, text(3, 7)):
        with opened(out, saved) as file:
            write(file, first, 7)
        assert out.read_text() == expected


def test_a_file_emptied_just_before_a_write_gets_its_header(out):
    with opened(out) as file:
        write(file, 1, 3)
        out.write_text("3,0.5\n")
        write(file, 4, 4)
    assert out.read_text() == text(3, 4)


@pytest.mark.parametrize(
    ("old", "new"), [("\n1,0.5", "\n1,0.7"), ("\n9,0.5", "\n9,0.7"), ("\n1,0.5", ""), ("0.5", "1")]
)
def test_an_edit_anywhere_is_refused_and_kept(out, old, new):
    with opened(out) as file:
        write(file, 1, 5000)
        saved = file.position()
    out.write_text(edited := text(1, 5000).replace(old, new))
    with pytest.raises(InputError, match="not as this state's run left it"):
        opened(out, saved)
    assert out.read_text() == edited


def test_a_position_of_format_1_is_resumed(out):
    kept = text(1, 5000).encode()
    out.write_text(text(1, 5003))
    saved = {"size": len(kept), "tail": zlib.crc32(kept[-4096:])}
    for row in (5001, 5002):
        with opened(out, saved) as file:
            write(file, row, row)
            saved = file.position()
    assert out.read_text() == text(1, 5002)


def test_a_file_that_the_shell_opened_for_appending_keeps_its_lines(tmp_path):
    (path := tmp_path / "log.csv").write_text("earlier\n")
    with path.open("a") as appended:
        file = ResultFile(f"/dev/fd/{appended.fileno()}", ["row"])
        file.write([["1"]])
        file.close()
    assert path.read_text() == "earlier\nrow\n1\n"
