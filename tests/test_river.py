import doctest
import importlib
import math
import pickle
import random
import socket
import sys
import warnings

import numpy as np
import pytest
from river import anomaly, checks, datasets, evaluate, metrics, preprocessing

import streamsvm
import streamsvm.river
from streamsvm.river import ORLSSVDD, Forecaster, Monitor, OnlineOneClassSVM, OnlineSVC, OnlineSVR

NAMES = "abcde"


def rows(count):
    X = np.random.default_rng(0).normal(size=(count, len(NAMES)))
    return X, [dict(zip(NAMES, x, strict=True)) for x in X.tolist()]


def with_outliers(count):
    """Rows and labels, where every 50th row lies far out."""
    for t, x in enumerate(rows(count)[1], 1):
        outlier = t % 50 == 0
        yield {name: value * (8 if outlier else 1) for name, value in x.items()}, int(outlier)


def learn(model, x):
    if isinstance(model, OnlineSVR):
        model.learn_one(x, x.get("a", 0.0))
    else:
        model.learn_one(x)


def answer(model, x):
    return model.predict_one(x) if isinstance(model, OnlineSVR) else model.score_one(x)


@pytest.fixture(params=[OnlineSVR, OnlineOneClassSVM, ORLSSVDD])
def empty(request):
    return request.param()


@pytest.fixture
def trained(empty):
    for x in rows(20)[1]:
        learn(empty, x)
    return empty


@pytest.mark.filterwarnings("ignore:.*The first row learned fixes the features")
@pytest.mark.parametrize(
    "empty",
    [
        OnlineSVR(),
        OnlineSVR(quantile=0.9),
        OnlineSVC(),
        OnlineOneClassSVM(),
        ORLSSVDD(),
        Forecaster(),
        Monitor(),
    ],
    ids=str,
)
def test_passes_every_check_of_river_offline(empty, monkeypatch):
    monkeypatch.setattr(datasets.CreditCard, "__iter__", lambda self: with_outliers(3000))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
    random.seed(0)
    checks.check_estimator(empty)
    assert not empty._unit_test_skips()


@pytest.mark.parametrize("module", [streamsvm.river.predictors, streamsvm.river.detectors])
def test_documented_examples_run(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_adapters_have_the_parameters_of_their_models(empty):
    wrapped = getattr(streamsvm, type(empty).__name__)
    assert empty._get_params() == wrapped(window=1000).get_params()


def test_classifier_equals_the_model_that_it_wraps():
    X, mappings = rows(60)
    y, weights = np.array(["a", "b", "c"])[X[:, :3].argmax(axis=1)], np.arange(60) % 3
    model, found = OnlineSVC(class_weight={"a": 2.0}).clone(), []
    for x, label, weight in zip(mappings, y, weights, strict=True):
        found.append(model.predict_one(x))
        model.learn_one(x, label, weight)
    wrapped = streamsvm.OnlineSVC(class_weight={"a": 2.0}, window=1000)
    assert model._get_params() == wrapped.get_params()
    assert found == wrapped.stream(X, y, weights).tolist()


def test_regressor_equals_the_model_that_it_wraps():
    X, mappings = rows(60)
    y, weights = np.sin(X[:, 0]), np.arange(60) % 3
    model, found = OnlineSVR(C=5.0, window=30), []
    for x, target, w in zip(mappings, y, weights, strict=True):
        found.append(model.predict_one(dict(reversed(x.items()))))
        model.learn_one(x, target, w=w)
    expected = streamsvm.OnlineSVR(C=5.0, window=30).stream(X, y, weights)
    assert found == pytest.approx(np.nan_to_num(expected), abs=1e-9)


@pytest.mark.parametrize(("kind", "sign"), [(ORLSSVDD, 1), (OnlineOneClassSVM, -1)])
def test_detector_equals_the_model_that_it_wraps(kind, sign):
    X, mappings = rows(60)
    model, found = kind(window=30), []
    for x in mappings:
        found.append(model.score_one(x))
        model.learn_one(x)
    expected = sign * getattr(streamsvm, kind.__name__)(window=30).stream(X)
    assert found == pytest.approx(np.nan_to_num(expected), abs=1e-9)


@pytest.mark.parametrize("features", [0, 5])
@pytest.mark.parametrize("settings", [{}, {"lags": 2, "horizon": 3, "C": 5.0}])
def test_forecaster_equals_the_model_that_it_wraps_however_often_it_is_asked(features, settings):
    X, mappings = rows(80)
    y = 500 + np.sin(np.arange(80) / 3) + X[:, 0]
    y[40] = math.nan
    model, found = Forecaster(window=30, **settings), []
    for x, target in zip(mappings if features else [{}] * 80, y, strict=True):
        model.predict_one(dict.fromkeys(x, 1e6))
        found.append(model.predict_one(x))
        model.learn_one(x, target)
    expected = streamsvm.Forecaster(window=30, **settings).stream(X[:, :features], y).value
    assert found == np.nan_to_num(expected).tolist()


@pytest.mark.parametrize("settings", [{}, {"lags": 2, "policy": "learn", "false_alarm_rate": 0.1}])
def test_monitor_equals_the_model_that_it_wraps_however_often_it_is_asked(settings):
    X, mappings = rows(150)
    model, scores, alarms = Monitor(window=30, warmup=100, **settings), [], []
    for x in mappings:
        model.score_one(dict.fromkeys(x, 1e6))
        scores.append(model.score_one(dict(reversed(x.items()))))
        model.learn_one(x)
        alarms.append(model.verdict.alarm)
    expected = streamsvm.Monitor(window=30, warmup=100, **settings).stream(X)
    assert scores == np.nan_to_num(expected.score).tolist()
    assert alarms == expected.alarm.tolist()


def test_a_feature_that_a_monitor_no_longer_gets_is_missing_and_not_stuck():
    model, mappings = Monitor(warmup=100), rows(160)[1]
    model.learn_one({})
    assert (model.score_one({}), model.verdict) == (0.0, None)
    with pytest.warns(UserWarning, match=r"Filling \['b'\] from the other") as caught:
        for t, x in enumerate(mappings):
            model.learn_one({name: x[name] for name in x if t < 100 or name != "b"})
    assert (len(caught), model.verdict.status, model.score_one({})) == (1, "filled", 0.0)
    assert [e.sensors for e in model.model.events if e.kind == "missing"] == [[("b", 1.0)]]


def test_a_forecaster_that_began_as_a_plain_series_ignores_features():
    model = Forecaster()
    for t in range(30):
        model.learn_one({}, math.sin(t))
    with pytest.warns(UserWarning, match=r"Ignoring .*\['a'\]"):
        assert model.predict_one({"a": 1.0}) == model.predict_one({}) != 0


def test_a_label_that_is_no_number_leaves_the_forecaster_unchanged():
    model = Forecaster()
    with pytest.raises(ValueError, match="high"):
        model.learn_one({"a": 1.0}, "high")
    assert model.model.summary()["rows"]["seen"] == 0


def test_a_pipeline_learns_under_progressive_validation():
    data = [(x | {"a": 1000 * x["a"]}, math.sin(x["a"]) + x["b"]) for x in rows(400)[1]]
    pipeline = preprocessing.StandardScaler() | OnlineSVR(C=10.0)
    error = evaluate.progressive_val_score(data, pipeline, metrics.MAE()).get()
    assert error < np.mean([abs(y) for _, y in data]) / 4


@pytest.mark.parametrize("protect", [True, False])
def test_a_quantile_filter_flags_the_outliers(protect):
    detector = preprocessing.StandardScaler() | ORLSSVDD(window=200)
    model, flags = anomaly.QuantileFilter(detector, 0.95, protect), {0: [], 1: []}
    for x, label in with_outliers(600):
        flags[label].append(model.classify(model.score_one(x)))
        model.learn_one(x)
    assert np.mean(flags[1]) > 0.9
    assert np.mean(flags[0]) < 0.1


@pytest.mark.parametrize("gap", [{}, *({"a": v} for v in (None, math.nan, math.inf, "off"))])
def test_a_gap_takes_the_last_learned_value(trained, gap):
    last, others = rows(20)[1][-1], dict.fromkeys("bcde", 0.5)
    answer(trained, others | {"a": 99.0})
    with pytest.warns(UserWarning, match=r"Filling \['a'\]"):
        assert answer(trained, others | gap) == answer(trained, others | {"a": last["a"]})


def test_a_new_feature_is_ignored_and_only_the_first_change_warns(trained):
    x = dict.fromkeys(NAMES, 0.5)
    with pytest.warns(UserWarning, match=r"Ignoring .*\['z'\]") as caught:
        assert answer(trained, x | {"z": 7.0}) == answer(trained, x)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        learn(trained, {"y": 1.0})
    assert len(trained.model.ids_) == 21


def test_the_first_row_with_a_number_fixes_the_features(empty):
    assert answer(empty, {"only asked": 1.0}) == 0.0
    learn(empty, {})
    with pytest.warns(UserWarning, match=r"Ignoring .*\['site'\]"):
        learn(empty, {"site": "north", "b": None, "a": 2, 3: True})
    learn(empty, {"site": "south", "b": 5.0, "a": 1, 3: False})
    assert empty.model.X_.tolist() == [[2, 0, 1], [1, 5, 0]]


def test_a_refused_row_neither_fixes_nor_fills_features():
    model = OnlineSVR()
    with pytest.raises(ValueError, match="y must be a number"):
        model.learn_one({"other": 9.0}, math.nan)
    model.learn_one({"a": 1.0}, 0.0)
    with pytest.raises(ValueError, match="y must be a number"):
        model.learn_one({"a": 9.0}, math.nan)
    with pytest.warns(UserWarning, match="Filling"):
        model.learn_one({}, 0.0)
    assert model.model.X_.tolist() == [[1.0], [1.0]]


@pytest.mark.filterwarnings("ignore:Filling")
def test_a_pickle_keeps_the_model_and_the_fill_values(trained):
    assert answer(pickle.loads(pickle.dumps(trained)), {"a": 1.0}) == answer(trained, {"a": 1.0})


def test_importing_without_river_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "river", None)
    for name in [name for name in sys.modules if name.startswith("streamsvm.river")]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(ImportError, match=r'pip install "\.\[river\]"'):
        importlib.import_module("streamsvm.river")
