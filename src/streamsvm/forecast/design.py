"""From raw columns and labels to the rows that the SVRs see: lags, scales and relevance."""

import math
from typing import Any, NamedTuple

import numpy as np

from streamsvm.core import kernels, scales
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.svr.solver import SVRSolver
from streamsvm.core.svr.start import Problem
from streamsvm.forecast.ledger import Ledger

FARTHEST_LAG = 400
MOST_CHOSEN_LAGS = 8
SERIES_LAGS = (1, 2, 3)
"""Always used for a series without features: a linear test would miss a curved dependence."""

LEAST_GAIN = 0.02
"""A lag must remove this share of the squared error that the columns before it leave."""

WILD = 100.0
"""Scales from the centre at which a label is clipped."""

JUMP = 30.0
"""A label this many scales from the one before is not repeated until another confirms it."""

PERSISTENT = 0.6
"""Labels persist if they change by less than this share of their scale."""

_PROBE = {"rows": 400, "gamma": 0.3, "C": 10.0, "epsilon": 0.1, "least": 48}
_LEAST_RELEVANCE = 0.02


class FeatureDesign(NamedTuple):
    """A model row is clip((raw − centre)·per_scale)·relevance: the features, then the lags."""

    lags: Ints  # 1 is the newest label
    spacing: int  # rows from one label to the next, as a rule
    centre: Floats
    per_scale: Floats  # 0 for a column that has not moved
    relevance: Floats
    y_centre: float
    y_scale: float  # 0 if the label has not moved
    step: float = 0.0  # the usual change from the last label, or 0 where that label tells little

    def frame(self, of_change: bool, last: Any) -> tuple[Any, float]:
        """Return the origin and unit of a member's target: the label's level, or its change."""
        return (last, self.step) if of_change and self.step else (self.y_centre, self.y_scale)

    def targets(self, of_change: bool, last: Any, y: Floats) -> Floats:
        """Return labels as a member sees them."""
        origin, unit = self.frame(of_change, last)
        return np.asarray(np.clip((y - origin) / (unit or 1.0), -WILD, WILD))

    def last(self, newest: float, before: float) -> float:
        """Return the label to repeat, of the two newest that are known; either may be NaN."""
        if abs(newest - before) > JUMP * self.y_scale > 0:
            return min(newest, before, key=lambda label: abs(label - self.y_centre))
        return newest if newest == newest else self.y_centre


def last_labels(ledger: Ledger, first: int, design: FeatureDesign) -> Floats:
    """Return the label that each of the ledger's rows from position `first` on would repeat."""
    pairs = np.empty((len(ledger) - first, 2))
    ledger.lagged(ledger.ids[first:], np.arange(2), pairs)
    return np.array([design.last(*pair) for pair in pairs.tolist()])


def raw_rows(ledger: Ledger, first: int, lags: Ints, spacing: int) -> Floats:
    """Return the features and lags of the ledger's rows from position `first` on."""
    lagged = np.empty((len(ledger) - first, len(lags)))
    ledger.lagged(ledger.ids[first:], (lags - 1) * spacing, lagged)
    return np.hstack([ledger.X[first:], lagged])


def standardised(raw: Floats, design: FeatureDesign) -> Floats:
    """Return model rows for a table of raw ones."""
    out = np.empty(raw.shape)
    scales.standardise(
        np.ascontiguousarray(raw), design.centre, design.per_scale, design.relevance, out
    )
    return out


def fit(ledger: Ledger, first: int, lags: int | str, weigh: bool) -> FeatureDesign:
    """Choose a design from the ledger's rows from position `first` on."""
    y, features = ledger.y[first:], ledger.X.shape[1]
    spacing = int(np.median(np.diff(ledger.ids[first:]))) if len(y) > 1 else 1
    y_centre, y_scale = (part.item() for part in scales.of_columns(y[:, None]))
    centre, scale = scales.of_columns(ledger.X[first:])
    design = FeatureDesign(
        np.empty(0, np.int64),
        spacing,
        centre,
        scales.inverse(scale),
        np.ones(features),
        y_centre,
        y_scale,
    )
    chosen = (
        _helpful_lags(ledger, first, design) if isinstance(lags, str) else np.arange(1, lags + 1)
    )
    step = float(np.minimum(np.abs(y - last_labels(ledger, first, design)), y_scale).mean())
    design = _with_lags(design, chosen)._replace(step=step if step < PERSISTENT * y_scale else 0.0)
    if not weigh or len(y) < _PROBE["least"] or len(design.centre) < 2 or y_scale == 0:
        return design
    first = max(first, len(ledger) - int(_PROBE["rows"]))
    Z = standardised(raw_rows(ledger, first, chosen, spacing), design)
    return design._replace(relevance=_relevance(Z, design.targets(False, None, ledger.y[first:])))


def _with_lags(design: FeatureDesign, lags: Ints) -> FeatureDesign:
    each = np.ones(len(lags))
    return design._replace(
        lags=lags,
        centre=np.append(design.centre, design.y_centre * each),
        per_scale=np.append(design.per_scale, scales.inverse(design.y_scale * each)),
        relevance=np.append(design.relevance, each),
    )


def _helpful_lags(ledger: Ledger, first: int, design: FeatureDesign) -> Ints:
    """Add lags to a linear fit on the features, the best first, while each earns its place.

    The price of a lag is the Bayesian information criterion's, and more the further back it lies,
    since there are more of those to be lucky.
    """
    features = len(design.centre)
    chosen = [] if features else list(SERIES_LAGS)
    candidates = np.arange(1, min(len(ledger) // 4, FARTHEST_LAG) + 1)
    first = max(first, len(candidates))
    n = len(ledger) - first
    if n < 2 * features + 16 or design.y_scale == 0:
        return np.array(chosen, np.int64)
    wide = _with_lags(design, candidates)
    Z = standardised(raw_rows(ledger, first, candidates, design.spacing), wide)
    given = np.column_stack([np.ones(n), Z[:, : features + len(chosen)]])
    left = np.column_stack(
        [
            Z[:, features:],
            np.clip(design.targets(False, None, ledger.y[first:]), -scales.FAR, scales.FAR),
        ]
    )
    basis, strength, _ = np.linalg.svd(given, full_matrices=False)
    basis = basis[:, strength > 1e-6 * strength[0]]
    left -= basis @ (basis.T @ left)
    price = math.log(n) + 2 * np.log(candidates)
    while len(chosen) < MOST_CHOSEN_LAGS:
        sizes = np.einsum("ij,ij->j", left, left) + 1e-6 * n  # a column near zero explains nothing
        gain = (left[:, -1] @ left[:, :-1]) ** 2 / (sizes[:-1] * sizes[-1])
        best = int(np.argmax(worth := -n * np.log1p(-gain) - price))
        if worth[best] <= 0 or gain[best] < LEAST_GAIN or candidates[best] in chosen:
            break
        chosen.append(int(candidates[best]))
        left -= np.outer(left[:, best], left[:, best] @ left / sizes[best])
    return np.array(sorted(chosen), np.int64)


def _relevance(Z: Floats, t: Floats) -> Floats:
    """Weigh each column by the root of the mean slope along it of an SVR fitted to the rows."""
    n, d = Z.shape
    kernel = kernels.Kernel(kernels.RBF, _PROBE["gamma"] / d)
    problem = Problem(Z, t, np.full(n, _PROBE["C"]), np.arange(n), np.zeros(n))
    theta = SVRSolver.solve(kernel, _PROBE["epsilon"], problem, None, n).problem().theta
    points = Z[:: max(1, n // 100)]
    terms = kernels.matrix(kernel, points, Z) * theta
    # einsum, unlike BLAS, gives the same bits on any number of threads.
    slope = np.abs(np.einsum("qi,ij->qj", terms, Z) - terms.sum(axis=1)[:, None] * points).mean(
        axis=0
    )
    if slope.max() < 1e-6:
        return np.ones(d)
    weight: Floats = np.sqrt(slope / slope.max() + _LEAST_RELEVANCE)
    return weight / math.sqrt(np.mean(weight**2))
