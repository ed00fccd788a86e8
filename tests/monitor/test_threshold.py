"""The threshold that a monitor reports beside each score."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from streamsvm import Monitor
from tests.monitor.test_monitor import eventful, serial


@pytest.mark.parametrize("rate", [0.002, 0.01, 0.07, 0.5])
@pytest.mark.parametrize("policy", ["hold", "learn", "frozen"])
def test_a_row_alarms_when_its_score_is_over_its_threshold(rate, policy):
    result = Monitor(window=64, false_alarm_rate=rate, policy=policy).stream(eventful(serial))
    assert_array_equal(result.alarm, result.score > result.threshold)
    assert_array_equal(np.isnan(result.threshold), np.isnan(result.score))
