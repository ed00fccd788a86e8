import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from streamsvm.columns import Columns
from streamsvm.errors import InputError
from streamsvm.saving.serialiser import from_tree, to_tree
from streamsvm.words import INDICATORS

MODES = ["run", " idle ", None, "1D2", "idle", "2.5", "run"]
FLOWS = [1.0, 2.0, 3.0, np.nan, 5.0, 6.0, 7.0]
ROWS = list(zip(MODES, FLOWS, strict=True))
FRAME = pd.DataFrame({"mode": pd.Series(MODES, dtype=object), "flow": FLOWS})


def expected():
    table = np.zeros((7, 2 + INDICATORS))
    table[:, 1], table[5, 0] = FLOWS, 2.5
    table[[0, 1, 3, 4, 6], [2, 3, 4, 3, 2]] = 1
    table[2, 0] = table[2, 2:] = np.nan
    return table


def one_by_one(columns, rows):
    read = []
    for x in rows:
        read.append(columns.row(x)[0])
        if columns.count is None:
            columns.fix(x, len(read[0]), table=False)
        columns.remember(x)
    return np.array(read)


def polars_frame():
    return pytest.importorskip("polars").DataFrame({"mode": MODES, "flow": FLOWS})


@pytest.mark.parametrize(
    "make",
    [
        lambda: ROWS,
        lambda: np.array(ROWS, object),
        lambda: FRAME,
        lambda: FRAME.astype({"mode": "string", "flow": "Float64"}),
        lambda: FRAME.astype({"mode": "category"}),
        polars_frame,
    ],
)
def test_words_take_indicators_in_order_in_every_kind_of_table(make):
    columns, X = Columns(text_in=[0]), make()
    assert_array_equal(columns.table(X), expected())
    assert columns == Columns(text_in=[0])
    columns.fix(X, 2 + INDICATORS, table=True)
    columns.remember(X, 2)
    assert (columns.count, columns.known) == (2, {0: ["run", "idle"]})
    assert_array_equal(columns.table(X[2:]), expected()[2:])


@pytest.mark.parametrize("text_in", [["mode"], [0], None])
def test_rows_give_what_their_table_gives_also_after_saving(text_in):
    columns, rows = Columns(text_in=text_in), FRAME.to_dict("records")
    first = one_by_one(columns, rows[:2])
    rest = one_by_one(from_tree(Columns, to_tree(columns)), rows[2:])
    assert_array_equal(np.vstack([first, rest]), expected())


def test_late_words_share_the_last_indicator():
    read = one_by_one(Columns(text_in=[0]), [[f"w{k}"] for k in range(20)])
    assert list(read[:, 1:].argmax(axis=1)) == [min(k, INDICATORS - 1) for k in range(20)]


def test_a_column_that_begins_with_a_gap_may_hold_words_and_one_of_numbers_may_not():
    assert one_by_one(Columns(text_in=[0]), [[np.nan], ["on"]])[1, 1] == 1
    with pytest.raises(InputError, match="Feature 0 must be a number; got 'on'"):
        one_by_one(Columns(text_in=[0]), [[1.0], ["on"]])


def test_text_in_another_column_is_refused_by_name():
    with pytest.raises(InputError, match="'note'"):
        Columns(text_in=["mode"]).table(FRAME.assign(note="ok"))
    with pytest.raises(InputError, match="'note'"):
        Columns(text_in=["mode"]).row({"mode": "run", "note": "ok"})
