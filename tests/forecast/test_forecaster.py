"""The forecaster on rows that are labelled at once."""

import logging
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamsvm import Forecaster, load
from tests.samples import assert_same, plant

X, Y = plant(700)


def error(result, y, start=200):
    return np.abs(result.value - y)[start:].mean()


@pytest.mark.parametrize("horizon", [1, 3])
def test_stream_equals_the_row_by_row_calls(horizon):
    x, y = X.copy(), Y.copy()
    x[::17, 1], y[::5] = np.nan, np.nan
    one, rows = Forecaster(horizon=horizon, window=200), []
    for row, label in zip(x, y, strict=True):
        peeked = one.peek(row)
        rows.append(one.predict_one(row))
        assert_same(peeked, rows[-1])
        one.label(rows[-1].id, label)
    assert_same(zip(*rows, strict=True), Forecaster(horizon=horizon, window=200).stream(x, y))


@pytest.mark.parametrize("horizon", [1, 4])
@pytest.mark.parametrize("cut", [20, 64, 300])
def test_later_rows_and_labels_never_change_a_prediction(horizon, cut):
    x, y = X.copy(), Y.copy()
    x[cut + 1 :] *= 7
    y[cut - horizon + 1 :] = -100
    changed, plain = (Forecaster(horizon=horizon).stream(*data) for data in ((x, y), (X, Y)))
    assert_same([part[: cut + 1] for part in changed], [part[: cut + 1] for part in plain])
    assert changed.value[cut + 1] != plain.value[cut + 1]


@pytest.mark.parametrize(("factor", "shift"), [(1e-6, 0), (1.8, 32), (-1e5, 1e7)])
def test_a_change_of_units_changes_nothing_else(factor, shift):
    plain = Forecaster(window=300).stream(X, Y)
    other = Forecaster(window=300).stream(X * [1e3, -1e-4, 5] + [0, 1, -273], Y * factor + shift)
    assert_allclose((other.value - shift) / factor, plain.value, atol=1e-6 * Y.std(), rtol=0)
    width = (other.upper - other.lower) / abs(factor)
    assert_allclose(width, plain.upper - plain.lower, atol=1e-6 * Y.std(), rtol=0)


def test_a_tiny_target_has_the_same_relative_error():
    x = np.linspace(0, 60, 500)
    tiny, plain = (
        error(Forecaster().stream(x, np.sin(x) / k), np.sin(x) / k) * k for k in (1000, 1)
    )
    assert tiny == pytest.approx(plain, rel=0.02)  # many lags fit a pure sine alike: a tie


def test_it_warms_up_and_then_always_answers():
    result = Forecaster().stream(X, Y)
    warm = result.status == "warmup"
    assert warm.tolist() == [True] * 10 + [False] * 690
    assert np.isnan(result.value[warm]).all()
    assert (result.lower < result.value)[~warm].all()
    assert error(result, Y) < 0.5 * np.abs(np.diff(Y)).mean()


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_keep_their_coverage_when_the_noise_changes(coverage):
    rng = np.random.default_rng(1)
    x = rng.normal(size=2000)
    y = x + rng.normal(size=2000) * np.repeat([0.1, 1.0, 0.03, 0.5], 500)
    result = Forecaster(coverage=coverage, window=100).stream(x, y)
    assert np.mean((result.lower <= y) & (y <= result.upper)) == pytest.approx(coverage, abs=0.025)


def test_lags_are_left_out_where_they_do_not_help_and_found_where_they_do():
    rng = np.random.default_rng(2)
    x, noise = rng.normal(size=(600, 2)), rng.normal(size=600)
    seasonal = noise.copy()
    for t in range(24, 600):
        seasonal[t] += 0.9 * seasonal[t - 24]
    for extra, lags in ((noise, []), (seasonal, [24])):
        model = Forecaster()
        model.stream(x, x[:, 0] + extra)
        assert model.summary()["lags"][:1] == lags


def test_the_lead_passes_to_a_short_window_when_the_relation_flips():
    x = np.random.default_rng(3).uniform(-2, 2, size=900)
    model = Forecaster()
    model.stream(x, np.where(np.arange(900) < 760, 1, -1) * x**2)
    assert next(iter(model.summary()["members"])).endswith("100 rows")


@pytest.mark.parametrize("gap", [np.nan, np.inf, None])
def test_a_missing_feature_is_filled_from_the_past_and_does_not_spread(gap):
    holed, filled = X.astype(object), X.copy()
    holed[300, 0], filled[300, 0] = gap, X[299, 0]
    result = Forecaster().stream(holed, Y)
    assert np.flatnonzero(result.status == "filled").tolist() == [300]
    assert_array_equal(result.value, Forecaster().stream(filled, Y).value)


@pytest.mark.parametrize("before", [np.nan, 3.0])
def test_a_column_that_was_absent_or_constant_is_used_once_it_moves(before):
    x = np.random.default_rng(4).normal(size=(500, 2))
    y = np.where(np.arange(500) < 270, 0, 3 * x[:, 1]) + x[:, 0]
    x[:270, 1] = before
    assert error(Forecaster().stream(x, y), y, 440) < 0.5


@pytest.mark.parametrize("column", ["label", "feature"])
def test_one_wild_value_does_little_harm(column):
    x, y = X.copy(), Y.copy()
    (y if column == "label" else x)[300] = 9.9e37
    result = Forecaster().stream(x, y)
    assert np.abs(result.value[10:]).max() < 100 * np.abs(Y).max()
    assert error(result, Y, 400) < 1.3 * error(Forecaster().stream(X, Y), Y, 400)


def test_a_constant_label_is_predicted_exactly_and_a_leap_is_followed():
    y = np.repeat([5.0, 500.0], 100)
    result = Forecaster().stream(X[:200], y)
    assert_array_equal(result.value[10:101], 5.0)
    assert_allclose(result.value[110:], 500.0, rtol=5e-3)


@pytest.mark.parametrize("horizon", [1, 5])
def test_a_plain_series_is_continued(horizon):
    wave = 10 + np.sin(np.arange(640) * 2 * np.pi / 20)
    model = Forecaster(horizon=horizon)
    model.stream(None, wave[:600] + np.random.default_rng(5).normal(scale=0.02, size=600))
    before = pickle.dumps(model)
    ahead = model.forecast(40)
    assert ahead.id.tolist() == list(range(600, 640))
    assert_allclose(ahead.value, wave[600:], atol=0.15)
    assert (ahead.upper - ahead.lower > 0).all()
    assert pickle.dumps(model) == before


def test_a_trend_is_followed_past_all_that_was_seen():
    model = Forecaster()
    model.stream(None, np.arange(500.0))
    assert_allclose(model.forecast(10).value, np.arange(500, 510), atol=0.5)


def test_a_series_with_features_cannot_be_continued():
    model = Forecaster()
    model.stream(X[:30], Y[:30])
    with pytest.raises(ValueError, match="without features"):
        model.forecast(3)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_and_mappings_are_matched_by_name(frame):
    columns = dict(zip("abc", X.T, strict=True))
    model = Forecaster()
    model.stream(frame(columns)[:50], Y[:50])
    model.stream(frame(dict(reversed(columns.items())))[50:99], Y[50:99])
    for row, name in (({"a": 1, "b": 2}, "'c'"), ({"a": 1, "b": 2, "c": 3, "d": 4}, "'d'")):
        with pytest.raises(ValueError, match=name):
            model.predict_one(row)
    row = {name: columns[name][99] for name in "cab"}
    assert model.predict_one(row).value == Forecaster().stream(X[:100], Y[:100]).value[99]


def test_a_refused_batch_changes_nothing():
    model = Forecaster()
    model.stream(X[:50], Y[:50])
    before = pickle.dumps(model)
    for arguments in (
        (X[:2], Y[:3]),
        (X[:2], [1, "high"]),
        (X[:2, :2], Y[:2]),
        (X[:2], Y[:2], [0, "noon"]),
    ):
        with pytest.raises(ValueError, match=r"label|numbers|columns|time"):
            model.stream(*arguments)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("parameters", [{"window": 2}, {"C": 10.0}, {"lags": 30, "window": 5}])
def test_small_and_fixed_settings_work(parameters):
    assert np.isfinite(Forecaster(**parameters).stream(X[:150], Y[:150]).value[10:]).all()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"window": 1}, "from 2"),
        ({"window": "3M"}, "duration"),
        ({"lags": -1}, "lags"),
        ({"coverage": 90}, "under 1"),
    ],
)
def test_bad_settings_are_refused_at_once(parameters, message):
    with pytest.raises(ValueError, match=message):
        Forecaster(**parameters)


def test_a_duration_keeps_only_the_rows_that_it_covers():
    times = pd.date_range("2024-01-01", periods=300, freq="h")
    model = Forecaster(window="2d")
    model.stream(X[:300], Y[:300], at=times)
    assert model.summary()["rows"]["learned"] == 48
    assert model.predict_one(X[300], at="2025-01-01").value == pytest.approx(Y[299], abs=Y.std())
    model.predict_one(X[301], at="2025-01-01 01:00")
    assert model.summary()["rows"]["learned"] == 0
    with pytest.raises(ValueError, match="needs times"):
        Forecaster(window="2d").predict_one(X[0])


def test_a_clock_that_steps_back_loses_no_row_and_is_reported_once(caplog):
    times = np.r_[0:100, 88:150, 140:178] * 300.0
    with caplog.at_level(logging.WARNING, "streamsvm"):
        result = Forecaster(window="1d").stream(X[:200], Y[:200], at=times)
    steady = Forecaster(window="1d").stream(X[:200], Y[:200], at=np.arange(200) * 300)
    assert error(result, Y[:200], 100) < 1.1 * error(steady, Y[:200], 100)
    assert caplog.text.count("steps back") == 1


@pytest.mark.parametrize("stop", [0, 3, 40, 300])
def test_a_loaded_forecaster_continues_bit_for_bit(tmp_path, stop):
    y = np.where(np.arange(700) % 3, Y, np.nan)
    model = Forecaster(horizon=2, window=120)
    model.stream(X[:stop], y[:stop])
    model.save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    for each in (model, loaded)[: 2 * bool(stop)]:
        each.label(0, Y[0])
    assert_same(loaded.stream(X[stop:], y[stop:]), model.stream(X[stop:], y[stop:]))


@pytest.mark.parametrize("wrong", [0.0, 4e9])
def test_one_wrong_timestamp_does_not_empty_a_duration(wrong):
    times, model = 1.7e9 + 60.0 * np.arange(300), Forecaster(window="1d")
    times[280] = wrong
    model.stream(X[:300], Y[:300], at=times)
    assert model.summary()["rows"]["learned"] == 300


def test_pandas_own_missing_value_is_a_gap_row_by_row_too():
    model = Forecaster()
    model.stream(X[:30], Y[:30])
    prediction = model.predict_one(pd.Series([1, pd.NA, 0], dtype="Float64"), at=pd.NA)
    model.label(prediction.id, pd.NA)
    assert (prediction.status, model.summary()["rows"]["waiting"]) == ("filled", 1)
