import re
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score


def verdicts(run, table, *options):
    result = run("monitor", "-", *options, input=table.to_csv(index=False))
    return pd.read_csv(StringIO(result.stdout))


def test_writes_a_line_per_row_and_counts_the_alarms(run, plant_csv):
    result = run("monitor", plant_csv)
    rows = pd.read_csv(StringIO(result.stdout))
    assert ",".join(rows) == "row,score,p_value,alarm,status,cause,reading,expected"
    assert list(rows.status == "warmup") == [True] * 256 + [False] * 144
    assert list(rows.cause.notna()) == list(rows.alarm == 1)
    assert rows.alarm.equals((rows.p_value <= 0.001).astype("int64"))
    assert f"Alarms on {rows.alarm.sum()} of 144 scored rows" in result.stderr


def test_a_spike_alarms_and_names_its_column_unless_that_is_ignored(run, plant_csv):
    table = pd.read_csv(plant_csv)
    spiked = table.copy()
    spiked.loc[300, "b"] = 40
    assert list(verdicts(run, spiked).loc[300, ["alarm", "cause", "reading"]]) == [1, "b", 40]
    assert verdicts(run, spiked, "--ignore", "b").equals(verdicts(run, table, "--ignore", "b"))


@pytest.mark.parametrize("lags", [0, 2])
def test_no_score_uses_a_later_row(lags, run, plant_csv):
    table = pd.read_csv(plant_csv)
    changed = table.copy()
    changed.loc[150:, ["a", "b"]] *= 50
    options = ["--lags", lags, "--warmup", 32, "--window", 64]
    assert verdicts(run, changed, *options)[:150].equals(verdicts(run, table, *options)[:150])


def test_the_smallest_window_and_warm_up_work(run, plant_csv):
    rows = verdicts(run, pd.read_csv(plant_csv)[:40], "--warmup", 20, "--window", 10)
    assert rows.score[20:].notna().all()


def test_a_file_shorter_than_the_warm_up_says_so(run):
    assert "No row was scored" in run("monitor", "-", input="x\n1\n2\n").stderr


def faulty(rows, fault, names="abc"):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 3)), columns=list(names))
    table.iloc[fault, 1] += 12
    return table


def test_events_and_new_normals_are_listed_with_the_rows_and_times_of_the_results(run, tmp_path):
    table, path = faulty(1700, slice(400, None)), tmp_path / "events.csv"
    table["when"] = pd.date_range("2024-01-01", periods=1700, freq="min")
    table.loc[1600:, "c"] = np.nan
    words = ["--time", "when", "--window", "4h", "--events", path]
    result = run("monitor", "-", *words, input=table.to_csv(index=False))
    rows, events = pd.read_csv(StringIO(result.stdout), index_col="row"), pd.read_csv(path)

    assert events.alarms.sum() == rows.alarm.sum()
    assert list(events.start_time) == list(rows.when[events.start])
    fault = events.loc[events.alarms.idxmax()]
    assert (fault.sensor_1, fault.peak) == ("b", rows.score.loc[: fault.end].idxmax())
    assert f"rows {fault.start} to {fault.end:,} ({fault.start_time})" in result.stderr
    (renewed,) = rows.index[rows.status == "new normal"]
    assert list(events.start[events.kind == "new normal"]) == [renewed]
    assert f"row {renewed:,} ({rows.when[renewed]}): after alarms on b" in result.stderr
    assert events.query("kind == 'missing'")[["end", "sensor_1"]].values.tolist() == [[1700, "c"]]


def test_the_truth_is_no_sensor_and_judges_the_alarms(run):
    table, y = faulty(600, slice(400, 450)), np.isin(np.arange(600), range(390, 440))
    result = run("monitor", "-", "--truth", "y", input=table.assign(y=1 * y).to_csv(index=False))
    rows = pd.read_csv(StringIO(result.stdout))
    assert rows.equals(verdicts(run, table))
    rows, y = rows[256:], y[256:]
    auc, error = map(float, re.search(r"AUC about (\S+) \(±(\S+),", result.stderr).groups())
    assert abs(auc - roc_auc_score(y, rows.score)) <= error == 0.001
    assert (
        f"F1 {f1_score(y, rows.alarm):.3f}, false alarms {rows.alarm[~y].mean():.1%}, "
        f"missed alarms {1 - rows.alarm[y].mean():.1%}."
    ) in result.stderr


def test_a_truth_without_faults_gives_only_the_false_alarms(run):
    table = faulty(300, slice(0)).assign(y=0).to_csv(index=False)
    assert "0 of them faulty: false alarms" in run("monitor", "-", "--truth", 4, input=table).stderr


@pytest.mark.parametrize("name", ["=1+1", "+b", "-b", "@b"])
def test_no_name_becomes_a_spreadsheet_formula(name, run, tmp_path):
    table = faulty(300, slice(280, 290), ["a", name, "c"]).assign(**{"=t": range(300)})
    rows = verdicts(run, table, "--time", "=t", "--events", tmp_path / "events.csv")
    assert (rows.columns[0], rows.cause[280]) == ("'=t", f"'{name}")
    assert f"'{name}" in list(pd.read_csv(tmp_path / "events.csv").sensor_1)


def test_the_policy_learn_absorbs_a_fault_that_hold_keeps_alarming_on(run):
    table = faulty(700, slice(400, None))
    assert verdicts(run, table).alarm[600:].all()
    assert verdicts(run, table, "--policy", "learn").alarm[600:].mean() < 0.1


def test_runs_a_skab_file(run, data_dir):
    path = data_dir / "skab" / "other_01.csv"
    rows = pd.read_csv(StringIO(run("monitor", path, "--ignore", "anomaly").stdout))
    assert len(rows) == len(pd.read_csv(path))
    assert rows.score[256:].notna().all()
    assert rows.alarm.any()


def test_one_gross_spike_in_a_long_healthy_run_is_listed_first(run, tmp_path):
    table = faulty(120_000, slice(0))
    table.loc[70_000, "b"] = 50
    table.to_csv(path := tmp_path / "long.csv", index=False, float_format="%.3f")
    said = run("monitor", path, "--out", tmp_path / "out.csv").stderr
    assert re.search(r"The worst first:\n  rows? (69,9|70,0)\d\d.*: b read 50, expected ", said)


def test_keys_are_listed_by_their_worst_event(run):
    often, gross = faulty(600, slice(300, None, 60)), faulty(600, slice(0))
    gross.loc[500, "c"] = 1000
    table = pd.concat([often.assign(pump="often"), gross.assign(pump="gross")])
    said = run("monitor", "-", "--by", "pump", input=table.to_csv(index=False)).stderr
    assert said.index("'gross': row") < said.index("'often': row")


def test_a_jump_of_the_times_is_listed_as_an_outage(run):
    when = pd.date_range("2024-01-01", periods=1000, freq="h").delete(slice(400, 784))
    said = run("monitor", "-", input=faulty(616, slice(0)).assign(t=when).to_csv(index=False))
    assert "no rows from 2024-01-17 15:00:00 to 2024-02-02 16:00:00" in said.stderr


@pytest.mark.parametrize("keys", [1, 3])
def test_a_run_that_is_mostly_warm_up_says_what_to_set(keys, run):
    table = faulty(400 * keys, slice(0)).assign(pump=np.arange(400 * keys) % keys)
    words, text = ["monitor", "-", "--by", "pump"][: 2 if keys == 1 else 4], table.to_csv()
    said = run(*words, input=text).stderr
    assert "Most of this run was warm-up: 64%" in said
    assert "Set --warmup 100," in said
    assert "Most of" not in run(*words, "--warmup", 100, input=text).stderr
