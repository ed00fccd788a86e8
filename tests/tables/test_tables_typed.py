"""Encodings, marks that look like comments, and files whose cells have types."""

import pytest

from streamsvm.tables import ReadOptions, TableError, open_table
from tests.tables.reading import drain, read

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
