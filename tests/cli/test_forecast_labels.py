from io import StringIO

import numpy as np
import pandas as pd
import pytest

COUNT = 200
TIMES = pd.date_range("2024-01-01", periods=COUNT, freq="h")
HOUR = pd.Timedelta("1h")
X = np.random.default_rng(0).normal(size=COUNT)
Y = 10 * np.sin(X) + np.arange(COUNT) / 50


@pytest.fixture
def forecast(run, tmp_path):
    def forecast(labels, *options, **columns):
        rows = pd.DataFrame({"time": TIMES, "x": X, **columns}).to_csv(index=False)
        if labels is not None:
            pd.DataFrame(labels).to_csv(tmp_path / "lab.csv", index=False)
            options += ("--labels", tmp_path / "lab.csv")
        (tmp_path / "rows.csv").write_text(rows)
        result = run("forecast", tmp_path / "rows.csv", "--time", "time", *options)
        assert result.exit_code == 0, result.stderr
        return pd.read_csv(StringIO(result.stdout)), result.stderr

    return forecast


def test_labels_without_delay_equal_a_column_and_a_copy_is_no_feature(forecast):
    expected, _ = forecast(None, "--target", "y", y=Y)
    labels = {"at": TIMES[::-1], "y": Y[::-1]}
    assert forecast(labels)[0].equals(expected)
    assert forecast(labels, y=Y)[0].equals(expected)
    assert forecast(labels, "--target", "copy", copy=Y)[0].equals(expected)


@pytest.mark.parametrize("by_column", [True, False])
def test_no_prediction_uses_a_label_before_it_was_known(forecast, by_column):
    def predictions(y):
        labels = {"at": TIMES, "y": y} | ({"known": TIMES + 5 * HOUR} if by_column else {})
        rows, _ = forecast(labels, "--label-delay", "0" if by_column else "5h", "--lags", 2)
        return rows[["prediction", "lower", "upper"]]

    before, after = predictions(Y), predictions(Y + 3 * (np.arange(COUNT) >= 100))
    assert after[:105].equals(before[:105])
    assert after.prediction[105] != before.prediction[105]


def test_a_correction_counts_from_when_it_was_known(forecast):
    wrong = pd.DataFrame({"at": TIMES, "y": Y + 40 * (np.arange(COUNT) == 80), "known": TIMES})
    correction = pd.DataFrame({"at": [TIMES[80]], "y": [Y[80]], "known": [TIMES[120]]})
    left, _ = forecast(wrong)
    corrected, _ = forecast(pd.concat([correction, wrong]))
    clean, _ = forecast({"at": TIMES, "y": Y})
    assert corrected.prediction[:120].equals(left.prediction[:120])
    # Once corrected, the pool is made again from the labels, so only rounding is left.
    assert list(corrected.prediction[120:]) == pytest.approx(list(clean.prediction[120:]), abs=1e-6)
    assert corrected.actual.equals(clean.actual)


def test_sparse_labels_join_the_row_before_and_the_rest_are_reported(forecast):
    at = [TIMES[0] - HOUR, *(TIMES[::4] + HOUR / 2), TIMES[-1] + HOUR, TIMES[5]]
    rows, messages = forecast({"at": at, "y": [1.0, *Y[::4], 1.0, None]})
    assert list(rows.actual.dropna().index) == list(range(0, COUNT, 4))
    assert "50 used, 1 matched no held row, 1 not known until after the last row" in messages
    assert "for lack of a time or a number: 1" in messages


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("at\n1\n", "columns time, value"),
        ("at,y\nMonday,1\n", "Line 2, column 'at': 'Monday' is not a time"),
        ("at,y\n1,high\n", "'y' holds no numbers"),
    ],
)
def test_a_bad_labels_file_is_named(run, tmp_path, content, words):
    (tmp_path / "lab.csv").write_text(content)
    options = ["--time", "t", "--labels", tmp_path / "lab.csv"]
    result = run("forecast", "-", *options, input="t,x\n1,2\n")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "lab.csv" in result.stderr
    assert words in result.stderr


@pytest.mark.parametrize("option", ["--out", "--report"])
def test_the_labels_are_never_overwritten(run, tmp_path, option):
    (path := tmp_path / "lab.csv").write_text("t,y\n1,2\n")
    result = run("forecast", "-", "--time", 1, "--labels", path, option, path, input="t,x\n1,2\n")
    assert (result.exit_code, path.read_text()) == (2, "t,y\n1,2\n")
