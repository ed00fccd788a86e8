"""With a number for nu, ORLSSVDD is the method, step for step."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamsvm import ORLSSVDD
from tests import reference
from tests.models.samples import LINEAR, POLY, RBF, cloud, every_kernel, for_kernels

# Rounding of 1e-16, times a condition number of H up to 1e3, over a few hundred updates.
SAME = 1e-10
# With three or four rows H is so well conditioned that only a few roundings remain.
IDENTITY = 1e-14

A, B = np.sqrt(-np.log(0.4)), np.sqrt(np.log(2))
EXAMPLE = np.array([[0, 0], [A, 0], [A, B]])
EXAMPLE_KERNEL = reference.Kernel("rbf", gamma=1.0)
# u, C, h, s, the three alphas, z and u_next, for each iteration of the third row.
LEDGER = """
-1.000000 1.000000 1.500000 1.330144 0.372340 0.276596 0.351064 0.017730 -0.993732
-0.993732 0.993732 1.503154 1.333297 0.372576 0.277007 0.350417 0.018557 -0.993136
-0.993136 0.993136 1.503456 1.333599 0.372598 0.277047 0.350355 0.018636 -0.993078
-0.993078 0.993078 1.503485 1.333629 0.372600 0.277050 0.350349 0.018644 -0.993072
-0.993072 0.993072 1.503488 1.333632 0.372600 0.277051 0.350349 0.018645 -0.993071
"""
fourth_points = pytest.mark.parametrize("x4", [(0.3, 0.6), (2.0, -1.0), (0.0, 0.0)])


def example(rows):
    return ORLSSVDD(gamma=1.0, C=1.0, nu=20.0, tol=1e-6).fit(rows)


def numbers(record):
    return [record.u, record.C, record.h, record.s, *record.alpha, record.z, record.u_next]


def printed(ledger):
    return [" ".join(f"{value:.6f}" for value in numbers(record)) for record in ledger]


def assert_matches_direct_solve(model, kernel, X, atol=SAME):
    """Compare with a direct solve on the stored weights; row i of X has the id i."""
    direct = reference.Description(kernel, X[model.ids_], model.weights_, model.C)
    assert_array_equal(model.X_, direct.X)
    assert_allclose(model.H_, direct.H, rtol=IDENTITY, atol=IDENTITY)
    assert_allclose(model.H_inv_, direct.H_inv, rtol=0, atol=atol)
    assert_allclose(model.alpha_, direct.alpha, rtol=0, atol=atol)
    # A squared distance is a difference of terms of size 1/(1ᵀH⁻¹1), and keeps their rounding.
    # That size reaches 5e5 when only rows of the least weight, 1e-6, remain.
    rounding = {"rtol": atol, "atol": atol + IDENTITY / direct.H_inv.sum()}
    assert_allclose(model.radius2_, direct.radius2, **rounding)
    assert_allclose(model.distance2(X[:20]), direct.distance2(X[:20]), **rounding)


def test_the_worked_example_comes_out_to_six_decimals_in_five_iterations():
    model = example(EXAMPLE[:2])
    assert_allclose(model.alpha_, [0.5, 0.5], rtol=0, atol=IDENTITY)
    assert_array_equal(model.weights_, [1.0, 1.0])
    ledger = model.trace(EXAMPLE[2])
    assert printed(ledger) == LEDGER.strip().splitlines()
    assert f"{abs(ledger[-1].u_next - ledger[-1].u):.2e}" == "5.63e-07"
    assert model.weights_[2] == -ledger[-1].u


def test_the_reference_reproduces_the_worked_example():
    method = reference.StepwiseORLS(EXAMPLE_KERNEL)
    ledgers = [method.learn(x) for x in EXAMPLE]
    assert printed(ledgers[2]) == LEDGER.strip().splitlines()


@fourth_points
def test_adding_a_fourth_point_equals_a_four_point_fit(x4):
    X = np.vstack([EXAMPLE, x4])
    model, fitted = example(EXAMPLE), example(X)
    model.learn_one(x4)
    for name in ("weights_", "alpha_", "H_inv_"):
        assert_allclose(getattr(model, name), getattr(fitted, name), rtol=0, atol=IDENTITY)
    assert_matches_direct_solve(model, EXAMPLE_KERNEL, X, IDENTITY)


@fourth_points
def test_removing_the_fourth_point_restores_the_three_point_inverse(x4):
    model, before = example(EXAMPLE), example(EXAMPLE)
    model.forget(model.learn_one(x4))
    assert_allclose(model.H_inv_, before.H_inv_, rtol=0, atol=IDENTITY)
    assert_allclose(model.alpha_, before.alpha_, rtol=0, atol=IDENTITY)


@fourth_points
def test_removing_the_first_point_equals_direct_inversion_on_the_rest(x4):
    X = np.vstack([EXAMPLE, x4])
    model = example(X)
    model.forget(0)
    assert_array_equal(model.ids_, [1, 2, 3])
    assert_matches_direct_solve(model, EXAMPLE_KERNEL, X, IDENTITY)


@every_kernel
@pytest.mark.parametrize("window", [None, 1, 2, 12])
def test_every_iteration_equals_the_method_written_in_numpy(kernel, window):
    X = 0.7 * cloud(40)
    model = ORLSSVDD(**kernel._asdict(), C=2.0, nu=3.0, window=window)
    method = reference.StepwiseORLS(kernel, C=2.0, nu=3.0, window=window)
    for x in X:
        ledger, expected = model.trace(x), method.learn(x)
        assert len(ledger) == len(expected)
        for record, step in zip(ledger, expected, strict=True):
            # A weight is exp(-nu z^2), which multiplies an error in z by 2 nu z.
            assert_allclose(numbers(record), numbers(step), rtol=100 * SAME, atol=SAME)
    assert_matches_direct_solve(model, kernel, X)


@every_kernel
@pytest.mark.parametrize("call", ["fit", "partial_fit", "stream"])
@pytest.mark.parametrize("window", [None, 15])
def test_a_batch_is_weighed_row_by_row_in_order(kernel, call, window):
    X = 0.7 * cloud(45)
    model = ORLSSVDD(**kernel._asdict(), nu=3.0, window=window)
    getattr(model, call)(X)
    method = reference.StepwiseORLS(kernel, nu=3.0, window=window)
    for x in X:
        method.learn(x)
    assert_array_equal(model.ids_, np.arange(45)[-(window or 45) :])
    assert_allclose(model.weights_, method.weights, rtol=0, atol=SAME)
    assert_matches_direct_solve(model, kernel, X)


@every_kernel
def test_forgetting_any_row_leaves_the_other_weights_frozen(kernel):
    X = cloud(30)
    model = ORLSSVDD(**kernel._asdict(), nu=3.0).fit(X)
    weights = model.weights_
    for row in np.random.default_rng(1).permutation(30)[:-1]:
        model.forget(row)
        assert row not in model.ids_
        assert_array_equal(model.weights_, weights[model.ids_])
        assert_matches_direct_solve(model, kernel, X)


@every_kernel
def test_a_window_with_forgotten_rows_refills_before_it_drops_the_oldest(kernel):
    X, rng = cloud(120), np.random.default_rng(1)
    model, ids = ORLSSVDD(**kernel._asdict(), nu=3.0, window=15), []
    for x in X:
        ids = [*ids, model.learn_one(x)][-15:]
        if len(ids) > 1 and rng.random() < 0.3:
            model.forget(ids.pop(rng.integers(len(ids))))
        assert_array_equal(model.ids_, ids)
        assert_matches_direct_solve(model, kernel, X)


@every_kernel
def test_nu_of_zero_is_plain_least_squares_svdd(kernel):
    X = cloud(40)
    model = ORLSSVDD(**kernel._asdict(), C=0.5, nu=0).fit(X)
    assert_array_equal(model.weights_, np.ones(40))
    assert_matches_direct_solve(model, kernel, X)


def test_a_linear_kernel_measures_plain_distance_to_the_weighted_mean():
    X = cloud(30) + np.array([3.0, 0.0, -1.0])
    model = ORLSSVDD(kernel="linear", nu=1.0).fit(X)
    expected = ((X - model.alpha_ @ X) ** 2).sum(axis=1)
    assert_allclose(model.distance2(X), expected, rtol=0, atol=SAME)


def test_an_iteration_that_cycles_is_stopped_and_leaves_an_exact_model():
    X = 0.7 * cloud(49)  # the last row's weight alternates between 0.46 and 0.75
    model = ORLSSVDD(**POLY._asdict(), nu=3.0, window=15).fit(X[:48])
    ledger = model.trace(X[48])
    assert model.weights_[-1] == -ledger[-1].u
    assert 0.46 < model.weights_[-1] < 0.76
    assert_matches_direct_solve(model, POLY, X)


def test_weights_have_a_floor():
    model = ORLSSVDD(**RBF._asdict(), nu=1e6).fit(np.zeros((10, 3)))
    model.learn_one([9.0, 9.0, 9.0])
    assert model.weights_[-1] == pytest.approx(reference.WEIGHT_FLOOR)


def test_the_inverse_does_not_drift_over_a_long_stream():
    X = cloud(20_000)
    model = ORLSSVDD(**RBF._asdict(), nu=20.0, window=40)
    model.stream(X)
    assert_matches_direct_solve(model, RBF, X)


@for_kernels(LINEAR, POLY)
@pytest.mark.parametrize("scale", [10.0, 1e3, 1e6])
def test_large_features_keep_a_true_inverse_or_are_refused_for_their_scale(kernel, scale):
    model = ORLSSVDD(**kernel._asdict(), nu=0, window=40)
    try:
        model.stream(scale * cloud(3000))
    except ValueError as error:
        refusal = str(error)
    else:
        # One column is checked against 1e-6; the worst of 40 may be some times that.
        assert np.abs(model.H_ @ model.H_inv_ - np.eye(40)).max() < 1e-5
        return
    assert "scal" in refusal.lower()
