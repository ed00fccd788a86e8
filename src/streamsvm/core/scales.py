"""A robust centre and scale for each column of a table."""

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.core.jit import jit
from streamsvm.core.vectors import median, select

FAR = 10.0
"""Scales from the centre at which a value is clipped, so that a spike stays a large value."""

FITS, STRAINED, OUTGROWN = range(3)
"""A value is near the centre; far from it; or the first move of a constant column."""

_TO_SIGMA = 1.2533  # the standard deviation of a normal variable over its mean absolute deviation
_CAP = 10.0  # times the 95th percentile of the deviations, so that a spike counts as a large value
_RARE = 3.0  # a column that seldom moves has its usual move this many scales from the centre


def of_columns(table: Floats) -> tuple[Floats, Floats]:
    """Return each column's median and scale, ignoring NaN. A constant column has scale 0.

    The scale is 1.2533 × mean |x − median|, with the deviations capped. A column that is all NaN
    has the centre NaN.
    """
    centre, scale = np.empty((2, table.shape[1]))
    _measure(np.array(table.T, order="C"), centre, scale)
    return centre, scale


def inverse(scale: Floats) -> Floats:
    """Return 1/scale, and 0 for a constant column, which is thus ignored."""
    return np.divide(1.0, scale, out=np.zeros_like(scale), where=scale > 1e-300)


@jit
def _measure(columns: Floats, centre: Floats, scale: Floats) -> None:
    for j in range(len(columns)):
        values, n, moved = columns[j], 0, 0
        for value in values:
            values[n] = value
            n += value == value
        centre[j], scale[j] = median(values[:n]) if n else np.nan, 0.0
        for value in values[:n]:
            values[moved] = abs(value - centre[j])
            moved += values[moved] > 0
        if moved:
            deviations = values[:moved]
            cap = _CAP * select(deviations, max(moved - 1 - max(n // 20, 1), (moved - 1) // 2))
            for deviation in deviations:
                scale[j] += min(deviation, cap)
            scale[j] = max(_TO_SIGMA * scale[j] / n, select(deviations, (moved - 1) // 2) / _RARE)


@jit
def standardise(raw: Floats, centre: Floats, per_scale: Floats, factor: Floats, out: Floats) -> int:
    """Write (raw − centre)·per_scale, clipped to ±FAR and 0 for NaN, times `factor`.

    Returns how the scales fit these rows: FITS, STRAINED or OUTGROWN.
    """
    fit = FITS
    for i in range(len(raw)):
        for j in range(len(centre)):
            z = (raw[i, j] - centre[j]) * per_scale[j]
            out[i, j] = min(max(z, -FAR), FAR) * factor[j] if z == z else 0.0
            if per_scale[j] == 0 and raw[i, j] == raw[i, j] and raw[i, j] != centre[j]:
                fit = OUTGROWN
            elif abs(z) > FAR / 2:
                fit = max(fit, STRAINED)
    return fit
