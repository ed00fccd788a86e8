"""Pipes, files that grow and rotate, and going on from a position."""

import gzip
import json
import os
import shutil
import threading
import tracemalloc

import pytest

from streamsvm.tables import ReadOptions, TableError, open_table
from tests.tables.reading import drain, plain, stamp

HEAD = "Boiler 2\nunit,x\n"
pytestmark = pytest.mark.usefixtures("no_wait")


def rows(*values):
    return "".join(f"pump,{value}\n" for value in values)


def append(path, text):
    with path.open("ab") as file:
        file.write(text.encode())


def position_after(path, count, **how):
    with open_table(str(path), **how) as table:
        table.read(count, [1])
        return json.loads(json.dumps(table.position()))


def test_a_pipe_answers_each_row_as_it_comes(pipe):
    path, writer = pipe("time;x\r\n2024-01-31;1\r")
    with open_table(path) as table:
        assert (table.live, table.fraction(), drain(table)) == (True, None, [1])
        writer.write(b"\n2024-02-01;2,")
        empty = table.read(9, [1], key=0)
        assert (empty.values.shape, empty.times, empty.keys) == ((0, 1), [], [])
        writer.write(b"5\r\n2024-02-02;3")
        assert table.read(9, [1]).at.tolist() == [stamp(2024, 2, 1)]
        writer.close()
        last = table.read(9, [1])
        assert (last.values.tolist(), last.provisional, table.read(9, [1])) == ([[3]], False, None)


def test_columns_without_a_number_in_a_pipes_first_row_are_not_lost(pipe):
    path, writer = pipe("a,b,c,d\n1,,Bad Input,warming up\n")
    with open_table(path) as table:
        assert table.kinds == ["number", "number", "number", "text"]
        writer.write(b"2,3,4,5\n")
        assert plain(table.read(9, [0, 1, 2]).values) == [[1, None, None], [2, 3, 4]]
        assert any("'d'" in note and "'5' on line 3" in note for note in table.gap_notes())


@pytest.mark.parametrize(
    ("later", "option"), [("01/02/2024;2", "--date-order"), ("01/01/2024;1.234", "--decimal")]
)
def test_a_pipe_refuses_a_doubt_when_it_arises_and_stays_before_it(pipe, later, option):
    path, writer = pipe("day;x\n01/01/2024;1\n")
    with open_table(path) as table:
        assert drain(table) == [1]
        before = table.position()
        writer.write(f"{later}\n".encode())
        with pytest.raises(TableError, match=f"Line 3.*{option}"):
            table.read(9, [1])
        assert table.position() == before


def test_a_quoted_line_break_may_arrive_in_parts(pipe):
    path, writer = pipe('note,x\nfine,1\n"two\n')
    with open_table(path) as table:
        assert drain(table) == [1]
        writer.write(b'lines",2\n')
        assert drain(table) == [2]


@pytest.mark.parametrize("unfinished", ["", "pump,4", '"two\n'])
def test_a_drained_pipe_gives_the_rows_already_taken_from_it(pipe, unfinished):
    path, writer = pipe(HEAD + rows(1) + "\n" + rows(2, 3) + unfinished)
    with open_table(path) as table:
        table.drain()
        writer.write(b'5\nlines",6\n')
        batches = [table.read(1, [1]) for _ in range(5)]
    assert [plain(batch.values) for batch in batches[:4]] == [[[1]], [], [[2]], [[3]]]
    assert batches[4] is None


@pytest.mark.parametrize("follow", [False, True])
def test_a_drained_file_ends_at_once_and_can_be_resumed(saved, follow):
    path = str(saved(HEAD + rows(1, 2, 3)))
    with open_table(path, follow=follow) as table:
        table.read(1, [1])
        table.drain()
        assert table.read(1, [1]) is None
    with open_table(path, resume=table.position()) as table:
        assert drain(table) == [2, 3]


def test_a_pipe_resumes_with_the_same_columns_only(pipe, saved):
    position = position_after(pipe(HEAD + rows(1))[0], 1)
    with open_table(pipe("UNIT,x\n" + rows(2))[0], resume=position) as table:
        assert drain(table) == [2]
    with pytest.raises(TableError, match="this input has 'unit', 'y'"):
        open_table(pipe("unit,y\n" + rows(2))[0], resume=position)
    with pytest.raises(TableError, match="read a pipe"):
        open_table(str(saved(HEAD + rows(1))), resume=position)


def test_a_silent_pipe_resumes_at_once_and_has_its_heading_checked_when_that_comes(pipe):
    position = position_after(pipe(HEAD + rows(1))[0], 1)
    path, writer = pipe("Boiler 2\n")
    with open_table(path, resume=position) as table:
        writer.write(b"unit,x\n")
        assert (table.names, len(table.read(9, [1]).values)) == (["unit", "x"], 0)
        writer.write(rows(2).encode())
        assert drain(table) == [2]
    path, writer = pipe("")
    with open_table(path, resume=position) as table:
        writer.write(b"unit,y\npump,2\n")
        with pytest.raises(TableError, match="this input has 'unit', 'y'"):
            table.read(9, [1])


@pytest.mark.parametrize("start", ["", HEAD])
def test_follow_waits_for_the_first_row_and_for_the_end_of_a_line(saved, start):
    path = saved(start)
    writer = threading.Timer(0.05, append, [path, HEAD.removeprefix(start) + "pump,1\npump,2"])
    writer.start()
    with open_table(str(path), follow=True) as table:
        assert (table.names, drain(table)) == (["unit", "x"], [1])
        append(path, "5\n")
        assert drain(table) == [25]
    writer.join()


def rename(path):
    path.rename(f"{path}.1")


def copy_and_truncate(path):
    shutil.copy(path, f"{path}.1")
    os.truncate(path, 0)


@pytest.mark.parametrize("head", [HEAD, "unit,x\n", ""])
@pytest.mark.parametrize("rotate", [rename, copy_and_truncate])
@pytest.mark.parametrize("restart", [False, True])
def test_rotation_loses_and_repeats_no_row(saved, rotate, head, restart):
    path = saved(HEAD + rows(1, 2))
    with open_table(str(path), follow=True) as table:
        assert drain(table) == [1, 2]
        append(path, rows(3))
        rotate(path)
        append(path, head + rows(4, 5, 6, 7, 8))
        again = open_table(str(path), follow=True, resume=table.position()) if restart else table
        with again:
            assert (drain(again), again.gap_notes()) == ([3, 4, 5, 6, 7, 8], [])
    append(path, rows(9))
    with open_table(str(path), follow=True, resume=again.position()) as table:
        assert drain(table) == [9]


def test_a_rotated_file_with_other_columns_is_refused(saved):
    path = saved(HEAD + rows(1))
    with open_table(str(path), follow=True) as table:
        assert drain(table) == [1]
        position = table.position()
        rename(path)
        append(path, "Boiler 2\nunit,y\n" + rows(2))
        with pytest.raises(TableError, match="'unit', 'y' in place of 'unit', 'x'"):
            drain(table)
    with pytest.raises(TableError, match="in place of"):
        open_table(str(path), follow=True, resume=position)


def test_a_rotation_whose_old_file_is_gone_is_pointed_out(saved):
    position = position_after(saved(HEAD + rows(1, 2)), 2, follow=True)
    with open_table(str(saved(HEAD + rows(3))), follow=True, resume=position) as table:
        assert drain(table) == [3]
        assert "may be missing" in table.notes[-1]


@pytest.mark.parametrize(
    "pack",
    [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())],
)
def test_resuming_anywhere_gives_the_same_rows_and_counts(saved, pack):
    path = str(saved(pack(HEAD + rows(1, "oops", 3) + '\n"a\nb",4\n' + rows("oops", 6))))
    for count in range(1, 7):
        with open_table(path, resume=position_after(path, count)) as table:
            assert drain(table) == [1, None, 3, 4, None, 6][count:]
            assert "2 ('oops' on line 4, 'oops' on line 9)" in table.gap_notes()[0]
            assert table.fraction() == 1


def test_a_last_line_without_an_end_is_provisional(saved):
    path = saved(HEAD + rows(1, 2, 3) + "pump,4")
    with open_table(str(path)) as table:
        batches = list(iter(lambda: table.read(2, [1]), None))
    told = [(batch.values[:, 0].tolist(), batch.provisional) for batch in batches]
    assert told == [([1, 2], False), ([3], False), ([4], True)]
    append(path, "5\n" + rows(6))
    with open_table(str(path), resume=table.position()) as table:
        assert drain(table) == [45, 6]


def test_a_resumed_run_keeps_the_layout(saved):
    path = saved("day;x\n01/02/2024;1,234\n")
    position = position_after(path, 1, options=ReadOptions(date_order="mdy", decimal="point"))
    append(path, "03/04/2024;2,345\n")
    with open_table(str(path), resume=position) as table:
        batch = table.read(1, [1])
    assert (batch.values.tolist(), batch.at.tolist()) == ([[2345]], [stamp(2024, 3, 4)])


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize(("now", "words"), [(rows(1, 7, 3, 4), "differs"), (rows(1), "shorter")])
def test_an_edited_input_is_refused(saved, now, words, follow):
    position = position_after(saved(HEAD + rows(1, 2, 3)), 3)
    with pytest.raises(TableError, match=words):
        open_table(str(saved(HEAD + now)), follow=follow, resume=position)


def test_memory_does_not_grow_with_the_file(saved):
    def peak(count):
        path = saved("unit,x\n" + f"{'pump' * 20},1.5\n" * count)
        tracemalloc.start()
        try:
            with open_table(str(path)) as table:
                assert sum(len(b.values) for b in iter(lambda: table.read(500, [1]), None)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(60_000) < 1.5 * peak(6_000)
