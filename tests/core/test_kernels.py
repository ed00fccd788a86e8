"""The vectorised exponential and the kernels built on it, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_array_max_ulp

from streamsvm.core import kernels
from tests.models.samples import cloud, every_kernel
from tests.reference import Kernel

# The 2 ulp that `decay` promises, and 1 for NumPy's own exponential.
ULP = 3


def decayed(values, gamma=1.0, origin=0.0):
    values = np.array(values, float)
    kernels.decay(values, gamma, origin)
    return values


def matrix(kernel, X):
    return kernels.matrix(kernels.Kernel(kernels.NAMES.index(kernel.kernel), *kernel[1:]), X, X)


@pytest.mark.parametrize(
    "values",
    [
        np.linspace(0, 699.99, 200_001),
        np.geomspace(1e-300, 1, 10_001),
        # The series is least exact halfway between powers of two.
        (np.arange(1000) + 0.5) * np.log(2),
    ],
    ids=["whole range", "near zero", "ends of the series"],
)
def test_decay_is_the_exponential_to_a_few_ulp(values):
    assert_array_max_ulp(decayed(values), np.exp(-values), ULP)


def test_decay_scales_by_gamma_from_its_origin():
    values = 1e6 + np.linspace(0, 50, 1001)
    assert_array_max_ulp(decayed(values, 0.25, 1e6), np.exp(-0.25 * (values - 1e6)), ULP)


def test_decay_is_exactly_one_at_the_origin_and_zero_far_from_it():
    assert_array_equal(decayed([0, 701, 1e300, np.inf]), [1, 0, 0, 0])


def test_decay_gives_the_same_bits_wherever_a_value_stands():
    values = np.random.default_rng(0).uniform(0, 30, 101)
    assert_array_equal(decayed(values), [decayed([value])[0] for value in values])


@every_kernel
@pytest.mark.parametrize("features", [1, 4, 7])
def test_a_kernel_matrix_equals_its_formula_and_is_symmetric_bit_for_bit(kernel, features):
    X = cloud(37, features)
    K = matrix(kernel, X)
    # A few roundings of the largest term of a sum.
    assert_allclose(K, kernel(X, X), rtol=0, atol=1e-14 * K.max())
    assert_array_equal(K, K.T)


@pytest.mark.parametrize("degree", range(10))
def test_the_poly_kernel_takes_any_degree(degree):
    kernel, X = Kernel("poly", 0.3, degree, 0.5), cloud(10)
    K = kernel(X, X)
    assert_allclose(matrix(kernel, X), K, rtol=0, atol=1e-14 * K.max())
