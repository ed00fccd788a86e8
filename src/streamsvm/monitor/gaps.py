"""Values for the gaps in rows that are learned all at once, before there is a regression.

A poor filling would pass for a reading, and spoil the regressions. So they are found together, by
expectation-maximisation. A filling lacks the noise of a reading, and the sums must be given that
variance, or they would show relations to be tighter than they are.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsvm.core.buffers import Floats, Ints
from streamsvm.monitor.constants import k

Flags = NDArray[np.bool_]

Regress = Callable[[Floats], Floats]
"""From the sums of products of 1 and the values, to the weights of the PLAIN residuals."""

_ROUNDS = 8  # over the root of the least share of rows in which a column is read


class Fillings(NamedTuple):
    """Values with their gaps filled.

    Attributes
    ----------
    whole : ndarray
        By what all rows show.
    without : list of ndarray
        The same for each block, by what the other blocks show.
    variance : ndarray
        Each column's, of a reading about its filling.
    """

    whole: Floats
    without: list[Floats]
    variance: Floats


def fillings(values: Floats, blocks: list[Ints], regress: Regress) -> Fillings:
    """Fill the NaNs among some values, of shape (rows, D)."""
    gaps, rows = np.isnan(values), np.arange(len(values))
    without, errors = [], np.empty_like(values)
    for block in blocks:
        filled, residuals = _fitted(values, np.delete(rows, block), regress)
        errors[block] = residuals[block]
        without.append(filled)
    squares = np.where(gaps, 0.0, errors) ** 2
    variance = squares.sum(axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    return Fillings(_fitted(values, rows, regress)[0], without, variance)


def sums(features: Floats, gaps: Flags, variance: Floats) -> Floats:
    """Return the sums of products of some features, with the variance that their fillings lack."""
    products, values = features.T @ features, np.arange(1, len(variance) + 1)
    products[values, values] += gaps.sum(axis=0) * variance
    return products


def settled(features: Floats, gaps: Flags, weights: Floats) -> Floats:
    """Return features in which each gap has moved to what these weights expect of it."""
    features = features.copy(order="F")
    for j in np.tile(np.flatnonzero(gaps.any(axis=0)), 2):
        features[:, 1 + j] -= gaps[:, j] * (features @ weights[j])  # picking rows would copy them
    return features


def _fitted(values: Floats, rows: Ints, regress: Regress) -> tuple[Floats, Floats]:
    """Return all values filled by what some rows show, and how each reading missed its filling."""
    gaps = np.isnan(values)
    features, weights = _maximised(values, rows, regress)
    filled, errors = features[:, 1:], features @ weights.T
    for j in np.flatnonzero(gaps.any(axis=0)):
        carried = _carried(errors[:, j], np.flatnonzero(~gaps[:, j]))
        filled[:, j] += gaps[:, j] * carried
        errors[:, j] -= carried
    return filled, errors


def _maximised(values: Floats, rows: Ints, regress: Regress) -> tuple[Floats, Floats]:
    """Return 1 and the filled values, and the weights of the regressions over some of the rows.

    A round closes only the share of the distance in which a column is read. Nesterov's momentum
    makes that its root.
    """
    gaps = np.isnan(values)
    read = (~gaps[rows]).astype(float)
    readings, D = read.sum(axis=0), values.shape[1]
    fillable = gaps & (readings >= k.few / 2)
    read_without = read.T @ (1 - read)  # rows in which one column is read and another is not
    pace = np.sqrt(np.where(fillable.any(axis=0), readings / len(rows), 1.0))
    momentum, variance = np.append(0.0, (1 - pace) / (1 + pace)), np.zeros(D)
    features = ahead = np.column_stack([np.ones(len(values)), np.nan_to_num(values)])
    for _ in range(math.ceil(_ROUNDS / pace.min())):
        weights = regress(sums(ahead[rows], gaps[rows], variance))
        features, last = settled(ahead, fillable, weights), features
        ahead = features + momentum * (features - last)
        squares = (read * (features[rows] @ weights.T) ** 2).sum(axis=0)
        hidden = (weights[:, 1:] ** 2 * read_without) @ variance  # by the fillings of the others
        variance = (squares + hidden) / np.maximum(readings, 1)
    return features, weights


def _carried(residuals: Floats, read: Ints) -> Floats:
    """Return for each row what is left of the last reading's residual, if such residuals last."""
    seen, carried = residuals[read], np.zeros(len(residuals))
    if len(read) < k.few / 2 or seen[1:] @ seen[:-1] <= 2 * (seen @ seen) / math.sqrt(len(read)):
        return carried
    kept = (seen[1:] @ seen[:-1] / (seen @ seen)) ** (1 / np.median(np.diff(read)))  # over a row
    later = np.arange(read[0] + 1, len(residuals))
    last = read[np.searchsorted(read, later) - 1]
    carried[later] = residuals[last] * kept ** (later - last)
    return carried
