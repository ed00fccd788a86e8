"""Encodings, marks that look like comments, and files whose cells have types."""

import json
import subprocess
import sys
import zlib
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from streamsvm.tables import ReadOptions, TableError, open_table
from tests.tables.reading import drain, read, stamp

EXCEL = ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"]
WORDS = ["T °C", "µS", "Zähler", "m³", "°", "€ ± ½ – (°F)"]


def encoded(text, encoding):
    return ("\ufeff" * ("16" in encoding) + text).encode(encoding)


def keys_of(table):
    keys, quiet = [], 0
    while quiet < 5 and (batch := table.read(10_000, [1], key=0)) is not None:
        keys += batch.keys
        quiet = 0 if batch.keys else quiet + 1
    return keys


@pytest.mark.parametrize("word", WORDS)
@pytest.mark.parametrize("encoding", EXCEL)
def test_excels_encodings_read_unaided(saved, encoding, word):
    for text, j in (f"x;{word}\r\n1;2\r\n", 1), (f"{word};x\r\n1;2", 0):
        assert read(saved(encoded(text, encoding))).table.names[j] == word


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("encoding", EXCEL)
def test_the_first_letter_beyond_ascii_may_come_late(saved, no_wait, encoding, follow):
    path = saved(encoded("unit,x\n" + "pump,1\n" * 40_000 + "5 µm,2\n", encoding))
    with open_table(str(path), follow=follow) as table:
        assert keys_of(table) == ["pump"] * 40_000 + ["5 µm"]
        told = "--encoding): 1 ('5 µm,2' on line 40,002)" in " ".join(table.gap_notes())
    assert told == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", EXCEL)
def test_a_pipe_may_part_the_bytes_of_a_character(pipe, encoding):
    path, writer = pipe("")
    start = encoded("unit,x\r\npump,1\r\n", encoding)
    writer.write(start)
    with open_table(path) as table:
        keys = keys_of(table)
        for byte in encoded("unit,x\r\npump,1\r\nKühler,2\r\nm³,3\r\n", encoding)[len(start) :]:
            writer.write(bytes([byte]))
            keys += keys_of(table)
    assert keys == ["pump", "Kühler", "m³"]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("shift_jis", "温度"),
        ("shift_jis", "流量（毎時）"),
        ("cp1251", "Ток"),
        ("cp1250", "Průtok"),
        ("utf-16-le", "T °C"),
    ],
)
def test_other_encodings_get_a_message_that_names_the_option(saved, encoding, name):
    path = saved(f"x,{name}\n1,2\n3,5\n".encode(encoding))
    try:
        message = " ".join(read(path).table.notes)
    except TableError as error:
        message = str(error)
    assert "--encoding" in message
    table = read(path, encoding=encoding).table
    assert table.names == ["x", name]
    assert "--encoding" not in " ".join(table.notes)


def test_a_name_that_is_not_found_among_garbled_ones_points_to_the_option(saved):
    table = read(saved("x,温度\n1,2\n".encode("shift_jis"))).table
    with pytest.raises(TableError, match="add --encoding"):
        table.index("温度")


@pytest.mark.parametrize("header", ["unit,x\n", "# a log\nunit,x\n", ""])
@pytest.mark.parametrize("keys", [["#1", "#2"] * 3, ["#1", "#2", "spare", "#1"], ["#1"]])
def test_keys_may_begin_with_a_hash(saved, header, keys):
    path = saved(header + "".join(f"{key},{i}.5\n" for i, key in enumerate(keys)))
    with open_table(str(path)) as table:
        assert keys_of(table) == keys
        assert table.gap_notes() == []


def test_a_row_that_is_commented_out_is_no_key(saved):
    assert read(saved("a,b\n#1,2\n3,4\n7,5\n")).rows == [[3, 4], [7, 5]]


def test_the_annotations_of_an_influx_query_are_passed_over(saved, no_wait):
    heading = (
        "#group,false,false,false,false,true\r\n"
        "#datatype,string,long,dateTime:RFC3339,double,string\r\n"
        "#default,mean,,,,\r\n"
        ",result,table,_time,_value,_field\r\n"
    )
    tables = [
        heading + "".join(f",,{k},2024-11-0{k + 1}T0{i}:00:00Z,{i}.5,lux\r\n" for i in range(3))
        for k in range(2)
    ]
    with open_table(str(saved("\r\n".join(tables))), ReadOptions(time="_time")) as table:
        assert table.names[1:] == ["result", "table", "_time", "_value", "_field"]
        assert drain(table, [4]) == [0.5, 1.5, 2.5] * 2


def test_a_buoys_table_has_commented_names_and_units_and_its_own_gap(saved):
    text = "#YY  MM DD hh mm WSPD  WVHT  VIS\n#yr  mo dy hr mn m/s      m  nmi\n" + "".join(
        f"2022 06 05 13 {i:02}  3.5 {'MM' if i < 29 else 0.5:>5}   MM\n" for i in range(30)
    )
    with open_table(str(saved(text))) as table:
        assert table.names == ["YY", "MM", "DD", "hh", "mm", "WSPD", "WVHT", "VIS"]
        assert table.kinds[5:] == ["number", "number", "empty"]
        assert drain(table, [6]) == [None] * 29 + [0.5]
        assert table.gap_notes() == []


@pytest.fixture
def parquet(tmp_path):
    def parquet(**columns):
        pq.write_table(pa.table(columns), path := tmp_path / "plant.parquet")
        return path

    return parquet


@pytest.fixture
def workbook(tmp_path):
    def workbook(rows, edit=lambda book: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        edit(book)
        book.save(path := tmp_path / "plant.xlsx")
        return path

    return workbook


def test_parquet_is_read_without_importing_pandas(parquet):
    path = parquet(at=pa.array([0, None], pa.timestamp("ms")), unit=["a", None], x=[1, None])
    program = (
        "import sys; from streamsvm.tables import open_table;"
        "open_table(sys.argv[1]).read(2, [2]); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program, path], timeout=120).returncode == 0


@pytest.mark.parametrize("width", [1, 2])
def test_parquet_rows_of_nulls_stay_as_gaps(parquet, width):
    values = [None] * 1500 + [1.5, None, 2.5, None]
    got = read(parquet(**dict.fromkeys("ab"[:width], values)))
    assert got.rows == [[value] * width for value in values]


def test_no_parquet_row_is_taken_for_a_header_a_comment_or_a_total(parquet):
    words = ["unit", "# note", "Total", "two\nlines", None]
    got = read(parquet(unit=words, x=[None, 1.5, 2.5, 3.5, 4.5]))
    assert (got.rows, got.gaps) == ([[None], [1.5], [2.5], [3.5], [4.5]], "")


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("name", ["time", "elapsed"])
def test_a_duration_is_a_time_in_seconds(parquet, name, unit):
    seconds = [0, 10, 90_000, 400_000]
    spans = pa.array([timedelta(seconds=s) for s in seconds], pa.duration(unit))
    got = read(parquet(**{name: spans}, x=[1.5] * 4))
    assert (got.at, got.rows) == (seconds, [[1.5]] * 4)
    assert got.batches[0].times == ["0:00:00", "0:00:10", "25:00:00", "111:06:40"]


def test_a_duration_beside_timestamps_is_a_reading_in_seconds(parquet):
    days = [datetime(2024, 1, 1), datetime(2024, 1, 2)]
    got = read(parquet(cycle=[timedelta(seconds=1.125), None], when=days))
    assert (got.rows, got.at) == ([[1.125], [None]], [stamp(2024, 1, 1), stamp(2024, 1, 2)])


@pytest.mark.parametrize("name", [None, "sample"])
def test_a_stored_index_is_no_sensor(tmp_path, name):
    frame = pd.DataFrame({"x": [1.5, 2.5, 0.5]}, pd.Index([3, 40, 17], name=name))
    frame.to_parquet(path := tmp_path / "plant.parquet")
    assert read(path).rows == [[1.5], [2.5], [0.5]]


def test_an_index_of_times_is_the_time(tmp_path):
    times = pd.date_range("2024-10-27", periods=6, freq="h", tz="Europe/Paris")
    frame = pd.DataFrame({"serviced": pd.date_range("2020", periods=6), "x": 1.5}, times)
    frame.to_parquet(path := tmp_path / "plant.parquet")
    assert read(path).at == [moment.timestamp() for moment in times]
    assert read(path, time="serviced").at[0] == stamp(2020, 1, 1)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (pa.array([Decimal("1.100"), None, Decimal("-6.125")]), [1.1, None, -6.125]),
        (pa.array([True, None, False]), [1, None, 0]),
        (pa.array([0.1, np.nan, None], pa.float32()), [float(np.float32(0.1)), None, None]),
        (pa.array([2**63, None, 7], pa.uint64()), [2**63, None, 7]),
        (pa.array([6.125, None, 6.125]).dictionary_encode(), [6.125, None, 6.125]),
        (pa.array(["1.5", None, "2"], pa.string_view()), [1.5, None, 2]),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_parquet_types_of_numbers(parquet, column, values):
    got = read(parquet(x=column))
    assert (got.rows, got.gaps) == ([[value] for value in values], "")


@pytest.mark.parametrize(
    "kind", [pa.string_view(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())], ids=str
)
def test_parquet_types_of_text(parquet, kind):
    with open_table(str(parquet(unit=pa.array(["a,b", '"c"'], kind), x=[1.5, 2]))) as table:
        assert keys_of(table) == ["a,b", '"c"']


def test_parquet_without_a_plain_column_is_refused(parquet):
    with pytest.raises(TableError, match="nested or binary"):
        read(parquet(x=[[1.5], [2.5]]))


def test_a_date_and_a_time_of_day_are_one_time(parquet, workbook):
    days, clocks = [date(2024, 1, 31), date(2024, 2, 1)], [time(14, 5), time(9)]
    rows = [["day", "clock", "x"], *zip(days, clocks, [1.5, 2], strict=True)]
    for path in parquet(day=days, clock=clocks, x=[1.5, 2]), workbook(rows):
        assert read(path).at == [stamp(2024, 1, 31, 14, 5), stamp(2024, 2, 1, 9)]


@pytest.mark.parametrize("options", [{}, {"decimal": "comma"}])
def test_a_decimal_comma_in_text_leaves_stored_numbers_alone(parquet, workbook, options):
    notes, values = ["1,5", "2,5", "1.234"], [6.125, 7.375, 1.0]
    rows = [["note", "x"], *zip(notes, values, strict=True)]
    for path in parquet(note=notes, x=values), workbook(rows):
        third = 1234 if options else None
        assert read(path, **options).rows == [[1.5, 6.125], [2.5, 7.375], [third, 1]]


def test_a_stored_infinity_is_a_reported_gap_and_a_declared_value_a_silent_one(parquet):
    got = read(parquet(x=[1.5, np.inf, -200]), missing=("-200",))
    assert got.rows == [[1.5], [None], [None]]
    assert "1 ('inf' on line 3)" in got.gaps


def test_a_workbooks_errors_are_reported_gaps(workbook):
    got = read(workbook([["a", "b"], [1.5, 2], ["#DIV/0!", "#REF!"], [3, "#N/A"]]))
    assert got.rows == [[1.5, 2], [None, None], [3, None]]
    assert "1 ('#DIV/0!' on line 3)" in got.gaps
    assert "1 ('#REF!' on line 3)" in got.gaps


def test_a_hidden_sheet_is_read_only_by_name(workbook):
    def add_lookup(book):
        lookup = book.create_sheet("Lookup", 0)
        lookup.sheet_state, book.active = "hidden", 1
        for i in range(20):
            lookup.append([i / 2, i * i])

    path = workbook([["x"], [1.5], [2.5]], add_lookup)
    assert read(path).rows == [[1.5], [2.5]]
    assert len(read(path, sheet="Lookup").rows) == 20


def test_hours_past_a_day_are_a_time(workbook):
    hours = [23, 24, 25.5, 49, 120]

    def show_hours(book):
        for cell in book.active["A"][1:]:
            cell.number_format = "[h]:mm"

    got = read(workbook([["run", "x"], *([h / 24, 1.5] for h in hours)], show_hours))
    assert (got.at, got.gaps) == ([3600 * h for h in hours], "")


def test_a_stray_cell_far_away_is_refused_and_a_format_there_is_harmless(workbook):
    rows = [["x"], [1.5], [2.5]]
    with pytest.raises(TableError, match="as far as CM1048576"):
        read(workbook(rows, lambda book: book.active.cell(1_048_576, 91, "x")))

    def format_only(book):
        book.active["CM1048576"].number_format = "0.00"

    assert read(workbook(rows, format_only)).rows == rows[1:]


def test_typed_files_resume_and_their_checksums_stay_those_of_saved_runs(parquet, workbook):
    days = [datetime(2024, 1, day, 6) for day in (1, 2, 3)]
    units, values = ["a", "b,c", "d"], [6.125, None, 2.0]
    rows = [["t", "unit", "x"], *zip(days, units, [6.125, "#DIV/0!", 2.0], strict=True)]
    known_as = {
        parquet(t=days, unit=units, x=values): '"t","unit","x"\n'
        '2024-01-01 06:00:00.000000,"a",6.125\n2024-01-02 06:00:00.000000,"b,c",\n',
        workbook(rows): 't,unit,x\n2024-01-01 06:00:00,a,6.1250\n2024-01-02 06:00:00,"b,c",\n',
    }
    for path, text in known_as.items():
        with open_table(str(path)) as table:
            table.read(2, [2])
            position = json.loads(json.dumps(table.position()))
        assert (position["lines"], position["checksum"]) == (3, zlib.crc32(text.encode()))
        with open_table(str(path), resume=position) as table:
            assert drain(table, [2]) == [2]
        with pytest.raises(TableError, match="another file"):
            open_table(str(path), resume=position | {"checksum": 0})


def test_typed_files_may_be_long_and_newest_first(parquet, workbook):
    days = [datetime(2024, 1, day) for day in (3, 3, 2, 2, 1, 1)]
    tags, values = ["a", "b"] * 3, [6.125, 1.0, 5.125, 2.0, 4.125, None]
    rows = [["t", "tag", "value"], *zip(days, tags, values, strict=True)]
    for path in parquet(t=days, tag=tags, value=values), workbook(rows):
        got = read(path, tags="tag")
        assert got.rows == [[4.125, None], [5.125, 2], [6.125, 1]]
        assert got.at == [stamp(2024, 1, day) for day in (1, 2, 3)]
