"""Each scene shows what it claims, and the frames hold the solvers' numbers."""

import base64
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose

from streamsvm import ORLSSVDD, OnlineSVR
from streamsvm.lab import drawing, examples, own_rows
from streamsvm.lab.player import Player

BENCH = Player(examples.ready_made())
BETWEEN_SETS = ["support-remaining", "support-error", "error-support", "remaining-support"]


def frame(key, *more, **changes):
    scene = BENCH.scenes[key]
    parameters, steps = scene.parameters | changes, [*scene.steps, *more]
    return BENCH.frame({"scene": key, "parameters": parameters, "steps": steps})


def moves(key):
    return [f"{state['left']}-{state['joined']}" for state in frame(key)["states"][1:]]


@pytest.mark.parametrize("move", [*BETWEEN_SETS, "new-support", "new-error"])
def test_a_scene_named_after_a_move_shows_it(move):
    assert move in moves(f"svr-{move}")


def test_one_scene_shows_every_kind_of_move():
    assert set(moves("svr-all")) >= set(BETWEEN_SETS)


def test_a_row_inside_the_tube_moves_nothing():
    start, end = frame("svr-inside")["states"]
    assert (end["joined"], end["limit"], end["curve"]) == ("remaining", "inside", start["curve"])


def test_with_an_empty_support_set_the_bias_moves_alone():
    start, first, *_ = frame("svr-empty")["states"]
    assert start["counts"]["support"] == 0
    assert (first["limit"], first["theta"]) == ("bias", start["theta"])
    assert first["b"] != start["b"]


def test_a_forgotten_row_is_driven_to_zero():
    start, *_, end = frame("svr-forget")["states"]
    assert start["theta"][8] != 0
    assert (end["theta"][8], end["sets"][8]) == (0, "forgotten")


def test_the_repaired_row_starts_invalid_and_ends_valid():
    shown = frame("svr-repair")
    start = shown["states"][0]
    assert (start["sets"][9], start["theta"][9]) == ("remaining", 0)
    assert abs(start["h"][9]) > shown["epsilon"]
    assert all(check["holds"] for check in shown["checks"].values())


def test_the_outlier_is_discounted_and_stretches_only_the_plain_boundary():
    shown = frame("svdd-outlier")
    robust, plain = (np.vstack(shown[name]["boundary"])[:, 0].max() for name in ("sphere", "plain"))
    assert shown["after"]["weights"][-1] < 1e-4
    assert plain > robust + 0.15


@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear"])
def test_the_boundary_is_where_the_model_puts_it_even_beyond_the_points(kernel):
    scene = BENCH.scenes["svdd-example"]
    model = ORLSSVDD(**scene.parameters | {"kernel": kernel}).fit([s["learn"] for s in scene.steps])
    boundary = np.vstack(frame(scene.key, kernel=kernel)["sphere"]["boundary"])
    # The boundary is interpolated between the lines of a grid.
    assert_allclose(model.distance2(boundary), model.radius2_, rtol=0.02)


def test_the_inverse_of_every_iteration_inverts_its_matrix():
    ledger = frame("svdd-example", {"learn": [-0.6, 1.3]})["ledger"]
    assert [row["k"] for row in ledger] == list(range(44))
    for row in ledger:
        assert_allclose(np.dot(row["H"]["cells"], row["inverse"]["cells"]), np.eye(4), atol=1e-13)


def test_a_heat_map_keeps_a_lone_entry_and_the_border():
    M = np.eye(200)
    M[3, 100] = M[-1, 0] = -1
    shades = np.frombuffer(base64.b64decode(drawing.matrix(M)["heat"]), np.int8).reshape(48, 48)
    assert np.argwhere(shades < 0).tolist() == [[0, 23], [47, 0]]
    assert (np.diag(shades) == 127).all()


def test_one_column_is_set_against_its_past_without_bridging_a_gap():
    svdd, svr = own_rows.from_rows("file", ["v"], np.array([[1, 2, 3, np.nan, 5, 6.0]]).T)
    assert (svdd.features, svr.features, svr.target) == (("previous v", "v"), ("previous v",), "v")
    assert (svr.X[:, 0].tolist(), svr.y.tolist()) == ([1, 2, 5], [2, 3, 6])
    assert svr.origin.numbers.tolist() == [2, 3, 6]


@pytest.mark.parametrize("C", [0.02, 0.1, 1.0])
def test_markers_agree_with_theta_and_only_a_move_of_b_moves_b_alone(C):
    rng, steps, limits = np.random.default_rng(0), [], set()
    for k in range(40):
        x, y = rng.normal(size=2).tolist()
        steps.append({"forget": k // 2} if k % 3 == 2 else {"learn": [x], "y": y})
        states = frame("svr-empty", *steps, C=C, window=6)["states"]
        for earlier, state in pairwise(states):
            sizes, sets = np.abs(state["theta"]), np.array(state["sets"])
            assert_allclose(sizes[sets == "error"], C)
            assert_allclose(sizes[sets == "remaining"], 0, atol=1e-9)
            limits.add(state["limit"])
            if state["limit"] in ("bias", "centred"):
                assert abs(state["b"] - earlier["b"]) == pytest.approx(state["step"], abs=1e-9)
            elif state["step"] == 0:
                assert state["b"] == pytest.approx(earlier["b"], abs=1e-9)
    assert C == 1 or "centred" in limits


def file_frame(table, steps):
    scene = own_rows.from_rows("file", ["a", "b", "y"], table)[1]
    request = {"scene": scene.key, "parameters": scene.parameters}
    return Player([scene]).frame(request | {"steps": [{"row": row} for row in range(steps)]})


@pytest.mark.parametrize("unit", [1e-7, 1.0, 1e12])
def test_a_files_fit_is_that_of_standardised_features_in_the_targets_units(unit):
    table = (np.random.default_rng(0).normal(size=(50, 3)) + 30) * unit
    shown = file_frame(table, 50)
    X = (table[:, :2] - table[:40, :2].mean(axis=0)) / table[:40, :2].std(axis=0)
    model = OnlineSVR(gamma=0.5, C=shown["C"], epsilon=shown["epsilon"]).fit(X, table[:, 2])
    assert_allclose(shown["states"][-1]["curve"], model.predict(X), rtol=1e-6)
    assert shown["C"] == pytest.approx(3 * table[:40, 2].std(), rel=0.05)


@pytest.mark.parametrize("constant", [[0], [2], [0, 1, 2]])
def test_columns_that_start_constant_are_scaled_without_a_later_row(constant):
    table = np.random.default_rng(0).normal(size=(160, 3))
    table[:60, constant] = 0.1
    shown = file_frame(table, 70)
    in_other_units = file_frame(table * [1024, 1024, 1], 70)
    assert in_other_units["states"][-1]["curve"] == shown["states"][-1]["curve"]
    table[int(shown["labels"][69]) :] *= 50
    assert file_frame(table, 70) == shown


@pytest.mark.parametrize("view", [0, 1])
def test_rows_keep_their_numbers_after_the_model_was_emptied(view):
    scene = own_rows.from_rows("file", ["x", "y"], np.arange(12.0).reshape(6, 2))[view]
    steps = [{"row": 0}, {"forget": 0}, {"row": 1}]
    shown = Player([scene]).frame(
        {"scene": scene.key, "parameters": scene.parameters, "steps": steps}
    )
    assert [shown["labels"][key] for key in shown["stored"]] == ["2"]


def test_a_ready_made_scene_never_streams_a_file_whose_columns_have_its_names():
    own = own_rows.from_rows("file", ["x", "y"], np.arange(12.0).reshape(6, 2))
    player = Player([*own, *examples.ready_made()])
    assert player.stream_of(player.scenes["svr-all"]).key == "svr-stream"
