import re
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from streamsvm import Forecaster


def errors(result):
    found = re.search(r"error (\S+); repeating the last label gives (\S+)\.\n", result.stderr)
    return float(found[1]), float(found[2])


def test_writes_a_line_per_row_and_a_summary_that_matches(run, plant_csv):
    result = run("forecast", plant_csv, "--target", "y")
    rows = pd.read_csv(StringIO(result.stdout))
    assert list(rows) == ["row", "prediction", "lower", "upper", "actual", "status"]
    assert list(rows.row) == list(range(1, 401))
    assert re.search(r"400 rows in .* rows per second", result.stderr)
    assert "Leaving out 'when' (text)" in result.stderr

    error = (rows.actual - rows.prediction).abs().mean()
    repeat_error = rows.actual.diff()[rows.status == "ok"].abs().mean()
    # The summary prints four significant digits.
    assert errors(result) == pytest.approx((error, repeat_error), rel=1e-3)
    assert error < repeat_error / 5
    inside = rows.actual.between(rows.lower, rows.upper)[rows.status == "ok"]
    assert f"held {inside.mean():.1%} of {len(inside)} labels" in result.stderr
    assert re.search(r"Leading members: rbf .* \(\d+%\)", result.stderr)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"lags": 2, "horizon": 3, "window": 60, "coverage": 0.5},
        {"lags": 0, "window": "2d"},
        {"C": 7, "epsilon": 0, "gamma": 0.3},
    ],
)
def test_results_are_those_of_the_forecaster_after_the_time(settings, run, plant_csv):
    table = pd.read_csv(plant_csv)
    table["when"] = pd.date_range("2024-01-01", periods=400, freq="h").strftime("%Y-%m-%dT%H:%MZ")
    options = [f"--{name}={value}" for name, value in settings.items()]
    options += ["--target", "y", "--time", "when"]
    result = run("forecast", "-", *options, input=table.to_csv(index=False))
    rows = pd.read_csv(StringIO(result.stdout))
    expected = Forecaster(**settings).stream(table[["a", "b"]], table.y, table.when)
    assert list(rows)[:2] == ["when", "row"]
    assert list(rows.when) == list(table.when)
    # pandas may read a number's last digit wrongly.
    np.testing.assert_allclose(rows[["prediction", "lower", "upper"]].T, expected[1:4], rtol=1e-8)


def test_steps_continue_a_plain_series(run):
    y = np.sin(np.arange(305) / 3)
    series = pd.DataFrame({"t": range(300), "y": y[:300]}).to_csv(index=False)
    result = run("forecast", "-", "--target", "y", "--time", "t", "--steps", 5, input=series)
    ahead = pd.read_csv(StringIO(result.stdout))[300:]
    assert list(ahead.row) == [301, 302, 303, 304, 305]
    assert set(ahead.status) == {"forecast"}
    assert list(ahead.t) == [300, 301, 302, 303, 304]
    assert ahead.actual.isna().all()
    assert abs(ahead.prediction - y[300:]).max() < abs(y[300:] - y[299]).max() / 5


def test_a_clock_that_steps_back_loses_no_row_and_is_reported_once(run):
    times = [*range(300), *range(250, 600), *range(590, 610)]
    series = pd.DataFrame({"t": times, "y": np.sin(times)}).to_csv(index=False)
    result = run("forecast", "-", "--target", "y", "--time", "t", "--window", "50s", input=series)
    assert list(pd.read_csv(StringIO(result.stdout)).t) == times
    assert result.stderr.count("steps back") == 1


@pytest.mark.parametrize("fixed", [[], ["--C", 10]])
@pytest.mark.parametrize("lags", [0, 3])
def test_no_prediction_uses_its_own_label_or_a_later_row(lags, fixed, run, plant_csv):
    def predictions(table):
        options = ["--target", "y", "--lags", lags, "--window", 50, *fixed]
        result = run("forecast", "-", *options, input=table.to_csv(index=False))
        return pd.read_csv(StringIO(result.stdout))[["prediction", "lower", "upper"]]

    table = pd.read_csv(plant_csv)
    changed = table.copy()
    changed.loc[150:, "y"] += 1000
    changed.loc[151:, ["a", "b"]] *= 50
    assert predictions(changed)[:151].equals(predictions(table)[:151])


def test_positions_and_out_give_the_same_results(run, plant_csv, tmp_path):
    out = tmp_path / "out.csv"
    assert run("forecast", plant_csv, "--target", 4, "--features", "2,3", "--out", out).stdout == ""
    assert out.read_text() == run("forecast", plant_csv, "--target", "y").stdout


def test_a_row_with_a_missing_value_keeps_its_line(run, plant_csv):
    table = pd.read_csv(plant_csv)
    table.loc[100, "a"] = None
    result = run("forecast", "-", "--target", "y", input=table.to_csv(index=False))
    assert list(pd.read_csv(StringIO(result.stdout)).status[99:102]) == ["ok", "filled", "ok"]
    assert "1 with a missing feature filled" in result.stderr


def test_a_file_shorter_than_the_warm_up_says_so(run):
    result = run("forecast", "-", "--target", "y", input="x,y\n1,2\n")
    assert result.stdout.splitlines()[1:] == ["1,,,,2.0,warmup"]
    assert "No row was predicted" in result.stderr


def test_runs_the_whole_gas_turbine_file(run, data_dir):
    result = run("forecast", data_dir / "regression" / "gas_turbine_nox.csv", "--target", "NOX")
    rows = pd.read_csv(StringIO(result.stdout))
    assert len(rows) == 36_733
    assert rows.prediction[100:].notna().all()
