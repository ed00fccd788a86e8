"""Spikes that keep coming go quiet. Isolated ones, and those after a habit has stopped, alarm."""

import numpy as np
import pytest

from streamsvm import Monitor, load
from tests.monitor.test_plants import wander

seeds = pytest.mark.parametrize("seed", range(3))


def spiking(rows, heights, seed=0, width=1):
    """Three sensors with a noise of 1 follow a wide load, so that a spike breaks no record."""
    rng, length = np.random.default_rng(seed), max(rows) + 50
    X = wander(rng, length, 0.98)[:, None] * [30, 20, 25] + rng.normal(size=(length, 3))
    for offset in range(width):
        X[np.add(rows, offset), 0] += heights
    return X


@seeds
@pytest.mark.parametrize("apart", [100, 300, 700, 3000])
@pytest.mark.parametrize("width", [1, 3])
def test_two_gross_spikes_do_not_hide_a_third_that_is_smaller(seed, apart, width):
    rows = 600 + apart * np.arange(3)
    result = Monitor().stream(spiking(rows, [60, 60, 30], seed, width))
    assert result.alarm[rows].all()


@pytest.mark.parametrize("change", ["context", "counter", "constant", "gaps", "falling", "all"])
def test_nor_do_they_in_other_kinds_of_column(change):
    rows = [600, 900, 1200]
    X = spiking(rows, [60, 60, 52])
    if change == "counter":
        X[:, 0] = (X[:, 0] + 200).cumsum()
    elif change == "constant":
        X[:, 0] -= spiking(rows, 0)[:, 0]
    elif change == "gaps":
        X[301::3, 0] = X[500:, 1] = np.nan
    elif change == "falling":
        X = -X
    elif change == "all":
        X = spiking(rows, 0)
        X[rows] += [600, 400, 500]
    assert Monitor(context=[2] if change == "context" else []).stream(X).alarm[rows].all()


@seeds
def test_isolated_gross_spikes_leave_the_monitor_as_keen_as_it_was(seed):
    rows = 600 + 1500 * np.arange(9)
    after, unspoilt = (
        Monitor().stream(spiking(rows, [height] * 8 + [20], seed)) for height in (60, 0)
    )
    assert after.alarm[rows].all()
    assert after.score[rows[-1]] == pytest.approx(unspoilt.score[rows[-1]], rel=0.1)


@seeds
@pytest.mark.parametrize("apart", [100, 300, 700])
def test_a_sensor_that_keeps_spiking_goes_quiet_but_not_deaf(seed, apart):
    rows = 600 + apart * np.arange(31)
    alarm = Monitor().stream(spiking(rows, [60] * 30 + [300], seed)).alarm[rows]
    assert alarm[:3].all()
    assert alarm[10:30].mean() <= 0.2
    assert alarm[30]


@pytest.mark.parametrize("every", [2, 5, 20])
def test_a_sampled_sensor_has_isolated_spikes_and_habits_too(every):
    rows = 2000 + 300 * np.arange(25)
    lone, habit = spiking(rows[:3], [90, 90, 60]), spiking(rows, 90)
    for X in lone, habit:
        X[np.arange(len(X)) % every > 0, 0] = np.nan
    assert Monitor().stream(lone).alarm[rows[:3]].all()
    assert Monitor().stream(habit).alarm[rows[10:]].mean() <= 0.2


@pytest.mark.parametrize("lags", [0, 3])
@pytest.mark.parametrize("columns", [1, 3, 40])
def test_a_habit_is_the_same_by_row_and_across_saves(tmp_path, columns, lags):
    rows = 400 + 100 * np.arange(12)
    X, monitor = np.random.default_rng(0).normal(size=(1600, columns)), Monitor(lags=lags)
    X[rows, 0] += 60
    whole, scores = Monitor(lags=lags).stream(X), []
    for i, x in enumerate(X):
        if i in (505, 620, 1100):
            monitor.save(tmp_path / "m")
            monitor = load(tmp_path / "m")
        scores.append(monitor.observe(x).score)
    np.testing.assert_array_equal(scores, whole.score)
    assert whole.alarm[rows[:3]].all()
    assert not whole.alarm[rows[-1]]


def test_a_habit_of_small_spikes_is_no_precedent_for_gross_ones():
    habit, gross = 600 + 100 * np.arange(30), np.array([2050, 2350, 2650])
    X = spiking([*habit, *gross], [15] * 30 + [150, 150, 100])
    assert Monitor().stream(X).alarm[gross].all()


def test_one_sensor_s_habit_is_no_precedent_for_another():
    habit, gross = 600 + 100 * np.arange(30), [2000, 2300, 2600]
    X = np.random.default_rng(0).normal(size=(3600, 3))
    X[habit, 0] += 60
    X[gross, 1] += [60, 60, 20]
    assert Monitor().stream(X).alarm[gross].all()


@seeds
@pytest.mark.parametrize(("pause", "alarms"), [(500, False), (3000, True)])
def test_a_habit_is_forgotten_once_it_has_stopped(seed, pause, alarms):
    rows = 600 + 100 * np.arange(50)
    last = rows[-1] + pause
    assert Monitor().stream(spiking([*rows, last], 60, seed)).alarm[last] == alarms
