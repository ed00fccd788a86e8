"""Quantile regression equals the reference solver, and splits its rows as it promises."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamsvm import OnlineSVR
from tests import reference
from tests.models.samples import RBF, cloud, every_kernel, wave
from tests.models.svr_checks import OPTIMAL, SAME_PREDICTION

(X, Y), PROBE = wave(60), cloud(20, seed=1)
WEIGHTS = np.resize([1.0, 0.2, 3.0, 0.0], 60)


def regressor(tau, kernel=RBF, epsilon=0.0):
    return OnlineSVR(**kernel._asdict(), C=2.0, epsilon=epsilon, quantile=tau)


def assert_alike(model, other):
    assert_allclose(model.predict(PROBE), other.predict(PROBE), rtol=0, atol=SAME_PREDICTION)


@every_kernel
@pytest.mark.parametrize("tau", [0.05, 0.5, 0.9])
@pytest.mark.parametrize("epsilon", [0.0, 0.1])
def test_it_equals_the_reference_solver(kernel, tau, epsilon):
    box = reference.Box(2 * (tau - 1) * WEIGHTS, 2 * tau * WEIGHTS)
    theta, b = reference.solve_svr(kernel(X, X), Y, box, epsilon)
    for method in (OnlineSVR.fit, OnlineSVR.partial_fit):
        model = method(regressor(tau, kernel, epsilon), X, Y, WEIGHTS)
        assert_allclose(model.predict(PROBE), kernel(PROBE, X) @ theta + b, rtol=0, atol=OPTIMAL)


@pytest.mark.parametrize("tau", [0.01, 0.25, 0.9])
def test_the_curve_splits_the_rows_at_the_quantile(tau):
    residuals = Y - regressor(tau).partial_fit(X, Y).predict(X)
    assert (residuals < -OPTIMAL).mean() <= tau <= (residuals <= OPTIMAL).mean()


@pytest.mark.parametrize("gone", [[7], range(0, 60, 7), range(50)])
def test_to_forget_is_never_to_have_seen(gone):
    fresh = regressor(0.8).fit(np.delete(X, gone, 0), np.delete(Y, gone))
    assert_alike(regressor(0.8).partial_fit(X, Y).forget(gone), fresh)


@pytest.mark.parametrize(("old", "new"), [(None, 0.9), (0.9, None), (0.1, 0.7)])
def test_a_retuned_quantile_equals_a_fresh_fit_and_keeps_the_weights(old, new):
    model = regressor(old).fit(X, Y, WEIGHTS).retune(quantile=new)
    assert_alike(model, regressor(new).fit(X, Y, WEIGHTS))
    assert_allclose(model.sample_weight_, WEIGHTS)


def test_leave_one_out_equals_a_fit_without_each_row():
    fits = (regressor(0.8).fit(X, Y, kept) for kept in 1 - np.eye(60))
    expected = [fit.predict_one(x) for x, fit in zip(X, fits, strict=True)]
    model = regressor(0.8).fit(X, Y)
    before = model.theta_
    assert_allclose(model.leave_one_out(), expected, rtol=0, atol=SAME_PREDICTION)
    assert_array_equal(model.theta_, before)
