"""The benchmarks run and compare like with like. Nothing here asserts a timing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks import data, plots, process
from benchmarks.__main__ import main
from benchmarks.forecaster import methods as forecasters
from benchmarks.forecaster.__main__ import main as forecaster_main
from benchmarks.monitor import field
from benchmarks.monitor.__main__ import main as monitor_main
from benchmarks.monitor.blame import blame
from benchmarks.monitor.methods import METHODS, Task
from benchmarks.smo import WarmSMO
from benchmarks.suites import fit, forecast, orls
from benchmarks.table import OURS, speed_table
from streamsvm import ORLSSVDD, Monitor, OnlineSVR
from tests.models.samples import cloud, wave


def write_set(path, rows):
    np.savetxt(path, np.column_stack(wave(rows)), delimiter=",", header="a,b,c,y", comments="")


def test_a_quick_run_prints_a_table_for_each_model(capsys):
    main(["--quick", "--only", "svr", "orls", "--sets", "plant"])
    output = capsys.readouterr().out
    assert "scikit-learn refit" in output
    assert "NumPy steps" in output
    for words in (
        "warm SMO",
        "River adapter",
        "one pass",
        "99th percentile",
        "offset_",
        "svr suite took",
    ):
        assert words in output
    assert output.count("| geometric mean") == 2


def test_the_growth_suite_has_a_line_for_each_size(capsys):
    main(["--quick", "--only", "growth"])
    output = capsys.readouterr().out
    sizes = ("rows", "columns", "window", "lags", "keys")
    assert [output.count(f"| {size}, ") for size in sizes] == [3, 3, 3, 2, 1]


def test_the_other_model_suites_run_and_the_plot_is_drawn(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    only = ["--only", "svr", "predict", "shapes"]
    main(["--quick", *only, "--sets", "plant", "--plots", str(tmp_path)])
    output = capsys.readouterr().out
    assert "predict on 300 rows" in output
    assert "| laplacian, 3 features" in output
    assert "warm SMO" in (tmp_path / plots.NAME).read_text()


def test_the_classifiers_run_beside_their_peers(tmp_path, capsys):
    (tmp_path / "tabular").mkdir()
    write_set(tmp_path / "tabular/wave.csv", 300)
    main(["--quick", "--only", "classes", "--data", str(tmp_path)])
    output = capsys.readouterr().out
    assert output.count("| geometric mean") == 4
    assert "| ImageSegments" in output


def test_a_command_is_measured_only_if_it_succeeds():
    assert process.execute("--help").memory > 0
    with pytest.raises(process.CommandError, match="nothing"):
        process.execute("nothing")


def test_the_smo_peer_computes_what_the_exact_model_does():
    X, y = wave(200)
    given = {"gamma": 0.5, "C": 2.0, "epsilon": 0.1}
    model = OnlineSVR(**given, window=60).fit(X[:60], y[:60])
    peer = WarmSMO(X[:60], y[:60], **given, tol=1e-9)
    # The stopping tolerance, times a small condition number.
    assert_allclose(peer.stream(X[60:], y[60:]), model.stream(X[60:], y[60:]), rtol=0, atol=1e-6)


def test_the_batch_suites_run_and_an_estimate_is_labelled(capsys):
    main(["--quick", "--only", "fit", "leave_one_out", "--sets", "plant"])
    output = capsys.readouterr().out
    assert output.count("| plant") == 2
    assert "200 refits is estimated from 2 of them" in output


def test_the_suite_of_forecaster_calls_runs(capsys):
    main(["--quick", "--only", "forecast_calls"])
    output = capsys.readouterr().out
    assert output.count("| correct a label") == 3
    assert output.count(" MB |") == 5


def test_the_forecast_suite_shows_the_main_sets_apart(tmp_path):
    for name in ("debutanizer", "mine"):
        write_set(tmp_path / f"{name}.csv", 140)
    errors, costs, others, _ = forecast.run(data.load(tmp_path), quick=True)
    assert [row[0] for row in errors.rows] == ["debutanizer +2", "geometric mean"]
    assert [row[0] for row in costs.rows] == ["debutanizer +2", "geometric mean"]
    row, y = dict(zip(others.header, others.rows[0], strict=True)), wave(140)[1][:130]
    assert row["last label"] == f"{abs(np.diff(y))[99:].mean() / y.std():.4f}"
    best = min(float(row[peer]) for peer in forecast.PEERS)
    # The table rounds to three or four decimals.
    assert float(row["ratio"]) == pytest.approx(float(row[OURS]) / best, abs=2e-3)


def test_each_suite_takes_its_own_groups_from_a_folder_of_folders(tmp_path, capsys):
    rng, faulty = np.random.default_rng(0), np.arange(700) >= 660
    rows = np.column_stack([rng.normal(size=(700, 3)) + 9 * faulty[:, None], faulty])
    files = {"skab/run": rows, "tep/d00_train": rows[:300], "tep/d01_te": rows[300:]}
    files |= {"skab/anomaly-free": rows[:660], "tabular/odd": rows, "regression/even": rows}
    for name, table in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.savetxt(tmp_path / f"{name}.csv", table, delimiter=",", header="a,b,c,y")
    main(["--quick", "--only", "svr", "monitor", "--data", str(tmp_path)])
    lines = [
        [c.strip() for c in line.split("|")[1:]] for line in capsys.readouterr().out.split("\n")
    ]
    names = [cells[0] for cells in lines if cells]
    assert [names.count(name) for name in ("even", "odd", "run", "time series")] == [3, 5, 0, 2]

    alarm = Monitor(warmup=400).stream(rows[:, :-1]).alarm
    skab = next(cells for cells in lines if cells[:2] == ["all 1", OURS])
    assert skab[4:6] == [f"{alarm[400:660].mean():.1%}", f"{1 - alarm[660:].mean():.1%}"]


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("name", [name for name in METHODS if name != OURS])
def test_a_peer_names_a_large_fault_and_uses_no_later_row(name, frozen):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 1)) + 0.3 * rng.normal(size=(900, 4))
    X[800:, 2] += 12
    at = np.datetime64("2024-01-01T00:00:00") + 3600 * np.arange(900)
    whole, part = (METHODS[name](Task(X[:n], at[:n], frozen=frozen)) for n in (900, 700))
    assert_allclose(whole.score[:700], part.score)
    assert whole.alarm[:700].tolist() == part.alarm.tolist()
    assert whole.alarm[:800].mean() < 0.05
    assert whole.score[800:].mean() > whole.score[256:800].mean()
    assert (whole.leader[800:820] == 2).all()


def test_the_numenta_points_reward_an_early_event_and_charge_for_a_false_one():
    rows = np.arange(1000)
    faulty = (rows >= 500) & (rows < 600)
    assert field.nab_points(rows < 10, faulty) == (-1, 1, 0)
    assert field.nab_points(faulty, faulty) == pytest.approx((1, 1, 0))
    assert field.nab_points(faulty | (rows == 300), faulty) == pytest.approx((0.89, 1, 1))


def test_what_is_set_aside_is_also_reported_apart(tmp_path, capsys):
    rng = np.random.default_rng(0)
    (tmp_path / "field/everyday").mkdir(parents=True)
    for name in ("building", "mine"):
        path = tmp_path / f"field/everyday/{name}.csv"
        np.savetxt(path, rng.normal(size=(3800, 2)), delimiter=",", header="a,b")
    cycles = np.column_stack([np.repeat([1, 2, 3], 200), rng.normal(size=600)])
    cycles[170:200, 1] += 50
    path = tmp_path / "field/engines.csv"
    np.savetxt(path, cycles, fmt="%g", delimiter=",", header="unit,a", comments="")
    only = ["--only", "everyday", "injected", "nab", "engines"]
    monitor_main([*only, "--methods", "regression", "--data", str(tmp_path)])
    output = capsys.readouterr().out
    rows = [
        line.replace(" ", "").split("|")[3:-1] for line in output.split("\n") if "aside" in line
    ]
    assert len(rows) == 3
    assert rows[2][:2] == ["100.0%", "28"]
    assert "nab part has no data" in output
    assert OURS not in output


def test_a_mirrored_sensor_is_blamed_where_a_z_score_cannot_tell():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 1)) + 0.2 * rng.normal(size=(700, 5))
    shift, _, mirror, by_z_score = blame(X, 100)
    assert min(shift, mirror) > 0.9 > 0.5 > by_z_score
    assert np.isnan(blame(rng.normal(size=(700, 3)), 5)[2:]).all()


def test_the_two_extra_labels_are_earlier_ones():
    X, y = forecast.inputs("debutanizer", np.zeros((9, 1)), np.arange(9.0), rows=2)
    assert np.column_stack([X, y]).tolist() == [[0, 1, 0, 2], [0, 2, 1, 3]]


def test_a_fit_of_fewer_rows_than_the_title_says_so(monkeypatch):
    monkeypatch.setattr(fit, "PLAN", [(80, 90, 1)])
    sets = [data.Dataset(name, *wave(rows)) for name, rows in [("a", 99), ("b", 85), ("c", 79)]]
    (table,) = fit.run(sets, quick=False)
    assert [row[0] for row in table.rows] == ["a", "b (85 rows)", "geometric mean"]
    assert table.title.endswith("Too few rows: c")


def test_a_folder_is_read_and_files_shorter_than_the_window_are_named(tmp_path, capsys):
    write_set(tmp_path / "long.csv", 230)
    write_set(tmp_path / "short.csv", 50)
    main(["--quick", "--only", "svr", "--data", str(tmp_path)])
    output = capsys.readouterr().out
    assert "| long" in output
    assert "Too few rows: short" in output
    assert "ORLSSVDD" not in output


def test_an_unknown_data_set_is_a_usage_error_that_lists_the_known_ones(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--sets", "nothing"])
    assert "friedman" in capsys.readouterr().err


def test_generated_data_is_standardised():
    for _, X, y, *_ in data.load():
        assert len(X) == len(y) == data.GENERATED_ROWS
        assert_allclose(np.column_stack([X, y]).std(axis=0), 1)


def test_the_last_row_of_a_table_holds_the_geometric_means():
    results = {"a": {OURS: 1e-6, "peer": 2e-6}, "b": {OURS: 4e-6, "peer": 32e-6}}
    expected = ["geometric mean", "2.0 us", "8.0 us", "4.0x"]
    assert speed_table("title", results).rows[-1] == expected


def test_the_numpy_peer_computes_what_the_detector_does():
    X = cloud(80)
    model = ORLSSVDD(gamma=0.5, C=orls.C, nu=orls.NU, window=30).fit(X[:30])
    peer = orls.NumpyORLS(model.X_, model.H_, model.weights_, gamma=0.5)
    # Rounding of 1e-16, times a small condition number, over 50 updates.
    assert_allclose([peer.step(x) for x in X[30:]], model.stream(X[30:]), rtol=0, atol=1e-10)
    assert_allclose(peer.P, model.H_inv_, rtol=0, atol=1e-10)


@pytest.mark.parametrize("name", ["last", "yesterday", "last-week", "ridge"])
def test_an_hourly_peer_uses_no_label_within_its_horizon(name):
    y = np.random.default_rng(0).normal(size=900)
    at = np.datetime64("2024-01-01T00:00:00") + 3600 * np.arange(900)
    changed = y + 9 * (np.arange(900) > 840 - 24)
    one, other = (forecasters.METHODS[name].hourly(v, at, 24, 504) for v in (y, changed))
    assert_allclose(one[504:841], other[504:841])


def test_the_forecaster_parts_report_what_is_set_aside(tmp_path, capsys):
    rng, field_data = np.random.default_rng(0), tmp_path / "field"
    for group in ("seasonal", "delayed"):
        (field_data / group).mkdir(parents=True)
    y, x = np.sin(np.arange(600) * np.pi / 12) + rng.normal(0, 0.1, 600), rng.normal(size=660)
    hours = pd.DataFrame({"time": pd.date_range("2024", periods=600, freq="h"), "y": y})
    hours.to_csv(field_data / "seasonal/transformer.csv", index=False)
    pd.DataFrame({"x": x, "y": np.roll(x, 4)}).to_csv(field_data / "delayed/a.csv", index=False)
    ramps = pd.DataFrame({"series": np.repeat(["a", "b", "c"], 120), "value": np.arange(360)})
    ramps.to_csv(field_data / "m4_hourly.csv", index=False)
    forecaster_main(["--quick", "--methods", OURS, "yesterday", "ridge", "--data", str(tmp_path)])
    rows = [line.replace(" ", "").split("|")[1:-1] for line in capsys.readouterr().out.split("\n")]
    assert sum(row[:2] == ["1setaside", OURS] for row in rows) == 4
    assert next(float(row[2]) for row in rows if row[:2] == ["a", "ridge"]) > 0.9
    # On a ramp, yesterday is one day out on the first day, and two on the second.
    assert ["1setaside", "yesterday", "1.500"] in [row[:3] for row in rows]
