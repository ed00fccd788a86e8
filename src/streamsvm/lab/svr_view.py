"""The frame of one Online SVR update: the solution before it, and after each move."""

from dataclasses import replace
from typing import Any

import numpy as np

from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, Ints
from streamsvm.core.qp.updates import AT_BOUND
from streamsvm.lab.drawing import listed, span
from streamsvm.lab.scenes import Scene, Step
from streamsvm.models.svr import OnlineSVR
from streamsvm.models.svr_trace import Move

CURVE_POINTS = 121
MOST_MOVES = 200  # shown: the first ones, and the last
AGREEMENT = 1e-7  # a check holds under this share of the targets' spread, of ε, or of 1


def frame(scene: Scene, model: OnlineSVR, step: Step) -> dict[str, Any]:
    """Take the step, traced, and return all that the page shows of it."""
    X, y, start = _opening(scene, model, step)
    subject: int | None
    match step:
        case {"learn": x, "y": target}:
            moves = model.trace(x, target)
            start["ids"][-1] = subject = int(model.ids_[-1])
        case {"forget": subject}:
            moves = model.trace_forget(subject)
        case {"repair": subject, "y": target}:
            moves = model.trace_repair(subject, target)
        case _:
            subject, moves = None, []
    ids = np.array(start["ids"], int)
    grid, layout = _layout(scene, X, y, ids, model.epsilon)
    columns = _columns(model, X, scene.scaled(grid[:, None]) if scene.planar else X)
    at_rows = _columns(model, X, X)

    def picture(theta: Floats, b: float, sets: list[str]) -> dict[str, Any]:
        curve, h = theta @ columns + b, theta @ at_rows + b - y
        return {
            "theta": listed(theta),
            "h": listed(h),
            "b": b if abs(b) > AT_BOUND * np.abs(y).max(initial=0.0) else 0.0,
            "sets": sets,
            "counts": {name: sets.count(name) for name in ("support", "error", "remaining")},
            "curve": listed(curve),
        }

    def after(move: Move) -> dict[str, Any]:
        theta, sets = np.zeros(len(ids)), np.full(len(ids), "forgotten")
        places = np.searchsorted(ids, move.ids)
        theta[places], sets[places] = move.theta, move.sets
        if move.driven != move.row:  # on its way, a row is in none of the sets
            sets[(ids == move.driven) & (sets != "new")] = "driven"
        b = move.b - move.centring if len(move.ids) else start["b"]  # an emptied model has no bias
        facts = {name: getattr(move, name) for name in ("row", "left", "joined", "limit", "driven")}
        step = move.step if move.step > AT_BOUND * model.C else 0.0
        return picture(theta, b, sets.tolist()) | facts | {"step": step}

    moves = _with_centring(moves, model)
    shown = [k for k in range(len(moves)) if k < MOST_MOVES - 1 or k == len(moves) - 1]
    states = [picture(np.array(start["theta"]), start["b"], start["sets"]) | {"number": 0}]
    for k in shown:
        state = after(moves[k]) | {"number": k + 1}
        # A row without weight is seen to go only once the solver has made its next move.
        if state["limit"] == "inside" and states[-1]["number"] == k:
            state |= {name: states[-1][name] for name in ("theta", "h", "b", "curve")}
        states.append(state)
    margins = np.abs([state["h"] for state in states])
    return {
        "action": next(iter(step), None),
        "subject": subject,
        "ids": ids.tolist(),
        "stored": getattr(model, "ids_", ids).tolist(),
        **layout,
        "hReach": span([0.0, margins.max(initial=2.0 * model.epsilon)], 0.1)[1],
        "C": model.C,
        "epsilon": model.epsilon,
        "states": states,
        "checks": _checks(model),
    }


def _layout(
    scene: Scene, X: Floats, y: Floats, ids: Ints, epsilon: float
) -> tuple[Floats, dict[str, Any]]:
    """Return where along x the curve is drawn, and the places of the rows and the axes."""
    if scene.planar:
        x = scene.unscaled(X)[:, 0]
        x_range, y_range = scene.ranges(np.column_stack([x, y]), reach=epsilon)
        grid = np.linspace(x_range[0], x_range[1], CURVE_POINTS)
    else:
        x = grid = ids.astype(float)
        x_range, y_range = span(ids, 0.03), span([*(y - epsilon), *(y + epsilon)], 0.05)
    places = {"x": listed(x), "y": listed(y), "grid": listed(grid)}
    return grid, places | {"xRange": x_range, "yRange": y_range}


def _with_centring(moves: list[Move], model: OnlineSVR) -> list[Move]:
    """Give the centring of b, with which an update may end, a move of its own."""
    if not moves or abs(moves[-1].centring) <= AT_BOUND * np.abs(model.y_).max(initial=0.0):
        return moves
    centred = replace(moves[-1], row=None, left=None, joined=None, driven=None, limit="centred")
    return [*moves, replace(centred, step=abs(centred.centring), centring=0.0)]


def _opening(scene: Scene, model: OnlineSVR, step: Step) -> tuple[Floats, Floats, dict[str, Any]]:
    """Return the rows, and their state, once the step has changed the problem but nothing moved."""
    X, y = (
        getattr(model, "X_", np.empty((0, len(scene.features)))),
        getattr(model, "y_", np.empty(0)),
    )
    start: dict[str, Any] = {
        name: list(getattr(model, f"{name}_", ())) for name in ("ids", "theta", "sets")
    }
    start["b"] = float(model.intercept_[0]) if len(y) else step.get("y", 0.0)
    if "learn" in step:
        X, y = np.vstack([X, step["learn"]]), np.append(y, step["y"])
        for name, value in (("ids", -1), ("theta", 0.0), ("sets", "new")):
            start[name].append(value)
    elif "repair" in step:
        y[model.ids_ == step["repair"]] = step["y"]
    return X, y, start


def _columns(model: OnlineSVR, X: Floats, points: Floats) -> Floats:
    return kernels.matrix(model.kernel_, X, points) if len(X) else np.empty((0, len(points)))


def _checks(model: OnlineSVR) -> dict[str, dict[str, Any]] | None:
    if len(getattr(model, "ids_", ())) == 0:
        return None
    X, y = model.X_, model.y_
    fresh = OnlineSVR(**model.get_params()).fit(X, y)
    sizes = {
        "optimality": model.kkt_violation(),
        "sum": float(abs(model.theta_.sum())),
        "predictions": float(np.abs(model.predict(X) - fresh.predict(X)).max()),
        "bias": float(abs(model.intercept_ - fresh.intercept_)[0]),
    }
    limit = AGREEMENT * max(float(np.ptp(y)), model.epsilon, 1.0)
    return {name: {"size": size, "holds": size < limit} for name, size in sizes.items()}
