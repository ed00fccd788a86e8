"""The monitor: quiet on normal rows, lasting on faults, and right about the sensor."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

from streamsvm import Monitor, load
from tests.samples import assert_same


def independent(rows, seed=0):
    """Six sensors on two hidden loads."""
    rng = np.random.default_rng(seed)
    mixing = np.array([[1, 0.9, 1.1, 0, 0, 0.1], [0, 0.1, 0, 1, -1, 0.9]])
    return rng.normal(size=(rows, 2)) @ mixing + 0.3 * rng.normal(size=(rows, 6))


def serial(rows, seed=0, rhos=(0, 0, 0.3, 0.5, 0.97, 0)):
    """Six sensors of unit variance, the fifth of them slow."""
    noise = np.random.default_rng(seed).normal(size=(len(rhos), rows + 200))
    return np.column_stack(
        [lfilter([np.sqrt(1 - r * r)], [1, -r], e)[200:] for r, e in zip(rhos, noise, strict=True)]
    )


def eventful(make):
    """A stream with a lasting fault, a spike, gaps, a dropout and a frozen reading."""
    X = make(2400)
    X[500:1700, 0] += 6
    X[300, 2], X[::41, 1], X[1900:1950, 3], X[1960], X[2100:2200, 5] = (
        50,
        np.nan,
        np.nan,
        np.nan,
        0.25,
    )
    return X


both = pytest.mark.parametrize("make", [independent, serial])


@both
@pytest.mark.parametrize("policy", ["hold", "learn", "frozen"])
def test_stream_equals_observe_row_by_row(make, policy):
    X, one, all_at_once = eventful(make), Monitor(policy=policy), Monitor(policy=policy)
    verdicts = []
    for t, row in enumerate(X):
        peeked = one.peek(row)
        verdicts.append(one.observe(row, at=60 * t))
        assert_array_equal(peeked, verdicts[-1].score)
    assert_same(zip(*verdicts, strict=True), all_at_once.stream(X, at=60 * np.arange(len(X))))
    assert one.events == all_at_once.events


@both
@pytest.mark.parametrize("cut", [100, 256, 600])
def test_later_rows_never_change_a_verdict(make, cut):
    X = eventful(make)[:900]
    changed = np.vstack([X[:cut], 9 - X[cut:]])
    assert_same(*([part[:cut] for part in Monitor().stream(rows)] for rows in (X, changed)))


@both
def test_a_change_of_units_changes_nothing(make):
    X, scale, shift = eventful(make), [1e-6, 1.8, -1e4, 1, 3, 7], [0, 32, 1e6, -273, 0, 1]
    plain, other = (Monitor().stream(rows) for rows in (X, X * scale + shift))
    assert_array_equal(other.status, plain.status)
    assert_allclose((other.expected - shift) / scale, plain.expected, rtol=1e-6, atol=1e-6)
    for field in ("score", "p_value", "contributions"):
        assert_allclose(getattr(other, field), getattr(plain, field), rtol=1e-6, atol=1e-6)


@both
@pytest.mark.parametrize("rate", [0.001, 0.01, 0.05])
def test_healthy_rows_alarm_at_most_at_the_rate_asked_for(make, rate):
    result = Monitor(false_alarm_rate=rate).stream(make(40_000))
    assert result.alarm[256:].mean() <= rate
    assert_array_equal(result.alarm, result.p_value <= rate)
    assert (result.status[:256] == "warmup").all()
    assert np.isnan(result.score[:256]).all()
    assert_allclose(result.contributions[256:].sum(axis=1), 1)


@pytest.mark.parametrize(("make", "sensor"), [(independent, 1), (serial, 1), (serial, 4)])
def test_a_lasting_fault_is_held_and_named_until_it_ends(make, sensor):
    X, monitor = make(1500), Monitor()
    X[700:1050, sensor] += 6
    result = monitor.stream(X)
    assert result.alarm[700:1050].mean() > 0.98
    assert set(result.status[705:1050]) == {"holding"}
    assert result.alarm[1090:].mean() < 0.01
    event = max(monitor.events, key=lambda event: event.severity)
    assert (event.kind, event.sensors[0][0], event.open) == ("alarm", sensor, False)
    assert 680 <= event.start <= 700 <= event.peak < 1050 <= event.end + 1 < 1090
    assert event.reading == X[event.peak, sensor]
    assert event.reading - event.expected == pytest.approx(6, abs=3.5)


@pytest.mark.parametrize(("policy", "least", "most"), [("learn", 0, 0.1), ("frozen", 1, 1)])
def test_learn_absorbs_a_fault_and_frozen_never_does(policy, least, most):
    X = independent(2500)
    X[500:, 0] += 6
    assert least <= Monitor(policy=policy).stream(X).alarm[500:].mean() <= most


def test_a_new_normal_taken_by_itself_is_reported_and_the_next_fault_is_seen():
    X, monitor = independent(2500), Monitor()
    X[500:, 0] += 6
    X[2200:2210, 3] += 4
    result = monitor.stream(X)
    (row,) = np.flatnonzero(result.status == "new normal")
    assert result.alarm[row + 1 : 2200].mean() < 0.01
    found = [(e.kind, e.start, e.sensors[0][0], e.open) for e in monitor.events if e.alarms != 1]
    assert found == [
        ("alarm", 500, 0, True),
        ("new normal", row, 0, False),
        ("alarm", 2200, 3, False),
    ]


@both
@pytest.mark.parametrize("policy", ["hold", "frozen"])
@pytest.mark.parametrize("after", [10, 300])
def test_accept_makes_the_present_normal_and_the_past_a_fault(make, policy, after):
    X, monitor = make(1500), Monitor(policy=policy)
    X[500:1400, 0] += 8
    monitor.stream(X[: 500 + after])
    monitor.accept()
    assert monitor.events[-1].kind == "accepted"
    assert monitor.stream(X[500 + after : 1400]).alarm.mean() < (
        0.25 if policy == "frozen" else 0.02
    )
    assert monitor.stream(X[1400:]).alarm.mean() > 0.9


@pytest.mark.parametrize("rows", [1, 30])
def test_accepting_a_level_or_a_spike_keeps_the_range_that_the_plant_has_shown(rows):
    rng, load = np.random.default_rng(0), np.sin(np.arange(3000) / 100)
    X = np.c_[load, 2 * load, -load, np.full(3000, 5.0)]
    X[:, :3] += 0.05 * rng.normal(size=(3000, 3))
    X[2000 : 2001 if rows == 1 else None] += [4, 0, 0, 1]
    monitor = Monitor(warmup=700)
    assert monitor.stream(X[: 2005 + rows]).alarm[2000]
    monitor.accept()
    later = monitor.stream(X[2005 + rows :])
    assert "warmup" not in later.status
    assert later.alarm.mean() < 0.01


@pytest.mark.parametrize("sensors", [4, 5])
@pytest.mark.parametrize(("missing", "related"), [(1, True), (2, False)])
def test_a_level_accepted_while_a_sensor_is_missing_holds_on_its_return(sensors, missing, related):
    rng = np.random.default_rng(0)
    load, other = rng.normal(size=(2, 2000))
    X = np.c_[load, 2 * load, other, load, -load][:, :sensors]
    X += 0.1 * rng.normal(size=X.shape)
    X[1200:, 0] += 3
    X[1200:1240, missing] = np.nan
    monitor = Monitor()
    assert monitor.stream(X[:1240]).alarm[-1]
    monitor.accept()
    later = monitor.stream(X[1240:])
    assert ("warmup" in later.status) == related
    assert later.alarm.mean() < 0.02


def test_a_broken_correlation_is_caught_and_named():
    monitor = Monitor()
    monitor.stream(independent(600))
    verdict = monitor.observe([1.5, 1.35, -1.5, 0, 0, 0.15])
    assert verdict.alarm
    assert verdict.contributions.argmax() == 2


@pytest.mark.parametrize("partners", [1, 4])
def test_a_sensor_whose_partners_are_all_missing_raises_no_alarm(partners):
    rng = np.random.default_rng(1)
    load, other = rng.normal(size=(2, 1200))
    X = np.column_stack([load, other, *[load] * partners])
    X += 0.05 * rng.normal(size=X.shape)
    X[600:900, 2:] = np.nan
    assert Monitor().stream(X).alarm[600:].mean() < 0.02


@both
def test_a_missing_sensor_raises_no_alarm_and_hides_no_fault(make):
    X, monitor = make(2600), Monitor()
    X[400:2000, 2], X[700], X[1500:1550, 0] = np.nan, np.inf, X[1500:1550, 0] + 8
    result = monitor.stream(X)
    assert result.status[700] == "missing"
    assert np.isfinite(np.delete(result.score, 700)[256:]).all()
    assert np.mean(result.status[400:1500] == "filled") > 0.95
    assert result.alarm[1500:1550].all()
    assert result.alarm[2000:].mean() < 0.05
    assert [(e.end, e.sensors) for e in monitor.events if e.kind == "missing"] == [
        (1999, [(2, 1.0)])
    ]


@both
def test_a_sensor_that_sticks_at_a_normal_value_is_named(make):
    X = make(900)
    X[600:800, 3] = 0.1
    result = Monitor().stream(X)
    assert set(result.status[625:800]) == {"stuck"}
    assert (result.contributions[625:800].argmax(axis=1) == 3).all()
    assert result.alarm[820:].mean() < 0.1


def test_a_constant_column_alarms_when_it_moves_and_not_before():
    X = np.column_stack([independent(900), np.repeat([5.0, 5.001], [800, 100])])
    result = Monitor().stream(X)
    assert result.alarm[:800].mean() < 0.02
    assert result.alarm[800:].all()
    assert (result.contributions[800:].argmax(axis=1) == 6).all()


def test_identical_rows_are_normal_and_a_different_one_is_not():
    result = Monitor().stream(np.vstack([np.ones((600, 2)), [1, 2]]))
    assert np.isfinite(result.score[256:]).all()
    assert np.flatnonzero(result.alarm).tolist() == [600]


def test_a_lone_sensor_is_judged_with_its_past():
    wave = np.sin(np.arange(900) / 5) + np.random.default_rng(0).normal(scale=0.02, size=900)
    wave[700:] *= -1  # every value is ordinary
    result = Monitor().stream(wave)
    assert result.contributions.shape == (900, 1)
    assert result.alarm[700]


@both
def test_a_huge_spike_has_a_finite_score_and_is_soon_over(make):
    X = make(900)
    X[[100, 500], 0] = 1e99
    result = Monitor().stream(X)
    assert result.alarm[500]
    assert np.isfinite(result.score[256:]).all()
    assert result.alarm[525:].mean() < 0.01


def test_mappings_are_matched_by_name_and_answered_by_name():
    monitor = Monitor(warmup=20)
    for a, b in independent(30)[:, :2]:
        monitor.observe({"a": a, "b": b})
    before = pickle.dumps(monitor)
    for row, name in (
        ({"a": 1}, "'b'"),
        ({"a": 1, "b": 2, "c": 3}, "'c'"),
        ({"a": "off", "b": 2}, "'a'"),
    ):
        with pytest.raises(ValueError, match=name):
            monitor.observe(row)
    assert pickle.dumps(monitor) == before
    assert monitor.observe({"b": 40, "a": 0}).contributions["b"] > 0.5


@pytest.mark.parametrize(("name", "least"), [("window", 10), ("warmup", 20)])
def test_a_tiny_window_or_warmup_is_refused_with_the_least_that_works(name, least):
    with pytest.raises(ValueError, match=f"from {least} "):
        Monitor(**{name: 2})
    assert np.isfinite(Monitor(**{name: least}).stream(serial(600)).score[256:]).all()


def test_a_duration_keeps_only_the_rows_that_it_covers():
    monitor = Monitor(window="100min")
    result = monitor.stream(independent(900), at=60 * np.arange(900))
    assert 95 <= monitor.summary()["rows"]["stored"] <= 105
    assert result.alarm.mean() < 0.04


@both
@pytest.mark.parametrize("stop", [0, 100, 256, 301, 900, 1930])
def test_a_loaded_monitor_continues_bit_for_bit(tmp_path, make, stop):
    X, saved, unbroken = eventful(make), Monitor(), Monitor()
    saved.stream(X[:stop])
    saved.save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert_same(loaded.stream(X[stop:]), [part[stop:] for part in unbroken.stream(X)])
    assert loaded.events == unbroken.events


def test_a_gross_fault_soon_after_the_warm_up_is_not_learned():
    X = independent(1200)
    X[400:] += 20
    result = Monitor(false_alarm_rate=0.001).stream(X)
    assert np.flatnonzero(result.alarm).tolist() == list(range(400, 1200))


@pytest.mark.parametrize("slowness", [15, 30])
def test_a_slow_sensor_that_starts_late_is_not_judged_by_its_first_readings(slowness):
    X = independent(2000)
    X[:, 0] = np.sin(np.arange(2000) / slowness) + 0.05 * X[:, 0] / X[:, 0].std()
    X[:400, 0] = np.nan
    assert Monitor().stream(X).alarm.mean() < 0.005


def test_a_sensor_that_missed_the_warm_up_is_watched_once_it_reports(caplog):
    X = independent(500)
    X[:260, 0], X[400:, 0] = np.nan, X[400:, 0] + 50
    result = Monitor().stream(X)
    assert result.alarm[400:].all()
    assert result.alarm[:400].mean() < 0.05
    assert "Sensor 1 has too few readings" in caplog.text
