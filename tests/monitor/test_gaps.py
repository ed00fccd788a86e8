"""Sensors that are read at different rates, or with random gaps, are still watched."""

import numpy as np
import pytest

from streamsvm import Monitor, load
from tests.monitor.test_plants import wander
from tests.samples import assert_same

ROWS = np.arange(4000)


def plant(seed=0, keep=0.98):
    """Four sensors with a noise of 1 follow a wide load, so that a spike breaks no record."""
    rng = np.random.default_rng(seed)
    return wander(rng, len(ROWS), keep)[:, None] * [30, 20, 25, 15] + rng.normal(size=(4000, 4))


def thinned(X, pattern):
    """Return the rows with gaps, apart from row 3000, which is whole."""
    gaps, chance = np.zeros(X.shape, bool), np.random.default_rng(9).random(X.shape)
    if pattern == "random":
        gaps[:, 0] = chance[:, 0] < 0.8
    elif pattern == "everywhere":
        gaps = chance < 0.3
    elif pattern == "in the warm-up":
        gaps[30:200, 0] = True
    else:
        gaps[:, : len(pattern)] = ROWS[:, None] % pattern > 0
    gaps[3000] = False
    return np.where(gaps, np.nan, X)


@pytest.mark.parametrize("keep", [0.3, 0.98])
@pytest.mark.parametrize(
    "pattern", [(2,), (5,), (20,), (5, 5), (10, 2, 5), "random", "everywhere", "in the warm-up"]
)
def test_a_spike_among_gaps_alarms_and_little_else_does(pattern, keep):
    X = plant(keep=keep)
    true = X[3000, 0]
    X[3000, 0] -= 30 * np.sign(true)
    result, dense = Monitor().stream(thinned(X, pattern)), Monitor().stream(X)
    assert result.score[3000] > max(dense.score[3000] / 3, 1.5)
    assert result.contributions[3000].argmax() == 0
    assert result.expected[3000, 0] == pytest.approx(true, abs=6)
    assert result.alarm[:3000].mean() <= 0.002


@pytest.mark.parametrize("policy", ["hold", "frozen"])
def test_a_sampled_sensor_is_watched_straight_after_the_warm_up(policy):
    X = thinned(plant(), (5,))[:400]
    X[300, 0] -= 30 * np.sign(X[300, 0])
    assert Monitor(policy=policy).stream(X).alarm[300]


def test_a_step_in_a_sampled_sensor_is_one_open_event():
    X, monitor = thinned(plant(), (5,)), Monitor()
    X[3000:, 0] += 15
    assert np.flatnonzero(monitor.stream(X).alarm[3000:3500]).tolist() == list(range(0, 500, 5))
    (event,) = [event for event in monitor.events if event.open]
    assert (event.start, event.sensors) == (3000, [(0, pytest.approx(1, abs=0.05))])


@pytest.mark.parametrize("every", [5, 20])
def test_a_spike_in_a_sampled_sensor_alarms_on_its_own_row_only(every):
    X = thinned(plant(), (every,))
    X[3000, 0] += 90
    assert np.flatnonzero(Monitor().stream(X).alarm[3000:3100]).tolist() == [0]


def test_gaps_give_the_same_verdicts_after_a_save_in_the_warm_up(tmp_path):
    X, monitor = thinned(plant(), (10, 2, 5))[:1500], Monitor()
    monitor.stream(X[:100])
    monitor.save(tmp_path / "m")
    assert_same(monitor.stream(X[100:]), load(tmp_path / "m").stream(X[100:]))
