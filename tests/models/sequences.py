"""Random operations on each model, and the check that must hold after each.

A scenario keeps its own record of the rows that the model should hold, so the check trusts the
model for nothing but its solution. The state machines and the soak runs both drive these.
"""

import numpy as np

from streamsvm import ORLSSVDD, OnlineOneClassSVM, OnlineSVR, load
from tests import reference

# The promises: of the scale of y (for one class, of a term of f), and of the largest entry for
# ORLSSVDD.
OPTIMAL = 1e-8
SAME_AS_DIRECT = 1e-9

FEATURES = ("normal", "duplicates", "near-duplicates", "grid", "line")
TARGETS = ("smooth", "noisy", "constant", "integer", "far from zero")
WEIGHTS = (1.0, 1.0, 1.0, 1.0, 0.0, 0.01, 0.5, 2.0)
# Named gammas go with bounded kernels only: near-duplicates make them huge, which would take
# a poly kernel far from unit scale.
KERNELS = (
    {"kernel": "rbf", "gamma": 0.5},
    {"kernel": "rbf", "gamma": "scale"},
    {"kernel": "rbf", "gamma": "median"},
    {"kernel": "laplacian", "gamma": 0.4},
    {"kernel": "laplacian", "gamma": "median"},
    {"kernel": "poly", "gamma": 0.3, "degree": 2, "coef0": 0.0},
    {"kernel": "poly", "gamma": 0.3, "degree": 3, "coef0": 1.0},
    {"kernel": "linear", "gamma": 1.0},
)
SHARED_PARAMETERS = {"gamma": (0.01, 0.2, 0.5), "window": (None, None, 1, 2, 5, 12, 30, 40)}


def pick(rng, options):
    """Return one of the options, as it is; `Generator.choice` would make an array of them."""
    return options[rng.integers(len(options))]


class Source:
    """Rows of unit scale, and targets, of one degenerate kind each."""

    def __init__(self, rng, features, targets):
        self.features, self.targets = features, targets
        self.pool = rng.normal(size=(rng.integers(1, 7), rng.integers(1, 5)))
        self.gap = pick(rng, (1e-3, 1e-5, 1e-7, 1e-9, 1e-12))
        self.constant = pick(rng, (0.0, 0.1, -3.0))

    def rows(self, rng, count):
        shape = (count, self.pool.shape[1])
        if self.features == "normal":
            return rng.normal(size=shape)
        if self.features == "grid":
            return rng.integers(-1, 2, size=shape).astype(float)
        if self.features == "line":
            return rng.integers(-4, 5, size=(count, 1)) / 4 * self.pool[0]
        X = self.pool[rng.integers(len(self.pool), size=count)]
        return X if self.features == "duplicates" else X + self.gap * rng.normal(size=shape)

    def values(self, rng, X):
        if self.targets == "constant":
            return np.full(len(X), self.constant)
        if self.targets == "integer":
            return rng.integers(-2, 3, size=len(X)).astype(float)
        noise = 0.0 if self.targets == "smooth" else 0.3
        # Targets are equal or clearly apart: 1e-8 of a minute spread would lie below the
        # rounding of C times a kernel value.
        y = np.round(np.sin(X.sum(axis=1)) + noise * rng.normal(size=len(X)), 2)
        return y + 1e6 if self.targets == "far from zero" else y


class Scenario:
    """A model, and the rows that it should hold. Each operation takes a random generator."""

    def __init__(self, source, parameters, path):
        self.source, self.path = source, path
        self.parameters = dict(parameters)
        self.model = self.estimator(**parameters)
        self.rows, self.next_id = {}, 0
        self.worst = 0.0

    def learn(self, rng):
        (row,) = self._draw(rng, 1)
        assert self.model.learn_one(*row) == self.next_id
        self._record([row])

    def stream(self, rng):
        rows = self._draw(rng, rng.integers(2, 12))
        self._give(self.model.stream, rows)
        self._record(rows)

    def partial_fit(self, rng):
        rows = self._draw(rng, rng.integers(10, 50))
        self._give(self.model.partial_fit, rows)
        self._record(rows)

    def fit(self, rng):
        rows = self._draw(rng, rng.integers(1, 40), some_weight=True)
        self._give(self.model.fit, rows)
        self.rows, self.next_id = {}, 0
        self._record(rows)

    def forget(self, rng):
        if self.rows:
            key = pick(rng, list(self.rows))
            self.model.forget(key)
            del self.rows[key]

    def forget_many(self, rng):
        keys = rng.permutation(list(self.rows))[: rng.integers(len(self.rows) + 1)]
        self.model.forget(keys)
        for key in keys:
            del self.rows[key]

    def retune(self, rng):
        name = pick(rng, ("kernel", *self.choices))
        change = pick(rng, KERNELS) if name == "kernel" else {name: pick(rng, self.choices[name])}
        self.model.retune(**change)
        self.parameters |= change
        self._record([])

    def save_and_load(self, rng):
        self.model.save(self.path)
        self.model = load(self.path)

    def check(self):
        """Assert that the model holds the right rows, and their exact solution."""
        if self.next_id:
            assert self.model.ids_.tolist() == list(self.rows)
        if self.rows:
            gamma = self.parameters["gamma"]
            kernel = reference.Kernel(
                self.parameters["kernel"],
                self.model.gamma_ if isinstance(gamma, str) else gamma,
                self.parameters.get("degree", 3),
                self.parameters.get("coef0", 0.0),
            )
            self._check_solution(kernel, *map(np.array, zip(*self.rows.values(), strict=True)))

    def _give(self, method, rows):
        columns = map(np.array, zip(*rows, strict=True))
        method(**dict(zip(("X", "y", "sample_weight"), columns, strict=False)))

    def _expect(self, error, bound):
        self.worst = max(self.worst, error)
        assert error <= bound, f"off by a relative {error:.2g}"

    def _record(self, rows):
        self.rows.update(enumerate(rows, self.next_id))
        self.next_id += len(rows)
        if window := self.parameters["window"]:
            self.rows = dict(list(self.rows.items())[-window:])


class SVRScenario(Scenario):
    estimator = OnlineSVR
    columns = ("x", "y", "weight")
    choices = SHARED_PARAMETERS | {
        "C": (0.001, 0.1, 1.0, 10.0, 1000.0),
        "epsilon": (0.0, 0.0, 0.01, 0.1, 0.5, 1.0),
    }

    def update(self, rng):
        if self.rows:
            key, (new,) = pick(rng, list(self.rows)), self._draw(rng, 1)
            count = len(self.columns)
            changed = rng.permutation(count)[: rng.integers(1, count + 1)]
            self.model.update(key, **{self.columns[i]: new[i] for i in changed})
            old = self.rows[key]
            self.rows[key] = tuple((new if i in changed else old)[i] for i in range(count))

    def _draw(self, rng, count, some_weight=False):
        X = self.source.rows(rng, count)
        weights = np.take(WEIGHTS, rng.integers(len(WEIGHTS), size=count))
        if some_weight:
            weights[0] = 1.0
        return list(zip(X, self.source.values(rng, X), weights, strict=True))

    def _check_solution(self, kernel, X, y, weights):
        assert self.model.__sklearn_is_fitted__() == weights.any()
        if weights.any():
            box, epsilon = self._box(self.parameters["C"] * weights), self.parameters["epsilon"]
            self._expect(svr_error(self.model, kernel, X, y, box, epsilon), OPTIMAL)

    def _box(self, C):
        tau = self.parameters.get("quantile")
        return reference.Box(-C, C) if tau is None else reference.Box((tau - 1) * C, tau * C)


class QuantileScenario(SVRScenario):
    choices = SVRScenario.choices | {"quantile": (None, 0.001, 0.1, 0.25, 0.5, 0.9, 0.999)}


class OneClassScenario(SVRScenario):
    estimator = OnlineOneClassSVM
    columns = ("x", "weight")
    choices = SHARED_PARAMETERS | {"nu": (1e-6, 0.01, 0.1, 0.25, 1 / 3, 0.5, 0.5, 0.999, 1.0)}

    def _draw(self, rng, count, some_weight=False):
        return [(x, weight) for x, _, weight in super()._draw(rng, count, some_weight)]

    def _give(self, method, rows):
        X, weights = map(np.array, zip(*rows, strict=True))
        method(X, sample_weight=weights)

    def _check_solution(self, kernel, X, weights):
        assert self.model.__sklearn_is_fitted__() == weights.any()
        if weights.any():
            error = one_class_error(self.model, kernel, X, weights, self.parameters["nu"])
            self._expect(error, OPTIMAL)
            inside = (self.model.theta_ < (1 - reference.AT_BOUND) * weights) & (weights > 0)
            assert (self.model.predict(X)[inside] == 1).all(), "a row on the boundary is outside"


class ORLSScenario(Scenario):
    estimator = ORLSSVDD
    choices = SHARED_PARAMETERS | {"C": (0.01, 1.0, 10.0, 100.0), "nu": ("auto", 0.0, 1.0, 20.0)}

    def __init__(self, source, parameters, path):
        super().__init__(source, parameters, path)
        self.frozen = {}

    def fit(self, rng):
        super().fit(rng)
        self.frozen = {}

    def _draw(self, rng, count, some_weight=False):
        return [(x,) for x in self.source.rows(rng, count)]

    def _check_solution(self, kernel, X):
        for key, weight in zip(self.rows, self.model.weights_.tolist(), strict=True):
            assert reference.WEIGHT_FLOOR <= weight <= 1
            assert self.frozen.setdefault(key, weight) == weight
        self._expect(orls_error(self.model, kernel, X, self.parameters["C"]), SAME_AS_DIRECT)


def svr_error(model, kernel, X, y, box, epsilon):
    """Return the worst error in the conditions, in b or in a prediction, over the scale of y."""
    counted = np.sort(y[box.size > 0])
    centre = (counted[len(counted) // 2] + counted[(len(counted) - 1) // 2]) / 2
    # Constant targets have no scale of their own; those generated here are of unit size.
    scale = np.abs(counted - centre).max() or 1.0
    K, theta, b = kernel(X, X), model.theta_, model.intercept_[0] - centre
    problem = K, y - centre, box, epsilon, theta
    errors = [
        reference.svr_violation(*problem, b),
        abs(b - reference.middle_bias(*problem)),
        abs(model.predict_one(X[-1]) - centre - (K[-1] @ theta + b)),
    ]
    # A bias near 1e6 is itself rounded, to about 1e-10.
    return (np.max(errors) - 4e-16 * np.abs(counted).max()) / scale


def one_class_error(model, kernel, X, weights, nu):
    """Return the worst error in the conditions, in b or in a score, over the largest term of f."""
    box = reference.Box(0 * weights, weights, nu * weights.sum())
    K, theta, b = kernel(X, X), model.theta_, model.intercept_[0]
    unit = K.max() or 1.0
    problem = K / unit, np.zeros(len(X)), box, 0.0, theta
    errors = [
        reference.svr_violation(*problem, b / unit),
        abs(b / unit - reference.middle_bias(*problem)),
        abs(model.score_one(X[-1]) + K[-1] @ theta + b) / unit,
    ]
    return np.max(errors) / min(weights.max(), box.total)


def orls_error(model, kernel, X, C):
    """Return the relative distance of the inverse or of alpha from a direct solve."""
    direct = reference.Description(kernel, X, model.weights_, C)
    pairs = (model.H_inv_, direct.H_inv), (model.alpha_, direct.alpha)
    return np.max([np.abs(ours - exact).max() / np.abs(exact).max() for ours, exact in pairs])
