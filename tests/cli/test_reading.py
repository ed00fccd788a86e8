import pytest

from streamsvm.cli.reading import choose_columns, describe, read_timed
from streamsvm.errors import InputError
from streamsvm.tables import open_table


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "plant.csv"
    names = ";".join(["time", "record", "note", "Flow, inlet", *(f"s{j}" for j in range(200))])
    rows = (f"2024-01-0{i};{i};ok;{i}0" + ";1.5" * 200 for i in range(1, 6))
    path.write_text("\n".join([names, *rows, ""]))
    with open_table(str(path)) as table:
        yield table


def test_the_account_of_200_columns_is_short(table):
    columns = choose_columns(table, [], ["S0"], reserved=[3])
    assert columns == list(range(5, 204))
    assert describe(table, columns, [3]) == [
        "Read as semicolon-separated text, decimal point, header on line 1.",
        "Time: 'time'.",
        "Using 199 columns: 's1', 's2', 's3', 's4', 's5', 's6', 's7', 's8' and 191 more.",
        "Leaving out 'record' (row counters); 'note' (text); 's0' (as asked).",
    ]


def test_features_can_name_a_counter_or_a_name_with_a_comma(table):
    columns = choose_columns(table, ["flow", "inlet", "record"], [], [])
    assert read_timed(table, columns)[0][:2].tolist() == [[10, 1], [20, 2]]


@pytest.mark.parametrize(("name", "words"), [("note", "no numbers"), ("time", "--time none")])
def test_a_named_column_must_hold_numbers(table, name, words):
    with pytest.raises(InputError, match=words):
        choose_columns(table, [name], [], [])


@pytest.mark.parametrize(("parts", "column"), [(["T", "in"], 0), (["t", "in"], 1)])
def test_names_with_commas_that_differ_only_in_case_are_told_apart(tmp_path, parts, column):
    path = tmp_path / "plant.csv"
    path.write_text("T, in;t, in;flow\n1.5;7.5;3.5\n2.5;4.5;9.5\n")
    with open_table(str(path)) as table:
        assert choose_columns(table, parts, [], reserved=[]) == [column]
