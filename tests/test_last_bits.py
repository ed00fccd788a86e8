"""No result depends, even in its last bit, on where in memory an array happens to lie.

With AVX-512, NumPy has two routines for each of `FUNCTIONS`, and they round differently. Before
2.0.2 it takes the second if the result lies just past an operand that has gaps between its values,
such as a column or a diagonal. So these functions are given no such operand.
"""

import traceback
import warnings

import numpy as np
import pytest

import streamsvm
from streamsvm import DirectionForecaster, Forecaster, Monitor

FUNCTIONS = ("power", "exp", "log", "log1p", "arcsin", "arctan2")


def use_the_models():
    X = np.random.default_rng(0).normal(size=(700, 3))
    X[400:, 1] += 9
    at = 3600.0 * np.arange(len(X))
    y = np.roll(X[:, 0], 9) + np.sin(np.arange(len(X)) * np.pi / 12)
    Monitor(angles=[2]).stream(X, at)
    Forecaster(window=50, horizon=3).stream(X, y, at)
    DirectionForecaster(window=50).stream(X[:300], y[:300])
    streamsvm.ORLSSVDD().fit(X[:50]).predict(X)


def has_gaps(operand):
    return isinstance(operand, np.ndarray) and not operand.flags.forc


@pytest.mark.skipif(not hasattr(np, "set_numeric_ops"), reason="only NumPy 1 lets `**` be watched")
def test_functions_with_two_roundings_get_no_operand_with_gaps(monkeypatch):
    use_the_models()  # compiles, which needs NumPy's own functions
    called, careless, power = set(), set(), np.power

    def watched(function):
        def call(*operands, **options):
            called.add(function.__name__)
            if any(map(has_gaps, operands)):
                careless.add(traceback.extract_stack(limit=2)[0].line)
            return function(*operands, **options)

        return call

    for name in FUNCTIONS:
        monkeypatch.setattr(np, name, watched(getattr(np, name)))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        np.set_numeric_ops(power=np.power)
        try:
            use_the_models()
        finally:
            np.set_numeric_ops(power=power)
    assert (called, careless) == (set(FUNCTIONS), set())
