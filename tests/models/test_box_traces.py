"""Traces stay true where a box is lopsided, or the coefficients have a sum to keep."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamsvm import OnlineOneClassSVM, OnlineSVR
from tests.models.samples import RBF, wave
from tests.models.svr_checks import OPTIMAL

X, Y = wave(50, features=2)


@pytest.fixture(
    params=[(kind, w) for kind in ("one-class", "quantile") for w in (None, 15)], ids=str
)
def traced(request):
    """Return the targets, the box, and each update's moves with the θ, by id, before and after."""
    kind, window = request.param
    shared = RBF._asdict() | {"window": window}
    if kind == "quantile":
        model, y, box = OnlineSVR(**shared, epsilon=0.0, quantile=0.8), Y, (-0.2, 0.8)
        rows = zip(X, Y, strict=True)
    else:
        model, y, box, rows = OnlineOneClassSVM(**shared, nu=0.3), 0 * Y, (0.0, 1.0), zip(X)
    updates, thetas = [], [{}]

    def note(moves):
        thetas.append(dict(zip(model.ids_, model.theta_, strict=True)))
        updates.append((moves, *thetas[-2:]))

    for row in rows:
        note(model.trace(*row))
    for key in np.random.default_rng(0).permutation(model.ids_)[1:]:
        note(model.trace_forget(key))
    return y, box, updates


def test_each_move_shows_its_own_margins_and_is_named_for_what_it_reached(traced):
    y, box, updates = traced
    for move in (move for moves, _, _ in updates for move in moves):
        K = RBF(X[move.ids], X[move.ids])
        assert_allclose(move.h, K @ move.theta + move.b - y[move.ids], rtol=0, atol=OPTIMAL)
        assert move.step >= 0
        at = move.ids == move.row
        if move.limit == "bound":
            assert np.isclose(move.theta[at], box).any()
        elif move.limit in ("margin", "bias"):
            assert move.h[at] == pytest.approx([move.centring], abs=OPTIMAL)
        elif move.limit != "aligned":
            assert_allclose(move.theta[at], 0.0, atol=OPTIMAL)


def test_the_last_move_shows_the_model(traced):
    for moves, _, after in traced[2]:
        assert_array_equal(moves[-1].ids, list(after))
        assert_array_equal(moves[-1].theta, list(after.values()))


def test_a_row_that_goes_without_a_coefficient_moves_no_other(traced):
    firsts = [(moves[0], before) for moves, before, _ in traced[2] if len(moves) > 1]
    for move, before in firsts:
        if (move.joined, move.limit) == ("forgotten", "inside"):
            assert_allclose(move.theta, [before.get(key, 0.0) for key in move.ids], atol=OPTIMAL)
