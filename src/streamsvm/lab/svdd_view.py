"""The frame of one ORLS-SVDD arrival: its ledger, and the solution under each iteration."""

import copy
from typing import Any

import numpy as np
from contourpy import contour_generator

from streamsvm.core import kernels
from streamsvm.core.buffers import Floats
from streamsvm.lab import svdd_checks
from streamsvm.lab.drawing import listed, matrix, span
from streamsvm.lab.scenes import Scene, Step
from streamsvm.models.svdd import ORLSSVDD, Iteration

GRID = (72, 54)
FIRST_SHOWN, LAST_SHOWN = 20, 4  # iterations of a long ledger


class _Spheres:
    """Draws the sphere d² = R² that any coefficients give on the model's rows."""

    def __init__(self, scene: Scene, model: ORLSSVDD) -> None:
        X = model.X_
        self.planar, self.K = scene.planar, kernels.matrix(model.kernel_, X, X)
        if self.planar:
            seen = np.vstack([X, scene.suggestion]) if scene.suggestion else X
            self.ranges = [span(values, 0.25 if len(X) < 10 else 0.12) for values in seen.T]
            # Wider than the ranges, since the page widens one of them to keep circles round.
            reach = 0.75 * max(high - low for low, high in self.ranges)
            self.axes = [
                np.mean(r) + np.linspace(-reach, reach, n)
                for r, n in zip(self.ranges, GRID, strict=True)
            ]
            points = np.stack(np.meshgrid(*self.axes), axis=-1).reshape(-1, 2)
            self.columns = kernels.matrix(model.kernel_, X, points)
            self.diagonal = kernels.diagonals(model.kernel_, points)

    def __call__(self, alpha: Floats) -> dict[str, Any]:
        norm2 = alpha @ self.K @ alpha
        distance2 = np.diag(self.K) - 2 * alpha @ self.K + norm2
        drawn = {"radius2": float(distance2.mean()), "distance2": float(distance2[-1])}
        if not self.planar:
            return drawn | {"distances": listed(distance2)}
        field = (self.diagonal - 2 * alpha @ self.columns + norm2).reshape(GRID[::-1])
        lines: Any = contour_generator(*self.axes, field).lines(distance2.mean())
        return drawn | {"boundary": [np.round(line, 4).tolist() for line in lines]}


def frame(scene: Scene, model: ORLSSVDD, step: Step, never_forgot: bool) -> dict[str, Any]:
    """Take the step, traced, and return all that the page shows of it."""
    if "forget" in step:
        dropped = step["forget"]
    else:
        ids = getattr(model, "ids_", ())
        dropped = int(ids[0]) if step and len(ids) == model.window else None
    before = copy.deepcopy(model)
    ledger = model.trace(step["learn"]) if "learn" in step else []
    if dropped is not None:
        (before if ledger else model).forget(dropped)
    shown: dict[str, Any] = {"action": next(iter(step), None), "dropped": dropped, "ledger": []}
    shown |= {"before": _stored(before), "after": _stored(model), "stored": []}
    if shown["after"] is None:
        return shown | {"xRange": [-2, 2], "yRange": [-1.5, 1.5], "x": [], "y": [], "checks": []}
    X, spheres = model.X_, _Spheres(scene, model)
    sphere = spheres(model.alpha_)
    plain = spheres(ORLSSVDD(**model.get_params() | {"nu": 0.0}).fit(X).alpha_)
    if scene.planar:
        x, y, ranges = X[:, 0], X[:, 1], spheres.ranges
    else:
        x, y = model.ids_, sphere["distances"]
        ranges = [span(x, 0.03), span([*y, *plain["distances"]], 0.1)]
    whole = never_forgot and model.ids_[0] == 0
    return shown | {
        "stored": model.ids_.tolist(),
        "x": listed(x),
        "y": listed(y),
        "xRange": ranges[0],
        "yRange": ranges[1],
        "sphere": sphere,
        "plain": plain,
        "iterations": len(ledger),
        "ledger": _ledger(model, ledger, spheres),
        "checks": svdd_checks.identities(model, before if ledger else None, whole),
    }


def _stored(model: ORLSSVDD) -> dict[str, Any] | None:
    if len(getattr(model, "ids_", ())) == 0:
        return None
    return {
        "ids": model.ids_.tolist(),
        "alpha": model.alpha_.tolist(),
        "sum": float(model.alpha_.sum()),
        "weights": model.weights_.tolist(),
        "H": matrix(model.H_),
        "inverse": matrix(model.H_inv_),
    }


def _ledger(model: ORLSSVDD, ledger: list[Iteration], spheres: _Spheres) -> list[dict[str, Any]]:
    """Each iteration's inverse is the old one plus (a, −1)(a, −1)ᵀ/s, with that iteration's s."""
    H, P = model.H_, model.H_inv_
    border = np.outer(P[-1], P[-1]) / P[-1, -1] ** 2
    old, k_nn = P - border * P[-1, -1], float(spheres.K[-1, -1])
    rows = []
    for k, it in enumerate(ledger):
        if FIRST_SHOWN <= k < len(ledger) - LAST_SHOWN:
            continue
        H[-1, -1], previous = it.h, ledger[k - 1] if k else None
        rows.append(
            vars(it)
            | spheres(it.alpha)
            | {"k": k, "alpha": it.alpha.tolist(), "sum": float(it.alpha.sum())}
            | {
                "previous": previous and previous.alpha.tolist(),
                "h_previous": previous and previous.h,
            }
            | {"previous_sum": previous and float(previous.alpha.sum())}
            | {"h_change": previous and it.h - previous.h, "change": abs(it.u_next - it.u)}
            | {"weight": -it.u, "k_nn": k_nn, "explained": it.h - it.s, "over_s": 1 / it.s}
            | {"alpha_n": float(it.alpha[-1]), "base_C": model.C, "nu": model.nu_}
            | {"converged": abs(it.u_next - it.u) < model.tol}
            | {"H": matrix(H), "inverse": matrix(old + border / it.s, like=P)}
        )
    return rows
