"""Faults and glitches among sensors that follow one load."""

import pickle

import numpy as np
import pytest

from streamsvm import Monitor


def plant(rows=3000):
    rng = np.random.default_rng(0)
    load = np.sin(np.arange(rows) / 15) + 0.3 * rng.normal(size=rows)
    return 50 + load[:, None] * np.arange(1, 5) + 0.3 * rng.normal(size=(rows, 4))


@pytest.mark.parametrize("size", [8, 20, -500])
@pytest.mark.parametrize("sensor", range(4))
def test_a_gross_step_is_blamed_on_its_own_sensor(sensor, size):
    X, monitor = plant(), Monitor()
    X[2000:2300, sensor] += size
    run = monitor.stream(X)
    event = max(monitor.events, key=lambda event: event.severity)
    assert event.sensors[0][0] == sensor
    assert (run.contributions[2000:2300].argmax(axis=1) == sensor).mean() > 0.95
    assert event.reading - event.expected == pytest.approx(size, abs=2)


def test_alarms_end_with_a_long_fault():
    X = plant(4500)
    X[1000:3500, 1] += 20
    alarm = Monitor(policy="frozen").stream(X).alarm
    assert alarm[1000:3500].all()
    assert alarm[3520:].mean() < 0.02


@pytest.mark.parametrize(("column", "rows", "context"), [(1, 5, []), (0, 1, [0]), (0, 5, [0])])
def test_an_error_code_in_the_warm_up_hides_no_later_fault(column, rows, context):
    X = plant()
    X[100 : 100 + rows, column] = -9999
    X[2000:2100, 1] += 10
    assert Monitor(context=context).stream(X).alarm[2000:2100].mean() > 0.9


def test_contributions_sum_to_one_when_only_a_late_sensor_reports():
    X = plant(1100)
    X[:1000, 2] = X[1000:1010, [0, 1, 3]] = np.nan
    assert Monitor().stream(X).contributions[256:].sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("policy", ["hold", "learn", "frozen"])
def test_peeking_and_pickling_in_a_fault_change_nothing(policy):
    X = plant(1800)
    X[400:1600, 1] += 20
    monitor, whole = Monitor(policy=policy), Monitor(policy=policy)
    for i, (x, score) in enumerate(zip(X, whole.stream(X).score, strict=True)):
        if i % 101 == 0:
            monitor = pickle.loads(pickle.dumps(monitor))
        np.testing.assert_equal([monitor.peek(x), monitor.observe(x).score], [score, score])
    assert monitor.events == whole.events


@pytest.mark.parametrize(("mended", "lasting"), [(1, 2), (2, 1)])
def test_an_event_ends_while_another_sensor_stays_wrong(mended, lasting):
    X, monitor = plant(7000), Monitor()
    X[1000:, 1] += 20
    X[3000:, 2] += 20
    X[5000:, mended] -= 20
    monitor.stream(X)
    assert [event.sensors[0][0] for event in monitor.events if event.open] == [lasting]


def test_a_sampled_sensor_is_missing_only_when_overdue():
    X, monitor, by_row = plant(), Monitor(), Monitor()
    X[np.arange(len(X)) % 40 > 0, 2] = X[2001:, 2] = np.nan
    monitor.stream(X)
    for x in X:
        by_row.observe(x)
    assert [e.start for e in monitor.events if e.kind == "missing"] == [20, 2000 + 3 * 39]
    assert by_row.events == monitor.events
