"""Which inputs act late or slowly. Each such effect is a box: an input's mean over earlier rows.

Inputs are first screened, one at a time, for a box that tells more than the present inputs and the
lagged labels do. If none has one, that is the end. Otherwise a few boxes are chosen from the
best inputs, and `response` weighs a bank of boxes that covers their whole past.

Every fit is made on differences, row − ρ · the labelled row before, where ρ is the correlation of
successive errors. Without them, any slow input would seem to explain a drifting label.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsvm.core.boxes import CURVE_CAP, write
from streamsvm.core.buffers import Floats, Ints
from streamsvm.forecast import response

REACH = 96
"""The rows that a box may reach back, and so that are kept before each label."""

MOST_LABELS, MOST_INPUTS, MOST_BOXES = 320, 12, 10
"""These bound the cost of a search: the newest labels, the best inputs, and the boxes chosen."""

LABELS_PER_BOX = 6
"""With fewer, errors get so small that any further box seems to pay."""

BOX_PRICE = 2.0
"""What any box pays for being one of many, in units of twice the log-likelihood."""

CURVE_PRICE = 4.0
"""A box is also tried squared, to find a curved effect, at this extra price."""

DOUBT = 2.0
"""A box is firm if it earns this beyond its price, and more among many inputs. Only a firm box sets
more members to work, and only firm ones are reported."""

DENSE_GAIN = 0.15
"""Where every row has a label, more members slow every row. So the best box must then also remove
about this share of the squared error."""

LEAST_SHARE = 0.01
"""Nor is a box reported that accounts for less than this share of the label's variance."""

OUTLIER = 4.5
"""An error counts as at most this many median errors, so that no box is chosen for a bad label."""

SHAPES = np.array(
    [
        (delay, width)
        for width in (1, 2, 4, 8, 16, 32, 64)
        for delay in range(0, REACH - width + 1, max(width // 4, 1))
    ]
)
"""The delay and width of each box that is tried. The first is the present value."""


class Delays(NamedTuple):
    """What a search found. A box is an input, a delay and a width."""

    chosen: Ints  # boxes, among which may be present values
    firm: Ints  # those of them that are beyond doubt, and large enough to report
    bank: Ints  # boxes
    relevance: Floats  # of the newest label, then of each box of the bank


def find(
    inputs: Ints,
    past: Callable[[int], Floats],
    given: Floats,
    newest: Floats,
    t: Floats,
    sparse: bool,
) -> Delays | None:
    """Return how the inputs act, or None if none of them acts late.

    Parameters
    ----------
    past : function
        Gives an input's standardised values at each labelled row and before it: (REACH, labels).
    given : array (labels, features)
        The present value of each of the `inputs`, then the lagged labels; standardised.
    newest, t : arrays (labels,)
        The newest label that each row knew, and its own; standardised.
    sparse : bool
        Whether most rows have no label. There is then time to try inputs that fail the screening.
    """
    if len(t) < 2 * given.shape[1] + 16 or not len(inputs):
        return None
    rho = _persistence(given[:, : len(inputs)], t)
    curved = np.hstack([given, np.minimum(given[:, : len(inputs)] ** 2, CURVE_CAP)])
    basis, change = _basis(_differences(curved, rho)), _differences(t, rho)
    prices = _prices(len(t))
    screens = (_Trial(_candidates([past(j)], rho), change, prices) for j in inputs)
    worths = [screen.worth(basis, screen.products(basis.T)).max() for screen in screens]
    doubt = DOUBT + 2 * math.log(len(inputs))
    if max(worths) <= doubt + (0 if sparse else DENSE_GAIN * len(t)):
        return None
    count = MOST_INPUTS if sparse else min(sum(worth > doubt for worth in worths), MOST_INPUTS)
    inputs = np.sort(inputs[np.argsort(worths)[-count:]])
    pasts = [past(j) for j in inputs]
    prices = np.tile(prices, len(inputs))
    trial = _Trial(_candidates(pasts, 0.0), _differences(t, 0.0), prices)
    rho = _persistence(trial.candidates[:, list(trial.choose())], trial.t)
    trial = _Trial(_candidates(pasts, rho), _differences(t, rho), prices)
    earned = trial.choose()
    places = np.array(list(earned), np.int64)
    boxes = np.column_stack([inputs[places // (2 * len(SHAPES))], SHAPES[places % len(SHAPES)]])
    shares = _shares(trial.candidates[:, places], trial.t)
    firm = boxes[(np.array([*earned.values()]) > doubt) & (shares > LEAST_SHARE)]
    return Delays(np.unique(boxes, axis=0), firm, *_bank(inputs, pasts, newest, t, rho))


def is_late(boxes: Ints) -> NDArray[np.bool_]:
    """Say of each box whether it is other than an input's present value."""
    return np.asarray((boxes[:, 1:] != SHAPES[0]).any(axis=1))


def _bank(
    inputs: Ints, pasts: list[Floats], newest: Floats, t: Floats, rho: float
) -> tuple[Ints, Floats]:
    """Return the boxes that matter, and the relevance of the newest label and then of each."""
    bank = np.array([(j, *shape) for j in inputs for shape in response.SHAPES])
    means = np.column_stack([newest, *map(response.means, pasts)])
    relevance = response.relevance(_differences(means, rho), _differences(t, rho), means.std(0))
    kept = relevance[1:] > 0
    return bank[kept], relevance[np.append(True, kept)]


def _candidates(pasts: list[Floats], rho: float) -> Floats:
    """Return the `_differences` of each standardised box of each input, and then of its square.

    They are many and are only ranked, so single precision serves, in half the time.
    """
    labels = pasts[0].shape[1]
    lines = np.empty((len(pasts), 2, len(SHAPES), labels - 1), np.float32)
    for past, out in zip(pasts, lines, strict=True):
        write(past, SHAPES, rho, np.zeros((REACH + 3, labels)), out)
    return lines.reshape(-1, labels - 1).T


def _prices(labels: int) -> Floats:
    """Return what each candidate must earn.

    That is the Bayesian information criterion's price, and more for a box that lies many of its own
    widths back, since there are more of those to be lucky.
    """
    delay, width = SHAPES.T.copy()  # an old NumPy's powers of strided arrays are not repeatable
    odds = (1 + delay / np.maximum(width / 4, 1)) * width**0.25
    price = math.log(labels) + BOX_PRICE + 2 * np.log(odds)
    return np.append(price, price + CURVE_PRICE)


class _Trial:
    """Candidates for a linear fit of the targets t, each with its price.

    Reading all the candidates is what costs, so that is done once for t and once for each choice.
    """

    def __init__(self, candidates: Floats, t: Floats, prices: Floats) -> None:
        self.candidates, self.t, self._prices = candidates, t, prices
        self._sizes = np.einsum("ij,ij->j", candidates, candidates)
        self._along_t = self.products(t)
        self._along: dict[int, Floats] = {}

    def products(self, vectors: Floats) -> Floats:
        """Return the product of each vector with each candidate."""
        return np.asarray(vectors.astype(np.float32) @ self.candidates)

    def worth(self, basis: Floats, shared: Floats) -> Floats:
        """Return what each candidate adds to twice the log-likelihood of a fit, less its price.

        The fit is on an orthonormal basis, whose `products` are `shared`.
        """
        t, errors = self.t, _errors(basis, self.t)
        floor = 1e-6 * len(t)  # rounding is not worth explaining
        most = OUTLIER * np.sort(np.abs(errors))[len(t) // 2]
        excess = errors - np.clip(errors, -most, most)
        wild, errors = np.flatnonzero(excess), _errors(basis, t - excess)
        along = self._along_t - excess[wild].astype(np.float32) @ self.candidates[wild]
        along -= ((t - excess) @ basis).astype(np.float32) @ shared
        new = np.maximum(self._sizes - np.einsum("ij,ij->j", shared, shared), 0.0)
        new += 0.001 * self._sizes + floor  # nor is a near copy new
        gain = np.minimum(along**2 / (new * float(errors @ errors + floor)), 0.9999)
        return np.asarray((basis.shape[1] - len(t)) * np.log1p(-gain) - self._prices)

    def choose(self) -> dict[int, float]:
        """Return some candidates, each with its worth.

        They are added, the best first, while they pay. Then each is chosen again, given the others.
        """
        chosen: dict[int, float] = {}
        for _ in range(min(MOST_BOXES, len(self.t) // LABELS_PER_BOX)):
            if not self._add_best(chosen):
                break
        for earlier in list(chosen):
            del chosen[earlier]
            self._add_best(chosen)
        return chosen

    def _add_best(self, chosen: dict[int, float]) -> bool:
        columns = self.candidates[:, list(chosen)].astype(float)
        values, vectors = np.linalg.eigh(columns.T @ columns)
        mixing = vectors[:, values > 1e-8] / np.sqrt(values[values > 1e-8])
        along = np.array([self._along[k] for k in chosen], np.float32).reshape(-1, len(self._sizes))
        worth = self.worth(columns @ mixing, mixing.T.astype(np.float32) @ along)
        if not worth[best := int(worth.argmax())] > 0:
            return False
        chosen[best] = float(worth[best])
        if best not in self._along:
            self._along[best] = self.products(self.candidates[:, best])
        return True


def _shares(columns: Floats, t: Floats) -> Floats:
    """Return the variance of each column's term in a linear fit, over that of the targets."""
    terms = columns * np.linalg.lstsq(columns, t, rcond=None)[0]
    return np.asarray(terms.var(axis=0) / (t.var() + 1e-6))


def _errors(basis: Floats, t: Floats) -> Floats:
    return t - basis @ (basis.T @ t)


def _basis(columns: Floats) -> Floats:
    """Return orthonormal columns that span these."""
    basis, strength, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(basis[:, strength > 1e-6])


def _persistence(columns: Floats, t: Floats) -> float:
    """Return ρ, the correlation of the successive errors of a linear fit, if it is positive."""
    errors = _errors(_basis(np.column_stack([np.ones(len(t)), columns])), t)
    return max(float(errors[1:] @ errors[:-1] / (errors @ errors + 1e-6)), 0.0)


def _differences(values: Floats, rho: float) -> Floats:
    """Return each row less ρ times the one before, centred."""
    differences = values[1:] - rho * values[:-1]
    return np.asarray(differences - differences.mean(axis=0))
