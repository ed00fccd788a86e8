"""A trace lists the moves that the solver made, and the state after each."""

from collections import namedtuple
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamsvm import OnlineSVR
from tests.models.samples import RBF, every_kernel, wave
from tests.models.svr_checks import OPTIMAL, SAME_PREDICTION, assert_optimal

X, y = wave(60, features=2)
C, EPSILON = 0.5, 0.1

Update = namedtuple("Update", "row learning moves theta_after")


def sets_by_id(ids, sets):
    return dict(zip(ids, sets, strict=True))


@pytest.fixture(scope="module")
def updates():
    """Trace the learning of every row, then the forgetting of all but one."""
    model = OnlineSVR(**RBF._asdict(), C=C, epsilon=EPSILON)
    forgetting = np.random.default_rng(0).permutation(60)[:-1]
    plan = [(row, True) for row in range(60)] + [(row, False) for row in forgetting]
    updates = []
    for row, learning in plan:
        moves = model.trace(X[row], y[row]) if learning else model.trace_forget(row)
        theta = dict(zip(model.ids_, model.theta_, strict=True))
        updates.append(Update(row, learning, moves, theta))
    return updates


@pytest.fixture(scope="module")
def moves(updates):
    return [move for update in updates for move in update.moves]


@pytest.mark.parametrize(
    ("left", "joined", "limit"),
    [
        ("new", "remaining", "inside"),
        ("new", "support", "margin"),
        ("new", "error", "bound"),
        ("support", "error", "bound"),
        ("support", "remaining", "zero"),
        ("error", "support", "margin"),
        ("remaining", "support", "margin"),
        ("support", "forgotten", "zero"),
        ("error", "forgotten", "zero"),
    ],
)
def test_every_move_between_sets_is_made_and_names_its_limit(moves, left, joined, limit):
    assert (left, joined, limit) in {(m.left, m.joined, m.limit) for m in moves}


def test_steps_are_never_negative_and_limits_have_known_names(moves):
    assert min(move.step for move in moves) >= 0
    known = {"bound", "zero", "margin", "bias", "inside", "aligned"}
    assert {move.limit for move in moves} <= known


def test_each_move_reports_the_margins_of_its_own_theta_and_b(moves):
    for move in moves:
        rows = X[move.ids]
        expected = RBF(rows, rows) @ move.theta + move.b - y[move.ids]
        assert_allclose(move.h, expected, rtol=0, atol=OPTIMAL)


def test_every_row_but_the_driven_one_keeps_its_condition_along_the_path(moves):
    for move in moves:
        assert abs(np.sum(move.theta)) <= OPTIMAL
        for row, name, theta, h in zip(move.ids, move.sets, move.theta, move.h, strict=True):
            if row == move.driven:
                continue
            assert abs(theta) <= C + OPTIMAL
            if name == "support":
                assert abs(h) == pytest.approx(EPSILON, abs=OPTIMAL)
                assert theta * h <= OPTIMAL
            elif name == "error":
                assert abs(theta) == pytest.approx(C, abs=OPTIMAL)
                assert h * np.sign(theta) <= -EPSILON + OPTIMAL
            else:
                assert abs(theta) <= OPTIMAL
                assert abs(h) <= EPSILON + OPTIMAL


def test_a_moved_row_is_afterwards_in_the_set_that_it_joined(moves):
    for move in moves:
        if move.row is not None and move.joined != "forgotten":
            assert sets_by_id(move.ids, move.sets)[move.row] == move.joined


def test_a_moved_row_leaves_the_set_that_it_was_in(updates):
    for update in updates:
        for earlier, move in pairwise(update.moves):
            if move.row not in (None, move.driven) and move.joined != "forgotten":
                assert sets_by_id(earlier.ids, earlier.sets)[move.row] == move.left


def test_a_row_arrives_once_and_is_forgotten_once(updates):
    for update in updates:
        arrived = [move.row for move in update.moves if move.left == "new"]
        forgotten = [move.row for move in update.moves if move.joined == "forgotten"]
        expected = ([update.row], []) if update.learning else ([], [update.row])
        assert (arrived, forgotten) == expected


def test_a_step_is_how_far_the_driven_coefficient_moved(updates):
    pairs = [
        (earlier, move)
        for update in updates
        for earlier, move in pairwise(update.moves)
        if update.learning and move.driven == update.row and move.limit != "bias"
    ]
    assert pairs
    for earlier, move in pairs:
        distance = abs(move.theta[-1] - earlier.theta[-1])
        assert move.step == pytest.approx(distance, abs=OPTIMAL)


def test_the_last_move_shows_the_models_new_solution(updates):
    for update in updates:
        last = update.moves[-1]
        expected = [update.theta_after.get(row, 0.0) for row in last.ids]
        assert_allclose(last.theta, expected, rtol=0, atol=OPTIMAL)


def test_rows_that_reach_their_bounds_together_are_shown_in_their_true_sets():
    model = OnlineSVR(gamma=1.0, C=0.5)
    model.learn_one([0.0], 0.0)
    for x, target in [([3.0], 2.0), ([6.0], -2.0)]:
        last = model.trace(x, target)[-1]
        # A row may still be Support at its bound, but only while it is on its margin.
        for name, final, h in zip(last.sets, model.sets_, last.h, strict=True):
            assert name == final or (name == "support" and abs(abs(h) - 0.1) <= OPTIMAL)


def test_a_row_inside_the_tube_is_one_move_that_changes_nothing():
    model = OnlineSVR(**RBF._asdict()).fit(X, y)
    theta = model.theta_
    (move,) = model.trace([0.0, 0.0], model.predict_one([0.0, 0.0]) + 0.05)
    assert (move.row, move.left, move.joined) == (60, "new", "remaining")
    assert (move.limit, move.step) == ("inside", 0)
    assert_allclose(move.theta, [*theta, 0.0], rtol=0, atol=OPTIMAL)


def test_with_no_support_row_only_the_bias_moves():
    rows, targets = np.arange(5.0)[:, None], np.array([10.0, -10.0, 10.0, -10.0, 30.0])
    model = OnlineSVR(gamma=1.0, C=0.01).fit(rows[:4], targets[:4])
    theta = model.theta_
    assert set(model.sets_) == {"error"}
    move = model.trace(rows[4], targets[4])[0]
    assert (move.limit, move.left, move.joined) == ("bias", "error", "support")
    assert_allclose(move.theta, [*theta, 0.0], rtol=0, atol=OPTIMAL)
    assert move.h[list(move.ids).index(move.row)] == pytest.approx(-0.1, abs=OPTIMAL)
    assert_optimal(model, rows, targets)


@every_kernel
def test_tracing_learns_and_forgets_as_the_plain_calls_do(kernel):
    traced, plain = (OnlineSVR(**kernel._asdict(), window=25) for _ in range(2))
    for row in range(60):
        traced.trace(X[row], y[row])
        plain.learn_one(X[row], y[row])
        if row % 7 == 6:
            traced.trace_forget(row - 3)
            plain.forget(row - 3)
        assert_array_equal(traced.ids_, plain.ids_)
        assert_allclose(traced.predict(X), plain.predict(X), rtol=0, atol=SAME_PREDICTION)


def test_the_centring_of_b_is_told_apart_from_the_last_move():
    model = OnlineSVR(gamma=0.5, C=0.1, epsilon=0.15)
    model.fit([[-2.0], [2.0], [-1.0], [1.0]], [-1.0, 1.0, -0.7, 0.8])
    *_, earlier, last = model.trace([0.0], 1.4)
    assert (last.step, earlier.centring, last.b) == (0, 0, model.intercept_[0])
    assert last.centring == pytest.approx(last.b - earlier.b)
    assert abs(last.centring) == pytest.approx(0.097136, abs=1e-6)
