"""The label's periods: a day and a week if the times show them, or else what the labels do."""

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.core.features import DAY

PROMINENCE = (0.12, 0.35)
"""How far the autocorrelation must rise to a period: one of the calendar, and any other."""

WEEK, CLEARLY = 7, 0.8
"""The usual long period, in short ones; another must leave under this share of its change."""

POINTS = 48  # to which a period of the calendar is resampled
LEAST_PERIOD, MOST_MULTIPLE, MOST_POINTS = 4, 14, 8192


def periods(places: Floats, y: Floats, spacing: float, timed: bool) -> Floats:
    """Return the short and the long period of labels at these places, or nothing."""
    if timed:
        for period in (DAY, 7 * DAY):
            if 2 * spacing <= period and _recurs(places, y, period):
                return np.array([period, 7 * DAY])
    grid = np.arange(places[-1], max(places[0], places[-1] - MOST_POINTS * spacing), -spacing)
    if len(grid) < 6 * LEAST_PERIOD:
        return np.empty(0)
    series = np.interp(grid[::-1], places, y)
    for correlation in map(_autocorrelation, (series, np.diff(series))):
        if short := _first_peak(correlation[: len(series) // 3], len(series)):
            return np.array([short * spacing, short * spacing * _multiple(series, short)])
    return np.empty(0)


def _recurs(places: Floats, y: Floats, period: float) -> bool:
    """Say whether the labels are more alike a period apart than half of one, trend aside."""
    grid = np.arange(places[-1], max(places[0], places[-1] - 60 * period), -period / POINTS)
    if len(grid) < 2 * POINTS:
        return False
    series = np.interp(grid, places, y)
    trend = np.convolve(np.pad(series, POINTS // 2, "reflect"), np.full(POINTS + 1, 1), "valid")
    correlation = _autocorrelation(series - trend / (POINTS + 1))
    rise = correlation[POINTS] - max(correlation[POINTS // 4 : 3 * POINTS // 4].min(), 0.0)
    return bool(rise > PROMINENCE[0] + 2 / np.sqrt(min(len(grid), len(y))))


def _autocorrelation(series: Floats) -> Floats:
    n, line = len(series), np.arange(len(series)) - (len(series) - 1) / 2
    left = series - series.mean() - line * ((line * series).sum() / (line * line).sum())
    if left.std() <= 1e-9 * np.abs(series).max():
        return np.zeros(n)
    padded = 2 << (n - 1).bit_length()  # a power of two transforms fastest
    sums = np.fft.irfft(np.abs(np.fft.rfft(left, padded)) ** 2)[:n] / np.arange(n, 0, -1)
    return np.asarray(sums / sums[0])


def _first_peak(correlation: Floats, n: int) -> int:
    """Return the first lag that stands out half as far as any, or 0 if none does."""
    rise = correlation - np.maximum(np.minimum.accumulate(correlation), 0.0)
    inner = correlation[1:-1]
    peaks = 1 + np.flatnonzero((inner > correlation[:-2]) & (inner >= correlation[2:]))
    peaks = peaks[(peaks >= LEAST_PERIOD) & (rise[peaks] > PROMINENCE[1] + 3 / np.sqrt(n))]
    if not len(peaks):
        return 0
    first = peaks[rise[peaks] > 0.5 * rise[peaks].max()][0]
    near = peaks[peaks < 1.3 * first]  # noise puts small peaks on the flanks of a broad one
    return int(near[rise[near].argmax()])


def _multiple(series: Floats, short: int) -> int:
    """Return the number of periods over which labels repeat best: seven, unless another is clear.

    A few weeks of labels seldom prove a week, and the members can ignore one that is not there.
    """
    counts = range(1, min(len(series) // (2 * short), MOST_MULTIPLE) + 1)
    change = np.array([np.abs(series[k * short :] - series[: -k * short]).mean() for k in counts])
    best = 1 + int(np.argmax(change <= change.min() / CLEARLY))
    if len(change) < WEEK:
        return best
    return best if change[best - 1] < CLEARLY * change[WEEK - 1] else WEEK
