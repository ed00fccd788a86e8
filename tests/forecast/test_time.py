"""Seasons, absent rows, wrong clocks, and what was known when."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from streamsvm import Forecaster, load
from tests.samples import assert_same

START, HOUR = 1_710_288_000.0, 3600.0


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def office(rows):
    """Hourly load that is high in working hours, its times, and its level without noise."""
    at = START + HOUR * np.arange(rows)
    level = 50.0 + 20 * ((at // HOUR % 24 >= 8) & (at // HOUR % 24 < 17))
    return level + noise(rows), at, level


def error(result, y, start):
    return np.abs(result.value - y)[start:].mean()


@pytest.mark.parametrize("timed", [True, False])
def test_a_day_ahead_it_knows_the_weekend(timed):
    y, at, _ = office(2400)
    y -= (y > 60) * 20 * np.isin(at // (24 * HOUR) % 7, [2, 3])
    model = Forecaster(horizon=24)
    assert error(model.stream(None, y, at if timed else None), y, 1400) < 1.05
    assert model.summary()["seasons"] == [24, 168]


@pytest.mark.parametrize("series", [noise(1500), noise(1500).cumsum()])
def test_no_season_is_found_where_there_is_none(series):
    model = Forecaster()
    model.stream(None, series, START + HOUR * np.arange(1500))
    assert model.summary()["seasons"] == []


def test_absent_hours_are_as_hours_without_a_label():
    y, at, _ = office(1680)
    there = np.random.default_rng(1).random(1680) > 0.1
    absent = Forecaster().stream(None, y[there], at[there])
    empty = Forecaster().stream(None, np.where(there, y, np.nan), at).value[there]
    assert error(absent, y[there], 500) < min(1.05 * np.abs(empty - y[there])[500:].mean(), 1.1)


@pytest.mark.parametrize("fault", ["autumn", "spring", "outage", "year ahead", "two years back"])
def test_a_fault_of_the_clock_shifts_no_later_row(fault):
    y, at, _ = office(1100)
    rows = np.arange(1100)
    rows = {
        "autumn": np.insert(rows, 987, 986),
        "spring": np.delete(rows, 986),
        "outage": np.delete(rows, slice(950, 989)),
    }.get(fault, rows)
    y, at = y[rows], at[rows]
    at[985] += 365.3 * 24 * HOUR * (fault == "year ahead")
    at[985:987] -= 365.3 * 24 * HOUR * (fault == "two years back")
    assert error(Forecaster().stream(None, y, at), y, -60) < 1.3


@pytest.mark.parametrize("frequency", ["MS", "ME", "QS", "7D", "15min"])
def test_later_rows_get_their_true_times(frequency):
    times, model = pd.date_range("1990-01-01", periods=130, freq=frequency), Forecaster()
    model.stream(None, noise(100), times[:100])
    assert list(pd.to_datetime(model.future_times(30), unit="s")) == list(times[100:])


def test_a_long_horizon_still_has_the_labels_that_it_needs():
    y = 0.15 * noise(6000)
    y[:1440] = noise(1440, 1)
    for t in range(1440, 6000):
        y[t] -= 0.99 * y[t - 1440]
    assert error(Forecaster(horizon=1440).stream(None, y), y, 4600) < 0.135


@pytest.mark.parametrize(("known", "seen"), [("auto", []), ("all", [0, 1]), (["b"], [1])])
def test_beyond_horizon_one_only_known_features_are_taken_from_the_future(known, seen):
    X = pd.DataFrame(noise((400, 2)), columns=["a", "b"])
    y = X.a + X.b + X.a.shift(6, fill_value=0)
    plain = Forecaster(horizon=6, known=known).stream(X, y).value[-1]
    for j in range(2):
        changed = X.copy()
        changed.iloc[-6:, j] += 1
        assert (Forecaster(horizon=6, known=known).stream(changed, y).value[-1] != plain) == (
            j in seen
        )


def test_a_known_feature_that_is_not_there_is_refused():
    with pytest.raises(ValueError, match="known column 'z' is not among"):
        Forecaster(known=["z"]).predict_one({"a": 1.0})


def test_a_column_of_text_is_a_feature(tmp_path):
    grade, feed = np.repeat(np.random.default_rng(0).integers(3, size=40), 50), noise(2000)
    X = pd.DataFrame({"grade": np.array(["A", "B", "1D2"])[grade], "feed": feed})
    y, model = feed * (1 + grade) + 0.1 * noise(2000, 1), Forecaster()
    assert error(model.stream(X, y), y, 600) < 0.15
    model.save(tmp_path / "m")
    assert load(tmp_path / "m").peek({"grade": "1D2", "feed": 1.0}).value == pytest.approx(
        3, abs=0.3
    )


def test_solar_power_is_never_negative_and_is_covered_by_day():
    sun = np.maximum(np.sin((np.arange(2400) % 24 - 6) / 12 * np.pi), 0).round(9)
    y = sun * (700 + 100 * noise(2400))
    result = Forecaster().stream(None, y, START + HOUR * np.arange(2400))
    assert np.nanmin(result.lower) == 0
    assert 0.85 < ((result.lower <= y) & (y <= result.upper))[400:][sun[400:] > 0].mean() < 0.95


def test_a_bound_is_dropped_once_a_label_passes_it():
    y = np.linspace(50, -50, 400) + 0.1 * noise(400)
    assert error(Forecaster().stream(None, y), y, 220) < 0.5


@pytest.mark.parametrize("last", [None, -9999.0])
def test_the_first_step_of_a_forecast_is_the_next_prediction(last):
    y, model = noise(700).cumsum(), Forecaster()
    model.stream(None, np.append(y, last or y[-1]))
    ahead = model.forecast(3)
    assert_same([part[0] for part in ahead], model.peek())
    assert np.abs(ahead.value - y[-1]).max() < 3


@pytest.mark.parametrize("code", [np.full(60, 1e30), 1e30 * (2 + noise(60)), np.full(60, -9999.0)])
def test_a_spell_of_wild_labels_is_soon_over(code):
    x = noise(1200)
    y = x + 0.1 * noise(1200, 1)
    y[700:760] = code
    result = Forecaster().stream(x, y)
    assert error(result, y, 762) < 0.12
    assert (result.upper - result.lower)[810:].max() < 1


@pytest.mark.parametrize("row", [150, 199])
@pytest.mark.parametrize("labelled", [True, False])
def test_a_forgotten_row_leaves_no_trace_even_in_the_gap_that_it_filled(tmp_path, row, labelled):
    saved = []
    for secret in (123.456, -7.89):
        X, y, model = noise((201, 2)), noise(201, 1), Forecaster()
        X[row, 0], X[row + 1, 0], y[row] = secret, np.nan, y[row] if labelled else np.nan
        model.stream(X[:200], y[:200])
        model.forget(row)
        model.save(tmp_path / "m")
        saved.append(((tmp_path / "m").read_bytes(), model.predict_one(X[200]).value))
    assert saved[0] == saved[1]


def test_a_thinned_history_continues_bit_for_bit(tmp_path, monkeypatch):
    monkeypatch.setattr("streamsvm.forecast.forecaster.KEPT_LABELS", 200)
    at, X = START + 60.0 * np.arange(3000), noise((3000, 2))
    y = np.where(np.arange(3000) % 3, X[:, 0] + np.sin(at / 5000), np.nan)
    X[::7, 1], model = np.nan, Forecaster(window=50, lags=2, max_waiting=20)
    model.stream(X[:2000], y[:2000], at[:2000])
    model.save(tmp_path / "m")
    rest = X[2000:], y[2000:], at[2000:]
    assert_array_equal(load(tmp_path / "m").stream(*rest).value, model.stream(*rest).value)
