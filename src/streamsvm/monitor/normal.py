"""What is normal, estimated from records of rows (see `core.monitor.state`)."""

import numpy as np

from streamsvm.core import kernels, scales, widths
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.monitor import sensors
from streamsvm.core.monitor.state import Design
from streamsvm.core.monitor.verdict import LEAST_READINGS
from streamsvm.core.svdd import summary
from streamsvm.core.svdd.solver import Settings, SVDDSolver, WeightedRows
from streamsvm.core.svdd.state import AUTO

SERIAL = 0.3
"""Rows are a time series if some column's lag-1 autocorrelation is over this, and over chance."""

MOST_RHO = 0.99
SMOOTH_WEIGHT = 3.25
"""The moving averages count this much beside the values: for white noise, a little more."""

BLAME_SLOW = 1.5
"""Blame undoes this power, of 2, of the playing down of slow sensors."""

RIDGE = 1e-3
LOOSE = (1.0, 16)
"""Independent rows often hold outliers, which bend the correlations. They are whitened with this
much ridge, and hardly at all from this many columns on."""

LEAP = (6.0, 1.5)
"""A leap is this many standard deviations of the changes, and this many times the third largest."""

RECENT = 256
FOLDS = 5


def design(records: Floats, serial: bool | None = None) -> Design:
    """Scale and whiten the columns. In a time series, also play down the slow ones.

    A slow sensor's future range is far wider than its past one, so its whitened coordinate is
    multiplied by (1 − ρ)/(1 + ρ): the independent readings that one of its readings is worth.
    """
    n, D = len(records), records.shape[1] // 3
    values, changes = records[:, :D], records[:, D : 2 * D]
    centre, scale = scales.of_columns(values)
    unseen = (~np.isnan(values)).sum(axis=0) < min(n // 2, LEAST_READINGS)
    centre[unseen], scale[unseen] = np.nan, 0.0
    per_scale = scales.inverse(scale)
    Z, before = (_near((v - centre) * per_scale) for v in (values, values - changes))
    known = ~np.isnan(changes)
    squares = np.where(known, Z - before, 0.0) ** 2
    Z -= Z.mean(axis=0)
    variance = (Z * Z).sum(axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
    rho = 1 - squares.sum(axis=0) / np.maximum(2 * variance * known.sum(axis=0), 1e-12)
    rho = np.clip(rho, 0.0, MOST_RHO) * (variance > 0) * known.any(axis=0)
    if serial is None:
        serial = bool(rho.max() > max(SERIAL, min(5 / np.sqrt(n), 0.7)))

    Z *= scales.inverse(np.sqrt((Z * Z).sum(axis=0)))
    correlation = Z.T @ Z
    np.fill_diagonal(correlation, 1 + RIDGE + max(D / n - 0.2, 0.0) ** 2)  # few rows tell little
    strength, axes = np.linalg.eigh(correlation)
    if serial:
        worth = (1 - rho) / (1 + rho)
        gain, emphasis = np.append(worth, SMOOTH_WEIGHT * worth), np.tile(worth**-BLAME_SLOW, 2)
        whitening = (axes / np.sqrt(strength)) @ axes.T
    else:
        gain = emphasis = np.ones(D)
        whitening = (axes / np.sqrt(strength + LOOSE[0] + (D / LOOSE[1]) ** 4)) @ axes.T
        whitening /= np.trace(whitening) / D
    # Filled gaps do not scatter as readings do, so a column counts by how much of it was read.
    gain = gain * np.resize(np.sqrt((~np.isnan(values[-RECENT:])).mean(axis=0)), len(gain))
    precision = (axes / strength) @ axes.T
    return Design(
        centre, per_scale, precision, whitening, gain, emphasis, *_ranges(values, changes, serial)
    )


def _near(z: Floats) -> Floats:
    z[np.isnan(z)] = 0.0
    return np.clip(z, -sensors.SMOOTH_CLIP, sensors.SMOOTH_CLIP, out=z)


def _ranges(values: Floats, changes: Floats, serial: bool) -> tuple[Floats, Floats, Floats]:
    """Return each column's 1st and 99th percentile, and the change that is a leap."""
    columns = np.arange(values.shape[1])
    ordered, last = np.sort(values, axis=0), np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    sizes, count = np.sort(np.abs(changes), axis=0), (~np.isnan(changes)).sum(axis=0)
    third = sizes[np.maximum(count - 3, 0), columns]
    deviation = 1.2533 * np.nansum(np.minimum(sizes, third), axis=0) / np.maximum(count, 1)
    leap = np.maximum(LEAP[0] * deviation, LEAP[1] * third)
    leap = np.where(serial & (leap > 0), leap, np.inf)
    return ordered[last // 100, columns], ordered[last - last // 100, columns], leap


def smoothed(records: Floats) -> Floats:
    """Return consecutive records with their moving averages filled in, starting from the centre."""
    records, D = records.copy(), records.shape[1] // 3
    centre, scale = scales.of_columns(records[:, :D])
    reach, average = sensors.SMOOTH_CLIP * scale, np.nan_to_num(centre)
    near = np.clip(records[:, :D], centre - reach, centre + reach)
    for record, values in zip(records, np.where(np.isnan(near), average, near), strict=True):
        record[2 * D : 3 * D] = average = average + sensors.SMOOTHING * (values - average)
    return records


def embedded(plan: Design, records: Floats) -> Floats:
    """Return the records' places in the model's space."""
    D = len(plan.centre)
    U = np.empty((len(records), len(plan.gain)))
    sensors.embed_all(plan, np.ascontiguousarray(records), np.empty(D), U)
    return U


def first_detector(U: Floats, window: int, next_id: int) -> SVDDSolver:
    """Return a detector that has learned the rows in order, the last under the id next_id − 1."""
    U = U[-2 * window :]  # the earlier half only settles the weights of the later
    nothing = WeightedRows(U[:0], np.empty(0), np.empty(0, np.int64))
    solver = SVDDSolver.solve(
        _settings(U[-window:], window), nothing, next_id - len(U), room=window
    )
    solver.stream(U)
    return solver


def rebuilt_detector(U: Floats, weights: Floats, ids: Ints, window: int) -> SVDDSolver:
    """Return a detector on rows in new places, which keep their weights."""
    return SVDDSolver.solve(
        _settings(U, window), WeightedRows(U, weights, ids), int(ids[-1]) + 1, room=window
    )


def first_scores(records: Floats, window: int, serial: bool) -> Floats:
    """Score each block of consecutive records with a design and a detector made without it.

    Leave-one-out scores would be too low: in a time series a row's neighbours vouch for it, and the
    whitening fits the rows that it was made from.
    """
    scores = []
    for block in np.array_split(np.arange(len(records)), FOLDS):
        others = np.delete(records, block, axis=0)
        plan = design(others, serial)
        spread = np.linspace(0, len(others) - 1, min(window, len(others))).astype(int)
        solver = first_detector(embedded(plan, others[spread]), len(spread), len(spread))
        scores.append(summary.scores(solver, embedded(plan, records[block])))
    return np.concatenate(scores)


def _settings(U: Floats, window: int) -> Settings:
    gamma = widths.estimate("median", kernels.RBF, U, np.ones(len(U)))
    return Settings(kernels.Kernel(kernels.RBF, gamma), 1.0, AUTO, 1e-6, window)
