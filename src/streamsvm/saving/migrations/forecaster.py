"""`Forecaster`, and its job in a run."""

from typing import Any

from streamsvm import clock

_MEMBER = ("window", "width", "C", "of_change", "gamma", "epsilon")


def from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 left the settings and the pool's members to be worked out from the parameters."""
    parameters, engine = old["parameters"], old["engine"]
    rows, span = clock.window(parameters["window"], 2, 100_000, 4000)
    members = [dict(zip(_MEMBER, each, strict=True)) for each in _members(parameters, rows)]
    settings = {
        "lags": parameters["lags"],
        "rows": rows,
        "span": span,
        "coverage": parameters["coverage"],
        "members": members,
    }
    pool = {"members": members if engine["pool"] else [], "solvers": engine["pool"]}
    return old | {
        "sensors": old["sensors"] | {"text_in": [], "known": []},
        "horizon": int(parameters["horizon"]),
        "engine": engine | {"settings": settings, "pool": pool},
        "waiting": old["waiting"] | {"most": int(parameters["max_waiting"])},
    }


def job_from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Only the forecaster's own tree differs."""
    return old | {"forecaster": from_1(old["forecaster"])}


def _members(parameters: dict[str, Any], rows: int) -> list[tuple[Any, ...]]:
    C, epsilon, gamma = (parameters[name] for name in ("C", "epsilon", "gamma"))
    if (C, epsilon, gamma) == (None, None, None):
        return [
            (rows, 1.0, 3.0, False, None, None),
            (min(100, rows), 0.2, 20.0, False, None, None),
            (min(250, rows), None, 10.0, True, None, None),
        ]
    gamma = None if gamma is None else float(gamma)
    return [(rows, 1.0, float(C or 1), False, gamma, 0.1 if epsilon is None else float(epsilon))]
