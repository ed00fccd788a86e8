"""The command on made-up plants whose right answers are known."""

import re
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from streamsvm import Forecaster, run_by
from streamsvm.saving.migrations import run as run_migration


def noise(count, size=1.0, seed=0):
    return size * np.random.default_rng(seed).normal(size=count)


def timed(step, **columns):
    frame = pd.DataFrame(columns).round(3)
    frame.insert(0, "time", pd.date_range("2024-03-13", periods=len(frame), freq=step))
    return frame


def error(rows):
    return (rows.actual - rows.prediction).abs().mean()


@pytest.fixture
def forecast(run, tmp_path):
    def forecast(frame, *options):
        frame.to_csv(tmp_path / "rows.csv", index=False)
        result = run("forecast", tmp_path / "rows.csv", "--target", "y", *options)
        assert result.exit_code == 0, result.stderr
        return pd.read_csv(StringIO(result.stdout), dtype={"time": str}), result.stderr

    return forecast


def test_absent_hours_cost_no_more_than_empty_ones(forecast):
    hour, kept = np.arange(1680) % 24, np.random.default_rng(1).random(1680) > 0.1
    whole = timed("1h", y=50 + 20 * ((hour >= 8) & (hour < 17)) + noise(1680))
    absent, summary = forecast(whole[kept])
    empty, _ = forecast(whole.assign(y=whole.y.where(kept)))
    assert error(absent) < min(1.1 * error(empty), 1.5)
    assert "Seasons: 24 " in summary
    assert "The best simple rule is the same time" in summary


def test_a_day_of_minutes_ahead_has_its_shape_and_its_times(forecast):
    turn = np.arange(8640) / 1440 * 2 * np.pi
    days = timed("1min", y=50 + 20 * np.sin(turn) + 8 * np.sin(2 * turn + 1) + noise(8640))
    ahead = forecast(days[:7200], "--steps", 1440)[0][7200:]
    assert list(ahead.time) == list(days.time[7200:].astype(str))
    assert (ahead.prediction - days.y[7200:]).abs().mean() <= 1.2


def test_solar_power_is_never_negative_and_is_covered_by_day(forecast):
    sun = np.maximum(np.sin((np.arange(1440) % 24 - 6) / 12 * np.pi), 0)
    clouds = pd.Series(noise(1440)).ewm(alpha=0.1, adjust=False).mean() * np.sqrt(19)
    rows = forecast(timed("1h", y=sun * np.maximum(700 + 200 * clouds, 50)))[0].dropna()
    assert rows.prediction.min() >= 0
    by_day = rows[rows.actual > 0]
    assert 0.85 <= by_day.actual.between(by_day.lower, by_day.upper).mean() <= 0.95


def graded(count):
    grade, feed = (
        np.repeat(np.random.default_rng(2).integers(3, size=count // 50), 50),
        noise(count),
    )
    y = feed * (1 + grade) + noise(count, 0.1, seed=1)
    return timed("1h", grade=np.array(["A", "B", "1D2"])[grade], feed=feed, y=y)


def test_text_with_few_values_is_a_feature_and_other_text_is_not(forecast):
    rows, summary = forecast(graded(3000).assign(note=[f"lot {k}" for k in range(3000)]))
    assert "Using 2 columns: 'grade', 'feed'. As text: 'grade'." in summary
    assert "Leaving out 'note' (text)" in summary
    assert error(rows) <= 0.15


def test_text_does_not_stand_in_the_way_of_steps(forecast):
    rows, _ = forecast(graded(200).drop(columns="feed"), "--steps", 2)
    assert list(rows.status[-2:]) == ["forecast"] * 2


def test_beyond_horizon_one_only_known_features_are_used_at_their_row(forecast):
    a, b = noise(300), noise(300, seed=1)
    plant = timed("1h", a=a, b=b, y=a + b)
    errors = [
        error(forecast(plant, "--horizon", 24, *known)[0][150:])
        for known in ([], ["--known", "b"], ["--known", "all"])
    ]
    assert errors == pytest.approx([0.8 * np.sqrt(2), 0.8, 0], abs=0.25)


def test_a_part_of_the_time_is_a_feature_if_it_is_named_as_known(forecast):
    plant = timed("1h", hour=np.arange(60) % 24, y=noise(60))
    assert "'hour' (the time in another form)" in forecast(plant)[1]
    assert "Using 1 column: 'hour'" in forecast(plant, "--known", "hour")[1]


def test_steps_need_features_that_are_not_known(forecast, run, tmp_path):
    x = noise(303)
    plant = timed("1h", x=x[3:], y=x[:-3])
    rows, summary = forecast(plant, "--steps", 1, "--known", "none")
    assert rows.prediction.iloc[-1] == pytest.approx(x[-3], abs=0.2)
    assert "Delays: x 3 " in summary
    for options, remedy in (["--steps", 1], "--known none"), (["--known", "y"], "no feature"):
        result = run("forecast", tmp_path / "rows.csv", "--target", "y", *options)
        assert (result.exit_code, remedy in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("style", "step"),
    [
        ("%Y-%m", "MS"),
        ("%b %Y", "MS"),
        ("%Y-%m-%d", "ME"),
        ("%d.%m.%Y %H:%M", "7h"),
        ("%m/%d/%y %I:%M:%S %p", "7h"),
        ("%Y-%m-%dT%H:%M:%S-03:30", "7h"),
        ("%Y-%m-%d %H:%M:%S.%f", "250ms"),
        ("%Y%m%d", "D"),
    ],
)
def test_steps_carry_their_times_in_the_style_of_the_input(forecast, tmp_path, style, step):
    series = timed(step, y=noise(45))
    series["time"] = series.time.dt.strftime(style)
    for _ in "the first run", "one that finds no new row":
        rows, _ = forecast(series[:40], "--steps", 5, "--state", tmp_path / "state")
        assert list(rows.time[-5:]) == list(series.time[40:])


def test_the_summary_says_when_a_simple_rule_wins_and_for_which_keys(forecast):
    steps = pd.DataFrame({"key": "walk", "x": noise(200), "y": noise(200, seed=1).cumsum()})
    easy = steps.assign(key="easy", y=steps.x)
    _, summary = forecast(pd.concat([steps, easy]), "--by", "key", "--lags", 0, "--C", 1)
    assert re.search(r"is repeating the last label, with \S+ The forecast LOSES", summary)
    assert "Keys on which a simple rule wins, 1 of 2: 'walk'" in summary


@pytest.mark.parametrize("wrong", [[1], [50, 51]])
def test_rows_with_a_wrong_year_lose_their_labels_and_no_others(forecast, tmp_path, wrong):
    plant = timed("1h", x=noise(200), y=3 * noise(200))
    plant[["time", "y"]].to_csv(tmp_path / "lab.csv", index=False)
    plant.loc[wrong, "time"] += pd.Timedelta(days=3653)
    rows, summary = forecast(plant, "--labels", tmp_path / "lab.csv")
    assert rows.actual.equals(plant.y.mask(plant.index.isin(wrong)))
    assert f"{200 - len(wrong)} used, {len(wrong)} matched no held row, 0 not known" in summary
    assert error(rows[100:]) < 0.3


def test_known_and_text_mean_the_same_in_run_by_and_river():
    river = pytest.importorskip("streamsvm.river", exc_type=ImportError)
    plant, settings = graded(150).assign(key="k"), {"horizon": 2, "known": ["grade"]}
    X = plant[["feed", "grade"]]
    expected = Forecaster(**settings).stream(X, plant.y).value
    found = run_by(Forecaster(**settings), plant, "key", target="y", features=["feed"])
    np.testing.assert_array_equal(found.prediction, expected)
    model, values = river.Forecaster(**settings), []
    for x, y in zip(X.to_dict("records"), plant.y, strict=True):
        values.append(model.predict_one(x))
        model.learn_one(x, y)
    np.testing.assert_array_equal(values, np.nan_to_num(expected))


@pytest.mark.parametrize(("horizon", "known"), [(1, "auto"), (6, "all")])
def test_a_run_of_the_first_release_goes_on_knowing_its_features(horizon, known):
    outputs = {"results": {"file": None, "rows": 0}}
    old = {"options": {"command": "forecast", "horizon": horizon}, "outputs": outputs, "jobs": []}
    new = run_migration.from_1(old)
    assert (new["options"]["known"], "known" in new["defaulted"]) == (known, True)
