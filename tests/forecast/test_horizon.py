"""Continuing a series far past its end."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamsvm import Forecaster


def daily(rows, seed=0, noise=1.0):
    turn = np.arange(rows) * np.pi / 12
    return 50 + 10 * np.sin(turn) + noise * np.random.default_rng(seed).normal(size=rows)


def taught(y, at=None, **parameters):
    model = Forecaster(**parameters)
    model.stream(None, y, at=at)
    return model


@pytest.mark.parametrize(
    "parameters", [{}, {"horizon": 6}, {"C": 1.0}, {"window": 30}, {"lags": 2}]
)
def test_the_first_step_is_a_peek_and_nothing_is_kept(parameters):
    y = daily(460)
    model, twin = (taught(y[:400], **parameters) for _ in range(2))
    ahead, peek = model.forecast(48), model.peek(None)
    assert (ahead.value[0], ahead.lower[0], ahead.upper[0]) == (peek.value, peek.lower, peek.upper)
    assert_array_equal(model.stream(None, y[400:])[1:4], twin.stream(None, y[400:])[1:4])


def test_a_daily_pattern_that_drifts_is_carried_on():
    rows = np.arange(748)
    y = daily(748, noise=0.01) + 0.01 * rows * np.cos(rows * np.pi / 6)
    error = np.abs(taught(y[:700]).forecast(48).value - y[700:]).mean()
    assert error < 0.5 * np.abs(np.tile(y[676:700], 2) - y[700:]).mean()


@pytest.mark.parametrize("days", [3, 5, 7])
def test_a_long_period_is_found_and_continued_without_times(days):
    y = daily(900, noise=0.3) - 6 * (np.arange(900) // 24 % days == 1) * (daily(900, noise=0) > 50)
    model = taught(y[:732])
    assert model.summary()["seasons"] == [24, 24 * days]
    assert np.abs(model.forecast(168).value - y[732:]).mean() < 0.5


@pytest.mark.parametrize("season", [0, 1])
def test_the_intervals_of_a_random_walk_widen_and_hold(season):
    held, widths = [], []
    for seed in range(16):
        walk = np.random.default_rng(seed).normal(size=548).cumsum()
        y = walk + 1000 + season * daily(548, noise=0)
        ahead = taught(y[:500]).forecast(48)
        held.append((ahead.lower <= y[500:]) & (y[500:] <= ahead.upper))
        widths.append(ahead.upper - ahead.lower)
    near, far = np.mean(widths, axis=0)[[0, -1]]
    assert 4 < far / near < 12  # the root of 48 is 7
    assert 0.78 < np.mean(held) < 0.98  # the steps of one walk miss together


def test_a_day_of_minutes_is_continued_better_than_by_yesterday():
    turn = np.arange(8640) * np.pi / 720
    y = 50 + 20 * np.sin(turn) + 8 * np.sin(2 * turn + 1)
    y += np.random.default_rng(0).normal(size=8640)
    ahead = taught(y[:7200], 60.0 * np.arange(7200)).forecast(1440)
    assert np.abs(ahead.value - y[7200:]).mean() < np.abs(y[5760:7200] - y[7200:]).mean()
    assert 0.85 < np.mean((ahead.lower <= y[7200:]) & (y[7200:] <= ahead.upper)) < 0.98


@pytest.mark.parametrize("labelled", [slice(0, 300), slice(560, 600), slice(0, 600, 6)])
def test_rows_without_labels_leave_a_finite_forecast(labelled):
    y = np.full(600, np.nan)
    y[labelled] = daily(600)[labelled]
    ahead = taught(y).forecast(300)
    assert np.isfinite(ahead[1:4]).all()
    assert (ahead.lower < ahead.upper).all()


@pytest.mark.parametrize("cycle", [[5.0], [1.0, 4.0, 2.0, 8.0, 5.0]])
def test_an_exact_repetition_goes_on(cycle):
    ahead = taught(np.resize(cycle, 400)).forecast(50)
    assert_allclose(ahead.value, np.resize(cycle, 50), atol=0.1)
    assert np.isfinite(ahead[1:4]).all()
