"""The three identities of ORLS-SVDD, checked on unrounded values against direct inversion."""

import copy
from typing import Any

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.models.svdd import ORLSSVDD

AGREEMENT = 1e-8
"""An identity holds if each difference is within this share of the largest entry compared."""


def identities(model: ORLSSVDD, before: ORLSSVDD | None, whole: bool) -> list[dict[str, Any]]:
    """Compare the model, and copies that forget a row, with what they should equal.

    `before` is the state that the newest row arrived into, if one just did. `whole` says that no
    row was ever forgotten, so that a fit on the stored rows sees what the model saw.
    """
    X, ids = model.X_, model.ids_
    if before is None:
        checks = [
            _compare("The stored state", "direct inversion with the stored weights", model, model)
        ]
    elif whole:
        fresh = ORLSSVDD(**model.get_params()).fit(X)
        checks = [_compare("Add the newest point", "a fit in the same order", model, fresh)]
    else:
        fresh = copy.deepcopy(before).retune()
        fresh.learn_one(X[-1])
        against = "a fit in the same order, the earlier points keeping their weights"
        checks = [_compare("Add the newest point", against, model, fresh)]
    if len(ids) == 1:
        return checks
    if before is not None:
        undone = copy.deepcopy(model).forget(ids[-1])
        checks.append(
            _compare("Remove the newest point", "the earlier state", undone, before, before.H_inv_)
        )
    shorter = copy.deepcopy(model).forget(ids[0])
    against = "direct inversion with the stored weights"
    return [*checks, _compare("Remove the oldest point", against, shorter, model, first=1)]


def _compare(
    name: str,
    against: str,
    ours: ORLSSVDD,
    theirs: ORLSSVDD,
    inverse: Floats | None = None,
    first: int = 0,
) -> dict[str, Any]:
    H, weights = theirs.H_[first:, first:], theirs.weights_[first:]
    pairs: dict[str, tuple[Any, Any]] = {
        "inverse": (ours.H_inv_, np.linalg.inv(H) if inverse is None else inverse),
        "u": (ours.weights_, weights),
        "C": (ours.C * ours.weights_, theirs.C * weights),
        "H": (ours.H_, H),
    }
    gaps = {key: float(np.abs(a - b).max()) for key, (a, b) in pairs.items()}
    holds = all(gaps[key] <= AGREEMENT * np.abs(b).max() for key, (_, b) in pairs.items())
    return {"name": name, "against": against, "holds": holds, **gaps}
