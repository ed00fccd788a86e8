"""`OnlineSVR` and `ORLSSVDD`."""

from typing import Any


def from_1(old: dict[str, Any]) -> dict[str, Any]:
    """In format 1, a model that never learned had only its parameters."""
    return {"applied": [], "estimate_at": 0, "names": None, "solver": None} | old


def svr_from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had no quantile, and one bound C for both ends of a row's box."""
    new = from_1(old) | {"parameters": old["parameters"] | {"quantile": None}}
    if solver := new["solver"]:
        box = {"lower": -solver["C"], "upper": solver["C"], "nu": 0.0, "spread": 0.0}
        new |= {"solver": solver | box, "applied": [*new["applied"], None]}
    return new
