"""Degrees on a circle, in the models and the commands."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import streamsvm
from streamsvm import DirectionForecaster, Forecaster, Monitor, run_by
from streamsvm.cli import main
from streamsvm.monitor.sentences import sentence


def apart(a, b):
    return abs((a - b + 180) % 360 - 180)


def wind(rows=1500, seed=0):
    """A wind that swings to and fro across north, and a turbine that likes the east."""
    rng = np.random.default_rng(seed)
    heading = 20 * np.sin(np.arange(rows) / 9) + rng.normal(0, 3, rows)
    power = 100 * np.sin(np.radians(heading)) + rng.normal(0, 1, rows)
    return pd.DataFrame({"heading": heading % 360, "speed": rng.normal(8, 1, rows), "power": power})


def northerly(rows=1000):
    rng = np.random.default_rng(1)
    return pd.DataFrame({"flow": rng.normal(5, 1, rows), "vane": rng.normal(0, 5, rows) % 360})


def command(*words):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result


def test_passing_north_is_no_alarm():
    rows = northerly()
    rows["vane"] = (rows.vane - 12) % 360
    rows.loc[:299, "vane"] = rows.vane.mask(rows.vane < 180, 348)
    crossed = rows.vane < 180
    assert Monitor().stream(rows).alarm[crossed].any()
    assert not Monitor(angles="vane").stream(rows).alarm[crossed].any()


def test_a_turned_vane_is_named_in_degrees():
    rows, monitor = northerly(), Monitor(angles=["vane"])
    rows.loc[800:819, "vane"] = 270.0 + np.arange(20) % 3
    verdict = monitor.stream(rows)
    assert verdict.alarm[800:820].all()
    assert verdict.contributions[800, 1] > 0.9
    assert verdict.contributions[800].sum() == pytest.approx(1)
    assert apart(verdict.expected[800, 1], 0) < 5
    event = max(monitor.events, key=lambda each: each.severity)
    assert event.sensors[0][0] == "vane"
    assert event.reading == rows.vane[event.peak]
    assert apart(event.expected, 0) < 15


@pytest.mark.parametrize(
    ("usual", "turn", "side"),
    [(0, -70, "low"), (0, -30, "low"), (0, 70, "high"), (180, -70, "low"), (180, 70, "high")],
)
def test_high_and_low_go_the_short_way_round(usual, turn, side):
    rows, monitor = northerly(), Monitor(angles=["vane"])
    rows.loc[800:809, "vane"] += turn
    rows["vane"] = (rows.vane + usual) % 360
    monitor.stream(rows)
    event = max(monitor.events, key=lambda each: each.severity)
    assert event.reading - event.expected == pytest.approx(turn, abs=25)
    assert sentence(event).startswith(f"vane was {side} ")


@pytest.mark.parametrize("usual", [0, 20, 135, 300])
@pytest.mark.parametrize("turn", [-70, 70, 160])
def test_an_angles_own_fault_leaves_its_expected_value_alone(usual, turn):
    rng = np.random.default_rng(0)
    X = np.c_[usual + 3 * rng.normal(size=620), rng.normal(size=620)]
    X[600:, 0] += turn
    verdicts = Monitor(angles=[0]).stream(X % 360)
    assert verdicts.alarm[600:].all()
    # After a jump, the expected value keeps the noise of the last row before it.
    assert np.abs((verdicts.expected[600:, 0] - usual + 180) % 360 - 180).max() < 5 * 3


def test_a_lasting_turn_stays_open_until_the_vane_returns():
    rows, monitor = northerly(3000), Monitor(angles=[1])
    rows.loc[1000:1999, "vane"] += 90
    monitor.stream(rows[:2000])
    assert any(event.open and event.start == 1000 for event in monitor.events)
    monitor.stream(rows[2000:])
    assert not any(event.open and event.start == 1000 for event in monitor.events)


@pytest.mark.parametrize("context", [(), ["heading"]])
def test_single_rows_and_any_turn_give_the_same_scores(context):
    rows = wind(400)
    rows.loc[[0, 300], "heading"] = np.nan
    whole = Monitor(angles="heading", context=context).stream(rows)
    single = Monitor(angles="heading", context=context)
    turned = rows.assign(heading=rows.heading - 360).to_dict("records")
    scores = [single.observe(row).score for row in turned]
    np.testing.assert_allclose(scores, whole.score, rtol=1e-6)


def test_a_feature_in_degrees_has_no_edge():
    rows = wind()
    X, crossing = rows[["heading", "speed"]], slice(100, None)
    errors = [
        abs(Forecaster(lags=0, angles=angles).stream(X, rows.power).value - rows.power)[crossing]
        for angles in ((), "heading")
    ]
    assert errors[1].mean() < min(errors[0].mean(), 1.1)


@pytest.mark.parametrize("centre", [0, 45, 200, None])
def test_a_direction_is_predicted_and_covered_anywhere_on_the_circle(centre):
    noise = np.random.default_rng(2).normal(0, 8, 2000)
    y = (noise + (np.arange(2000) * 7.3 if centre is None else centre)) % 360
    predicted = DirectionForecaster().stream(None, y)
    errors, half = apart(predicted.value, y)[500:], (predicted.upper - predicted.value)[500:]
    assert errors.mean() < 8
    assert 0.86 < (errors <= half).mean() < 0.96


def test_a_direction_forecaster_is_saved_and_takes_late_labels(tmp_path):
    y, whole, single = wind(200).heading, DirectionForecaster(), DirectionForecaster()
    whole.stream(None, y)
    for value in y:
        single.label(single.predict_one().id, value)
    single.save(tmp_path / "vane.npz")
    assert streamsvm.load(tmp_path / "vane.npz").peek() == whole.peek()


def test_an_unknown_angle_is_refused_and_changes_nothing():
    monitor = Monitor(angles="vane")
    with pytest.raises(ValueError, match="angle column 'vane'"):
        monitor.observe({"flow": 1.0})
    assert monitor.observe({"flow": 1.0, "vane": 3.0}).id == 0


def test_run_by_takes_angles():
    rows = wind(400).assign(site="a")
    results = run_by(DirectionForecaster(), rows, by="site", target="heading")
    assert abs(results.actual - results.prediction).max() < 30
    scores = run_by(Monitor(angles="heading"), rows, by="site").score
    np.testing.assert_array_equal(scores, Monitor(angles=0).stream(rows.iloc[:, :3]).score)


def test_the_commands_take_angles(tmp_path):
    rows, file, out = wind(), tmp_path / "wind.csv", tmp_path / "out.csv"
    rows.to_csv(file, index=False)
    command("monitor", file, "--angle", "heading", "--ignore", "power", "--out", out)
    assert pd.read_csv(out).alarm.mean() < 0.003
    state = tmp_path / "state"
    out = tmp_path / "forecast.csv"
    command("forecast", file, "--target", 1, "--angle", "heading", "--out", out, "--state", state)
    results = pd.read_csv(out)
    assert abs(results.actual - results.prediction).max() < 20
    assert apart(results.actual, rows.heading).max() < 1e-3
    assert isinstance(streamsvm.load(state), DirectionForecaster)
    assert "DirectionForecaster" in command("inspect", state).output
    tuned = command(
        "tune", file, "--target", "power", "--angle", 1, "--C", 1, "--gamma", 1, "--max-rows", 100
    )
    assert "--angle 1" in tuned.output


def test_an_angle_that_is_not_in_use_is_refused(tmp_path):
    wind(10).to_csv(file := tmp_path / "wind.csv", index=False)
    result = CliRunner().invoke(main, ["monitor", str(file), "--angle", "1", "--ignore", "1"])
    assert "--angle names 'heading', which is not in use" in result.output


def test_the_target_may_be_named_an_angle_when_labels_have_another_name(tmp_path):
    rows = wind(100).assign(time=pd.date_range("2024-03-01", periods=100, freq="min"))
    rows.to_csv(file := tmp_path / "wind.csv", index=False)
    rows[["time", "heading"]].to_csv(tmp_path / "l.csv", index=False, header=["time", "survey"])
    words = "forecast", file, "--labels", tmp_path / "l.csv", "--target", "heading", "--angle"
    assert command(*words, "heading").stdout == command(*words, "survey").stdout
