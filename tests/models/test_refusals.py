"""A call that is refused says what to do, and leaves the model as it was."""

import copy
import tracemalloc
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from streamsvm import ORLSSVDD, OnlineOneClassSVM, OnlineSVR
from streamsvm.core.qp.solver import QPSolver
from streamsvm.core.svdd.solver import SVDDSolver
from tests.models.samples import POLY, cloud, wave
from tests.models.svr_checks import SAME_PREDICTION

X, Y = wave(20)
# Finite, and so past validation, but beyond what a cubic kernel can solve for.
HUGE = np.array([1e5, -2e5, 3e5])
SPOILED = np.vstack([cloud(7, seed=1), HUGE, HUGE + 1, cloud(2, seed=2)])
SPOILED_Y = np.linspace(-1, 1, len(SPOILED))


def full(estimator):
    """Return a model with a full window, where a careless update drops a row first."""
    return estimator(**POLY._asdict(), window=20).fit(X, Y)


def assert_refused(model, call, match, error=ValueError):
    before = copy.deepcopy(model.export())
    with pytest.raises(error, match=match):
        call(model)
    assert_equal(model.export(), before)


@pytest.mark.parametrize(
    ("call", "match"),
    [
        (lambda m: m.update(3, x=[0, np.nan, 0], y=1.0), "NaN"),
        (lambda m: m.update(3, x=[0, 0]), "3 features"),
        (lambda m: m.update(3, x=[0, 0, 0], y=np.inf), "y must"),
        (lambda m: m.update(3, y=1.0, weight=-1), "weight"),
        (lambda m: m.learn_one(X[0], "high"), "y must"),
        (lambda m: m.partial_fit(X[:3], Y[:3], [1, 1, -1]), "row 2"),
        (lambda m: m.partial_fit(X[:3], Y[:3], [1, np.nan, 1]), "row 1"),
        (lambda m: m.partial_fit(X[:3], Y[:3], [1, 1]), "sample_weight"),
        (lambda m: m.partial_fit(X[:3], Y[:2]), "inconsistent"),
        (lambda m: m.fit(X[:, :2], Y, np.zeros(20)), "weight"),
        (lambda m: m.fit(SPOILED, SPOILED_Y), "scaling"),
        (lambda m: m.stream(SPOILED, SPOILED_Y), "scaling"),
        (lambda m: m.retune(C=5.0, epsilon=-1.0), "epsilon"),
        *((lambda m, tau=tau: m.retune(quantile=tau), "quantile") for tau in (0, 1, 90, np.nan)),
    ],
)
def test_a_refused_call_leaves_the_regressor_unchanged(call, match):
    assert_refused(full(OnlineSVR), call, match)


@pytest.mark.parametrize(
    ("call", "match"),
    [
        (lambda d: d.fit(SPOILED), "scaling"),
        (lambda d: d.stream(SPOILED), "scaling"),
        (lambda d: d.learn_one(HUGE), "scaling"),
        (lambda d: d.trace(HUGE), "scaling"),
        (lambda d: d.retune(C=5.0, nu=-1.0), "nu"),
    ],
)
def test_a_refused_call_leaves_the_detector_unchanged(call, match):
    assert_refused(full(ORLSSVDD), call, match)


@pytest.mark.parametrize(
    ("call", "match"),
    [
        *((lambda d, nu=nu: d.retune(nu=nu), "nu must") for nu in (0, 1e-13, 1.01, np.nan, "auto")),
        (lambda d: d.update(3, x=[0, np.nan, 0]), "NaN"),
        (lambda d: d.update(3, weight=-1), "weight"),
        (lambda d: d.partial_fit(X[:3], sample_weight=[1, 1, -1]), "row 2"),
        (lambda d: d.fit(X, sample_weight=np.zeros(20)), "weight"),
        (lambda d: d.fit(SPOILED), "scaling.*rbf"),
        (lambda d: d.stream(SPOILED), "scaling.*rbf"),
    ],
)
def test_a_refused_call_leaves_the_one_class_model_unchanged(call, match):
    assert_refused(full(OnlineOneClassSVM), call, match)


@pytest.mark.parametrize("estimator", [OnlineSVR, ORLSSVDD])
@pytest.mark.parametrize(
    ("change", "match"),
    [
        ({"window": 5, "kernel": "sigmoid"}, "semi-definite"),
        ({"window": 5, "colour": 1}, "colour"),
        ({"window": 15, "gamma": 1e9}, "scaling"),
    ],
)
def test_a_refused_retune_keeps_the_parameters_and_the_rows(estimator, change, match):
    assert_refused(full(estimator), lambda model: model.retune(**change), match)


@pytest.mark.parametrize("method", ["stream", "partial_fit"])
def test_a_weight_that_swamps_a_bounded_kernel_takes_back_the_rows_before_it(method):
    model = OnlineSVR(gamma=0.5, window=20).fit(X, Y)
    rows, targets, weights = X[[0, 1, 1]], [0.0, -1.0, 1.0], [1.0, 1e14, 1e14]
    assert_refused(model, lambda m: getattr(m, method)(rows, targets, weights), "scaling")


@pytest.mark.parametrize("estimator", [OnlineSVR, OnlineOneClassSVM, ORLSSVDD])
def test_rows_that_cannot_be_refused_cost_no_copy_of_the_model(estimator, monkeypatch):
    model = estimator(gamma=0.5, window=20).fit(X, Y)
    for solver in QPSolver, SVDDSolver:
        monkeypatch.setattr(solver, "__getstate__", lambda _: pytest.fail("It was copied."))
    model.partial_fit(X[:3], Y[:3]).forget([3, 4])
    assert model.ids_.tolist() == list(range(5, 23))


def test_updating_an_unknown_id_is_a_key_error():
    assert_refused(full(OnlineSVR), lambda model: model.update(20, y=1.0), "20", KeyError)


@pytest.mark.parametrize(
    "call",
    [lambda m: m.learn_one(HUGE, 1.0), lambda m: m.update(3, x=HUGE), lambda m: m.trace(HUGE, 1.0)],
    ids=["learn_one", "update", "trace"],
)
def test_a_row_refused_halfway_through_its_update_is_undone(call):
    model, twin = full(OnlineSVR), full(OnlineSVR)
    with pytest.raises(ValueError, match="scaling"):
        call(model)
    for name in ("ids_", "X_", "y_", "sample_weight_", "sets_"):
        assert_array_equal(getattr(model, name), getattr(twin, name), err_msg=name)
    later = wave(30, seed=3)
    assert_allclose(model.stream(*later), twin.stream(*later), rtol=0, atol=SAME_PREDICTION)
    assert_array_equal(model.ids_, twin.ids_)


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=20e6))


@pytest.mark.usefixtures("little_memory")
@pytest.mark.parametrize(
    ("estimator", "method", "rows"),
    [(OnlineSVR, "fit", 200_000), (ORLSSVDD, "fit", 4000), (ORLSSVDD, "partial_fit", 4000)],
)
def test_a_model_too_large_for_memory_is_refused_before_it_is_allocated(estimator, method, rows):
    model, data = estimator(gamma=0.5).fit(X, Y), wave(rows)
    tracemalloc.start()
    try:
        assert_refused(model, lambda model: getattr(model, method)(*data), "GB.*`window`")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < psutil.virtual_memory().available
    assert len(getattr(model.retune(window=50), method)(*data).ids_) == 50


@pytest.mark.parametrize("estimator", [OnlineSVR, ORLSSVDD])
def test_more_rows_than_any_model_holds_are_refused(estimator):
    rows = np.zeros((2**20 + 1, 1))
    model = estimator(gamma=0.5).fit(X, Y)
    assert_refused(model, lambda model: model.fit(rows, rows[:, 0]), "1,048,576 rows.*`window`")
