"""A snapshot changes nothing, whether the worker goes on or another takes its place."""

import pickle

import numpy as np
import pytest

from streamsvm import Forecaster, Monitor
from streamsvm.forecast.job import ForecastJob
from streamsvm.monitor.job import MonitorJob
from streamsvm.rows import Rows
from streamsvm.run.fleet import Jobs

ROWS = 600
JOBS = {
    "monitor": lambda: MonitorJob(Monitor(window=20, warmup=60, policy="learn"), "abc"),
    "forecast": lambda: ForecastJob(Forecaster(window=40)),
}


def plant(labelled):
    """Return hourly rows with gaps, a spike, an outage and a lasting change."""
    rng = np.random.default_rng(0)
    X, hours = rng.normal(size=(ROWS, 3)), np.arange(ROWS) + 200.0 * (np.arange(ROWS) > 250)
    X[:, 2] += 5 * X[:, 0] + 3 * np.sin(hours * np.pi / 12)
    y = X[:, 2] + np.roll(X[:, 1], 5)
    X[150, 0], X[200:230, 1], y[::17] = 12, np.nan, np.nan
    X[400:, 1] += 9
    return Rows(X, y if labelled else None, 3600 * hours)


def answers(name, size, between):
    """Return all that a resident says, with `between` applied to it after each batch."""
    jobs, said = Jobs(JOBS[name](), isolated=True), []
    for rows in plant(name == "forecast").batches(size):
        said.append(jobs.step(rows, {"pump": len(rows.X)}, {}))
        jobs = between(jobs)
    with np.printoptions(floatmode="unique", threshold=10**6):
        return list(map(repr, [*said, jobs.finish(0)]))


def the_original(jobs):
    pickle.dumps(jobs)
    return jobs


def the_copy(jobs):
    return pickle.loads(pickle.dumps(jobs))


@pytest.mark.parametrize("name", JOBS)
@pytest.mark.parametrize("size", [1, 37])
def test_the_original_and_the_copy_go_on_as_if_never_pickled(name, size):
    expected = answers(name, size, lambda jobs: jobs)
    assert answers(name, size, the_original) == expected
    assert answers(name, size, the_copy) == expected
