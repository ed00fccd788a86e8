"""How much each part of each input's past matters, where labels are too few to single parts out.

A bank of boxes tiles the past of each input. In a Bayesian linear model of the label, each box's
coefficient has a prior spread that fades with its delay. The rate of fading, and then a factor for
each input, are those that make the labels likeliest (MacKay's evidence updates).
"""

import numpy as np

from streamsvm.core.buffers import Floats

_EDGES = np.array([0, 1, 2, 4, 6, 9, 12, 16, 21, 27, 34, 44, 56, 72, 96])
SHAPES = np.column_stack([_EDGES[:-1], np.diff(_EDGES)])
"""The delay and width of an input's boxes, which widen as they go back."""

FADES = (2, 6, 18, 54)
"""The rows over which the prior variance may fall by a factor of e."""

NEWEST_LABEL = 0.3
"""The first prior spread of the newest label, where that of all the boxes together is 1."""

UPDATES, DAMPING = 4, 0.5
"""Few and damped updates play an input down without dropping it on thin evidence."""

NEGLIGIBLE = 0.03
"""A box that is this much less relevant than the best is dropped, to save time."""

_STRENGTHS = np.logspace(-3, 3, 25)  # prior variance of the fit, over the variance of the noise


def means(past: Floats) -> Floats:
    """Return a column for each box, from an input's past: (rows back, labels)."""
    return np.asarray(np.add.reduceat(past, _EDGES[:-1]).T / SHAPES[:, 1])


def relevance(columns: Floats, t: Floats, sizes: Floats) -> Floats:
    """Return a weight for each column, once standardised, with a mean square of 1; or 0 to drop it.

    The columns are the newest label and then the `SHAPES` of each input. They and the targets t are
    centred. `sizes` are the standard deviations by which the columns will be divided.
    """
    gram, moments, energy = columns.T @ columns, columns.T @ t, float(t @ t) + 1e-6 * len(t)
    inputs = len(sizes) // len(SHAPES)
    owner = np.append(inputs, np.repeat(np.arange(inputs), len(SHAPES)))
    spread = _likeliest_fade(gram, moments, energy, len(t), sizes)
    for _ in range(UPDATES):
        covariance = np.linalg.inv(gram * np.outer(spread, spread) + np.eye(len(gram)))
        coefficients = covariance @ (spread * moments)
        noise = (energy - coefficients @ (spread * moments)) / len(t)
        found = np.bincount(owner, coefficients**2) / noise
        expected = np.bincount(owner, 1 - covariance.diagonal())
        spread *= np.sqrt((found + DAMPING) / (expected + DAMPING))[owner]
    # Rounding hides the last bits, which depend on the number of threads.
    weight = np.round(spread * sizes / (spread * sizes).max(), 3)
    weight[weight < NEGLIGIBLE] = 0
    return np.asarray(weight / np.sqrt(np.mean(weight[weight > 0] ** 2)))


def _likeliest_fade(gram: Floats, moments: Floats, energy: float, n: int, sizes: Floats) -> Floats:
    """Return the prior spreads, in units of the noise, that are likeliest for n targets."""
    (delay, width), spreads, costs = SHAPES.T, [], []
    strengths = _STRENGTHS[:, None]
    for fade in FADES:
        boxes = np.tile(np.sqrt(width * np.exp(-delay / fade)), len(sizes) // len(SHAPES))
        spread = np.append(NEWEST_LABEL, boxes / np.linalg.norm(boxes * sizes[1:]))
        values, vectors = np.linalg.eigh(gram * np.outer(spread, spread))
        along = (vectors.T @ (spread * moments)) ** 2
        unexplained = energy - (along / (values + 1 / strengths)).sum(axis=1)
        costs.extend(n * np.log(unexplained) + np.log1p(strengths * values).sum(axis=1))
        spreads.extend(spread * np.sqrt(strengths))
    return np.asarray(spreads[np.argmin(costs)])
