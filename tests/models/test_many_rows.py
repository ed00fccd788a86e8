"""Rows that come or go together, and a stream on several cores, end as single updates would."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamsvm import OnlineOneClassSVM, OnlineSVC, OnlineSVR
from streamsvm.core.qp import many
from streamsvm.core.qp.solver import QPSolver
from tests.models.samples import wave

X, Y = wave(3000)
WEIGHTS = np.random.default_rng(0).choice([0.0, 0.5, 1.0, 1.0], len(Y))
CASES = {
    "svr": (OnlineSVR, {"C": 10.0}, Y),
    "quantile": (OnlineSVR, {"quantile": 0.8, "epsilon": 0.0}, Y),
    "one class": (OnlineOneClassSVM, {"nu": 0.2}, None),
    "two classes": (OnlineSVC, {}, Y > 0),
    "four classes": (OnlineSVC, {"class_weight": "balanced"}, np.digitize(Y, [-0.5, 0, 0.5])),
}


def rows(y, start, stop):
    return [X[start:stop]] + ([] if y is None else [y[start:stop]])


def assert_alike(model, twin):
    assert_array_equal(model.ids_, twin.ids_)
    assert model.gamma_ == twin.gamma_
    assert model.kkt_violation() < 1e-8
    values = [getattr(each, "decision_function", each.predict)(X[:50]) for each in (model, twin)]
    assert_allclose(*values, rtol=0, atol=1e-7)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("window", [None, 60, 150])
@pytest.mark.parametrize("gamma", [0.5, "scale"])
def test_a_batch_ends_as_a_stream_of_its_rows_does(case, window, gamma):
    kind, settings, y = CASES[case]
    model, twin = (kind(**settings, gamma=gamma, window=window) for _ in range(2))
    for start, stop in (0, 90), (90, 95), (95, 215):
        model.partial_fit(*rows(y, start, stop), sample_weight=WEIGHTS[start:stop])
        twin.stream(*rows(y, start, stop), sample_weight=WEIGHTS[start:stop])
        assert_alike(model, twin)
    gone = model.ids_[5:]
    model.forget(gone[::2])
    for key in gone[::2]:
        twin.forget(key)
    assert_alike(model, twin)


def test_a_large_batch_takes_no_single_update(monkeypatch):
    model = OnlineSVR(C=10.0, window=1000).fit(X[:1000], Y[:1000])
    monkeypatch.delattr(QPSolver, "stream")
    monkeypatch.delattr(QPSolver, "rebound")
    model.partial_fit(X[1000:1500], Y[1000:1500]).forget(range(500, 1000))
    assert_array_equal(model.ids_, np.arange(1000, 1500))


@pytest.mark.parametrize("case", ["svr", "one class"])
@pytest.mark.parametrize("jobs", [2, 3])
@pytest.mark.parametrize("gamma", [0.5, "scale"])
def test_cores_change_only_the_rounding(case, jobs, gamma, monkeypatch):
    monkeypatch.setattr(many, "SOLVES", 0)
    kind, settings, y = CASES[case]
    model, twin = (kind(**settings, gamma=gamma, window=80) for _ in range(2))
    shared = model.stream(*rows(y, 0, None), sample_weight=WEIGHTS, jobs=jobs)
    alone = twin.stream(*rows(y, 0, None), sample_weight=WEIGHTS)
    assert not np.array_equal(shared, alone, equal_nan=True)  # the stream was indeed cut
    assert_allclose(shared, alone, rtol=0, atol=1e-8)
    assert_alike(model, twin)
