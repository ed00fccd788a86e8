"""`OnlineSVR` and `ORLSSVDD`."""

from typing import Any


def from_1(old: dict[str, Any]) -> dict[str, Any]:
    """In format 1, a model that never learned had only its parameters."""
    return {"applied": [], "estimate_at": 0, "names": None, "solver": None} | old
