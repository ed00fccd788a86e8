"""Situations from real plants: shifts, seasons, wear, counters, rare states and outages."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.signal import lfilter

from streamsvm import Monitor, load
from streamsvm.datasets.plant import simulated_plant
from tests.samples import assert_same

START, MINUTE, DAY = 1_710_288_000.0, 60, 86_400
seeds = pytest.mark.parametrize("seed", range(3))


def times(rows, step):
    return START + step * np.arange(rows)


def wander(rng, rows, keep):
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=rows))


def machine(on, seed=0):
    """Current, speed and pressure of a machine that runs where `on` is 1."""
    a, b, c = np.random.default_rng(seed).normal(size=(3, len(on)))
    return np.column_stack([on * (30 + a), on * (1450 + 5 * b), 1 + 4 * on + 0.05 * c])


def pump(rows, seed=0):
    """Flow, head and current, which follow one wandering load."""
    rng = np.random.default_rng(seed)
    load = wander(rng, rows, 0.9)[:, None]
    return [100, 40, 25] + load * [4, -1, 1] + rng.normal(size=(rows, 3)) * [1, 0.3, 0.3]


def alarms(monitor):
    return [event for event in monitor.events if event.kind == "alarm"]


@seeds
def test_a_machine_on_day_shifts_is_quiet_and_still_watched(seed):
    X = machine(np.arange(6000) % 288 < 96, seed)
    X[5780:5800, 0] += 8
    result = Monitor().stream(X, times(6000, 5 * MINUTE))
    assert result.alarm[256:5760].mean() <= 0.002
    assert result.alarm[5782:5800].all()
    assert (result.contributions[5782:5800].argmax(axis=1) == 0).all()


@pytest.mark.parametrize("warmup", [1000, 2000])
@pytest.mark.parametrize("hours", [8, 16])
def test_only_the_first_weekend_alarms_after_a_warm_up_of_weekdays(warmup, hours):
    day, minute = np.divmod(np.arange(21 * 1440), 1440)
    X = machine((day % 7 < 5) & (minute >= 360) & (minute < 360 + 60 * hours))
    X[26_600:26_620, 2] += 1  # on the third Friday
    result = Monitor(warmup=warmup).stream(X, times(len(X), MINUTE))
    assert result.alarm[day == 5].mean() > 0.3
    assert result.alarm[day >= 7].mean() < 0.003
    assert result.alarm[26_600:26_620].all()


@seeds
@pytest.mark.parametrize("context", [(), (0, 1)])
def test_a_creeping_bearing_is_named_and_its_event_stays_open(seed, context):
    rng, t = np.random.default_rng(seed), np.arange(12_000)
    load = 60 + 15 * wander(rng, len(t), 0.98)
    air = 12 + 6 * np.sin(t / 144 * 2 * np.pi) + 3 * wander(rng, len(t), 0.995)
    bearing = air + 0.4 * load + 0.5 * rng.normal(size=len(t)) + np.maximum(t - 6000, 0) / 1000
    monitor = Monitor(context=context)
    result = monitor.stream(np.column_stack([load, air, bearing]), times(len(t), 10 * MINUTE))
    assert result.alarm[:6000].mean() < 0.005
    (event,) = [event for event in alarms(monitor) if event.open and event.start <= 8000]
    assert (event.start > 6000, event.sensors[0][0]) == (True, 2)
    assert event.reading > event.expected


def test_context_explains_and_never_alarms():
    rng = np.random.default_rng(0)
    load = rng.normal(size=1000) + 8 * (np.arange(1000) > 600)
    X = np.column_stack([load, 3 * load + 0.5 * rng.normal(size=1000)])
    X[900, 1] += 5
    result = Monitor(context=[0]).stream(X)
    assert (result.contributions[256:, 0] == 0).all()
    assert result.alarm[900]
    assert result.alarm.mean() < 0.02
    assert result.expected[900, 1] == pytest.approx(3 * load[900], abs=1)


@pytest.mark.parametrize(("context", "words"), [(["b"], "not among"), ([0, 1], "none is left")])
def test_context_that_cannot_work_is_refused(context, words):
    with pytest.raises(ValueError, match=words):
        Monitor(context=context).observe([1.0, 2.0])


@seeds
def test_a_totaliser_is_judged_by_its_rate(seed):
    rng = np.random.default_rng(seed)
    flow = 50 + 2 * rng.normal(size=4320)
    counted = np.where((np.arange(4320) >= 4000) & (np.arange(4320) < 4030), 0.8 * flow, flow)
    total = counted.reshape(-1, 1440).cumsum(axis=1).ravel()
    monitor = Monitor()
    result = monitor.stream(np.column_stack([flow, total]), times(4320, MINUTE))
    assert result.alarm[:4000].mean() <= 0.002
    assert result.alarm[4000:4030].all()
    assert result.expected[4000, 1] == pytest.approx(total[3999] + flow[4000], abs=1)
    assert monitor.summary()["counters"] == [1]


def test_a_sensor_that_only_rose_while_warming_up_is_not_a_counter_for_ever():
    rng = np.random.default_rng(0)
    rising = np.append(np.linspace(0, 50, 300), 50 + wander(rng, 2000, 0.5))
    monitor = Monitor()
    monitor.stream(np.column_stack([rising, rng.normal(size=2300)]))
    assert monitor.summary()["counters"] == []


def test_each_of_eight_equal_freezes_alarms():
    X, starts = np.random.default_rng(0).normal(size=(17_000, 3)), range(1000, 17_000, 2000)
    for start in starts:
        X[start : start + 100, 1] = 0.3
    status = Monitor().stream(X).status
    assert all((status[start + 25 : start + 100] == "stuck").all() for start in starts)


def test_under_learn_a_freeze_does_not_blind_the_monitor():
    X, spikes = np.random.default_rng(0).normal(size=(5000, 3)), np.arange(1500, 5000, 600)
    X[spikes, np.arange(len(spikes)) % 3] = [6, -6] * 3
    frozen = X.copy()
    frozen[700:760, 1] = 0.3
    for rows in (X, frozen):
        assert Monitor(policy="learn").stream(rows).alarm[spikes].all()


def test_the_demo_s_plant_keeps_to_the_rate():
    plant = simulated_plant()
    alarm, healthy = Monitor().stream(plant.values).alarm, np.ones(len(plant.values), bool)
    for fault in plant.faults:
        assert alarm[fault.rows].mean() > 0.9
        healthy[fault.rows] = False
    assert alarm[healthy].mean() <= 0.001


@seeds
@pytest.mark.parametrize("loss", [0.04, 0.2])
@pytest.mark.parametrize("ending", ["returns", "accepted"])
def test_a_lasting_loss_of_flow_stays_open_until_it_is_over(seed, loss, ending):
    X, monitor = pump(7000, seed), Monitor()
    X[2000 : 6000 if ending == "returns" else None, 0] *= 1 - loss
    assert not monitor.stream(X[:6000]).alarm[4000:].any()
    (event,) = [event for event in monitor.events if event.open]
    assert (event.sensors[0][0], event.end) == (0, 5999)
    if ending == "accepted":
        monitor.accept()
    assert monitor.stream(X[6000:]).alarm.mean() < 0.01
    (ended,) = [each for each in alarms(monitor) if each.start == event.start]
    assert not ended.open
    assert 5999 <= ended.end < 6150


def test_a_fault_that_was_adapted_to_alarms_again_when_it_comes_back():
    X = pump(9000)
    X[1000:3000, 0] *= 0.8
    X[6000:, 0] *= 0.8
    assert Monitor().stream(X).alarm[6000:6300].all()


@pytest.mark.parametrize("length", [60, 600, 2000])
def test_a_rare_state_is_remembered_however_long_it_stays_away(tmp_path, length):
    starts, on = [1000, 5000, 9000, 60_000], np.ones(63_000)
    for start in starts:
        on[start : start + length] = 0
    X, monitor = machine(on), Monitor()
    X[60_020:60_030, 2] += 1
    result = monitor.stream(X[:59_000])
    assert result.alarm[1000:1050].all()
    assert result.alarm[8000:].mean() < 0.001
    monitor.save(tmp_path / "m")
    assert_same(later := monitor.stream(X[59_000:]), load(tmp_path / "m").stream(X[59_000:]))
    assert not later.alarm[990:1020].any()
    assert later.alarm[1020:1030].all()
    assert not any(event.open for event in monitor.events)


def test_a_reading_that_is_usual_by_day_alarms_at_night():
    at = times(24 * 60, 3600)
    power = (
        50 + 40 * (np.arange(len(at)) % 24 >= 12) + np.random.default_rng(0).normal(size=len(at))
    )
    power[1200] += 40
    result = Monitor().stream(power, at)
    assert result.alarm[1200]
    assert result.expected[1200, 0] == pytest.approx(50, abs=4)


def test_a_jump_of_the_times_is_an_outage_but_a_mistyped_year_is_not():
    at, monitor, one = times(900, MINUTE), Monitor(), Monitor()
    at[400] += 365 * DAY
    at[600:] += 16 * DAY
    X = pump(900)
    assert not monitor.stream(X, at).alarm.any()
    (event,) = monitor.events
    assert (event.kind, event.start) == ("outage", 600)
    assert_array_equal([event.start_time, event.end_time], at[599:601])
    for row, time in zip(X, at, strict=True):
        one.observe(row, time)
    assert one.events == monitor.events


def test_a_logger_that_is_off_each_night_has_one_outage():
    at, monitor = times(5 * 1440, MINUTE), Monitor()
    at = at[at % DAY < 8 * 3600]
    monitor.stream(pump(len(at)), at)
    assert [event.kind for event in monitor.events].count("outage") == 1


def test_one_gross_spike_in_a_long_history_is_the_most_severe_event():
    X, monitor = pump(120_000), Monitor()
    X[70_000, 1] += 20
    monitor.stream(X)
    worst = max(monitor.events, key=lambda event: event.severity)
    assert (worst.peak, worst.sensors[0][0]) == (70_000, 1)
    assert len(monitor.events) < 40
