"""Long format: lines of time, tag and value."""

import json
import tempfile

import numpy as np
import pytest
from click.testing import CliRunner

from streamsvm.cli import main
from streamsvm.tables import ReadOptions, TableError, long, open_table, order
from tests.tables.reading import plain, read

TAGS = ReadOptions(tags="tag")


def minute(t):
    return f"2024-03-01 {t // 60:02}:{t % 60:02}:00"


def plant(count=320):
    """Rows with a grade, an On/Off, bad readings, and a label on every third."""
    rng, rows = np.random.default_rng(0), []
    for t in range(count):
        feed, grade = rng.normal(), t // 20 % 2
        cells = {
            "feed": f"{feed:.4f}",
            "bar": "Bad Input" if t % 97 == 5 else f"{rng.normal():.4f}",
        }
        cells |= {"grade": ["A", "1D2"][grade], "pump": ["On", "Off"][t // 50 % 2]}
        cells["y"] = "" if t % 3 else f"{feed * (1 + grade) + rng.normal(0, 0.1):.4f}"
        rows.append((minute(t), cells))
    return rows


def wide_text(rows):
    lines = [",".join([time, *cells.values()]) for time, cells in rows]
    return "\n".join([",".join(["time", *rows[0][1]]), *lines, ""])


def long_text(rows, by_tag=False):
    lines = [(time, tag, value) for time, cells in rows for tag, value in cells.items() if value]
    if by_tag:
        lines.sort(key=lambda line: list(rows[0][1]).index(line[1]))
    return "".join(f"{','.join(line)}\n" for line in [("time", "tag", "value"), *lines])


def run(*words, input=None):
    return CliRunner().invoke(main, list(map(str, words)), input=input, catch_exceptions=False)


def results(*words, input=None):
    result = run(*words, input=input)
    assert result.exit_code == 0, result.stderr
    return result.stdout


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(order, "PIECE", 16)
    monkeypatch.setattr(order, "_SORTED_PIECES", 3)
    monkeypatch.setattr(long, "PIECE", 50)


COMMANDS = [["monitor", "--warmup", 100, "--context", "grade"], ["forecast", "--target", "y"]]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_order_gives_the_results_of_the_wide_file(saved, small_pieces, command):
    rows = plant()
    wide = results(*command, saved(wide_text(rows)))
    newest_first = [rows[-2], *rows[-3::-1]]  # begins with a row that has every tag
    for by_tag in False, True:
        assert results(*command, saved(long_text(rows, by_tag)), "--tags", "tag") == wide
        path = saved(long_text(newest_first, by_tag))
        assert wide.startswith(got := results(*command, path, "--tags", "tag"))
        assert got.count("\n") == len(rows)
    assert results(*command, "-", "--tags", "tag", input=long_text(rows)) == wide


def test_bad_readings_and_repeats_are_reported_with_their_lines(saved):
    lines = ["10,a,1", "10,b,Bad", "20,a,2", "20,a,7", "20,b,5", "30,,4", "30,b,6"]
    got = read(saved("\n".join(["time,tag,value", *lines, ""])), tags="tag")
    assert got.rows == [[1, None], [2, 5], [None, 6]]
    for words in "'Bad' on line 3", "'20 a' on line 5", "lack of a time or a tag: 1":
        assert words in got.gaps


def test_tags_that_report_at_their_own_moments_leave_gaps(saved):
    got = read(
        saved("time,tag,value\n10,a,1\n30,a,2\n15,b,5\n30,b,6\n40,late,9\n"),
        tags="tag",
        time="time",
    )
    assert got.at == [10, 15, 30, 40]
    assert got.rows == [[1, None, None], [None, 5, None], [2, 6, None], [None, None, 9]]


def taking_turns(count):
    """Related sensors that report one at a time. Sensor b is 6 too high in rounds 900 to 949."""
    rng, level, rows = np.random.default_rng(3), 0.0, []
    for t in range(count):
        level = 0.98 * level + rng.normal(0, 0.2)
        for second, tag in zip(sorted(rng.choice(60, 3, False)), rng.permutation(3), strict=True):
            value = level + rng.normal(0, 0.2) + 6 * (tag == 1 and 900 <= t < 950)
            rows.append((f"{minute(t)[:-2]}{second:02}", {"abc"[tag]: f"{value:.4f}"}))
    return rows


def test_a_monitor_of_tags_that_take_turns_finds_a_fault_and_takes_a_silent_tag_for_missing(saved):
    rows = [row for k, row in enumerate(taking_turns(1200)) if k < 3000 or "c" not in row[1]]
    result = run("monitor", saved(long_text(rows)), "--tags", "tag")
    alarms = np.array([line.split(",")[4] == "1" for line in result.stdout.splitlines()[1:]])
    assert alarms[2703:2850].all()
    assert np.delete(alarms, slice(2700, 2860)).mean() < 0.01
    assert "stuck" not in result.stdout
    assert "c gave no reading" in result.stderr


def test_a_target_is_never_held_and_held_values_survive_a_resumed_pipe(saved, tmp_path):
    rows, out = taking_turns(100), tmp_path / "out.csv"
    command = "forecast", "--target", "b", "--tags", "tag"
    expected = results(*command, saved(long_text(rows)))
    actual = [line.split(",")[5] for line in expected.splitlines()[1:]]
    assert list(map(bool, actual)) == ["b" in cells for _, cells in rows]
    for some in rows[:140], rows[140:]:
        results(*command, "-", "--state", tmp_path / "state", "--out", out, input=long_text(some))
    assert out.read_text() == expected


def test_a_file_ordered_by_time_keeps_a_repeated_hour_and_a_wrong_time_in_place(saved):
    times = [minute(t) for t in (0, 1, 2, 1, 2, 3, 900, 5, 6, 7, 8, 9)]
    rows = [(time, {"a": f"{k * k}", "b": f"{-k * k}"}) for k, time in enumerate(times)]
    got, wide = read(saved(long_text(rows)), tags="tag"), read(saved(wide_text(rows)))
    assert (got.rows, got.at) == (wide.rows, wide.at)


@pytest.mark.parametrize(("moved", "place"), [([30], 50), ([30], 99), ([30, 32, 34], 99)])
def test_late_lines_join_their_rows(saved, moved, place):
    rows = [(minute(t), {"a": f"{t * t}", "b": f"{-t * t}"}) for t in range(40)]
    header, *lines = long_text(rows).splitlines(keepends=True)
    rest = [line for i, line in enumerate(lines) if i not in moved]
    rest[place:place] = [lines[i] for i in moved]
    got, wide = read(saved("".join([header, *rest])), tags="tag"), read(saved(wide_text(rows)))
    assert (got.rows, got.at) == (wide.rows, wide.at)


def test_a_late_line_does_not_stop_a_resumed_run(saved, tmp_path):
    text, command = long_text(plant(30)), ("monitor", "--tags", "tag", "--state", tmp_path / "s")
    results(*command, saved(text))
    assert minute(3) in results(*command, saved(f"{text}{minute(3)},feed,1\n"))


@pytest.mark.parametrize("name", ["name", "item", "signal", "zone"])
def test_a_column_that_seldom_changes_is_no_tag_even_when_clocks_go_back(saved, name):
    noise = np.random.default_rng(3).normal(size=80)
    back = 6 * (name == "zone")
    lines = (f"{minute(t - back * (t > 39))},{'AB'[t > 39]},{v}\n" for t, v in enumerate(noise))
    assert results("monitor", saved(f"time,{name},flow\n" + "".join(lines))).count("\n") == 81


@pytest.mark.parametrize("place", [0, 1, 2])
def test_keys_have_a_row_for_each_time(saved, place):
    rng = np.random.default_rng(1)
    rows = [(minute(t), u, *rng.normal(size=2).round(4)) for t in range(60) for u in ("1", "02")]
    wide = "".join(f"{t},{u},{a},{b}\n" for t, u, a, b in rows)
    lines = [(t, u, tag, v) for t, u, *both in rows for tag, v in zip("ab", both, strict=True)]
    lines.sort(key=lambda line: line[place].lstrip("0"))
    text = "time,unit,tag,value\n" + "".join(f"{t},{u},{g},{v}\n" for t, u, g, v in lines)
    command = "monitor", "--warmup", 30, "--by", "unit"
    expected = results(*command, saved(f"time,unit,a,b\n{wide}"))
    assert results(*command, saved(text), "--tags", "tag") == expected
    assert "--tags 'tag'" in run(*command, saved(text)).stderr


@pytest.mark.parametrize("kind", ["by time", "by tag", "pipe"])
def test_a_run_resumed_within_a_time_gives_the_uninterrupted_results(saved, tmp_path, kind):
    rows, out = plant(160), tmp_path / "out.csv"
    command = "monitor", "--warmup", 50, "--tags", "tag"
    resuming = *command, "--state", tmp_path / "state", "--out", out
    text, done = long_text(rows), 0
    for end in text.index(f"{minute(70)},bar"), text.index(minute(90)), len(text):
        if kind == "pipe":
            results(*resuming, "-", input="time,tag,value\n" * bool(done) + text[done:end])
        elif kind == "by tag":
            lines, tags = text[:end].splitlines(True), ["tag", *rows[0][1]]
            lines.sort(key=lambda line: tags.index(line.split(",")[1]))
            results(*resuming, saved("".join(lines)))
        else:
            results(*resuming, saved(text[: end - 3 * (end < len(text))]))  # half a line
        done = end
    assert out.read_text() == results(*command, saved(text))


def test_a_resumed_run_refuses_a_file_whose_past_has_changed(saved, tmp_path):
    rows, command = plant(60), ("monitor", "--tags", "tag", "--state", tmp_path / "state")
    results(*command, saved(long_text(rows)))
    rows[7][1]["feed"] = "9"
    assert "was edited" in run(*command, saved(long_text(rows))).stderr


def taken(table, columns=(1, 2)):
    batches = [table.read(3, columns) for _ in range(8)]
    return [row for batch in batches for row in plain(batch.values)]


def test_a_followed_file_gives_a_row_when_it_is_complete_and_resumes_within_one(saved, no_wait):
    path = saved("time,tag,value\n10,a,1\n10,b,2\n20,a,3\n20,b,4\n30,a,5\n30,b,6\n40,a,7\n")
    with open_table(str(path), TAGS, follow=True) as table:
        assert taken(table) == [[1, 2], [3, 4], [5, 6]]
        position = json.loads(json.dumps(table.position()))
    with path.open("a") as file:
        file.write("40,b,8\n50,b,9\n50,new,1\n60,a,0\n")
    with open_table(str(path), TAGS, follow=True, resume=position) as table:
        assert taken(table) == [[7, 8], [None, 9]]
        assert "'new' on line 11" in table.gap_notes()[0]


def test_a_live_input_can_be_told_of_a_tag_that_is_still_to_come(pipe):
    path, writer = pipe("time,tag,value\n10,a,1\n20,a,3\n30,a,7\n")
    with open_table(path, TAGS) as table:
        columns = [table.index("a"), table.index("lab")]
        writer.write(b"30,lab,5\n")
        assert taken(table, columns) == [[1, None], [3, None], [7, 5]]


@pytest.mark.parametrize(("turn", "words"), [(1, "ordered by tag"), (-1, "run backwards")])
def test_a_pipe_that_is_not_in_time_order_is_refused(turn, words):
    text = long_text(plant(40)[::turn], by_tag=turn == 1)
    assert words in run("monitor", "-", "--tags", "tag", input=text).stderr


def test_the_values_are_asked_for_if_several_columns_hold_numbers(saved):
    path = saved("time,tag,v,quality\n10,a,1.5,192\n10,b,2.5,0\n20,a,4,192\n")
    with pytest.raises(TableError, match="--values: 'v', 'quality'"):
        read(path, tags="tag")
    assert read(path, tags="tag", values="v").rows == [[1.5, 2.5], [4, None]]


def test_too_many_tags_are_refused(saved):
    lines = "".join(f"{minute(0)},t{k},1\n" for k in range(long.MAX_TAGS + 1))
    with pytest.raises(TableError, match="limit of 2,000 tags"):
        read(saved(f"time,tag,value\n{lines}"), tags="tag")


def test_no_temporary_file_is_ever_seen(saved, tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with open_table(str(saved(long_text(plant(), by_tag=True))), TAGS) as table:
        assert len(table.read(5, [1]).values) == 5
    assert not list(folder.iterdir())


@pytest.mark.parametrize("command", [["monitor"], ["forecast", "--target", "3"]])
@pytest.mark.parametrize("by_tag", [False, True])
@pytest.mark.parametrize("header", ["time,tag,value", "time,what,kWh"])
def test_a_long_file_is_never_read_as_one_sensor(saved, command, by_tag, header):
    rows = [(minute(t), {"a": f"{t % 7}", "b": f"{t % 5}"}) for t in range(1200)]
    text, name = long_text(rows, by_tag).replace("time,tag,value", header), header.split(",")[1]
    for result in run(*command, saved(text)), run(*command, "-", input=text):
        assert result.exit_code
        assert f"--tags '{name}'" in result.stderr
        assert f"--by '{name}'" in result.stderr


@pytest.mark.parametrize("rows_a_time", [1, 10])
def test_a_wide_file_with_a_grade_is_not_taken_for_long(saved, rows_a_time):
    rng = np.random.default_rng(2)
    lines = (
        f"{minute(t // rows_a_time)},{rng.choice(list('ABC'))},{rng.normal()}\n" for t in range(200)
    )
    assert results("monitor", saved("time,grade,value\n" + "".join(lines))).count("\n") == 201


@pytest.mark.parametrize(
    ("header", "line", "column"),
    [
        ("time,name,value", "{each},{tag},{noise}", "name"),
        ("time,tag_id,value", "{shared},{code},{noise}", "tag_id"),
        ("time,Tag,avg,max", "{shared},{tag},{noise},{noise}1", "Tag"),
        ("time,VarName,VarValue,Validity", "{shared},{tag},{noise},{code}", "VarName"),
        ("time,ValueID,RealValue,Quality", "{each},{code},{noise},{code}", "ValueID"),
        ("time,name,kWh", "{each},{tag},{noise}", "name"),
        ("time,signal,value", "{each},{code},{noise}", None),
        ("time,batch,value", "{shared},B{k},{noise}", None),
    ],
)
def test_names_and_shared_times_tell_a_long_file(saved, header, line, column):
    rng = np.random.default_rng(4)
    cells = ({"each": minute(k), "shared": minute(k // 3), "k": k} for k in range(90))
    lines = [
        line.format(**each, tag="abc"[each["k"] % 3], code=each["k"] % 3 * 7, noise=rng.normal())
        for each in cells
    ]
    result = run("monitor", saved("\n".join([header, *lines, ""])))
    assert f"--tags '{column}'" in result.stderr if column else result.exit_code == 0


def test_a_tag_is_the_same_however_its_accent_is_stored(tmp_path):
    lines = [
        f"{minute(t)},{tag},{t / 8}" for t, tag in enumerate(["D\u00e9bit", "De\u0301bit"] * 3)
    ]
    (path := tmp_path / "long.csv").write_text("\n".join(["time,tag,value", *lines, ""]), "utf-8")
    with open_table(str(path), TAGS) as table:
        assert table.names == ["time", "D\u00e9bit"]
