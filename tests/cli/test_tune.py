import shlex

import numpy as np
import pandas as pd
import pytest

from streamsvm.models import tuning

SMALL = ["--C", "0.1,10", "--epsilon", "0.1", "--gamma", "0.3", "--gamma", "3", "--max-rows", 100]


@pytest.mark.parametrize("method", tuning.METHODS)
def test_the_table_shows_the_search_on_features_and_lags(run, plant_csv, method):
    result = run("tune", plant_csv, "--target", "y", "--lags", 1, "--method", method, *SMALL)
    header, *ranked, baseline, _, _ = [line.split() for line in result.stdout.splitlines()]
    table = pd.read_csv(plant_csv)
    X = np.column_stack([table.a, table.b, table.y.shift()])
    grid = {"C": [0.1, 10], "epsilon": [0.1], "gamma": [0.3, 3]}
    expected = tuning.search(X, table.y, method=method, max_rows=100, **grid)
    assert header == ["rank", "C", "epsilon", "gamma", "MAE", "RMSE"]
    # The table prints four significant digits.
    assert np.array(ranked, float)[:, 1:] == pytest.approx(np.array(expected.trials), rel=1e-3)
    assert float(baseline[2]) == pytest.approx(expected.baseline_mae, rel=1e-3)
    assert "to 101 of 400). --max-rows" in result.stderr


def test_the_printed_command_runs_with_the_winner_and_the_same_columns(run, plant_csv):
    path = plant_csv.with_name("Ann's plant.csv")
    path.write_text(plant_csv.read_text().replace("a,b,y", "a,b,NOx $ (ppm)"))
    shared = ["--target", "NOx $ (ppm)", "--lags", "1", "--features", "a,b", "--ignore", "when"]
    shared += ["--window", "80"]
    words = shlex.split(run("tune", path, *shared, *SMALL).stdout.splitlines()[-1])
    winner = ["--C", "10", "--epsilon", "0.1", "--gamma", "0.3"]
    assert words == ["streamsvm", "forecast", str(path), *shared, *winner]
    assert len(run(*words[1:]).stdout.splitlines()) == 401


def test_the_printed_command_repeats_the_options_of_reading(run, plant_csv):
    reading = ["--missing=-200", "--missing=n.v.", "--delimiter=comma", "--header=1"]
    result = run("tune", plant_csv, "--target", "y", *reading, *SMALL)
    assert " ".join(reading) in result.stdout.splitlines()[-1]
    assert "Leaving out 'when' (text)." in result.stderr


def test_the_printed_command_says_when_there_are_no_lags(run, plant_csv):
    assert "--target y --lags 0 --C" in run("tune", plant_csv, "--target", "y", *SMALL).stdout


def test_help_states_the_default_grids_and_the_use_of_later_rows(run):
    text = " ".join(run("tune", "--help").stdout.split())
    for grid in (tuning.C_GRID, tuning.EPSILON_GRID, tuning.GAMMA_GRID):
        assert "default: " + ",".join(f"{value:g}" for value in grid) in text
    assert "predict from later rows too" in text


def test_a_winner_at_the_edge_or_behind_the_baseline_is_pointed_out(run):
    ramp = "x,y\n" + "".join(f"{t},{t}\n" for t in range(50))
    grid = ["--C", "0.001,0.01,0.1", "--gamma", "0.1"]
    result = run("tune", "-", "--target", "y", "--features", "x", "--top", 2, *grid, input=ramp)
    assert "The best C is the largest tried" in result.stderr
    assert "No setting beats repeating the last label" in result.stderr
    assert len(result.stdout.splitlines()) == 6


@pytest.mark.parametrize("command", ["tune", "forecast"])
@pytest.mark.parametrize(
    "bad", [("--C", "0"), ("--epsilon", "-1"), ("--gamma", "nan"), ("--C", "x")]
)
def test_a_bad_setting_is_one_line_that_names_the_option(run, plant_csv, command, bad):
    result = run(command, plant_csv, "--target", "y", *bad)
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert bad[0] in line
