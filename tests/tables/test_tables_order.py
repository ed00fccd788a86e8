"""Files saved newest first, and wrong times."""

import csv
import gzip

import numpy as np
import pytest

from streamsvm.tables import order
from tests.tables.reading import read
from tests.tables.test_tables_long import minute, results, run

COMMANDS = [["monitor", "--warmup", 100], ["forecast", "--target", "y"]]


def lines(count=300):
    noise = np.random.default_rng(0).normal(size=(count, 2))
    return [f"{minute(t)},{a:.4f},{2 * a + 0.1 * b:.4f}\n" for t, (a, b) in enumerate(noise)]


def text(rows, header="time,x,y\n"):
    return header + "".join(rows)


@pytest.mark.parametrize("command", [*COMMANDS, [*COMMANDS[1], "--known", "none", "--steps", 2]])
def test_newest_first_gives_the_results_of_time_order(saved, monkeypatch, command):
    monkeypatch.setattr(order, "PIECE", 64)
    rows = lines()
    rows[150] = rows[150].replace("2024", "2042")
    expected, backwards = results(*command, saved(text(rows))), text(rows[::-1])
    for content in backwards, backwards.rstrip(), gzip.compress(backwards.encode()):
        assert results(*command, saved(content)) == expected


def test_record_numbers_that_count_down_are_no_sensor(saved):
    rows = [f"{k},{row}" for k, row in enumerate(lines(30))]
    got = read(saved(text(rows[::-1], "record,time,x,y\n")))
    assert got.rows == read(saved(text(lines(30)))).rows
    assert "newest row comes first" in got.table.notes[-1]


def test_parquet_is_turned_round_too(saved, tmp_path):
    parquet, arrow_csv = pytest.importorskip("pyarrow.parquet"), pytest.importorskip("pyarrow.csv")
    parquet.write_table(arrow_csv.read_csv(saved(text(lines()[::-1]))), tmp_path / "p.parquet")
    got, expected = read(tmp_path / "p.parquet"), read(saved(text(lines())))
    assert (got.rows, got.at) == (expected.rows, expected.at)


def test_each_key_is_judged_by_its_own_times(saved):
    """The lines step back half of the time, as one unit's clock is years behind."""
    rows = [f"{u},{row.replace('2024', u)}" for row in lines(60) for u in ("2024", "2020")]
    command, header = ("monitor", "--warmup", 30, "--by", "unit"), "unit,time,x,y\n"
    expected = results(*command, saved(text(rows, header)))
    assert expected.splitlines()[1].startswith(minute(0))
    assert results(*command, saved(text(rows[::-1], header))) == expected


def test_a_new_export_with_rows_on_top_is_resumed(saved, tmp_path):
    rows, state = lines(), ("--state", tmp_path / "state", "--out", tmp_path / "out.csv")
    for count in 120, 120, 300:
        results(*COMMANDS[0], saved(text(rows[:count][::-1])), *state)
    assert "was edited" in run(*COMMANDS[0], saved(text(rows[:0:-1])), *state).stderr
    assert (tmp_path / "out.csv").read_text() == results(*COMMANDS[0], saved(text(rows)))


def test_one_wrong_date_among_equal_ones_does_not_turn_a_file_round(saved):
    rows = [f"2024-03-{9 if k == 0 else 4:02},{k * k}\n" for k in range(20)]
    assert read(saved(text(rows, "date,x\n"))).rows == [[k * k] for k in range(20)]


def test_a_pipe_that_runs_backwards_is_refused():
    result = run("monitor", "-", input=text(lines()[::-1]))
    assert result.exit_code
    assert "Give it as a file" in result.stderr


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("place", "year"), [(0, "2042"), (150, "2042"), (150, "1970")])
def test_one_wrong_time_spoils_only_its_own_row(saved, command, place, year):
    def others(output):
        rows = list(csv.reader(output.splitlines()))
        return rows[: place + 1] + rows[place + 2 :]

    rows = lines()
    expected = others(results(*command, saved(text(rows))))
    rows[place] = rows[place].replace("2024", year, 1)
    assert others(results(*command, saved(text(rows)))) == expected
    assert others(results(*command, "-", input=text(rows))) == expected
