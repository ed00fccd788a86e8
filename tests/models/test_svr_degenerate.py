"""Duplicates, ties, singular kernels and bad scaling are ordinary input to OnlineSVR."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from streamsvm import OnlineSVR
from tests.models.samples import LINEAR, RBF, cloud, every_kernel, wave
from tests.models.svr_checks import (
    OPTIMAL,
    SAME_PREDICTION,
    assert_matches_batch_solve,
    assert_optimal,
)


def learn_checking_every_step(model, X, y):
    for x, target in zip(X, y, strict=True):
        model.learn_one(x, target)
        assert_optimal(model, X, y)
    assert_matches_batch_solve(model, X, y)


@pytest.mark.parametrize("order", [range(9), range(9, 0, -1), [4, 6, 2, 0, 8, 1, 9, 3, 5]])
def test_alternating_targets_with_no_support_row_keep_b_in_the_middle(order):
    X, y = np.arange(10.0)[:, None], np.tile([10.0, -10.0], 5)
    model = OnlineSVR(C=0.01)
    learn_checking_every_step(model, X, y)
    assert set(model.sets_) == {"error"}
    for row in order:
        model.forget(row)
        assert_optimal(model, X, y)
    model.forget(model.ids_)
    assert len(model.ids_) == 0


def test_a_single_row_predicts_its_own_target_everywhere():
    model = OnlineSVR()
    model.learn_one([1.0, 2.0], 7.0)
    assert model.predict_one([-3.0, 5.0]) == pytest.approx(7.0, abs=OPTIMAL)


@every_kernel
def test_one_row_with_two_targets_equals_a_batch_solve(kernel):
    model = OnlineSVR(**kernel._asdict())
    learn_checking_every_step(model, np.ones((2, 2)), np.array([0.0, 1.0]))
    assert model.predict_one([1, 1]) == pytest.approx(0.5, abs=OPTIMAL)


def test_five_copies_of_a_row_act_as_one_row_of_weight_five():
    X, y = wave(20)
    x, target = [0.1, 0.2, 0.3], 4.0

    def weighted(weight):
        model = OnlineSVR(**RBF._asdict(), C=0.2).fit(X, y)
        model.learn_one(x, target, weight=weight)
        return model.predict(X)

    model = OnlineSVR(**RBF._asdict(), C=0.2).fit(X, y)
    assert [model.learn_one(x, target) for _ in range(5)] == [20, 21, 22, 23, 24]
    assert_allclose(model.predict(X), weighted(5), rtol=0, atol=SAME_PREDICTION)
    model.forget(22)
    assert_array_equal(model.ids_[20:], [20, 21, 23, 24])
    assert_allclose(model.predict(X), weighted(4), rtol=0, atol=SAME_PREDICTION)
    assert np.abs(weighted(5) - weighted(4)).max() > 0.01


@every_kernel
@pytest.mark.parametrize("epsilon", [0.0, 0.1, 0.5])
def test_an_integer_grid_with_integer_targets_is_optimal_after_every_step(kernel, epsilon):
    rng = np.random.default_rng(0)
    X, y = 1.0 * rng.integers(3, size=(200, 2)), 1.0 * rng.integers(4, size=200)
    model = OnlineSVR(**kernel._asdict(), epsilon=epsilon, window=100)
    learn_checking_every_step(model, X, y)


@every_kernel
def test_fit_is_optimal_on_an_integer_grid(kernel):
    rng = np.random.default_rng(1)
    X, y = 1.0 * rng.integers(3, size=(100, 2)), 1.0 * rng.integers(4, size=100)
    assert_optimal(OnlineSVR(**kernel._asdict(), C=10.0).fit(X, y), X, y)


@pytest.mark.parametrize("gap", [1e-4, 1e-7, 1e-10])
def test_nearly_duplicate_rows_are_optimal_after_every_step(gap):
    X, y = wave(10)
    X = np.tile(X, (8, 1)) + gap * cloud(80, seed=1)
    model = OnlineSVR(**RBF._asdict(), C=10.0, window=40)
    learn_checking_every_step(model, X, np.tile(y, 8))


@every_kernel
def test_a_tube_of_no_width_is_optimal_after_every_step(kernel):
    model = OnlineSVR(**kernel._asdict(), epsilon=0.0, window=40)
    learn_checking_every_step(model, *wave(100))


def test_a_linear_kernel_of_low_rank_slides_its_window():
    model = OnlineSVR(**LINEAR._asdict(), window=100)
    learn_checking_every_step(model, *wave(200))
    assert_array_equal(model.ids_, np.arange(100, 200))


def test_a_linear_kernel_on_rows_of_zeros_predicts_the_median():
    model = OnlineSVR(kernel="linear", epsilon=0.0)
    model.partial_fit(np.zeros((5, 2)), [3.0, -1.0, 8.0, 2.0, 0.0])
    assert model.predict_one([0, 0]) == pytest.approx(2.0, abs=OPTIMAL)


@every_kernel
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_constant_target_is_predicted_and_not_the_edge_of_the_tube(kernel, method):
    model = OnlineSVR(**kernel._asdict(), epsilon=0.5)
    getattr(model, method)(cloud(20), np.full(20, 3.0))
    assert_allclose(model.predict(cloud(5, seed=1)), 3.0, rtol=0, atol=OPTIMAL)


def test_targets_far_from_zero_keep_their_digits():
    X, y = wave(150)
    near = OnlineSVR(**RBF._asdict(), window=60).stream(X, y)
    far = OnlineSVR(**RBF._asdict(), window=60).stream(X, y + 1e6)
    assert_allclose(far - 1e6, near, rtol=0, atol=SAME_PREDICTION)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_unit_of_the_target_changes_nothing_but_the_unit_of_predictions(unit):
    X, y = wave(150)
    plain = OnlineSVR(**RBF._asdict(), window=60).stream(X, y)
    model = OnlineSVR(**RBF._asdict(), C=unit, epsilon=0.1 * unit, window=60)
    assert_allclose(model.stream(X, unit * y) / unit, plain, rtol=0, atol=SAME_PREDICTION)


@pytest.mark.parametrize("method", ["fit", "partial_fit", "stream"])
def test_an_unscaled_polynomial_kernel_solves_or_names_scaling(method):
    X, y = np.array([[1.0, 99999.0], [2.0, 99999.0]]), np.array([0.0, 1.0])
    model = OnlineSVR(kernel="poly", degree=2, gamma=1.0)
    try:
        getattr(model, method)(X, y)
    except ValueError as error:
        refusal = str(error)
    else:
        # The optimum has both rows on their margins; 1e-4 is where refusal begins.
        assert_allclose(model.predict(X), [0.1, 0.9], rtol=0, atol=1e-4)
        return
    assert "scal" in refusal.lower()
    with pytest.raises(NotFittedError):
        model.predict_one(X[0])


def test_a_model_with_only_rows_of_zero_weight_is_empty():
    model = OnlineSVR(**RBF._asdict())
    model.learn_one([1.0], 5.0, weight=0.0)
    with pytest.raises(NotFittedError):
        model.predict_one([1.0])
    model.learn_one([2.0], -1.0)
    assert model.predict_one([1.0]) == pytest.approx(-1.0, abs=OPTIMAL)


@pytest.mark.parametrize("scale", [1e-12, 1e-20, 1e-80, 1e-160])
@pytest.mark.parametrize("window", [2, 9])
def test_kernel_values_too_small_to_matter_leave_the_weighted_median(scale, window):
    X, y = wave(120)
    weights = 10 ** np.random.default_rng(0).uniform(-2, 2, len(y))
    model = OnlineSVR(kernel="linear", epsilon=0.0, window=window)
    for stop in range(1, len(y) + 1):
        model.learn_one(scale * X[stop - 1], y[stop - 1], weights[stop - 1])
        kept = slice(max(stop - window, 0), stop)
        fresh = clone(model).fit(scale * X[kept], y[kept], weights[kept])
        order = np.argsort(y[kept])
        below = np.cumsum(weights[kept][order])
        median = y[kept][order][np.searchsorted(below, below[-1] / 2)]
        for solved in (model, fresh):
            assert solved.theta_.sum() == pytest.approx(0.0, abs=OPTIMAL)
            assert solved.predict_one(scale * X[0]) == pytest.approx(median, abs=OPTIMAL)
