"""The references are only worth comparing with if they are right, and can say no."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVR

from tests import reference
from tests.models.samples import RBF, cloud, every_kernel, wave


@every_kernel
def test_kernels_mean_what_they_mean_in_scikit_learn(kernel):
    A, B = cloud(5), cloud(7, seed=1)
    parameters = kernel._asdict()
    metric = parameters.pop("kernel")
    expected = pairwise_kernels(A, B, metric, filter_params=True, **parameters)
    assert_allclose(kernel(A, B), expected, rtol=1e-12)


@every_kernel
@pytest.mark.parametrize("C", [0.001, 1.0])
def test_svr_solve_agrees_with_libsvm(kernel, C):
    X, y = wave(60)
    K = kernel(X, X)
    theta, b = reference.solve_svr(K, y, C, 0.1)
    libsvm = SVR(kernel="precomputed", C=C, epsilon=0.1, tol=1e-9).fit(K, y)
    # LIBSVM keeps the kernel in single precision.
    assert_allclose(K @ theta + b, libsvm.predict(K), rtol=0, atol=1e-4)
    assert reference.svr_violation(K, y, C, 0.1, theta, b) < 1e-11


def test_svr_violation_measures_each_kind_of_breach():
    # With K = I, y = (1, -1) and epsilon = 0.1 the free optimum is theta = (0.9, -0.9).
    def violation(theta, b=0.0, C=1.0, y=(1.0, -1.0)):
        return reference.svr_violation(np.eye(2), np.array(y), C, 0.1, np.array(theta), b)

    assert violation([0.9, -0.9]) == pytest.approx(0)
    assert violation([0.5, -0.5], C=0.5) == pytest.approx(0)
    assert violation([0.9, -0.9], b=0.2) == pytest.approx(0.2)  # Support, off its margin
    assert violation([0.0, 0.0]) == pytest.approx(0.9)  # Remaining, outside the tube
    assert violation([1.0, -1.0]) == pytest.approx(0.1)  # Error, inside the tube
    assert violation([0.9, -0.9], C=0.6) == pytest.approx(0.3)  # past the bound
    assert violation([0.9, -0.4], y=(1.0, -0.5)) == pytest.approx(0.5)  # the sum
    assert np.isnan(violation([0.9, -0.9], b=np.nan))


def test_direct_description_satisfies_its_stationarity_condition():
    X, weights = cloud(15), np.linspace(0.1, 1, 15)
    description = reference.Description(RBF, X, weights, C=2.0)
    constant = description.distance2(X) - description.alpha / (2.0 * weights)
    assert np.ptp(constant) < 1e-13
    assert description.alpha.sum() == pytest.approx(1, abs=1e-13)
