"""Inputs that act late or slowly are found, used and named, from few and late labels."""

import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.metrics import r2_score

import streamsvm
from streamsvm import Forecaster
from streamsvm.forecast import response

LABELS = 200


def smoothed(values, rows):
    """Return a first-order lag with this time constant, scaled to a standard deviation of 1."""
    out = lfilter([1.0], [1.0, -np.exp(-1 / rows)], values, axis=0)
    return out / out.std(axis=0)


def late(values, rows):
    return np.append(np.zeros(rows), values[:-rows])


def noise(every, columns=4, seed=0):
    """Return white inputs, and an error for the label."""
    values = np.random.default_rng(seed).normal(size=(LABELS * every, columns + 1))
    return values[:, 1:], 0.1 * values[:, 0]


def sense(X, y, every, model=None):
    """Label one row in `every`, an interval late. Return the model and its R² on the later half."""
    model, predictions = model or Forecaster(), []
    for row, x in enumerate(X):
        predictions.append(model.predict_one(x))
        if row % every == 0 and row:
            model.label(predictions[row - every].id, y[row - every])
    half = len(y) // 2
    return model, r2_score(y[half:], [each.value for each in predictions[half:]])


@pytest.mark.parametrize(("delay", "every"), [(1, 1), (64, 30), (37, 7), (95, 5)])
def test_a_pure_delay_of_white_noise_is_found_exactly(delay, every):
    X, error = noise(every)
    model, r2 = sense(X, late(X[:, 2], delay) + X[:, 0] + error, every)
    assert model.summary()["delays"] == {2: (delay, delay)}
    assert r2 > 0.97


def test_dead_time_and_a_slow_response_are_named_by_column():
    X, error = noise(10, columns=2)
    rows = [{"feed": feed, "steam": steam} for feed, steam in X]
    model, r2 = sense(rows, smoothed(late(X[:, 1], 30), 8) + error, 10)
    [(name, (first, last))] = model.summary()["delays"].items()
    assert name == "steam"
    assert 26 <= first <= 31
    assert 40 <= last <= 70
    assert r2 > 0.85


def test_a_late_effect_with_no_linear_part_is_found():
    X, error = noise(5)
    model, r2 = sense(X, np.abs(late(X[:, 1], 20)) + error, 5)
    assert model.summary()["delays"] == {1: (20, 20)}
    assert r2 > 0.8


def test_one_late_input_is_found_among_many():
    X, error = noise(2, columns=30)
    model, r2 = sense(X, late(X[:, 29], 12) + error, 2)
    assert model.summary()["delays"] == {29: (12, 12)}
    assert r2 > 0.9


@pytest.mark.parametrize("seed", range(4))
def test_a_drifting_label_is_not_put_down_to_slow_inputs(seed):
    X, error = noise(5, seed=seed)
    X = smoothed(X, 40)
    model, _ = sense(X, X[:, 0] + smoothed(error, 200), 5)
    assert model.summary()["delays"] == {}


def test_no_member_works_on_delays_where_there_are_none():
    X, error = noise(1)
    model, _ = sense(X, X[:, 0] + X[:, 1] ** 2 + error, 1)
    assert not [name for name in model.summary()["members"] if "delays" in name]


def test_gaps_and_constant_or_repeated_inputs_do_not_hide_a_delay():
    X, error = noise(5)
    y = late(X[:, 0], 9) + error
    X[:, 1], X[:, 2], X[::3, 3], X[::101, 0] = 7.0, X[:, 3], np.nan, np.nan
    model, r2 = sense(X, y, 5)
    assert model.summary()["delays"] == {0: (9, 9)}
    assert r2 > 0.9


def test_one_fixed_svr_uses_delays_too():
    X, error = noise(3)
    model, r2 = sense(X, late(X[:, 3], 15) + error, 3, Forecaster(C=10.0))
    assert model.summary()["delays"] == {3: (15, 15)}
    assert r2 > 0.8


def test_a_saved_model_goes_on_with_its_delays(tmp_path):
    X, error = noise(3)
    model, _ = sense(X, late(X[:, 3], 15) + error, 3)
    model.save(tmp_path / "model")
    loaded = streamsvm.load(tmp_path / "model")
    assert loaded.summary()["delays"] == {3: (15, 15)}
    assert [loaded.predict_one(x) for x in X[:20]] == [model.predict_one(x) for x in X[:20]]


def test_the_bank_favours_the_input_that_acts():
    shapes = len(response.SHAPES)
    columns = np.random.default_rng(0).normal(size=(150, 1 + 2 * shapes))
    t = columns[:, 2:8].sum(axis=1) + np.random.default_rng(1).normal(size=150)
    weights = response.relevance(columns, t, np.ones(columns.shape[1]))
    acting, idle = weights[1:].reshape(2, shapes)
    assert acting.max() > 3 * idle.max()
