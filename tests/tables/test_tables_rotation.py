"""A followed file gives every row once however it is rotated, or says what is missing."""

import bz2
import gzip
import json
import logging
import lzma
import os

import pytest

from streamsvm.tables import open_table, rotation
from tests.run.logrotate import MODES, logrotate
from tests.tables.reading import drain
from tests.tables.test_tables_live import HEAD, append, rows

pytestmark = pytest.mark.usefixtures("no_wait")
restarts = pytest.mark.parametrize("restart", [False, True], ids=["running", "resumed"])


def follow(path, position=None):
    return open_table(str(path), follow=True, resume=json.loads(json.dumps(position)))


def rest(table, path, restart):
    with follow(path, table.position()) if restart else table as again:
        for note in again.notes:
            if "missing" in note:
                logging.getLogger("streamsvm").warning(note)  # as the command does
        return drain(again) + drain(again)


def aged(path, seconds):
    os.utime(path, (1.7e9 + seconds, 1.7e9 + seconds))


@restarts
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("head", [HEAD, ""])
@pytest.mark.parametrize("taken", [0, 2])
def test_several_rotations_between_reads(saved, caplog, mode, head, taken, restart):
    path = saved(HEAD + rows(0))
    logrotate(path, mode)
    append(path, HEAD + rows(1, 2))
    with follow(path) as table:
        assert not taken or drain(table) == [1, 2]
        append(path, rows(3))
        for value in (4, 5, 6):
            logrotate(path, mode)
            append(path, head + rows(value))
        logrotate(path, mode)
        assert rest(table, path, restart) == [1, 2, 3, 4, 5, 6][taken:]
    assert not caplog.text


@pytest.mark.parametrize("mode", MODES)
def test_a_run_may_stop_anywhere_in_the_chain(saved, mode):
    path = saved(HEAD + rows(1, 2))
    with follow(path) as table:
        position, values = table.position(), []
    for first in (3, 5):
        logrotate(path, mode)
        append(path, HEAD + rows(first, first + 1))
    for _ in range(6):
        with follow(path, position) as table:
            batches = (table.read(1, [1]) for _ in range(9))
            values.append(next(batch.values.item() for batch in batches if len(batch.values)))
            position = table.position()
    assert values == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("mode", MODES)
def test_a_rotation_while_the_next_file_is_being_opened(saved, monkeypatch, mode):
    path, follow_from = saved(HEAD + rows(1)), rotation.follow_from

    def rotate_first(*arguments):
        monkeypatch.setattr(rotation, "follow_from", follow_from)
        logrotate(path, mode)
        append(path, HEAD + rows(4))
        return follow_from(*arguments)

    with follow(path) as table:
        for text in ("", HEAD + rows(2), HEAD + rows(3)):
            logrotate(path, mode)
            append(path, text)
        monkeypatch.setattr(rotation, "follow_from", rotate_first)
        assert [table.read(9, [1]).values.size for _ in range(2)] == [1, 0]
        logrotate(path, mode)
        assert rest(table, path, restart=False) == [2, 3, 4]


@restarts
@pytest.mark.parametrize("mode", ["copytruncate", "copytruncate compress"])
def test_a_writer_that_does_not_append_leaves_holes(saved, mode, restart):
    path = saved("")
    with path.open("wb", buffering=0) as writer:
        writer.write((HEAD + rows(1) + "\n" * 7).encode())
        with follow(path) as table:
            assert drain(table) == [1]
            for value in (2, 3):
                logrotate(path, mode)
                writer.seek(1_500_001, os.SEEK_CUR)
                writer.write(rows(value).encode())
            assert rest(table, path, restart) == [2, 3]
            assert table.gap_notes() == []


@restarts
def test_a_huge_hole_is_not_read(saved, restart):
    path = saved(HEAD + rows(1))
    with follow(path) as table, path.open("r+b", buffering=0) as writer:
        assert drain(table) == [1]
        writer.truncate(0)
        writer.seek(1 << 36)
        writer.write(rows(2).encode())
        assert rest(table, path, restart) == [2]


@restarts
@pytest.mark.parametrize("mode", MODES)
def test_files_that_were_rotated_out_of_existence_are_pointed_out(saved, caplog, mode, restart):
    path = saved(HEAD + rows(1))
    aged(path, 0)
    with follow(path) as table:
        assert drain(table) == [1]
        for value in (2, 3, 4):
            logrotate(path, mode, keep=1)
            append(path, HEAD + rows(value))
        assert rest(table, path, restart) == [3, 4]
    assert "may be missing" in caplog.text


@restarts
def test_only_readable_files_of_the_same_series_are_read(saved, caplog, restart):
    path = saved(HEAD + rows(1))
    aged(path, 0)
    with follow(path) as table:
        assert drain(table) == [1]
        path.rename(path.with_name("plant-0101.csv"))
        later = {
            "plant-0102.csv.bz2": bz2.compress(rows(2).encode()),
            "plant-0103.csv.zst": b"\x28\xb5\x2f\xfd",
            "plant-0104.csv.xz": lzma.compress(rows(3).encode()),
            "plant-0105.csv.gz": gzip.compress(rows(97).encode())[:12],
            "plant-0106.csv": rows(4),
            "plant-0106.csv.gz": b"",
            "plant_2.csv": HEAD + rows(98),
            "plant-alarms.csv": HEAD + rows(99),
            "plant.csv": HEAD + rows(5),
        }
        for age, (name, content) in enumerate(later.items(), 1):
            aged(saved(content, name), 10 * age)
        assert rest(table, path, restart) == [2, 3, 4, 5]
    assert ["0103" in caplog.messages[0], "0105" in caplog.messages[1]] == [True, True]
    assert len(caplog.messages) == 2


def test_a_position_of_format_1_finds_its_file_in_the_chain(saved):
    path = saved(HEAD + rows(1, 2))
    with follow(path) as table:
        table.read(1, [1])
        position = table.position()
    del position["modified"]
    for value in (3, 4):
        logrotate(path, "create compress")
        append(path, HEAD + rows(value))
    with follow(path, position) as table:
        assert drain(table) == [2, 3, 4]
