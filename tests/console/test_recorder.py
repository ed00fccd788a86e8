import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from streamsvm.console.recorder import Recorder
from streamsvm.saving import model_file
from streamsvm.saving.serialiser import from_tree, to_tree


def values():
    y = np.random.default_rng(0).normal(size=1000)
    y[333], y[500:510] = 50.0, np.nan
    return y


def test_buckets_double_and_keep_extremes_sums_and_counts():
    recorder = Recorder(["y"], buckets=16)
    recorder.add(values()[:, None])
    low, high, total, number = recorder.series("y")
    buckets = np.append(values(), [np.nan] * 24).reshape(16, 64)
    assert recorder.width == 64
    assert_array_equal([low, high], [np.nanmin(buckets, axis=1), np.nanmax(buckets, axis=1)])
    assert_allclose(total, np.nansum(buckets, axis=1))
    assert_array_equal(number, np.isfinite(buckets).sum(axis=1))


@pytest.mark.parametrize("batches", [3, 37])
def test_batches_and_restarts_change_nothing(batches, tmp_path):
    whole, cut = Recorder(["y"], buckets=16), Recorder(["y"], buckets=16)
    whole.add(values()[:, None])
    for part in np.array_split(values(), batches):
        cut.add(part[:, None])
        model_file.write(tmp_path / "state", "recorder", to_tree(cut))
        cut = from_tree(Recorder, model_file.read(tmp_path / "state")[1])
    assert_equal(to_tree(cut), to_tree(whole))
