import shlex

import numpy as np
import pandas as pd
import pytest

from streamsvm.models import tuning

SMALL = ["--C", "0.1,10", "--epsilon", "0.1", "--gamma", "0.3", "--gamma", "3", "--max-rows", 100]


def table_of(result):
    header, *ranked, baseline, _, command = result.stdout.splitlines()
    assert header.split() == ["rank", "C", "epsilon", "gamma", "MAE", "RMSE"]
    return np.array([line.split() for line in ranked], float), baseline, shlex.split(command)


@pytest.mark.parametrize("options", [[], ["--lags", 2], ["--horizon", 3, "--known", "a,grade"]])
def test_the_printed_command_has_the_error_that_was_shown(run, plant_csv, options):
    table = pd.read_csv(plant_csv)[:100].assign(grade=["A", "B", "B", "A", "C"] * 20)
    table.to_csv(plant_csv, index=False)
    ranked, baseline, words = table_of(run("tune", plant_csv, "--target", "y", *options, *SMALL))
    summary = run(*words[1:]).stderr
    assert f"Mean absolute error {ranked[0, 4]:.4g};" in summary
    assert f"with {baseline.split()[-2]}" in summary


@pytest.mark.parametrize("method", tuning.METHODS)
def test_each_method_ranks_the_grid_on_the_first_rows(run, plant_csv, method):
    result = run("tune", plant_csv, "--target", "y", "--lags", 1, "--method", method, *SMALL)
    ranked, baseline, _ = table_of(result)
    assert list(ranked[0, 1:4]) == [10, 0.1, 0.3]
    assert list(ranked[:, 4]) == sorted(ranked[:, 4])
    assert ranked[0, 4] < float(baseline.split()[-2]) / 2
    assert "to 100 of 400). --max-rows" in result.stderr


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


def test_help_states_the_default_grids_and_the_use_of_later_rows(run):
    text = " ".join(run("tune", "--help").stdout.split())
    for grid in (tuning.C_GRID, tuning.EPSILON_GRID, tuning.GAMMA_GRID):
        assert "default: " + ",".join(f"{value:g}" for value in grid) in text
    assert "predict from later rows too" in text


def test_a_winner_at_the_edge_or_behind_the_baseline_is_pointed_out(run):
    ramp = "x,y\n" + "".join(f"{t},{t}\n" for t in range(50))
    grid = ["--C", "0.001,0.01,0.1", "--gamma", "0.1", "--lags", 0]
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
