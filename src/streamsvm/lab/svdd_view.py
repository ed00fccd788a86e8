"""The frame of one ORLS-SVDD arrival: its ledger, and the solution under each iteration."""

import copy
from typing import Any

import numpy as np

from streamsvm.core import kernels
from streamsvm.lab import spheres, svdd_checks
from streamsvm.lab.drawing import listed, matrix, rounded, span
from streamsvm.lab.scenes import Scene, Step
from streamsvm.models.svdd import ORLSSVDD, Iteration

FEW_POINTS = 40
FIRST_SHOWN_OF_FEW, FIRST_SHOWN, LAST_SHOWN = 96, 20, 4  # iterations of a long ledger


def frame(scene: Scene, model: ORLSSVDD, step: Step, never_forgot: bool) -> dict[str, Any]:
    """Take the step, traced, and return all that the page shows of it."""
    if "forget" in step:
        dropped = step["forget"]
    else:
        ids: Any = getattr(model, "ids_", ())
        dropped = int(ids[0]) if step and len(ids) == model.window else None
    before = copy.deepcopy(model)
    ledger = model.trace(step["learn"]) if "learn" in step else []
    if dropped is not None:
        (before if ledger else model).forget(dropped)
    shown: dict[str, Any] = {"action": next(iter(step), None), "dropped": dropped, "ledger": []}
    shown |= {"before": _stored(before), "after": _stored(model), "stored": []}
    if shown["after"] is None:
        x_range, y_range = scene.ranges(np.empty((0, 2))) if scene.planar else ([0, 1], [0, 1])
        return shown | {"xRange": x_range, "yRange": y_range, "x": [], "y": [], "checks": []}
    first = FIRST_SHOWN_OF_FEW if len(model.ids_) <= FEW_POINTS else FIRST_SHOWN
    kept = [k for k in range(len(ledger)) if not first <= k < len(ledger) - LAST_SHOWN]
    X, unweighted = model.X_, ORLSSVDD(**model.get_params() | {"nu": 0.0})
    alphas = [model.alpha_, unweighted.fit(X).alpha_, *(ledger[k].alpha for k in kept)]
    sphere, plain, *passing = spheres.spheres(scene, model, np.array(alphas))
    if scene.planar:
        points = scene.unscaled(X)
        x, y, ranges = points[:, 0], points[:, 1], scene.ranges(points)
    else:
        x, y = model.ids_.astype(float), sphere["distances"]
        heights = [d2 for each in (sphere, plain, *passing) for d2 in each["distances"]]
        ranges = [span(x, 0.04), span(heights, 0.08)]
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
        "ledger": _ledger(model, ledger, dict(zip(kept, passing, strict=True))),
        "checks": svdd_checks.identities(model, before if ledger else None, whole),
    }


def _stored(model: ORLSSVDD) -> dict[str, Any] | None:
    if len(getattr(model, "ids_", ())) == 0:
        return None
    return {
        "ids": model.ids_.tolist(),
        "alpha": rounded(model.alpha_),
        "sum": float(model.alpha_.sum()),
        "weights": model.weights_.tolist(),
        "H": matrix(model.H_),
        "inverse": matrix(model.H_inv_, faint=True),
    }


def _ledger(
    model: ORLSSVDD, ledger: list[Iteration], drawn: dict[int, dict[str, Any]]
) -> list[dict[str, Any]]:
    """Return the iterations whose spheres are `drawn`.

    Each one's inverse is the old one plus (a, −1)(a, −1)ᵀ/s, with that iteration's s.
    """
    H, P = model.H_, model.H_inv_
    border = np.outer(P[-1], P[-1]) / P[-1, -1] ** 2
    old, k_nn = P - border * P[-1, -1], float(kernels.diagonals(model.kernel_, model.X_)[-1])
    rows = []
    for k, sphere in drawn.items():
        it = ledger[k]
        H[-1, -1] = it.h
        row = {
            "k": k,
            "alpha": rounded(it.alpha),
            "alpha_n": float(it.alpha[-1]),
            "sum": float(it.alpha.sum()),
            "weight": -it.u,
            "base_C": model.C,
            "nu": model.nu_,
            "k_nn": k_nn,
            "explained": it.h - it.s,
            "change": abs(it.u_next - it.u),
            "converged": abs(it.u_next - it.u) < model.tol,
            "H": matrix(H),
            "inverse": matrix(old + border / it.s, like=P, faint=True),
        }
        if k:
            last = ledger[k - 1]
            row |= {"h_previous": last.h, "h_change": it.h - last.h}
            row |= {"previous": rounded(last.alpha), "previous_sum": float(last.alpha.sum())}
        rows.append(vars(it) | sphere | row)
    return rows
