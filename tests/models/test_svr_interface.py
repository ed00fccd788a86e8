"""The attributes, parameters and ways of calling OnlineSVR."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVR

from streamsvm import OnlineSVR
from tests import reference
from tests.models.samples import LINEAR, POLY, RBF, cloud, every_kernel, for_kernels, wave
from tests.models.svr_checks import (
    OPTIMAL,
    assert_identical,
    assert_matches_batch_solve,
    assert_optimal,
    bias_of,
)

# The same sums of a hundred terms of about unit size, added in another order.
ROUNDING = 1e-12


@every_kernel
def test_attributes_describe_the_stored_rows_oldest_first(kernel):
    X, y = wave(90)
    model = OnlineSVR(**kernel._asdict(), window=50).partial_fit(X, y)
    model.forget([45, 70])
    ids = np.setdiff1d(np.arange(40, 90), [45, 70])
    assert_array_equal(model.ids_, ids)
    assert_array_equal(model.X_, X[ids])
    assert_array_equal(model.y_, y[ids])
    assert_array_equal(model.sets_, reference.svr_sets(model.theta_, 1.0))
    assert set(model.sets_) == {"support", "error", "remaining"}
    assert_array_equal(model.support_, np.flatnonzero(model.theta_))
    assert_array_equal(model.support_vectors_, X[ids][model.support_])
    assert_array_equal(model.dual_coef_, [model.theta_[model.support_]])
    expansion = kernel(X, model.support_vectors_) @ model.dual_coef_[0] + bias_of(model)
    assert_allclose(model.predict(X), expansion, rtol=0, atol=ROUNDING)


@for_kernels(RBF, POLY, LINEAR)
def test_parameters_and_attributes_mean_what_they_mean_in_scikit_learn(kernel):
    X, y = wave(60)
    parameters = {**kernel._asdict(), "gamma": "scale", "C": 2.0, "epsilon": 0.2}
    model, peer = OnlineSVR(**parameters).fit(X, y), SVR(**parameters, tol=1e-9).fit(X, y)
    assert_array_equal(model.support_, peer.support_)
    assert model.dual_coef_.shape == peer.dual_coef_.shape
    assert model.intercept_.shape == peer.intercept_.shape
    # LIBSVM keeps the kernel in single precision.
    assert_allclose(model.predict(X), peer.predict(X), rtol=0, atol=1e-4)


def test_the_model_shares_no_memory_with_its_input_or_its_attributes():
    X, y = wave(30)
    model = OnlineSVR(**RBF._asdict(), window=30).fit(X, y)
    twin = OnlineSVR(**RBF._asdict(), window=30).fit(X.copy(), y.copy())
    X[:], y[:] = 0.0, 0.0
    assert_identical(model, twin)
    theta, rows = model.theta_, model.X_
    model.partial_fit(*wave(10, seed=1))
    assert_array_equal(theta, twin.theta_)
    assert_array_equal(rows, twin.X_)


@every_kernel
def test_kkt_violation_of_an_optimal_model_is_tiny(kernel):
    model = OnlineSVR(**kernel._asdict(), window=40).partial_fit(*wave(100))
    assert 0 <= model.kkt_violation() <= OPTIMAL


@every_kernel
@pytest.mark.parametrize("window", [None, 20])
@pytest.mark.parametrize("gamma", [0.3, "scale"])
def test_stream_equals_predicting_and_learning_row_by_row(kernel, window, gamma):
    X, y = wave(70)
    parameters = {**kernel._asdict(), "gamma": gamma, "window": window}
    streamed, stepped = OnlineSVR(**parameters), OnlineSVR(**parameters)
    expected = []
    for i in range(70):
        expected.append(stepped.predict_one(X[i]) if i else np.nan)
        stepped.learn_one(X[i], y[i])
    predictions = [*streamed.stream(X[:33], y[:33]), *streamed.stream(X[33:], y[33:])]
    # Two optimal models, which may have settled at different points of the tolerance.
    assert_allclose(predictions, expected, rtol=0, atol=OPTIMAL)
    assert_array_equal(streamed.ids_, stepped.ids_)


@every_kernel
def test_predict_one_equals_predict(kernel):
    model = OnlineSVR(**kernel._asdict()).fit(*wave(40))
    X = cloud(10, seed=1)
    one_by_one = [model.predict_one(x) for x in X]
    assert_allclose(one_by_one, model.predict(X), rtol=0, atol=ROUNDING)


def test_an_empty_model_refuses_to_predict():
    with pytest.raises(NotFittedError):
        OnlineSVR().predict_one([1.0])
    with pytest.raises(NotFittedError):
        OnlineSVR().predict([[1.0]])


def test_a_new_c_holds_for_all_rows_after_partial_fit():
    X, y = wave(60)
    model = OnlineSVR(**RBF._asdict(), C=1.0).fit(X[:40], y[:40])
    for row, C in [(40, 0.05), (50, 20.0)]:
        model.set_params(C=C).partial_fit(X[row : row + 10], y[row : row + 10])
        assert_optimal(model, X, y)
        assert_matches_batch_solve(model, X, y)


@pytest.mark.parametrize("change", [{"epsilon": 0.4}, {"gamma": 2.0}, {"kernel": "linear"}])
def test_a_changed_tube_or_kernel_holds_for_all_rows_after_partial_fit(change):
    X, y = wave(60)
    model = OnlineSVR(**RBF._asdict()).fit(X[:59], y[:59])
    model.set_params(**change).partial_fit(X[59:], y[59:])
    assert model.kernel == "linear" or model.gamma_ == model.gamma
    assert_optimal(model, X, y)


def test_a_named_gamma_is_taken_from_the_data_at_fit_and_kept():
    X, y = wave(70)
    X = X * [1, 2, 3] + [0, 5, 0]
    assert OnlineSVR(gamma="auto").fit(X, y).gamma_ == pytest.approx(1 / 3)
    model = OnlineSVR(gamma="scale").fit(X[:20], y[:20]).partial_fit(X[20:], y[20:])
    assert model.gamma_ == pytest.approx(1 / (3 * X[:20].var()), rel=ROUNDING)


def test_gamma_scale_uses_the_weighted_variance():
    X, y = wave(40)
    weights = np.random.default_rng(1).uniform(0.1, 5, 40)
    model = OnlineSVR().fit(X, y, sample_weight=weights)
    assert model.gamma_ == pytest.approx(reference.scale_gamma(X, weights), rel=ROUNDING)


def test_a_model_that_starts_empty_estimates_gamma_at_powers_of_two_and_stays_exact():
    X, y = wave(70)
    model = OnlineSVR()
    model.learn_one(X[0], y[0])
    for learned in range(2, 71):
        model.learn_one(X[learned - 1], y[learned - 1])
        seen = 2 ** int(np.log2(learned))
        assert model.gamma_ == pytest.approx(reference.scale_gamma(X[:seen]), rel=ROUNDING)
        assert_optimal(model, X, y)


def test_gamma_is_estimated_for_the_last_time_at_1024_rows():
    X, y = wave(2100)
    model = OnlineSVR(window=30)
    model.stream(X, y)
    assert model.gamma_ == pytest.approx(reference.scale_gamma(X[994:1024]), rel=ROUNDING)
    assert_optimal(model, X, y)


@pytest.mark.parametrize(
    "parameters", [{"C": 0.0}, {"C": np.nan}, {"epsilon": -0.1}, {"degree": -1}]
)
def test_a_bad_parameter_is_refused_by_name(parameters):
    (name,) = parameters
    with pytest.raises(ValueError, match=name):
        OnlineSVR(kernel="poly", **parameters).fit(*wave(10))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("method", ["fit", "partial_fit", "stream"])
def test_one_bad_target_refuses_the_whole_batch(method, bad):
    model, twin = OnlineSVR().fit(*wave(20)), OnlineSVR().fit(*wave(20))
    X, y = wave(10, seed=1)
    y[7] = bad
    with pytest.raises(ValueError, match=r"(?i)nan|inf|finite"):
        getattr(model, method)(X, y)
    assert_identical(model, twin)


@pytest.mark.parametrize("weight", [-1.0, np.nan, np.inf])
def test_a_bad_weight_is_refused(weight):
    model, twin = OnlineSVR().fit(*wave(20)), OnlineSVR().fit(*wave(20))
    with pytest.raises(ValueError, match="weight"):
        model.learn_one([0, 0, 0], 1.0, weight=weight)
    with pytest.raises(ValueError, match="weight"):
        model.partial_fit(*wave(3), sample_weight=[1.0, 1.0, weight])
    assert_identical(model, twin)
