"""The scenario of OnlineSVC. Each pair of classes is checked densely, from the public layout."""

from itertools import combinations

import numpy as np
from numpy.testing import assert_allclose

from streamsvm import OnlineSVC
from tests import reference
from tests.models.sequences import OPTIMAL, SHARED_PARAMETERS, SVRScenario

# Where each kind of target is cut into classes: two, three, one, five, and two with one rare.
CUTS = {
    "smooth": [0.0],
    "noisy": [-0.4, 0.4],
    "constant": [],
    "integer": [-1.5, -0.5, 0.5, 1.5],
    "far from zero": [1e6 + 0.8],
}


class SVCScenario(SVRScenario):
    estimator = OnlineSVC
    choices = SHARED_PARAMETERS | {
        "C": SVRScenario.choices["C"],
        "class_weight": (None, None, "balanced", {0: 0.1, 1: 2.0, 9: 5.0}, {1: 0.0}),
    }

    def _draw(self, rng, count, some_weight=False):
        cuts, rows = CUTS[self.source.targets], super()._draw(rng, count, some_weight)
        rows = [(x, np.searchsorted(cuts, y), weight) for x, y, weight in rows]
        if some_weight and self.parameters["class_weight"] == {1: 0.0}:  # or `fit` would refuse
            rows[-1] = rows[-1][0], np.int64(0), 1.0
        return rows

    def _check_solution(self, kernel, X, y, weights):
        model, (classes, codes) = self.model, np.unique(y, return_inverse=True)
        assert model.classes_.tolist() == classes.tolist()
        C = self.parameters["C"] * self._class_weights(classes, codes)[codes] * weights
        assert model.__sklearn_is_fitted__() == C.any()
        if not C.any():
            return
        K, votes, clear = kernel(X, X), np.zeros((len(y), len(classes))), np.ones(len(y), bool)
        pairs = list(combinations(range(len(classes)), 2)) or [(0, 0)]
        sign = 1 if len(classes) <= 2 else -1
        for (i, j), theta, b in zip(
            pairs, sign * model.theta_, sign * model.intercept_, strict=True
        ):
            targets = np.where(codes == i, -1.0, 1.0)
            ends = np.isin(codes, (i, j)) * targets * C
            if ends.any():
                problem = K, targets, reference.Box(ends.clip(max=0), ends.clip(min=0)), 0.0, theta
                self._expect(reference.svr_violation(*problem, b), OPTIMAL)
                self._expect(abs(b - reference.middle_bias(*problem)), OPTIMAL)
                f = K @ theta + b
                votes[np.arange(len(y)), np.where(f < 0, i, j)] += 1
                clear &= np.abs(f) > OPTIMAL
        predicted = model.predict(X)
        assert (predicted == classes[votes.argmax(axis=1)])[clear].all(), "a wrong vote"
        assert not clear[-1] or model.predict_one(X[-1]) == predicted[-1]
        if len(classes) <= 2:
            assert_allclose(model.decision_function(X), f, rtol=0, atol=OPTIMAL)

    def _class_weights(self, classes, codes):
        given = self.parameters["class_weight"] or {}
        if given == "balanced":
            return len(codes) / len(classes) / np.bincount(codes)
        return np.array([given.get(label, 1.0) for label in classes])
