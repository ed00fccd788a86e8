"""Where the rows past the end of a series lie in time."""

import numpy as np
import pandas as pd
import pytest

from streamsvm import Forecaster
from streamsvm.errors import InputError
from streamsvm.forecast.future_times import steps_ahead

DAY = 86_400.0


@pytest.mark.parametrize("zone", [0, -3600])
@pytest.mark.parametrize("end", [200, 201, 202, 203, 204])
def test_business_days_are_continued_over_the_weekend(end, zone):
    days = np.busday_offset("2024-01-01", np.arange(end + 10))
    times = days.astype(int) * DAY + zone
    noise = np.random.default_rng(0).normal(0, 0.1, len(days))
    y = np.resize([1.0, 5, 9, 3, 20], len(days)) + noise
    forecaster = Forecaster()
    forecaster.stream(None, y[:end], times[:end])
    ahead = forecaster.forecast(10)
    np.testing.assert_array_equal(forecaster.future_times(10), times[end:])
    np.testing.assert_allclose(ahead.value, y[end:], atol=1)
    assert ahead.value[0] == forecaster.peek().value == forecaster.peek(at=times[end]).value


def test_a_few_absent_days_close_no_day_of_the_week():
    times = np.delete(1.7e9 + DAY * np.arange(70), [50, 57, 64])
    forecaster = Forecaster()
    forecaster.stream(None, np.sin(times), times)
    np.testing.assert_array_equal(forecaster.future_times(8), times[-1] + DAY * np.arange(1, 9))


def test_forgotten_rows_do_not_stretch_the_step():
    times = 1.7e9 + 60 * np.arange(103)
    forecaster = Forecaster()
    forecaster.stream(None, np.sin(times[:100]), times[:100])
    forecaster.forget(range(1, 100, 2))
    np.testing.assert_array_equal(forecaster.future_times(3), times[100:])


@pytest.mark.parametrize("steps", [-1, 1.5, "3"])
def test_future_times_takes_a_count(steps):
    with pytest.raises(InputError, match="steps"):
        Forecaster().future_times(steps)


@pytest.mark.parametrize("known", [None, 3])
def test_known_is_a_word_or_a_list(known):
    with pytest.raises(InputError, match="known"):
        Forecaster(known=known)


def test_old_rows_without_a_label_do_not_hold_on_to_their_past():
    y = np.random.default_rng(0).normal(size=20_000)
    y[::20] = np.nan
    forecaster = Forecaster(window=10, lags=1, C=1.0)
    forecaster.stream(None, y)
    assert len(forecaster.export()["engine"]["history"]["X"]) < 8000
    forecaster.label(20, 0.5)
    assert forecaster.summary()["rows"]["waiting"] == 999


def test_an_empty_forecaster_has_no_row_and_a_span_needs_two_ends():
    assert Forecaster().row_at("2024-01-01") is None
    with pytest.raises(ValueError, match="a first and a last"):
        Forecaster().forget(between=(1,))


@pytest.mark.parametrize(("step", "weeks", "days"), [("1h", 6, 5), ("15min", 5, 5), ("1h", 1, 7)])
def test_working_hours_go_on_the_next_working_morning(step, weeks, days):
    at = pd.date_range("2024-01-01", "2024-03-01", freq=step)
    at = at[(at.hour >= 8) & (at.hour < 16) & (at.day_of_week < days)]
    past = at[at < at[0].normalize() + pd.Timedelta(weeks=weeks)]
    forecaster = Forecaster(window=10, lags=1, C=1.0)
    forecaster.stream(None, past.hour, at=past)
    expected = [time.timestamp() for time in at[len(past) :][:50]]
    assert forecaster.future_times(50).tolist() == expected


@pytest.mark.parametrize("absent", [0.05, 0.2, 0.5])
def test_rows_that_are_absent_by_chance_close_no_hour(absent):
    at = 1.7e9 + 3600.0 * np.flatnonzero(np.random.default_rng(0).random(900) > absent)
    assert steps_ahead(at, 3600.0, np.arange(1, 169)).tolist() == list(range(1, 169))
