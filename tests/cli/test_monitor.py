from io import StringIO

import pandas as pd
import pytest


def verdicts(run, table, *options):
    result = run("monitor", "-", *options, input=table.to_csv(index=False))
    return pd.read_csv(StringIO(result.stdout))


def test_writes_a_line_per_row_and_counts_the_alarms(run, plant_csv):
    result = run("monitor", plant_csv)
    rows = pd.read_csv(StringIO(result.stdout))
    assert list(rows) == ["row", "score", "p_value", "alarm", "status", "cause"]
    assert list(rows.status) == ["warmup"] * 256 + ["ok"] * 144
    assert rows.alarm.equals((rows.p_value <= 0.01).astype("int64"))
    assert f"Alarms on {rows.alarm.sum()} of 144 scored rows" in result.stderr


def test_a_spike_alarms_and_names_its_column_unless_that_is_ignored(run, plant_csv):
    table = pd.read_csv(plant_csv)
    spiked = table.copy()
    spiked.loc[300, "b"] = 40
    assert list(verdicts(run, spiked).loc[300, ["alarm", "cause"]]) == [1, "b"]
    assert verdicts(run, spiked, "--ignore", "b").equals(verdicts(run, table, "--ignore", "b"))


@pytest.mark.parametrize("lags", [0, 2])
def test_no_score_uses_a_later_row(lags, run, plant_csv):
    table = pd.read_csv(plant_csv)
    changed = table.copy()
    changed.loc[150:, ["a", "b"]] *= 50
    options = ["--lags", lags, "--warmup", 32, "--window", 64]
    assert verdicts(run, changed, *options)[:150].equals(verdicts(run, table, *options)[:150])


def test_the_smallest_window_and_warm_up_work(run, plant_csv):
    rows = verdicts(run, pd.read_csv(plant_csv)[:20], "--warmup", 2, "--window", 2)
    assert rows.score[2:].notna().all()


def test_a_file_shorter_than_the_warm_up_says_so(run):
    assert "No row was scored" in run("monitor", "-", input="x\n1\n2\n").stderr


def test_runs_a_skab_file(run, data_dir):
    path = data_dir / "skab" / "other_01.csv"
    rows = pd.read_csv(StringIO(run("monitor", path, "--ignore", "anomaly").stdout))
    assert len(rows) == len(pd.read_csv(path))
    assert rows.score[256:].notna().all()
    assert rows.alarm.any()
