import pickle
from collections import namedtuple

import numpy as np
import pytest
from numpy.testing import assert_equal
from sklearn.metrics import f1_score, roc_auc_score

from streamsvm import Monitor
from streamsvm.monitor import highlights
from streamsvm.monitor.job import MonitorJob, Results
from streamsvm.rows import Rows, joined
from streamsvm.saving import model_file
from streamsvm.saving.serialiser import from_tree, to_tree

COUNT = 1800


def plant(seed=0):
    """A spike, a fault that becomes the new normal, dropouts, and a fault at the end."""
    X, y = np.random.default_rng(seed).normal(size=(COUNT, 3)), np.zeros(COUNT)
    X[150, 0], X[200:240, 2], X[260], X[1700:, 0] = 30, np.nan, np.nan, np.nan
    X[300:, 1] += 9
    X[1790:, 2] += 20
    y[150], y[300:1400], y[1790:], y[170] = 1, 2, 1, np.nan
    return Rows(X, y, 60.0 * np.arange(COUNT))


def new_job():
    return MonitorJob(Monitor(window=64, warmup=128), ["a", "b", "c"])


Ran = namedtuple("Ran", [*Results._fields, "events"])


def run(job, batches):
    results = joined([*map(job.step, batches), job.finish()])
    return Ran(*results, job.take_events())


@pytest.mark.parametrize("size", [1, 7, 500])
def test_results_events_and_tally_do_not_depend_on_the_batches(size):
    whole, cut = new_job(), new_job()
    assert_equal(run(cut, plant().batches(size)), run(whole, [plant()]))
    assert cut.tally == whole.tally
    assert set(whole.tally.events.counts) == {"alarm", "missing", "new normal"}


@pytest.mark.parametrize("stop", [50, 230, 1500])
def test_a_saved_or_pickled_job_continues_bit_for_bit(stop, tmp_path):
    job, (first, *others) = new_job(), plant().batches(stop)
    job.step(first)
    job.take_events()
    model_file.write(tmp_path / "job", "job", to_tree(job))
    saved = model_file.read(tmp_path / "job")[1]
    copies = [
        from_tree(MonitorJob, saved),
        from_tree(MonitorJob, saved),
        pickle.loads(pickle.dumps(job)),
    ]
    expected = run(job, others)
    for copy in copies:
        assert_equal(run(copy, others), expected)
        assert copy.tally == job.tally


def test_events_count_rows_from_one_and_hold_every_alarm():
    results = run(new_job(), [plant()])
    spike = next(event for event in results.events if event.peak == 151)
    assert (spike.sensors[0][0], results.cause[150]) == ("a", "a")
    assert sum(event.alarms for event in results.events) == results.alarm.sum()
    assert {event.kind for event in results.events if event.end == COUNT} == {"alarm", "missing"}


def test_a_batch_with_more_events_than_a_monitor_keeps_loses_none_and_the_tally_stays_small():
    X = np.random.default_rng(0).normal(size=(22 * 140, 9))
    X[np.arange(len(X)) % 22 > 1, 1:] = np.nan
    job = MonitorJob(Monitor(window=16, warmup=20, policy="frozen"), list("abcdefghi"))
    found = run(job, [Rows(X)]).events
    assert [event.kind for event in found].count("missing") == 8 * 140
    assert len(job.tally.events.worst) <= 4 * highlights.WORST
    assert len(job.monitor.events) <= 9


def test_tallies_add_up_to_the_figures_of_all_their_rows():
    jobs = [new_job(), new_job()]
    both = [run(job, [plant(seed)]) for seed, job in enumerate(jobs)]
    score, alarm, truth = np.hstack([(r.score, r.alarm, r.truth) for r in both])
    total, known = jobs[0].tally + jobs[1].tally, ~np.isnan(score + truth)
    assert (total.rows, total.scored) == (2 * COUNT, np.isfinite(score).sum())
    assert total.alarms == alarm.sum()
    severities = sorted((event.severity for r in both for event in r.events), reverse=True)
    assert [event.severity for event in total.events.worst] == severities
    assert total.events.still_open == sum(event.open for r in both for event in r.events) > 0

    found, score, alarm, fault = total.detection, score[known], alarm[known], truth[known] > 0
    auc, error = found.auc()
    assert abs(auc - roc_auc_score(fault, score)) <= error < 1e-3
    assert found.f1 == pytest.approx(f1_score(fault, alarm))
    assert found.false_alarm_rate == pytest.approx(alarm[~fault].mean())
    assert found.missed_alarm_rate == pytest.approx(1 - alarm[fault].mean())


def test_a_negative_truth_is_refused_and_changes_nothing():
    job = new_job()
    with pytest.raises(ValueError, match="Row 2 has the truth -1"):
        job.step(Rows(np.zeros((2, 3)), np.array([1.0, -1.0])))
    np.testing.assert_equal(to_tree(job), to_tree(new_job()))
