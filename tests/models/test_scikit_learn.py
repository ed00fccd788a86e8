"""The models are ordinary scikit-learn estimators."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

from streamsvm import ORLSSVDD, OnlineOneClassSVM, OnlineSVC, OnlineSVR
from tests.models.samples import LINEAR, POLY, RBF, cloud, for_kernels, wave

# LIBSVM keeps kernel values in float32, so even at a tight tolerance it is only this exact.
LIBSVM = 1e-4
TIGHT = 1e-8

every_model = pytest.mark.parametrize("estimator", [OnlineSVR, OnlineOneClassSVM, ORLSSVDD])
both_frames = pytest.mark.parametrize("library", ["pandas", "polars"])


def answers(model, X):
    return model.predict(X) if isinstance(model, OnlineSVR) else model.decision_function(X)


@parametrize_with_checks(
    [OnlineSVR(), OnlineSVC(), ORLSSVDD(), OnlineOneClassSVM(), OnlineSVR(quantile=0.7)]
)
def test_every_estimator_check_passes(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # without it, one check skips itself
    check(estimator)


@for_kernels(RBF, POLY, LINEAR)
@pytest.mark.parametrize("weighted", [False, True])
def test_predictions_equal_those_of_svr(kernel, weighted):
    X, y = wave(80)
    weights = np.resize([1.0, 0.2, 3.0, 0.0], 80) if weighted else None
    ours = OnlineSVR(**kernel._asdict()).fit(X, y, weights)
    theirs = SVR(**kernel._asdict(), tol=TIGHT).fit(X, y, weights)
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=0, atol=LIBSVM)


@pytest.mark.parametrize("parameters", [{}, {"gamma": "auto"}, {"kernel": "poly"}, {"C": 1e-3}])
def test_it_replaces_svr_in_a_pipeline(parameters):
    X, y = wave(100)
    X = X * [1, 50, 0.01] + 7
    ours, theirs = (
        make_pipeline(StandardScaler(), model).fit(X[:80], y[:80]).predict(X[80:])
        for model in (OnlineSVR(**parameters), SVR(**parameters, tol=TIGHT))
    )
    assert_allclose(ours, theirs, rtol=0, atol=LIBSVM)


def test_a_grid_search_scores_and_chooses_as_with_svr():
    grid = {"C": [0.1, 3.0], "gamma": [0.1, 2.0]}
    ours, theirs = (
        GridSearchCV(model, grid, cv=3).fit(*wave(90)) for model in (OnlineSVR(), SVR(tol=TIGHT))
    )
    assert ours.best_params_ == theirs.best_params_
    scores = [search.cv_results_["mean_test_score"] for search in (ours, theirs)]
    assert_allclose(*scores, rtol=0, atol=LIBSVM)


def test_the_detector_is_searched_inside_a_pipeline():
    X, labels = cloud(120), np.ones(120)
    X[::20], labels[::20] = 6 * np.sign(X[::20]), -1
    pipeline = make_pipeline(StandardScaler(), ORLSSVDD())
    grid = {"orlssvdd__false_alarm_rate": [0.9, 0.05]}
    search = GridSearchCV(pipeline, grid, scoring="accuracy", cv=3).fit(X, labels)
    assert search.best_params_ == {"orlssvdd__false_alarm_rate": 0.05}
    assert_array_equal(search.predict([[0, 0, 0], [30, 0, 0]]), [1, -1])


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_several_outputs_are_each_a_model_of_their_own(method):
    X, y = wave(50)
    Y = np.column_stack([y, X[:, 1] ** 2])
    together = MultiOutputRegressor(OnlineSVR())
    getattr(together, method)(X, Y)
    apart = [getattr(OnlineSVR(), method)(X, column).predict(X) for column in Y.T]
    assert_array_equal(together.predict(X).T, apart)


@every_model
def test_a_clone_has_the_retuned_parameters_and_no_rows(estimator):
    model = estimator(window=30).fit(*wave(40)).retune(gamma=4.0)
    twin = clone(model)
    assert twin.get_params() == estimator(window=30, gamma=4.0).get_params()
    with pytest.raises(NotFittedError):
        twin.predict(cloud(2))


@every_model
def test_a_pickled_model_continues_bit_for_bit(estimator):
    model = estimator(window=30).partial_fit(*wave(50))
    twin = pickle.loads(pickle.dumps(model))
    for each in (model, twin):
        each.forget(40).partial_fit(*wave(25, seed=1))
    assert_array_equal(twin.ids_, model.ids_)
    assert_array_equal(answers(twin, cloud(9)), answers(model, cloud(9)))


@every_model
@both_frames
def test_a_frame_of_mixed_types_gives_the_answers_of_an_array(estimator, library):
    frames = pytest.importorskip(library)
    X, y = wave(40)
    columns = {"flow": X[:, 0], "count": np.round(X[:, 1]).astype(int), "on": X[:, 2] > 0}
    frame, X = frames.DataFrame(columns), np.column_stack(list(columns.values()))
    model = estimator().fit(frame, frames.Series(y)).partial_fit(frame, frames.Series(y))
    assert model.feature_names_in_.tolist() == list(columns)
    assert_array_equal(answers(model, frame), answers(estimator().fit(X, y).partial_fit(X, y), X))


@every_model
@both_frames
def test_a_wrong_column_or_a_gap_in_a_frame_is_named(estimator, library):
    frame = pytest.importorskip(library).DataFrame
    model = estimator().fit(frame({"flow": [0.0, 1.0], "heat": [1.0, 3.0]}), [0.0, 1.0])
    with pytest.raises(ValueError, match="speed"):
        model.predict(frame({"flow": [0.0], "speed": [1.0]}))
    with pytest.raises(ValueError, match="row 1, column 'heat'"):
        model.partial_fit(frame({"flow": [0.0, 1.0], "heat": [1.0, None]}), [0.0, 1.0])
    assert_array_equal(model.ids_, [0, 1])
