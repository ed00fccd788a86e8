"""Retuning ORLSSVDD, or forgetting many rows, equals a direct solve on the frozen weights."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from streamsvm import ORLSSVDD
from tests.models.samples import cloud, every_kernel
from tests.models.sequences import SAME_AS_DIRECT, orls_error
from tests.reference import Kernel


def assert_exact(model, X):
    kernel = Kernel(model.kernel, model.gamma, model.degree, model.coef0)
    assert orls_error(model, kernel, X[model.ids_], model.C) <= SAME_AS_DIRECT


@pytest.mark.parametrize(
    "change",
    [
        {"C": 30.0},
        {"gamma": 0.05},
        {"degree": 2},
        {"coef0": 0.0},
        {"kernel": "laplacian"},
        {"nu": 0.0},
        {"tol": 1e-3},
        {"window": 15},
        {"window": None},
    ],
    ids=str,
)
def test_retuning_keeps_the_weights_and_holds_for_later_rows(change):
    X = cloud(60)
    model = ORLSSVDD(kernel="poly", gamma=0.3, coef0=1.0, nu=5.0, window=40).fit(X[:40])
    weights = model.weights_
    assert weights.min() < 0.9
    assert_array_equal(model.retune(**change).weights_, weights[-(model.window or 40) :])
    assert_exact(model, X)
    model.partial_fit(X[40:])
    assert_array_equal(model.ids_, np.arange(60)[-(model.window or 60) :])
    assert model.nu_ == model.nu
    assert_exact(model, X)


def test_a_new_c_holds_for_all_rows_after_partial_fit():
    X = cloud(30)
    model = ORLSSVDD(gamma=0.5).fit(X[:25]).set_params(C=20.0)
    assert_exact(model.partial_fit(X[25:]), X)


def test_a_higher_false_alarm_rate_flags_more_rows():
    model, later = ORLSSVDD().fit(cloud(200)), cloud(200, seed=1)
    before = model.predict(later)
    after = model.retune(false_alarm_rate=0.3).predict(later)
    assert (after <= before).all()
    assert after.sum() < before.sum()


@every_kernel
@pytest.mark.parametrize("count", [10, 79])
def test_forgetting_many_rows_keeps_the_weights_of_the_rest(kernel, count):
    X = cloud(80)
    model = ORLSSVDD(**kernel._asdict()).fit(X)
    weights, gone = model.weights_, np.random.default_rng(0).permutation(80)[:count]
    assert_array_equal(model.forget(gone).weights_, np.delete(weights, gone))
    assert_exact(model, X)
