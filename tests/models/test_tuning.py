import doctest
import pickle

import numpy as np
import pytest
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.svm import SVR

from streamsvm.models import tuning
from streamsvm.models.tuning import METHODS, search

GRID = {"C": [10, 0.5], "epsilon": [0.05, 0.3], "gamma": [0.4]}


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 2))
    return X * [1, 500] + 7, 100 + 10 * np.sin(X[:, 0]) + 3 * X[:, 1] + rng.normal(size=40)


def refitted_errors(X, y, trial, method, window):
    """The errors of a fresh batch fit for every held-out row or block."""
    if method == "predict-then-learn":
        known = len(y) // 5
        splits = [(np.arange(t)[-window:], [t]) for t in range(known, len(y))]
    else:
        X, y, known = X[-window:], y[-window:], None
        splits = (KFold(5) if method == "k-fold" else LeaveOneOut()).split(X)
    X, unit = (X - X[:known].mean(0)) / X[:known].std(0), y[:known].std()
    y = (y - y[:known].mean()) / unit
    model = SVR(C=trial.C, epsilon=trial.epsilon, gamma=trial.gamma, tol=1e-9)
    errors = unit * np.concatenate([y[b] - model.fit(X[a], y[a]).predict(X[b]) for a, b in splits])
    return np.abs(errors).mean(), np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize("window", [25, 1000])
@pytest.mark.parametrize("method", METHODS)
def test_errors_equal_those_of_refitting_and_are_ranked(data, method, window):
    trials = search(*data, method=method, window=window, **GRID).trials
    assert len({trial[:3] for trial in trials}) == 4
    assert trials == sorted(trials, key=lambda trial: trial.mae)
    for trial in trials:
        # scikit-learn keeps kernel values in single precision.
        assert trial[3:] == pytest.approx(refitted_errors(*data, trial, method, window), rel=1e-4)


def test_tasks_can_be_pickled_and_run_in_any_order(data):
    def elsewhere(run, tasks):
        assert len(tasks) == 2
        run, tasks = pickle.loads(pickle.dumps((run, tasks)))
        return [pickle.loads(pickle.dumps(run(task))) for task in reversed(tasks)]

    assert search(*data, map=elsewhere, **GRID).trials == search(*data, **GRID).trials


def test_incomplete_rows_are_skipped_but_lend_their_label_to_the_baseline(data):
    X, y = data
    X[20, 0] = y[25] = np.nan
    ranking = search(X, y, max_rows=30, **GRID)
    kept = np.setdiff1d(np.arange(32), [20, 25])
    assert ranking.trials == search(X[kept], y[kept], **GRID).trials
    assert ranking.scored.tolist() == kept[6:].tolist()
    changes = [y[t] - y[24 if t == 26 else t - 1] for t in kept[6:]]
    assert ranking.baseline_mae == pytest.approx(np.abs(changes).mean())


@pytest.mark.parametrize("method", METHODS)
def test_constant_columns_give_no_error_and_the_smoothest_setting(method):
    best = search(np.ones((20, 2)), np.full(20, 3.0), method=method, **GRID).best
    assert best == (0.5, 0.3, 0.4, 0, 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"C": [1, 0]}, "C must be a number over 0"),
        ({"gamma": []}, "grid of gamma is empty"),
        ({"method": "guess"}, "method must be one of"),
        ({"method": "k-fold", "folds": 41}, "folds must be .* to 40"),
        ({"window": 1}, "window must be"),
        ({"max_rows": -1}, "max_rows must be"),
        ({"y": np.ones(3)}, "must have shape"),
        ({"y": np.full(40, np.inf)}, "y at row 0 is infinity"),
        ({"y": np.full(40, np.nan)}, "at least 10 rows"),
    ],
)
def test_bad_input_is_refused_before_any_task_runs(data, change, message):
    with pytest.raises(ValueError, match=message):
        search(**{"X": data[0], "y": data[1]} | change, map=lambda *_: pytest.fail("ran"))


def test_documented_example_runs():
    failed, attempted = doctest.testmod(tuning)
    assert attempted and not failed
