import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from streamsvm import Forecaster
from streamsvm.forecast.baseline import Baselines
from streamsvm.forecast.job import ForecastJob
from streamsvm.rows import Rows
from streamsvm.rows import joined as concatenated
from streamsvm.saving import model_file
from streamsvm.saving.serialiser import from_tree, to_tree

COUNT = 240
nan = np.nan


def plant():
    """Rows a minute apart, with a gap, a repeated time, a missing one and a step back."""
    rng = np.random.default_rng(0)
    X, at = rng.normal(size=(COUNT, 2)), 60.0 * np.arange(COUNT)
    y = np.sin(X[:, 0]) + X[:, 1] + 0.1 * rng.normal(size=COUNT)
    X[90, 0], y[95], at[100], at[110], at[120] = nan, nan, at[99], nan, at[115]
    return Rows(X, y, at)


def lab_labels():
    """Labels off the rows' times, out of order, and with a correction."""
    time, y = 60.0 * np.arange(COUNT) + 30 * (np.arange(COUNT) % 2), plant().y
    known = time + np.random.default_rng(1).integers(0, 600, COUNT)
    return [*np.column_stack([time, y, known])[~np.isnan(y)], (time[60], 5.0, time[150])]


def joined_job(forecaster, *lines):
    job = ForecastJob(forecaster, joined=True)
    job.step(Rows(np.empty((0, 0)), None, np.empty(0), np.array(lines, float)))
    return job


def new_job(joined, **settings):
    forecaster = Forecaster(window=80, horizon=2, **settings)
    return joined_job(forecaster, *lab_labels()) if joined else ForecastJob(forecaster)


def run(job, batches):
    return [np.concatenate(column) for column in zip(*map(job.step, batches), strict=True)]


@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.parametrize("size", [1, 7, 100])
def test_results_and_tally_do_not_depend_on_the_batches(joined, size):
    whole, cut = new_job(joined), new_job(joined)
    assert_equal(run(cut, plant().batches(size)), run(whole, [plant()]))
    assert cut.tally == whole.tally
    assert whole.tally.scored > 200


@pytest.mark.parametrize("joined", [False, True])
def test_a_saved_or_pickled_job_continues_bit_for_bit(joined, tmp_path):
    job, (first, second) = new_job(joined), plant().batches(130)
    job.step(first)
    model_file.write(tmp_path / "job", "job", to_tree(job))
    saved = model_file.read(tmp_path / "job")[1]
    copies = [from_tree(ForecastJob, saved), from_tree(ForecastJob, saved)]
    copies.append(pickle.loads(pickle.dumps(job)))
    expected = job.step(second)
    for copy in copies:
        assert_equal(copy.step(second), expected)
        assert copy.tally == job.tally


def test_the_state_stops_growing(monkeypatch):
    monkeypatch.setattr("streamsvm.forecast.forecaster.KEPT_LABELS", 100)
    job, sizes = new_job(False, lags=2, max_waiting=5), []
    for _ in range(16):
        job.step(plant()._replace(at=None))
        sizes.append(len(pickle.dumps(job.forecaster)))
    # The members' numbers of Support rows, and so their sizes, wander a little.
    assert sizes[-1] < 1.2 * sizes[4]


def test_the_rules_keep_a_bounded_past():
    rules, sizes = Baselines(3), []
    for row in range(10_000):
        rules.predict(row, 600.0 * row)
        rules.give(row, 1.0, 600.0 * row)
        if row in (4999, 9999):
            sizes.append(len(pickle.dumps(rules)))
    assert sizes[0] == sizes[1]


def test_the_baseline_repeats_the_last_label_known_at_the_horizon():
    y = np.array([1, 2, nan, 4, 5, 6, 7])
    results = ForecastJob(Forecaster(horizon=2)).step(Rows(np.empty((7, 0)), y))
    assert_array_equal(results.simple[:, 0], [nan, nan, 1, 2, 2, 4, 5])


def test_a_joined_label_is_used_from_when_it_was_known_and_after_its_row():
    labels = (0, 1, -99), (15, 2, 40), (20, 3, 30), (20, 4, 45), (-5, 9, 0), (70, 9, 70)
    job, at = joined_job(Forecaster(), *labels), 10.0 * np.arange(7)
    results = job.step(Rows(np.empty((7, 0)), None, at))
    assert_array_equal(results.simple[:, 0], [nan, 1, 1, 3, 3, 4, 4])
    tally = job.tally
    assert (tally.labels_used, tally.labels_unmatched, tally.labels_to_come) == (4, 1, 1)


def test_a_label_joins_the_last_of_equal_times_and_no_row_out_of_order():
    job = joined_job(Forecaster(), (10, 1, 99), (25, 2, 99), (30, 3, 99))
    at = np.array([0, 10, 10, nan, 20, 15, 30])
    job.step(Rows(np.empty((7, 0)), None, at))
    assert job.labels.row.tolist() == [2, 4, 6]


def test_a_label_whose_row_waited_too_long_is_counted():
    job = joined_job(Forecaster(max_waiting=3), (0, 1, 8), (7, 2, 8), (9, 3, 9))
    job.step(Rows(np.empty((10, 0)), None, np.arange(10.0)))
    job.finish()
    assert (job.tally.labels_used, job.tally.labels_unmatched) == (2, 1)


def test_tallies_add_up_to_the_figures_of_all_their_rows():
    jobs = [new_job(False), new_job(True)]
    results = concatenated([job.step(plant()) for job in jobs])
    (value, lower, upper, y), last = results[:4], results.simple[:, 0]
    total, scored = jobs[0].tally + jobs[1].tally, ~np.isnan(value + y + last)
    assert (total.rows, total.filled, total.scored) == (2 * COUNT, 2, scored.sum())
    assert total.error == pytest.approx(abs(y - value)[scored].mean())
    simple = abs(y[:, None] - results.simple)[scored].mean(axis=0)
    assert list(total.simple_errors.values()) == pytest.approx(simple)
    assert total.coverage == pytest.approx(((lower <= y) & (y <= upper))[scored].mean())


def test_a_long_shutdown_leaves_the_labels_with_their_rows():
    times = np.arange(20.0) + 1e8 * (np.arange(20) >= 10)
    job = joined_job(Forecaster(), *((time, row, time) for row, time in enumerate(times)))
    repeated = job.step(Rows(np.empty((20, 0)), None, times)).simple[:, 0]
    assert_array_equal(repeated[1:], np.arange(19))


@pytest.mark.parametrize("size", [1, 40])
@pytest.mark.parametrize("shift", [3e7, -3e7])
@pytest.mark.parametrize("wrong", [[1], [10], [1, 2], [10, 11], [10, 12], [*range(10, 18)]])
def test_only_rows_with_a_wrong_year_lose_their_labels(wrong, shift, size):
    times = 60.0 * np.arange(40)
    job = joined_job(Forecaster(), *((time, row, time) for row, time in enumerate(times)))
    times[wrong] += shift
    repeated = run(job, Rows(np.empty((40, 0)), None, times).batches(size))[-1][:, 0]
    job.finish()
    right = np.delete(np.arange(40), wrong)
    assert_array_equal(repeated[right[1:]], right[:-1])
    assert (job.tally.labels_used, job.tally.labels_unmatched) == (len(right), len(wrong))


@pytest.mark.parametrize(("horizon", "days"), [(1, 1), (24, 1), (25, 2)])
def test_the_rules_repeat_the_newest_day_and_week_known_at_the_horizon(horizon, days):
    rules, hours = Baselines(horizon), np.delete(np.arange(600), 3)
    rules.follow([5, 50])
    for row, hour in enumerate(hours):
        _, day, week, season, long_season, median = rules.predict(row, 3600.0 * hour)
        rules.give(row, float(hour), 3600.0 * hour)
        if hour > 200:
            assert (day, week) == (hour - 24 * days, hour - 168)
            assert (season, long_season) == (hour - 5 * np.ceil(horizon / 5), hour - 50)
            assert (hour - horizon) / 2 - 9 < median < (hour - horizon) / 2 + 1
