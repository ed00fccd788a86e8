"""From a history to the rows that the SVRs see: which features, on what scales, weighed how."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from streamsvm.core import kernels, scales
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.features import ID, KNOWN, TIME, USABLE, WALL, Recipe, Y
from streamsvm.core.qp.solver import QPSolver
from streamsvm.core.qp.start import Problem, Terms
from streamsvm.forecast import delays, seasons, selection
from streamsvm.forecast.history import History

FARTHEST_LAG, MOST_CHOSEN_LAGS = 400, 8
SERIES_LAGS = (1, 2, 3)
"""Always used for a series without features: a linear test would miss a curved dependence."""

WILD = 100.0
"""Scales from its origin at which a target is clipped."""

_PROBE = {"rows": 400, "gamma": 0.3, "C": 10.0, "epsilon": 0.1, "least": 48}
_LEAST_RELEVANCE = 0.02
_NO_BOXES, _NO_LAGS = np.empty((0, 4), np.int64), np.empty(0, np.int64)
_NO_COLUMNS = np.empty(0, np.int64)


class FeatureDesign(NamedTuple):
    """A model row is clip((raw − centre)·per_scale)·relevance, for the raw features of a recipe."""

    recipe: Recipe
    centre: Floats
    per_scale: Floats  # 0 for a column that has not moved
    relevance: Floats
    y_centre: float
    y_scale: float  # 0 if the label has not moved
    acting: Ints = _NO_COLUMNS  # where inputs act late, the chosen boxes' columns
    bank: Ints = _NO_COLUMNS  # the column of the newest label, then those of the bank of boxes
    late: Ints = _NO_BOXES  # the boxes to report: those that are firm, and not a present value

    @property
    def plain(self) -> Ints:
        """The columns of the inputs and the lags.

        Where labels are dense, the lags hold much of the inputs' past, and late boxes would only
        dilute them. Those are then left to their own members.
        """
        if is_sparse(self.recipe) or not len(self.acting):
            return np.append(self.inputs, self.lags)
        late = self.acting[delays.is_late(self.recipe.boxes[self.acting - 1, :3])]
        return np.append(_without(self.inputs, late), self.lags)

    @property
    def inputs(self) -> Ints:
        """The columns of the inputs, present and late, without the bank."""
        return _without(1 + np.arange(len(self.recipe.boxes)), self.bank)

    @property
    def lags(self) -> Ints:
        """The columns of the lags."""
        return 1 + len(self.recipe.boxes) + np.arange(len(self.recipe.lags))

    @property
    def seasonal(self) -> Ints:
        """The columns of the seasonal block, if there is one."""
        return np.arange(1 + len(self.recipe.boxes) + len(self.recipe.lags), len(self.centre))

    def standardised(self, raw: Floats) -> Floats:
        """Return the model rows for raw ones."""
        out = np.empty(raw.shape)
        scales.standardise(raw, self.centre, self.per_scale, self.relevance, out)
        return out

    def unseasoned(self, history: History, rows: Ints) -> Floats:
        """Return raw features with NaN for the seasonal block, which costs the most to make."""
        raw = history.features(self.recipe._replace(periods=np.empty(0)), rows)
        return np.hstack([raw, np.full((len(rows), len(self.seasonal)), np.nan)])

    def read(self, history: History, position: int) -> tuple[Floats, Floats, int]:
        """Return a row's raw features, its model row, and how the scales fit it."""
        read: tuple[Floats, Floats, int] | None = history.kept(self, position)
        if read is None:  # a row is read to predict it, and again to learn it
            raw = history.features(self.recipe, [position])
            z = np.empty(raw.shape)
            fit = scales.standardise(raw, self.centre, self.per_scale, self.relevance, z)
            read = history.keep(self, position, (raw[0], z[0], fit))
        return read

    def targets(self, y: Floats) -> Floats:
        """Return standardised labels."""
        return np.asarray(np.clip((y - self.y_centre) / (self.y_scale or 1.0), -WILD, WILD))


def fit(history: History, rows: Ints, lags: int | str, held: Ints, weigh: bool) -> FeatureDesign:
    """Choose a design for the labelled rows at some positions. No later row plays any part.

    `held` has, for each input, the rows by which it is held back.
    """
    y, earlier = history.table[Y, rows], history.labelled()
    earlier = earlier[earlier <= rows[-1]]
    scaled = functools.partial(_scaled, history, rows)
    present = np.array([(j, 0, 1, back) for j, back in enumerate(held)], np.int64).reshape(-1, 4)
    start = np.arange(1, lags + 1) if not isinstance(lags, str) else np.array(SERIES_LAGS)
    start = _NO_LAGS if isinstance(lags, str) and not held.all() else start
    design, Z = scaled(bare := _spaced(history, rows)._replace(boxes=present, lags=start))
    if design.y_scale:
        t, recipe = np.clip(design.targets(y), -scales.FAR, scales.FAR), bare
        if isinstance(lags, str):
            wide = bare._replace(
                boxes=_NO_BOXES, lags=np.arange(1, min(len(earlier) // 4, FARTHEST_LAG) + 1)
            )
            full = rows >= earlier[len(wide.lags)]
            recipe = bare._replace(
                lags=_helpful_lags(start, Z[full, 1:], scaled(wide)[1][full, 1:], t[full])
            )
        found = _delays(history, rows, *scaled(recipe), t, labels=lags != 0)
        if isinstance(lags, str):
            places, labels = (
                history.table[bare.axis, earlier],
                design.targets(history.table[Y, earlier]),
            )
            recipe = recipe._replace(
                periods=seasons.periods(places, labels, bare.spacing, _is_timed(history, bare))
            )
        design, Z = _with_delays(recipe, found, scaled, weigh) if found else scaled(recipe)
    return _weighed(design, Z, y) if weigh else design


def rescaled(history: History, rows: Ints, old: FeatureDesign, weigh: bool) -> FeatureDesign:
    """Return a design with the same features, and the scales and weights of these rows."""
    design, Z = _scaled(history, rows, old.recipe)
    design = design._replace(acting=old.acting, bank=old.bank, late=old.late)
    design.relevance[old.bank] = old.relevance[old.bank]
    return _weighed(design, Z, history.table[Y, rows]) if weigh else design


def model_rows(
    X: Floats,
    y: Floats,
    at: Floats | None,
    lags: int | str,
    horizon: int,
    known: Any,
    fit_on: int | None = None,
) -> tuple[Floats, Floats, float]:
    """Return the labelled rows as one fixed SVR of a `Forecaster` sees them.

    Parameters
    ----------
    X, y, at : arrays
        The inputs, labels and times of all rows, with NaN for a gap.
    known : array of bool
        Which inputs are known at the row that is predicted.
    fit_on : int, optional
        Choose the features and the scales from only so many of the first labelled rows.

    Returns
    -------
    Z, t, unit
        The model rows without the columns that never moved, the targets, and their scale.
    """
    history, times = History(X.shape[1]), np.full(len(y), np.nan) if at is None else at
    for row, (x, time) in enumerate(zip(X, times.tolist(), strict=True)):
        history.stage(row, history.wall(row, time, 1.0, mend=True), x, gaps=True)
        history.add(time, 0.0)
    history.table[Y] = y
    history.table[KNOWN] = history.table[USABLE] = np.where(
        np.isnan(y), np.inf, np.arange(len(y)) + horizon
    )
    rows, held = history.labelled(), np.where(known, 0, horizon) * np.ones(X.shape[1], np.int64)
    design = fit(history, rows[:fit_on], lags, held, weigh=False)
    Z = design.standardised(history.features(design.recipe, rows))[:, 1:]
    return Z[:, design.per_scale[1:] > 0], design.targets(y[rows]), design.y_scale or 1.0


def is_sparse(recipe: Recipe) -> bool:
    """Say whether there are inputs, and most of their rows get no label."""
    return len(recipe.boxes) > 0 and recipe.spacing > recipe.step


def _without(columns: Ints, others: Ints) -> Ints:
    return np.asarray(columns[(columns[:, None] != others).all(axis=1)])


def _scaled(history: History, rows: Ints, recipe: Recipe) -> tuple[FeatureDesign, Floats]:
    """Return a design that weighs the features of a recipe alike, and its model rows."""
    raw, first_lag = history.features(recipe, rows), 1 + len(recipe.boxes)
    seasonal = raw[:, first_lag + len(recipe.lags) :]
    own = np.column_stack([history.table[Y, rows], raw[:, 1:first_lag], seasonal])
    # The newest label and the lags are on the scale of the label.
    source = [*range(first_lag), *[0] * len(recipe.lags), *range(first_lag, own.shape[1])]
    centre, scale = (part[source] for part in scales.of_columns(own))
    design = FeatureDesign(
        recipe, centre, scales.inverse(scale), np.ones(len(scale)), centre.item(0), scale.item(0)
    )
    return design, design.standardised(raw)


def _weighed(design: FeatureDesign, Z: Floats, y: Floats) -> FeatureDesign:
    if len(y) >= _PROBE["least"] and len(design.plain) > 1 and design.y_scale:
        recent = slice(-int(_PROBE["rows"]), None)
        design.relevance[design.plain] = _relevance(
            Z[recent, design.plain], design.targets(y[recent])
        )
    return design


def _delays(
    history: History, rows: Ints, design: FeatureDesign, Z: Floats, t: Floats, labels: bool
) -> delays.Delays | None:
    """Search the past of the inputs that move. `labels` says if the newest may be a feature."""
    recent, moving = slice(-delays.MOST_LABELS, None), design.per_scale[design.inputs] > 0

    held = design.recipe.boxes[:, 3]
    earlier = {
        back: history.earlier(design.recipe, rows[recent], delays.REACH, back)
        for back in np.unique(held)
    }

    def past(j: int) -> Floats:
        positions, order = earlier[held[j]]
        z = (history.X[positions, j] - design.centre[1 + j]) * design.per_scale[1 + j]
        return np.where(np.isnan(z) | (positions < 0), 0.0, z.clip(-scales.FAR, scales.FAR))[order]

    given = Z[recent, np.append(design.inputs[moving], design.lags)]
    newest, sparse = Z[recent, 0] * labels, is_sparse(design.recipe)
    return delays.find(np.flatnonzero(moving), past, given, newest, t[recent], sparse)


def _with_delays(
    recipe: Recipe,
    found: delays.Delays,
    scaled: Callable[[Recipe], tuple[FeatureDesign, Floats]],
    banked: bool,
) -> tuple[FeatureDesign, Floats]:
    """Return the design, and its rows before they are weighed, with the boxes that were found."""
    present = recipe.boxes

    def held_back(boxes: Ints) -> Ints:
        return np.column_stack([boxes, present[boxes[:, 0], 3]])

    late = found.chosen[is_late := delays.is_late(found.chosen)]
    boxes = np.vstack([present, held_back(np.vstack([late, found.bank]) if banked else late)])
    design, Z = scaled(recipe._replace(boxes=boxes))
    design = design._replace(late=held_back(found.firm[delays.is_late(found.firm)]))
    if not banked:
        return design, Z
    columns = 1 + np.arange(len(present), len(boxes))
    # With dense labels, inputs that act only at once are left out of the search, so keep them all.
    prompt = found.chosen[~is_late, 0] if is_sparse(recipe) else np.arange(len(present))
    acting = np.append(1 + prompt, columns[: len(late)])
    bank = np.append(0, columns[len(late) :])
    design.relevance[bank] = found.relevance
    return design._replace(acting=acting, bank=bank), Z


def _spaced(history: History, rows: Ints) -> Recipe:
    """Return a recipe of no features, with the axis, and the usual distances along it."""
    table, span = history.table, slice(rows[0], rows[-1] + 1)
    steps = np.diff(table[WALL, span])
    axis = WALL if len(steps) and np.mean(steps > 0) > 0.7 else ID
    step = _usual(steps[steps > 0]) if axis == WALL else 1.0
    gaps = np.diff(table[ID, rows])
    spacing = float(np.median(gaps).round()) if len(gaps) else 1.0
    recipe = Recipe(axis, step, spacing * step, math.nan, _NO_BOXES, _NO_LAGS, np.empty(0))
    waits = table[KNOWN, rows] - table[ID, rows]
    return recipe._replace(lead=step * float(np.median(waits).round())) if spacing == 1 else recipe


def _usual(steps: Floats) -> float:
    """Return the mean of the steps near the commonest, so that twelve months make a year."""
    middle = np.sort(steps)[len(steps) // 2]
    return float(steps[np.abs(steps - middle) <= 0.2 * middle].mean())


def _is_timed(history: History, recipe: Recipe) -> bool:
    return recipe.axis == WALL and not np.isnan(history.table[TIME]).all()


def _helpful_lags(start: Ints, given: Floats, candidates: Floats, t: Floats) -> Ints:
    """A lag costs more the further back it lies, since there are more of those to be lucky."""
    if len(t) < 2 * np.count_nonzero(given.any(axis=0)) + 16:
        return start
    lags = np.arange(1, candidates.shape[1] + 1)
    chosen = selection.forward(
        given, candidates, t, lags.astype(float), MOST_CHOSEN_LAGS - len(start)
    )
    return np.union1d(start, lags[chosen]).astype(np.int64)


def _relevance(Z: Floats, t: Floats) -> Floats:
    """Weigh each column by the root of the mean slope along it of an SVR fitted to the rows."""
    (n, d), moving = Z.shape, Z.any(axis=0)
    kernel = kernels.Kernel(kernels.RBF, _PROBE["gamma"] / max(moving.sum(), 1))
    C = np.full(n, _PROBE["C"])
    problem = Problem(Z, t, -C, C, np.arange(n), np.zeros(n))
    theta = QPSolver.solve(Terms(kernel, _PROBE["epsilon"]), problem, None, n).problem().theta
    points = Z[:: max(1, n // 100)]
    terms = kernels.matrix(kernel, points, Z) * theta
    # einsum, unlike BLAS, gives the same bits on any number of threads.
    slopes = np.einsum("qi,ij->qj", terms, Z) - terms.sum(axis=1)[:, None] * points
    slope = np.abs(slopes).mean(axis=0)
    if slope.max() < 1e-6:
        return np.ones(d)
    weight: Floats = np.sqrt(slope / slope.max() + _LEAST_RELEVANCE)
    return weight / math.sqrt(np.mean(weight[moving] ** 2))
