"""OnlineSVC equals LIBSVM, whatever its labels and however its classes come and go."""

import copy
import itertools
import pickle

import numba
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVC

from streamsvm import OnlineSVC, load
from streamsvm.core.qp.solver import QPSolver
from streamsvm.errors import InputError
from streamsvm.models.pairs import Pairs
from tests.models.samples import cloud
from tests.models.test_runtime import interrupted_at

# LIBSVM keeps kernel values in float32, so even at a tight tolerance it is only this exact.
LIBSVM = 1e-4
PROBE = cloud(40, seed=9)
CLASS_WEIGHTS = [None, "balanced", {0: 3.0, 1: 0.5}]


def blobs(n, classes, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % (classes + 1) % classes)
    return rng.normal(size=(n, 3)) + np.c_[np.cos(2 * y), np.sin(2 * y), 0 * y], y


def assert_fresh(model):
    fresh = OnlineSVC(**model.get_params() | {"gamma": model.gamma_})
    fresh.fit(model.X_, model.y_, model.sample_weight_)
    assert_array_equal(model.classes_, fresh.classes_)
    assert_allclose(model.decision_function(PROBE), fresh.decision_function(PROBE), atol=1e-7)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("class_weight", CLASS_WEIGHTS)
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_answers_and_attributes_are_those_of_svc(classes, class_weight, kernel, method):
    X, y = blobs(90, classes)
    weights = np.resize([1.0, 0.2, 3.0], 90)
    shared = {"kernel": kernel, "gamma": 0.5, "class_weight": class_weight}
    ours = getattr(OnlineSVC(**shared, window=60), method)(X, y, sample_weight=weights)
    theirs = SVC(**shared, tol=1e-9).fit(X[30:], y[30:], weights[30:])
    assert_array_equal(ours.predict(PROBE), theirs.predict(PROBE))
    assert [ours.predict_one(x) for x in PROBE] == theirs.predict(PROBE).tolist()
    assert_allclose(ours.decision_function(PROBE), theirs.decision_function(PROBE), atol=LIBSVM)
    for name in ("classes_", "class_weight_", "support_", "n_support_", "support_vectors_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-12)
    for name in ("dual_coef_", "intercept_", *["coef_"] * (kernel == "linear")):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=LIBSVM)


def test_the_default_gamma_ignores_class_weights_as_in_svc():
    X, y = blobs(60, 3)
    ours, theirs = OnlineSVC(class_weight="balanced"), SVC(class_weight="balanced", tol=1e-9)
    answers = [model.fit(X, y).decision_function(PROBE) for model in (ours, theirs)]
    assert_allclose(*answers, atol=LIBSVM)


@pytest.mark.parametrize("classes", [2, 3])
def test_ties_are_broken_as_in_svc(classes):
    X, y = np.ones((classes, 1)), np.arange(classes)
    model, expected = OnlineSVC().partial_fit(X, y), SVC().fit(X, y).predict(X)
    assert_array_equal(model.predict(X), expected)
    assert model.predict_one(X[0]) == expected[0]


@pytest.mark.parametrize("names", [["1", "é\n"], [False, True], [-7, 2**60], [0.0, 3.0]])
def test_labels_and_their_weights_keep_their_type_in_files_and_pickles(names, tmp_path):
    X, y = blobs(40, 2)
    y = np.array(names)[y]
    model = OnlineSVC(class_weight={y[0]: 2.0}, window=20).partial_fit(X[:30], y[:30])
    model.save(tmp_path / "model")
    twins = load(tmp_path / "model"), pickle.loads(pickle.dumps(model))
    expected = model.stream(X[30:], y[30:])
    for twin in twins:
        assert twin.get_params() == model.get_params()
        assert type(twin.predict_one(X[0])) is type(names[0])
        assert_array_equal(twin.stream(X[30:], y[30:]), expected, strict=True)
        assert_array_equal(twin.theta_, model.theta_)
        assert twin.classes_.dtype == y.dtype


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("class_weight", CLASS_WEIGHTS)
def test_a_stream_predicts_each_row_before_it_learns_it(classes, class_weight):
    X, y = blobs(50, classes)
    streamed, stepped = (OnlineSVC(class_weight=class_weight, window=4) for _ in range(2))
    expected = []
    for x, label in zip(X, y, strict=True):
        expected.append(stepped.predict_one(x) if expected else None)
        stepped.learn_one(x, label)
    assert streamed.stream(X, y).tolist() == expected


def test_two_classes_stream_in_one_call_to_the_solver(monkeypatch):
    X, y = blobs(60, 2)
    model = OnlineSVC(window=3).fit(X[:1], y[:1])
    monkeypatch.delattr(QPSolver, "learn_one")
    assert len(model.stream(X, y)) == 60
    assert_fresh(model)


def test_classes_come_and_go_with_their_rows():
    model = OnlineSVC(window=3, class_weight={"c": 2.0})
    seen = []
    for x, label in zip(cloud(6), "bacccc", strict=True):
        model.learn_one(x, label)
        seen.append("".join(model.classes_))
        assert_fresh(model)
    assert seen == ["b", "ab", "abc", "ac", "c", "c"]
    assert set(model.predict(PROBE)) == {"c"}
    assert model.update(4, y="z").classes_.tolist() == ["c", "z"]
    assert model.forget([3, 5]).predict_one(PROBE[0]) == "z"
    with pytest.raises(NotFittedError):
        model.forget(4).predict_one(PROBE[0])


def test_a_class_without_rows_or_weight_has_a_column_and_is_never_predicted():
    X, y = blobs(40, 3)
    model = OnlineSVC(gamma=0.5).partial_fit(X, y, [-1, 0, 7], sample_weight=y != 1)
    assert model.classes_.tolist() == [-1, 0, 1, 2, 7]
    assert model.decision_function(PROBE).shape == (40, 5)
    without = OnlineSVC(gamma=0.5).fit(X[y != 1], y[y != 1])
    assert_array_equal(model.predict(PROBE), without.predict(PROBE))
    assert [model.predict_one(x) for x in PROBE] == without.predict(PROBE).tolist()
    assert model.fit(X, y).classes_.tolist() == [0, 1, 2]


def test_class_weights_changed_in_place_apply_from_the_next_row():
    model = OnlineSVC(class_weight={0: 2.0}).fit(*blobs(30, 2))
    model.class_weight[0] = 0.1
    model.learn_one(PROBE[0], 1)
    assert_array_equal(model.class_weight_, [0.1, 1.0])
    assert_fresh(model)


@pytest.mark.parametrize("class_weight", CLASS_WEIGHTS)
def test_leave_one_out_equals_a_fit_without_each_row(class_weight):
    X, y = blobs(24, 3)
    y[5] = 9
    model = OnlineSVC(gamma=0.5, C=0.5, class_weight=class_weight)
    expected = [
        model.fit(np.delete(X, i, 0), np.delete(y, i)).predict_one(X[i]) for i in range(len(y))
    ]
    assert model.fit(X, y).leave_one_out().tolist() == expected
    assert model.fit(X[:1], y[:1]).leave_one_out().tolist() == [None]


@pytest.mark.parametrize("class_weight", CLASS_WEIGHTS)
@pytest.mark.parametrize("label", [1, 5])
def test_a_trace_ends_at_the_solution_of_each_pair(class_weight, label):
    model = OnlineSVC(class_weight=class_weight).fit(*blobs(30, 3))
    moves = model.trace([1.0, 0.0, 0.0], label)
    assert {move.pair for move in moves} == {
        tuple(sorted((label, other))) for other in range(3) if other != label
    }
    final = np.abs(model.theta_).sum(axis=1)
    for move in {move.pair: move for move in moves}.values():
        assert np.isclose(np.abs(move.theta).sum(), final).any()
    assert_fresh(model)
    assert "forgotten" in {move.joined for move in model.trace_forget(30)}
    assert_fresh(model)


@pytest.mark.parametrize("bad", [0.5, np.nan, None, "text", (1, 2), np.datetime64(1, "ns")])
def test_a_bad_label_is_refused_and_changes_nothing(bad):
    model = OnlineSVC(window=20).fit(*blobs(20, 2))
    twin = copy.deepcopy(model)
    for call in (
        lambda: model.learn_one(PROBE[0], bad),
        lambda: model.trace(PROBE[0], bad),
        lambda: model.stream(PROBE[:3], [2, 1, bad]),
        lambda: model.fit(PROBE[:3], [2, 1, bad]),
        lambda: model.partial_fit(PROBE[:1], [1], classes=[5, bad]),
    ):
        with pytest.raises(InputError, match=r"text"):
            call()
        assert_array_equal(model.ids_, twin.ids_)
        assert_allclose(model.theta_, twin.theta_, atol=1e-9)


def test_a_refused_trace_leaves_no_new_class():
    model = OnlineSVC().fit(*blobs(20, 2))
    with pytest.raises(InputError, match="weight"):
        model.trace(PROBE[0], 7, weight=-1)
    assert model.classes_.tolist() == [0, 1]


@pytest.mark.parametrize("bad", ["even", {0: -1.0}, {0: "much"}, {"0": 2.0}, [1.0, 2.0]])
def test_bad_class_weights_are_refused_by_name(bad):
    with pytest.raises(InputError, match="class_weight"):
        OnlineSVC(class_weight=bad).learn_one([1.0], 0)


@pytest.mark.parametrize("failure", [InputError, KeyboardInterrupt])
@pytest.mark.parametrize("operation", ["learn", "update", "forget"])
def test_a_failure_in_a_later_pair_undoes_the_earlier_ones(failure, operation, monkeypatch):
    model = OnlineSVC(window=30).fit(*blobs(30, 3))
    twin, run, calls = copy.deepcopy(model), QPSolver._run, []

    def failing(*arguments, **options):
        calls.append(None)
        if len(calls) == 2:
            raise failure("stop")
        run(*arguments, **options)

    monkeypatch.setattr(QPSolver, "_run", failing)
    change = {
        "learn": lambda: model.learn_one(PROBE[0], 8),
        "update": lambda: model.update(3, PROBE[0], 1),
        "forget": lambda: model.forget(3),
    }
    with pytest.raises(failure):
        change[operation]()
    assert_array_equal(model.ids_, twin.ids_)
    assert_allclose(model.theta_, twin.theta_, atol=1e-8)
    assert model.learn_one(PROBE[1], 0) == 30


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="only compiled updates are indivisible")
@pytest.mark.parametrize("labels", [[1, 1], [2]])
def test_ctrl_c_at_any_moment_leaves_an_exact_model_that_learns_on(labels):
    X = cloud(len(labels), seed=3)
    start = OnlineSVC(window=3).fit(cloud(3), [0, 1, 1])
    copy.deepcopy(start).stream(X, labels)  # compile before tracing
    for count in itertools.count():
        model = copy.deepcopy(start)
        if not interrupted_at(count, model.stream, X, labels):
            break
        following = model.ids_[-1] + 1
        assert model.learn_one(PROBE[0], 0) == following
        assert model.ids_.tolist() == [following - 2, following - 1, following]
        assert_fresh(model)
    assert count > 3


@pytest.mark.parametrize("classes", [2, 3])
def test_rows_whose_solution_would_be_noise_are_refused_whole(classes):
    X, y = blobs(30, classes)
    model = OnlineSVC(kernel="poly", gamma=1.0, window=30).fit(X, y)
    before = model.export()
    with pytest.raises(InputError, match="scaling"):
        model.stream(np.r_[X[:3], 1e4 * X[[3, 3]]], [*y[:3], 0, 1])
    np.testing.assert_equal(model.export(), before)


def test_the_summary_counts_the_rows_of_each_class():
    summary = OnlineSVC().fit(cloud(3), ["b", "a", "b"]).summary()
    assert summary["rows by class"] == {"a": 1, "b": 2}
    assert summary["optimality violation"] < 1e-9


@pytest.mark.parametrize(
    "y",
    [
        pd.Series([2**60, 2**60 + 1], dtype="Int64"),
        pd.Series([False, True], dtype="boolean"),
        pd.Series([False, True], dtype="category"),
        pl.Series(["a", "longer"], dtype=pl.Categorical),
        np.array([1, 2**63 + 1], np.uint64),
        np.array(["a", "a\0"], object),
    ],
)
def test_labels_come_back_as_they_were_given(y):
    X, given = np.eye(2), y.tolist() if isinstance(y, np.ndarray) else y.to_list()
    model = OnlineSVC().fit(X, y)
    for found in (model.classes_, model.predict(X), model.stream(X, y)):
        assert repr(found.tolist()) == repr(given)


@pytest.mark.parametrize(
    "y",
    [np.ma.array([1, 0], mask=[0, 1]), pd.Series([1, None], dtype="Int64"), pl.Series([1, None])],
)
def test_a_missing_label_is_refused_by_its_row(y):
    with pytest.raises(InputError, match=r"row 1.*leave out"):
        OnlineSVC().fit(np.eye(2), y)


def test_fit_refuses_class_weights_that_leave_nothing_to_learn():
    with pytest.raises(InputError, match="class_weight is zero"):
        OnlineSVC(class_weight={0: 0, 1: 0}).fit(*blobs(10, 2))


@pytest.mark.parametrize("classes", [None, [0, 1, 2, 5]])
def test_partial_fit_learns_one_row_without_copying_the_model(classes, monkeypatch):
    X, y = blobs(30, 3)
    weights = np.resize([1.0, 0.2, 3.0], 30)
    whole = OnlineSVC(window=9).partial_fit(X, y, classes, weights)
    model = OnlineSVC(window=9).partial_fit(X[:16], y[:16], classes, weights[:16])
    monkeypatch.setattr(Pairs, "__getstate__", lambda _: pytest.fail("The model was copied."))
    for i in range(16, 30):
        model.partial_fit(X[[i]], y[[i]], classes, weights[[i]])
    assert_array_equal(model.ids_, whole.ids_)
    assert_allclose(model.decision_function(PROBE), whole.decision_function(PROBE), atol=1e-8)
