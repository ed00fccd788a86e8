"""The one-class SVM equals LIBSVM and a fresh fit, whatever led to its rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import OneClassSVM

from streamsvm import OnlineOneClassSVM
from tests import reference
from tests.models.samples import LAPLACIAN, LINEAR, POLY, RBF, cloud, every_kernel, for_kernels
from tests.models.svr_checks import OPTIMAL, SAME_PREDICTION

# Away from the origin: a linear kernel finds no boundary in rows that surround it.
X, PROBE = cloud(60) + 1.5, 1.5 * cloud(30, seed=1) + 1.5
WEIGHTS = np.resize([1.0, 0.2, 3.0, 0.0], 60)


def detector(kernel=RBF, nu=0.25, **parameters):
    return OnlineOneClassSVM(**kernel._asdict(), nu=nu, **parameters)


def assert_alike(model, other, atol=SAME_PREDICTION):
    expected = other.decision_function(PROBE)
    assert_allclose(model.decision_function(PROBE), expected, rtol=0, atol=atol)


@for_kernels(RBF, POLY, LINEAR)
@pytest.mark.parametrize("nu", [0.03, 0.5, 0.93])
@pytest.mark.parametrize("weights", [np.ones(60), WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_it_equals_libsvm(kernel, nu, weights, method):
    ours = getattr(detector(kernel, nu), method)(X, sample_weight=weights)
    theirs = OneClassSVM(**kernel._asdict(), nu=nu, tol=1e-10).fit(X, sample_weight=weights)
    # LIBSVM keeps the kernel in single precision.
    close = 1e-6 * np.abs(theirs.score_samples(PROBE)).max()
    assert_alike(ours, theirs, close)
    assert_allclose(ours.score_samples(PROBE), theirs.score_samples(PROBE), rtol=0, atol=close)
    assert_allclose(ours.offset_, theirs.offset_, rtol=0, atol=close)


@for_kernels(RBF, LAPLACIAN)
def test_it_equals_the_reference_solver(kernel):
    box = reference.Box(0 * WEIGHTS, WEIGHTS, 0.25 * WEIGHTS.sum())
    theta, b = reference.solve_svr(kernel(X, X), np.zeros(60), box, 0.0)
    model = detector(kernel).partial_fit(X, sample_weight=WEIGHTS)
    assert_allclose(model.decision_function(PROBE), kernel(PROBE, X) @ theta + b, atol=OPTIMAL)
    assert_array_equal(model.sets_, reference.svr_sets(theta, box))
    assert_array_equal(model.sample_weight_, WEIGHTS)


@every_kernel
@pytest.mark.parametrize("gone", [[7], range(0, 60, 7), range(50), range(1, 60)])
def test_to_forget_is_never_to_have_seen(kernel, gone):
    model = detector(kernel).partial_fit(X).forget(gone)
    assert_alike(model, detector(kernel).fit(np.delete(X, gone, 0)))


@pytest.mark.parametrize("weight", [0.0, 1.0])
def test_one_far_row_does_not_blunt_an_unbounded_kernel(weight):
    model, far = detector(POLY).fit(X), [300.0, 300.0, 300.0]
    key = model.learn_one(far, weight)
    assert model.kkt_violation() < SAME_PREDICTION
    assert 12 <= (model.predict(X) == -1).sum() <= 15
    assert_alike(model.forget(key), detector(POLY).fit(X), 1e-5)


def test_stream_judges_each_row_by_the_window_before_it():
    expected = [
        detector().fit(X[max(t - 12, 0) : t]).decision_function(X[[t]])[0] for t in range(1, 60)
    ]
    assert_allclose(detector(window=12).stream(X), [np.nan, *expected], atol=SAME_PREDICTION)


@pytest.mark.parametrize("nu", [0.25, 1.0])
def test_leave_one_out_equals_a_fit_without_each_row(nu):
    others = 1 - np.eye(60)
    fits = (detector(nu=nu).fit(X, sample_weight=WEIGHTS * kept) for kept in others)
    expected = [fit.decision_function(X)[i] for i, fit in enumerate(fits)]
    found = detector(nu=nu).fit(X, sample_weight=WEIGHTS).leave_one_out()
    assert_allclose(found, expected, rtol=0, atol=SAME_PREDICTION)


def test_a_held_out_row_whose_twins_are_on_the_boundary_is_on_it_too():
    rows = np.tile(X[:3], (4, 1))
    assert detector(nu=0.1).fit(rows).leave_one_out().tolist() == [0.0] * 12


def test_an_update_equals_a_fit_on_the_corrected_rows():
    model = detector().fit(X).update(3, x=PROBE[0]).update(5, weight=4.0)
    rows, weights = X.copy(), np.ones(60)
    rows[3], weights[5] = PROBE[0], 4.0
    assert_alike(model, detector().fit(rows, sample_weight=weights))


@every_kernel
@pytest.mark.parametrize("nu", [1e-9, 0.1, 0.5, 1.0])
def test_every_answer_agrees_that_the_boundary_is_inside(kernel, nu):
    model = detector(kernel, nu).partial_fit(X)
    decisions, labels = model.decision_function(X), model.predict(X)
    scores = np.array([model.score_one(x) for x in X])
    assert (decisions[model.sets_ == "support"] == 0).all()
    assert_array_equal(np.sign(scores), -np.sign(decisions))
    assert_array_equal(labels, [model.predict_one(x) for x in X])
    assert_array_equal(labels == 1, decisions >= 0)
    assert_array_equal(labels == 1, model.score_samples(X) >= model.offset_)
    assert (labels == -1).mean() <= nu <= (decisions <= 0).mean()


def test_a_detector_of_one_row_finds_that_row_normal():
    model = OnlineOneClassSVM()
    model.learn_one([1.0, 2.0])
    assert model.predict([[1.0, 2.0], [4.0, 2.0]]).tolist() == [1, -1]


@pytest.mark.parametrize("scale", [2.0**-300, 2.0**-400])
def test_tiny_rows_have_the_same_boundary_under_the_linear_kernel(scale):
    X = 3 + np.random.default_rng(0).normal(size=(60, 3))
    usual = OnlineOneClassSVM(kernel="linear", nu=0.3).fit(X)
    tiny = OnlineOneClassSVM(kernel="linear", nu=0.3).fit(scale * X)
    assert_allclose(
        tiny.decision_function(scale * X) / scale**2,
        usual.decision_function(X),
        atol=SAME_PREDICTION,
    )
