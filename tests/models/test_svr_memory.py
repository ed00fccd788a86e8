"""OnlineSVR needs memory for rows x (features + Support rows), never for rows squared."""

import gc
import tracemalloc

import numpy as np
import pytest

from streamsvm import OnlineSVR
from tests.models.samples import wave

FEATURES = 2
# Numbers a row besides its features and kernel columns: target, bound, margin, scratch.
BOOKKEEPING = 32
# Buffers that double may be twice too large both ways, and are copied as they grow.
SLACK = 6


def measure(method, rows):
    """Return the bytes that a new model keeps, the most in use, and the allowance."""
    X, y = wave(rows, FEATURES, noise=0.05)
    model = OnlineSVR(gamma=0.1)
    getattr(OnlineSVR(gamma=0.1), method)(X[:50], y[:50])  # compile outside the measure
    tracemalloc.start()
    try:
        getattr(model, method)(X, y)
        gc.collect()
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    support = np.count_nonzero(np.asarray(model.sets_) == "support")
    allowance = SLACK * 8 * rows * (FEATURES + support + BOOKKEEPING)
    assert kept > X.nbytes, "the measure must see the model's buffers"
    assert allowance < 8 * rows**2 / 4, "the allowance must rule out a square matrix"
    return kept, peak, allowance


@pytest.mark.parametrize("rows", [2000, 8000])
def test_streaming_never_holds_more_than_rows_by_support_rows(rows):
    _, peak, allowance = measure("stream", rows)
    assert peak < allowance


def test_fit_keeps_no_more_than_rows_by_support_rows():
    kept, _, allowance = measure("fit", 4000)
    assert kept < allowance
