"""After any learning and forgetting, OnlineSVR holds the batch optimum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from streamsvm import OnlineSVR
from tests.models.samples import RBF, cloud, every_kernel, wave
from tests.models.svr_checks import (
    SAME_PREDICTION,
    assert_matches_batch_solve,
    assert_optimal,
)


@every_kernel
@pytest.mark.parametrize("C", [0.01, 1.0, 100.0])
def test_learning_is_optimal_after_every_row(kernel, C):
    X, y = wave(70)
    model = OnlineSVR(**kernel._asdict(), C=C)
    for x, target in zip(X, y, strict=True):
        model.learn_one(x, target)
        assert_optimal(model, X, y)
    assert_matches_batch_solve(model, X, y, at=cloud(30, seed=1))


@every_kernel
@pytest.mark.parametrize("C", [0.01, 1.0, 100.0])
def test_fit_finds_the_batch_optimum(kernel, C):
    X, y = wave(120)
    model = OnlineSVR(**kernel._asdict(), C=C).fit(X, y)
    assert_optimal(model, X, y)
    assert_matches_batch_solve(model, X, y, at=cloud(30, seed=1))


@every_kernel
def test_forgetting_in_any_order_is_optimal_after_every_row(kernel):
    X, y = wave(60)
    model = OnlineSVR(**kernel._asdict()).fit(X, y)
    order = np.random.default_rng(1).permutation(60)
    for done, row in enumerate(order[:-1], start=1):
        model.forget(row)
        assert_array_equal(model.ids_, np.sort(order[done:]))
        assert_optimal(model, X, y)


@pytest.mark.parametrize("name", ["support", "error", "remaining"])
def test_forgetting_a_row_of_any_set_equals_never_having_seen_it(name):
    X, y = wave(60)
    model = OnlineSVR(**RBF._asdict()).fit(X, y)
    row = model.ids_[list(model.sets_).index(name)]
    model.forget(row)
    assert row not in model.ids_
    assert_matches_batch_solve(model, X, y)


def test_many_rows_can_be_forgotten_at_once():
    X, y = wave(60)
    model = OnlineSVR(**RBF._asdict()).fit(X, y)
    model.forget([59, 0, 17, 18])
    assert_array_equal(model.ids_, np.delete(np.arange(60), [0, 17, 18, 59]))
    assert_matches_batch_solve(model, X, y)


@every_kernel
def test_forgetting_the_newest_row_restores_the_earlier_predictions(kernel):
    X, y = wave(60)
    model = OnlineSVR(**kernel._asdict()).fit(X[:40], y[:40])
    before = model.predict(X)
    for x, target in zip(X[40:], y[40:], strict=True):
        model.forget(model.learn_one(x, target))
        assert_allclose(model.predict(X), before, rtol=0, atol=SAME_PREDICTION)


def test_a_model_that_forgot_everything_is_empty_and_learns_again():
    X, y = wave(40)
    model = OnlineSVR(**RBF._asdict()).fit(X[:20], y[:20])
    model.forget(model.ids_)
    with pytest.raises(NotFittedError):
        model.predict_one(X[0])
    model.partial_fit(X[20:], y[20:])
    assert_array_equal(model.ids_, np.arange(20, 40))
    assert_matches_batch_solve(model, X, y)


@every_kernel
@pytest.mark.parametrize("seed", range(3))
def test_mixed_learning_and_forgetting_of_weighted_rows_stays_optimal(kernel, seed):
    rng = np.random.default_rng(seed)
    X, y = wave(120, seed=seed)
    weights = rng.uniform(0.1, 3, 120)
    model = OnlineSVR(**kernel._asdict(), window=30)
    for x, target, weight in zip(X, y, weights, strict=True):
        model.learn_one(x, target, weight=weight)
        assert_optimal(model, X, y, weights)
        if len(model.ids_) > 1 and rng.random() < 0.4:
            model.forget(rng.choice(model.ids_))
            assert_optimal(model, X, y, weights)
    assert_matches_batch_solve(model, X, y, weights)


@every_kernel
@pytest.mark.parametrize("window", [1, 2, 3, 25])
def test_a_window_holds_the_optimum_of_its_newest_rows(kernel, window):
    X, y = wave(80)
    model = OnlineSVR(**kernel._asdict(), window=window)
    for i in range(80):
        model.learn_one(X[i], y[i])
        assert_array_equal(model.ids_, np.arange(i + 1)[-window:])
        assert_optimal(model, X, y)


@pytest.mark.parametrize("method", ["fit", "partial_fit", "stream"])
def test_a_batch_longer_than_the_window_leaves_its_newest_rows(method):
    X, y = wave(100)
    model = OnlineSVR(**RBF._asdict(), window=30)
    getattr(model, method)(X, y)
    assert_array_equal(model.ids_, np.arange(70, 100))
    assert_matches_batch_solve(model, X, y)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_sample_weights_scale_each_rows_bound(method):
    X, y = wave(60)
    weights = np.random.default_rng(1).uniform(0.1, 3, 60)
    model = OnlineSVR(**RBF._asdict(), C=0.5)
    getattr(model, method)(X, y, sample_weight=weights)
    assert_optimal(model, X, y, weights)
    assert_matches_batch_solve(model, X, y, weights)


def test_rows_of_zero_weight_change_no_prediction():
    X, y = wave(60)
    kept = np.arange(60) % 3 > 0
    model = OnlineSVR(**RBF._asdict()).partial_fit(X, y, sample_weight=1.0 * kept)
    without = OnlineSVR(**RBF._asdict()).fit(X[kept], y[kept])
    assert_allclose(model.predict(X), without.predict(X), rtol=0, atol=SAME_PREDICTION)


def test_a_window_of_many_rows_stays_optimal():
    # Far more rows than a drive watches, so that unwatched rows must be repaired.
    X, y = wave(1300)
    model = OnlineSVR(**RBF._asdict(), C=10.0, window=1000).fit(X[:1000], y[:1000])
    for start in range(1000, 1300, 30):
        model.stream(X[start : start + 30], y[start : start + 30])
        assert_optimal(model, X, y)


def test_the_order_of_learning_changes_no_prediction():
    X, y = wave(50)
    # This C leaves no Support row, so the order could otherwise choose b.
    forwards = OnlineSVR(**RBF._asdict(), C=0.001).partial_fit(X, y)
    backwards = OnlineSVR(**RBF._asdict(), C=0.001).partial_fit(X[::-1], y[::-1])
    assert "support" not in forwards.sets_
    assert_allclose(forwards.predict(X), backwards.predict(X), rtol=0, atol=SAME_PREDICTION)
