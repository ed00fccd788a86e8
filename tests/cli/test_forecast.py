import re
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVR


def errors(result):
    found = re.search(r"error (\S+); repeating the last label gives (\S+)\.\n", result.stderr)
    return float(found[1]), float(found[2])


def test_writes_a_line_per_row_and_a_summary_that_matches(run, plant_csv):
    result = run("forecast", plant_csv, "--target", "y")
    rows = pd.read_csv(StringIO(result.stdout))
    assert list(rows) == ["row", "prediction", "lower", "upper", "actual", "status"]
    assert list(rows.row) == list(range(1, 401))
    assert re.search(r"400 rows in .* rows per second", result.stderr)
    assert "no numbers: 'when'" in result.stderr

    error = (rows.actual - rows.prediction).abs().mean()
    repeat_error = rows.actual.diff()[rows.status == "ok"].abs().mean()
    # The summary prints four significant digits.
    assert errors(result) == pytest.approx((error, repeat_error), rel=1e-3)
    assert error < repeat_error / 5


def test_fixed_settings_run_one_svr_on_the_standardised_level(run, plant_csv):
    options = ["--target", "y", "--lags", 2, "--C", 7, "--epsilon", 0, "--gamma", 0.3]
    rows = pd.read_csv(StringIO(run("forecast", plant_csv, *options).stdout))
    t = pd.read_csv(plant_csv)
    Z = np.column_stack([t.a, t.b, t.y.shift(1), t.y.shift(2), t.y])[2:]
    # The scales are renewed after 64 complete rows.
    centre, scale = Z[:64].mean(axis=0), Z[:64].std(axis=0)
    Z = (Z - centre) / scale
    model = SVR(C=7, epsilon=0, gamma=0.3, tol=1e-9).fit(Z[:64, :-1], Z[:64, -1])
    expected = centre[-1] + scale[-1] * model.predict(Z[64:65, :-1])[0]
    # scikit-learn keeps kernel values in single precision.
    assert rows.prediction[66] == pytest.approx(expected, rel=1e-5)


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
    assert list(pd.read_csv(StringIO(result.stdout)).status[99:102]) == ["ok", "gap", "ok"]
    assert "1 skipped" in result.stderr


def test_a_file_shorter_than_the_warm_up_says_so(run):
    result = run("forecast", "-", "--target", "y", input="x,y\n1,2\n")
    assert result.stdout.splitlines()[1:] == ["1,,,,2.0,warmup"]
    assert "No row was predicted" in result.stderr


def test_runs_the_whole_gas_turbine_file(run, data_dir):
    result = run("forecast", data_dir / "regression" / "gas_turbine_nox.csv", "--target", "NOX")
    rows = pd.read_csv(StringIO(result.stdout))
    assert len(rows) == 36_733
    assert rows.prediction[100:].notna().all()
