"""Correcting, retuning, forgetting many rows and holding rows out all equal a fresh solve."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.exceptions import NotFittedError

from streamsvm import OnlineSVR
from tests import reference
from tests.models.samples import RBF, cloud, every_kernel, wave
from tests.models.svr_checks import (
    OPTIMAL,
    SAME_PREDICTION,
    assert_matches_batch_solve,
    assert_optimal,
)

# The promise about the order of learning.
ANY_ORDER = 1e-7


def weighted_wave(rows):
    return *wave(rows), np.resize([1.0, 0.5, 2.0, 0.0, 1.0], rows)


def assert_exact(model, X, y, weights):
    assert_optimal(model, X, y, weights)
    counted = model.ids_[weights[model.ids_] > 0]
    kernel = reference.Kernel(model.kernel, model.gamma_, model.degree, model.coef0)
    K = kernel(X, X[counted])
    theta, b = reference.solve_svr(
        K[counted], y[counted], model.C * weights[counted], model.epsilon
    )
    assert_allclose(model.predict(X), K @ theta + b, rtol=0, atol=SAME_PREDICTION)


@pytest.mark.parametrize("name", ["support", "error", "remaining"])
@pytest.mark.parametrize(
    "change",
    [
        {"x": [0.5, -1.0, 2.0]},
        {"y": 3.0},
        {"weight": 0.0},
        {"weight": 0.01},
        {"weight": 5.0},
        {"x": [0.0, 0.0, 0.0], "y": -2.0, "weight": 3.0},
    ],
    ids=str,
)
def test_an_update_equals_having_learned_the_corrected_row(name, change):
    X, y, weights = weighted_wave(40)
    model = OnlineSVR(**RBF._asdict()).fit(X, y, weights)
    row = np.flatnonzero((model.sets_ == name) & (weights > 0))[0]
    model.update(row, **change)
    for column, key in ((X, "x"), (y, "y"), (weights, "weight")):
        column[row] = change.get(key, column[row])
    assert_array_equal(model.X_, X)
    assert_array_equal(model.y_, y)
    assert_array_equal(model.sample_weight_, weights)
    assert_exact(model, X, y, weights)


def test_an_updated_row_keeps_its_id_and_its_place_in_a_full_window():
    X, y = wave(12)
    model = OnlineSVR(**RBF._asdict(), window=10).fit(X[:10], y[:10])
    model.update(0, x=X[11], y=5.0)
    assert_array_equal(model.ids_, np.arange(10))
    assert model.learn_one(X[10], y[10]) == 10
    assert_array_equal(model.ids_, np.arange(1, 11))
    assert_matches_batch_solve(model, X, y)


def test_weights_can_empty_a_model_and_bring_it_back():
    X, y = wave(15)
    model = OnlineSVR(**RBF._asdict()).fit(X, y)
    for row in range(15):
        model.update(row, weight=0.0)
    with pytest.raises(NotFittedError):
        model.predict(X)
    for row in range(15):
        model.update(row, weight=1.0)
    assert_matches_batch_solve(model, X, y)


@pytest.mark.parametrize(
    "change",
    [
        {"C": 0.01},
        {"C": 1000.0},
        {"epsilon": 0.0},
        {"epsilon": 5.0},
        {"gamma": 0.05},
        {"degree": 2},
        {"coef0": 0.0},
        {"kernel": "rbf"},
        {"kernel": "laplacian"},
        {"kernel": "linear"},
        {"window": 15},
        {"window": 45},
        {"window": None},
        {"kernel": "rbf", "gamma": 2.0, "C": 30.0, "epsilon": 0.3, "window": 25},
    ],
    ids=str,
)
def test_retuning_equals_a_fresh_solve_and_holds_for_later_rows(change):
    X, y, weights = weighted_wave(60)
    model = OnlineSVR(kernel="poly", gamma=0.3, coef0=1.0, window=40)
    model.fit(X[:40], y[:40], weights[:40]).retune(**change)
    assert change.items() <= model.get_params().items()
    assert model.gamma_ == model.gamma
    for stop in (40, 60):
        assert_array_equal(model.ids_, np.arange(stop)[-(model.window or stop) :])
        assert_exact(model, X, y, weights)
        model.partial_fit(X[40:], y[40:], weights[40:])


def test_retuning_estimates_a_named_gamma_only_when_asked():
    X, y, weights = weighted_wave(40)
    model = OnlineSVR().fit(X[:10], y[:10], weights[:10])
    first = model.partial_fit(X[10:], y[10:], weights[10:]).gamma_
    assert model.retune(C=3.0).gamma_ == first
    assert model.retune(gamma="scale").gamma_ == pytest.approx(reference.scale_gamma(X, weights))
    assert_exact(model, X, y, weights)


@every_kernel
@pytest.mark.parametrize("count", [0, 10, 50, 79])
def test_forgetting_few_or_most_rows_at_once_equals_never_having_seen_them(kernel, count):
    X, y, weights = weighted_wave(81)
    model = OnlineSVR(**kernel._asdict()).fit(X[:80], y[:80], weights[:80])
    gone = 1 + np.random.default_rng(0).permutation(79)[:count]
    model.forget(gone)
    assert_array_equal(model.ids_, np.delete(np.arange(80), gone))
    assert_exact(model, X, y, weights)
    assert model.learn_one(X[80], y[80], weights[80]) == 80
    assert_exact(model, X, y, weights)


@every_kernel
@pytest.mark.parametrize("C", [0.001, 10.0])
def test_leave_one_out_equals_a_solve_without_each_row(kernel, C):
    X, y, weights = weighted_wave(30)
    X[20], y[20] = X[21], y[21]
    # The window has slid, so the order in memory is not that of the ids.
    model = OnlineSVR(**kernel._asdict(), C=C, window=20).partial_fit(X, y, weights)
    K, expected = kernel(X, X), []
    for row in model.ids_:
        rest = [other for other in model.ids_ if other != row and weights[other]]
        theta, b = reference.solve_svr(K[np.ix_(rest, rest)], y[rest], C * weights[rest], 0.1)
        expected.append(K[row, rest] @ theta + b)
    assert_allclose(model.leave_one_out(), expected, rtol=0, atol=SAME_PREDICTION)


def test_leave_one_out_of_many_rows_equals_refits():
    X, y = wave(400)
    held_out = OnlineSVR(**RBF._asdict()).fit(X, y).leave_one_out()
    for row in range(0, 400, 21):
        refit = OnlineSVR(**RBF._asdict()).fit(np.delete(X, row, 0), np.delete(y, row))
        assert held_out[row] == pytest.approx(refit.predict_one(X[row]), abs=SAME_PREDICTION)


@every_kernel
def test_predicting_a_huge_row_or_holding_rows_out_changes_nothing(kernel):
    model = OnlineSVR(**kernel._asdict()).fit(*wave(30))
    before = model.export()
    assert np.isfinite([model.predict_one([1e6] * 3), *model.leave_one_out()]).all()
    assert_equal(model.export(), before)


def test_leave_one_out_has_no_answer_for_the_only_row_with_weight():
    model = OnlineSVR().fit(cloud(2), [4.0, 9.0], [1.0, 0.0])
    assert_allclose(model.leave_one_out(), [np.nan, 4.0], rtol=0, atol=OPTIMAL)


@every_kernel
@pytest.mark.parametrize("data", ["wave", "grid"])
@pytest.mark.parametrize(("C", "epsilon"), [(1e-4, 0.1), (1.0, 0.0), (1.0, 9.0), (100.0, 0.1)])
def test_predictions_do_not_depend_on_the_order_of_learning(kernel, data, C, epsilon):
    X, y = wave(60)
    if data == "grid":
        X, y = np.sign(np.round(X)), np.round(2 * y)
    at = np.vstack([X, cloud(20, seed=1)])
    parameters = {**kernel._asdict(), "C": C, "epsilon": epsilon}
    fitted = OnlineSVR(**parameters).fit(X, y)
    if data == "wave":
        assert ("support" not in fitted.sets_) == (C < 1 or epsilon > 1)
    shuffles = [np.random.default_rng(seed).permutation(60) for seed in range(3)]
    for order in (np.argsort(y), np.argsort(-y), *shuffles):
        model = OnlineSVR(**parameters).partial_fit(X[order], y[order])
        assert_allclose(model.predict(at), fitted.predict(at), rtol=0, atol=ANY_ORDER)
