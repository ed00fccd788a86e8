"""One small table in the forms in which people save it, and what cannot be guessed."""

import gzip
import json
import sys
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from streamsvm.extras import MissingExtraError
from streamsvm.tables import TableError, open_table
from streamsvm.tables.errors import MAX_COLUMNS, MAX_LINE
from tests.tables.reading import read, stamp

HEADER = "time,flow,T °C\n"
BODY = "2024-01-31 14:05,1.5,-20\n2024-01-31 14:06,1234.25,21\n2024-02-01 09:00,3,22\n"
PLAIN = HEADER + BODY
NAMES = ["time", "flow", "T °C"]
ROWS = [[1.5, -20], [1234.25, 21], [3, 22]]
AT = [stamp(2024, 1, 31, 14, 5), stamp(2024, 1, 31, 14, 6), stamp(2024, 2, 1, 9)]
GERMAN = PLAIN.replace(",", ";").replace(".", ",")
LINES = PLAIN.splitlines()
OBJECTS = [dict(zip(NAMES, line.split(","), strict=True)) for line in LINES[1:]]

FORMS = {
    "plain": PLAIN,
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "decimal commas": GERMAN,
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", " | "),
    "spaces": "".join('"{}"   {} "{}"\n'.format(*line.split(",")) for line in LINES),
    "quoted": "".join('"{}"\n'.format(line.replace(",", '","')) for line in LINES),
    "quoted decimal commas": PLAIN.replace("1.5", '"1,5"').replace("1234.25", '"1234,25"'),
    "thousands commas": PLAIN.replace("1234.25", '"1,234.25"'),
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\xa0234"),
    "typographic minus": PLAIN.replace("-20", "−20"),
    "accountant's minus": PLAIN.replace("-20", "(20)"),
    "title": "Boiler 2, January\n\n" + PLAIN,
    "padded details": "Site:,North,\nInterval:,60,\n,,\n" + PLAIN,
    "comments": "# made by a logger\n" + PLAIN + "# end\n",
    "separator line": "sep=;\n" + GERMAN,
    "units": HEADER + "UTC,m3/h,deg\n" + BODY,
    "units after an empty row": HEADER + "\nUTC,m3/h,deg\n" + BODY,
    "dashes for units": HEADER + ",-,-\n" + BODY,
    "group names": ",Boiler,Boiler\n" + PLAIN,
    "line break in a name": PLAIN.replace("T °C", '"T\n°C"'),
    "empty rows": PLAIN.replace("21\n", "21\n\n,,\n  \n") + ",,\n",
    "trailing columns": PLAIN.replace("\n", ",,\n"),
    "repeated header": PLAIN.replace("21\n", "21\n" + HEADER),
    "totals": PLAIN + "Total,1238.75,23\n",
    "utf-8 with a mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": GERMAN.encode("cp1252"),
    "gzip": gzip.compress(GERMAN.encode()),
    "json lines": "".join(json.dumps(row) + "\n" for row in OBJECTS),
    "pasted json lines": "```\n// log\n" + ",\n".join(map(json.dumps, OBJECTS)) + "\n```\n",
}


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(saved, form, size):
    got = read(saved(FORMS[form]), size)
    assert (got.table.names, got.rows, got.at) == (NAMES, ROWS, AT)


@pytest.mark.parametrize(
    "name",
    [
        "AirQualityUCI.csv",
        "ENB2012_data.xlsx",
        "heart_scale",
        "nab_machine_temperature.csv",
        "openxc_trace.json",
        "skab_valve1_0.csv",
        "tep_d01.dat",
        "toa5_joyce.dat",
    ],
)
def test_real_exports_are_read_cell_for_cell(data_dir, name):
    folder = data_dir / "as_saved"
    expected = json.loads((folder / "expected.json").read_text())[name]
    for_numbers = [j for j, cell in enumerate(expected["rows"][0]) if not isinstance(cell, str)]
    with open_table(str(folder / name)) as table:
        text = next((j for j, kind in enumerate(table.kinds) if kind == "text"), None)
        batch = table.read(10_000, for_numbers, text)
        assert table.read(1, []) is None
    assert table.names == (expected["columns"] or table.names)
    assert len(table.names) == len(expected["rows"][0])
    assert batch.values.tolist() == [[row[j] for j in for_numbers] for row in expected["rows"]]
    words = [" ".join(c for c in row if isinstance(c, str)) for row in expected["rows"]]
    assert (batch.keys or batch.times or [""] * len(words)) == words
    assert table.gap_notes() == []


def test_a_workbook_is_read_from_the_sheet_with_the_data(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes of", 2024])
    sheet = book.create_sheet("Data")
    times = [datetime(2024, 1, 31, 14, 5), datetime(2024, 2, 1)]
    for row in [[], [None, "Boiler"], [None, *NAMES], [None, times[0], 1.234, "2,5"]]:
        sheet.append(row)
    sheet.append([None, times[1], 2, "#DIV/0!"])
    book.save(path := tmp_path / "plant.xlsx")
    got = read(path)
    assert (got.table.names, got.rows) == (NAMES, [[1.234, 2.5], [2, None]])
    assert got.at == [AT[0], stamp(2024, 2, 1)]
    assert "sheet 'Data', " in got.table.notes[0]
    assert "header on line 3" in got.table.notes[0]
    assert read(path, sheet="1", header=0).rows == [[2024]]
    with pytest.raises(TableError, match="--sheet can be 'Sheet', 'Data'"):
        read(path, sheet="other")


def test_parquet_keeps_every_digit_and_needs_its_extra(tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(size=3000)
    times = pd.date_range("2024-03-31", periods=3000, freq="1500ms", tz="Europe/Berlin")
    frame = pd.DataFrame({"when": times, "x": values, "list": [[1]] * 3000})
    frame.to_parquet(path := tmp_path / "plant.parquet")
    got = read(path)
    assert got.rows == values[:, None].tolist()
    assert got.at == [time.timestamp() for time in times]
    assert "'list'" in got.table.notes[0]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(MissingExtraError, match="'parquet' extra"):
        read(path)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("  1.5e0  2\n  3  4\n", ["column 1", "column 2"], [[1.5, 2], [3, 4]]),
        ("1,?\n2,3\n5,4\n", ["column 1", "column 2"], [[1, None], [2, 3], [5, 4]]),
        ("# a b\n1,5 2,5\n3,5 4\n", ["a", "b"], [[1.5, 2.5], [3.5, 4]]),
        ("oil level\n1,5\n2\n", ["oil level"], [[1.5], [2]]),
        ("a,b\n1,5\n2,7\n", ["a", "b"], [[1, 5], [2, 7]]),
        ("unit,x\nPump 1,5\nPump 2,7\n", ["unit", "x"], [[5], [7]]),
        ("unit,x\nA,NA\nB,7\n", ["unit", "x"], [[None], [7]]),
        ("time,400,410\n2024-01-01,1,2\n", ["time", "400", "410"], [[1, 2]]),
        ("0,1,2\n.5,1,2\n", ["0", "1", "2"], [[0.5, 1, 2]]),
        ("x y\nr1 1 2\nr2 4 3\n", ["column 1", "x", "y"], [[1, 2], [4, 3]]),
        (
            "a,b,c\n1,2,3\n4,5\n7\n6,5,4\n",
            list("abc"),
            [[1, 2, 3], [4, 5, None], [7, None, None], [6, 5, 4]],
        ),
        (
            "+1 2:0.5 # first\n-1 1:3 3:4\n",
            ["label", "x1", "x2", "x3"],
            [[1, 0, 0.5, 0], [-1, 3, 0, 4]],
        ),
        (
            '{"a":{"b":1},"on":true}\n{"on":false,"c":2}\n',
            ["a.b", "on", "c"],
            [[1, 1, None], [None, 0, 2]],
        ),
    ],
)
def test_other_shapes_of_table(saved, text, names, rows):
    got = read(saved(text))
    assert (got.table.names, got.rows) == (names, rows)


@pytest.mark.parametrize(
    ("cell", "options", "fields"),
    [
        ("2024-01-31T14:05:06.25Z", {}, (2024, 1, 31, 14, 5, 6, 250_000)),
        ("2024-01-31 14:05:06-01:30", {}, (2024, 1, 31, 15, 35, 6)),
        ("2024/1/31 24:00", {}, (2024, 2, 1)),
        ("31.01.2024 14.05.06", {}, (2024, 1, 31, 14, 5, 6)),
        ("1/31/24 12:05 AM", {}, (2024, 1, 31, 0, 5)),
        ("1/31/2024 2:05:00 pm", {}, (2024, 1, 31, 14, 5)),
        ("01/02/2024", {"date_order": "dmy"}, (2024, 2, 1)),
        ("01/02/2024", {"date_order": "mdy"}, (2024, 1, 2)),
        ("24-01-31", {"date_order": "ymd"}, (2024, 1, 31)),
        ("31-Jan-24 14:05", {}, (2024, 1, 31, 14, 5)),
        ("January 31, 2024", {}, (2024, 1, 31)),
        ("Wed, 31 Jan 2024 14:05:00 +0100", {}, (2024, 1, 31, 13, 5)),
        ("2024-02", {}, (2024, 2, 1)),
        ("20240131", {}, (2024, 1, 31)),
        ("1706709900", {}, (2024, 1, 31, 14, 5)),
        ("1706709900000", {}, (2024, 1, 31, 14, 5)),
        ("45322.75", {}, (2024, 1, 31, 18)),
        ("45322.75", {"time_unit": "s"}, (1970, 1, 1, 12, 35, 22, 750_000)),
        ("14:05", {}, (1970, 1, 1, 14, 5)),
    ],
)
def test_spellings_of_a_time(saved, cell, options, fields):
    got = read(saved(f"x;date\n1;{cell}\n"), **options)
    assert (got.at, got.batches[0].times) == ([stamp(*fields)], [cell])


@pytest.mark.parametrize("time", [None, " DAY +hour"])
def test_a_date_and_a_clock_in_two_columns_are_one_time(saved, time):
    got = read(saved("Hour;Day;x\n18.00.00;31/01/2024;1\n;31/01/2024;2\n"), time=time)
    assert (got.table.time, got.at) == ((1, 0), [stamp(2024, 1, 31, 18), None])
    assert got.batches[0].times[0] == "31/01/2024 18.00.00"


def test_doubts_are_settled_by_rows_far_down(saved):
    got = read(saved("t;x;late\n" + "01/02/2024;1,234;\n" * 3000 + "01/13/2024;1,234.5;7\n"))
    assert (got.rows[0], got.rows[-1]) == ([1234, None], [1234.5, 7])
    assert got.at[0] == stamp(2024, 1, 2)


def test_a_mark_that_first_appears_far_down_is_settled_there(saved):
    assert read(saved("a;b\n" + "1;2\n" * 3000 + "1,234;2\n1;0,5\n"), 1).rows[-2] == [1.234, 2]


@pytest.mark.parametrize(("decimal", "value"), [("point", 1234), ("comma", 1.234)])
def test_an_option_settles_the_decimal_mark(saved, decimal, value):
    assert read(saved("a;b\n1,234;2\n"), decimal=decimal).rows == [[value, 2]]


def test_rows_that_contradict_the_layout_are_counted_gaps(saved):
    odd = ["01/13/2024;1.5", "30/02/2024;1.234", "13/01/2024;1_0", "13/01/2024;1;2", "13/01/2024"]
    got = read(saved("t;x\n" + "13/01/2024;1,5\n" * 1500 + "\n".join(odd) + "\n"))
    assert got.rows[1500:] == [[None]] * 5
    assert got.at[1500:1503] == [None, None, stamp(2024, 1, 13)]
    assert "no number: 3 ('1.5' on line 1,502, '1.234' on line 1,503, '1_0' on" in got.gaps
    assert "no time: 2 ('01/13/2024' on line 1,502" in got.gaps
    assert "not having 2 cells: 2" in got.gaps


def test_stray_text_is_reported_and_known_gaps_are_not(saved):
    text = "a;b\n1,5;Bad Input\n?;-200,0\n\nNA;off\n-200;4\n2;inf\n"
    got = read(saved(text), missing=("-200", "OFF"))
    assert got.rows == [[1.5, None], [None, None], [None, None], [None, 4], [2, None]]
    assert got.gaps == (
        "Cells of column 'b' read as gaps for being no number: 2 "
        "('Bad Input' on line 2, 'inf' on line 7)."
    )


def test_kinds_and_names_of_columns(saved):
    rows = "".join(f"{i},2024-01-{i + 1:02},pump {i},,{i % 2},1\n" for i in range(12))
    table = read(saved("n,day, Note ,spare,anomaly,1\n" + rows)).table
    assert table.kinds == ["counter", "time", "text", "empty", "number", "number"]
    assert [table.index(name) for name in ("note", " SPARE ", "2", "1")] == [2, 3, 1, 5]
    with pytest.raises(TableError, match="No column '7'; the columns are 'n', 'day'"):
        table.index("7")


def test_a_header_far_down_can_be_named(saved):
    got = read(saved("setting,1\n" * 2000 + PLAIN), header=2001)
    assert (got.table.names, got.rows) == (NAMES, ROWS)


def test_text_that_is_not_ascii_may_come_late(saved):
    path = saved(("unit,x\n" + "pump,1\n" * 40_000 + "Kühler,2\n").encode("cp1252"))
    with open_table(str(path)) as table:
        assert table.read(50_000, [1], key=0).keys[-1] == "Kühler"


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", {}, "no data"),
        ("a,b\n", {}, "no data"),
        ("Logger,16480\ntime,a,b\n", {}, "no data"),
        ("t,x\n01/02/2024,1\n", {}, "Line 2: the date '01/02/2024'.*--date-order"),
        ("t,x\n24-01-30,1\n24-01-31,2\n", {}, "--date-order ymd"),
        ("t,x\n13/01/2024,1\n01/13/2024,2\n", {}, "line 2 has the day first.*line 3"),
        ("a;b\n1,234;2\n", {}, "Line 2: '1,234'.*--decimal"),
        ("a\tb\n1.234\t2\n", {}, "Line 2: '1.234'.*--decimal"),
        ("a;b\n" + "0,5;955\n0,5;1,174\n" * 3, {}, "Line 3: beside 955, '1,174'"),
        ("a,b\n1,5,2,5\n", {}, "2 names, but line 2.* 4 cells"),
        ("a,b\nday 1,2\n", {"time": "a"}, "Line 2, column 'a': 'day 1' is not a time"),
        ('a,b\n1,2\n"3,4\n5,6\n', {}, "Line 3.*not closed"),
        (b"a,b\n1,2\n\xb0,3\n", {"encoding": "utf-8"}, "Line 3 .*--encoding"),
        (PLAIN, {"encoding": "hex"}, "--encoding"),
        ('[{"a": 1}]', {}, "JSON Lines"),
        ("1 1:2\n1 2:3\n", {"sparse_features": 1}, "Line 2 has feature 2.*--sparse-features"),
        (gzip.compress(PLAIN.encode())[:-9], {}, "gzip file is cut"),
        (b"PK\x03\x04 and no more", {}, "no readable workbook"),
        ("a\n" + "1" * (MAX_LINE + 1) + "\n", {}, "Line 2 is longer than the limit"),
        ("1," * MAX_COLUMNS + "1\n", {}, "the limit is 10,000"),
        ("1 99999999999:1\n", {}, "the limit is 10,000"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_refusal_names_the_place_and_the_remedy(saved, content, options, words):
    with pytest.raises(TableError, match=words):
        read(saved(content), **options)


def test_damaged_files_raise_only_the_readers_own_error(saved, tmp_path):
    frame = pd.DataFrame(OBJECTS)
    frame.to_excel(tmp_path / "book.xlsx")
    seeds = [form if isinstance(form, bytes) else form.encode() for form in FORMS.values()]
    seeds += [b"+1 1:0.5 3:2\n-1 2:1\n", b"d;t;x\n31/01/24;18.00.00;1\n", b"date x\n45322 1\n"]
    seeds += [frame.to_parquet(), (tmp_path / "book.xlsx").read_bytes()]
    pieces = [*(bytes([byte]) for byte in b'\0\xff"\n\r\t,;.:-/ #{[09e'), b"9" * 30, b"\\ud800"]
    pieces += ["²".encode(), "٣".encode(), b"Jan", b"Total", b"1e999"]
    choices = [{}] * 8 + [{"time": "1"}, {"time": "2+1"}, {"header": 0}, {"header": 2}]
    choices += [{"format": "libsvm"}, {"format": "jsonl"}, {"delimiter": "space"}]
    choices += [{"time": "2", "time_unit": "excel"}, {"encoding": "utf-16"}]
    random, outcomes = np.random.default_rng(0), {"read": 0, "refused": 0}
    for _ in range(3000):
        data = bytearray(seeds[random.integers(len(seeds))])
        for _ in range(random.integers(1, 6)):
            start, cut = random.integers(len(data) + 1), random.choice([0, 0, 1, 1, 5, 40])
            data[start : start + cut] = pieces[random.integers(len(pieces))]
        try:
            got = read(saved(bytes(data)), 2, **choices[random.integers(len(choices))])
        except TableError:
            outcomes["refused"] += 1
        else:
            outcomes["read"] += 1
            assert not any(np.isinf(batch.values).any() for batch in got.batches)
            json.dumps(got.table.position())
    assert min(outcomes.values()) > 300
