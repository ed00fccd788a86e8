"""Every model stays whole beside other threads, and under Ctrl-C."""

import copy
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_equal

import streamsvm
from streamsvm import Forecaster, Monitor
from streamsvm.clock import Clock
from streamsvm.forecast.engine import Engine
from streamsvm.monitor.events import Log
from streamsvm.monitor.watcher import Watcher

MODULES = [streamsvm, *([import_module("streamsvm.river")] if find_spec("river") else [])]
X = np.random.default_rng(0).normal(size=(9000, 3))
X[1000::500, 0] = 30.0
Y, AT = np.sin(X[:, 1]), 1.7e9 + np.arange(len(X))
ROWS = [dict(zip("abc", row, strict=True)) for row in X[:600].tolist()]


@pytest.fixture(autouse=True)
def _frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def learn(model, rows):
    for row in rows:
        if isinstance(model, Monitor):
            model.observe(row)
        elif isinstance(model, Forecaster):
            model.label(model.predict_one(row).id, row["b"])
        elif type(model).__name__ == "OnlineSVC":
            model.learn_one(row, round(row["b"]))
        elif not hasattr(model, "score_one"):
            model.learn_one(row, row["b"])
        else:
            model.learn_one(row)
    return model


def answers(model):
    name = next(name for name in ("peek", "score_one", "predict_one") if hasattr(model, name))
    return [getattr(model, name)(row) for row in ROWS[:200]]


every_model = pytest.mark.parametrize(
    "kind",
    [getattr(module, name) for module in MODULES for name in streamsvm.MODELS]
    + [partial(streamsvm.OnlineSVR, quantile=0.9)],
)


@every_model
def test_threads_that_read_one_model_get_the_right_answers(kind):
    model = learn(kind(window=100), ROWS[:300])
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(answers, [model] * 3)) == [answers(model)] * 3


@every_model
def test_readers_beside_a_learner_change_nothing_and_copy_whole_models(kind):
    model = learn(kind(window=100), ROWS[:300])
    with ThreadPoolExecutor(3) as pool:
        work = [pool.submit(answers, model), pool.submit(learn, model, ROWS[300:])]
        copies = [copy.deepcopy(model) for _ in range(5)]
        for each in work:
            each.result()
    assert answers(model) == answers(learn(kind(window=100), ROWS))
    for each in copies:
        assert getattr(each, "model", each).summary()["optimality violation"] < 1e-6


@pytest.mark.parametrize(
    ("kind", "owner", "method", "call"),
    [
        (Monitor, Clock, "tick", 700),
        (Monitor, Watcher, "answer", 1),
        (Monitor, Log, "alarm", 3),
        (Forecaster, Clock, "tick", 70),
        (Forecaster, Engine, "expire", 50),
        (Forecaster, Engine, "learn", 64),
    ],
)
def test_ctrl_c_leaves_the_model_of_the_rows_taken(monkeypatch, kind, owner, method, call):
    def stream(model, rows):
        model.stream(X[:rows], *([Y[:rows]] if kind is Forecaster else []), at=AT[:rows])

    calls, original = [], getattr(owner, method)

    def interrupting(*arguments):
        calls.append(None)
        if len(calls) == call:
            signal.raise_signal(signal.SIGINT)
        return original(*arguments)

    model, unbroken = kind(), kind()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(owner, method, interrupting)
            stream(model, len(X))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, handler)
    taken = model.summary()["rows"]["seen"]
    assert 0 < taken < len(X)
    stream(unbroken, taken)
    assert_equal(model.export(), unbroken.export())
