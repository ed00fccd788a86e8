"""Sensors that follow one another, but never report in the same row."""

import numpy as np
import pytest

from streamsvm import Monitor


@pytest.mark.parametrize(("sensors", "in_turn"), [(3, True), (4, True), (5, False)])
def test_gaps_that_fill_each_other_do_not_run_away(sensors, in_turn):
    rng, rows, columns = np.random.default_rng(4), np.arange(6000), np.arange(sensors)
    X = np.outer(np.sin(rows / 60), 1 + columns) + rng.normal(0, 0.05, (len(rows), sensors))
    reporting = rows % sensors if in_turn else rng.integers(sensors, size=len(rows))
    verdict = Monitor().stream(np.where(reporting[:, None] == columns, X, np.nan))
    assert verdict.alarm.mean() < 0.005
    assert np.nanmax(abs(verdict.expected)) < 5 * sensors
