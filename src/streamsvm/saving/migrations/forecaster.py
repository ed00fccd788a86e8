"""`Forecaster`, and its job in a run."""

import math
from typing import Any

import numpy as np

from streamsvm import clock


def from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had other members. Its rows and labels are handed on, and learned on first use.

    Every feature was then taken to be known at its own row.
    """
    parameters, waiting, count = old["parameters"], old["waiting"], old["sensors"]["count"] or 0
    rows, span = clock.window(parameters["window"], 2, 100_000, 4000)
    horizon, early = int(parameters["horizon"]), [row for row, _ in waiting["early"]]
    settings = {name: parameters[name] for name in ("lags", "coverage")}
    settings |= {
        "horizon": horizon,
        "rows": rows,
        "span": span,
        "members": [],
        "held": np.zeros(count, np.int64),
    }
    unlearned = dict.fromkeys(("blend", "intervals", "schedule", "design"))
    return {
        "parameters": parameters | {"known": "all" if horizon > 1 else "auto"},
        "known": None,
        "sensors": old["sensors"] | {"text_in": [], "known": [], "angles_in": [], "angles": []},
        "clock": old["clock"],
        "next_id": old["next_id"],
        "thin_at": 8000,
        "revised": True,
        "engine": {"settings": settings, "history": _history(old, count), "pool": [], **unlearned},
        "waiting": {
            "most": int(parameters["max_waiting"]),
            "ids": np.setdiff1d(waiting["ids"], early).astype(np.int64),
            "early": np.array(early, np.int64),
            "guessed": np.empty(0, np.int64),
            "guesses": np.empty(0),
        },
    }


def _history(old: dict[str, Any], count: int) -> dict[str, Any]:
    """Join the labelled rows and the waiting ones."""
    ledger, waiting = old["engine"]["ledger"], old["waiting"]
    early, unknown = dict(waiting["early"]), np.full(len(waiting["ids"]), np.inf)
    ids, known = (
        np.append(ledger["indices"][0], waiting["ids"]),
        np.append(ledger["indices"][1], unknown),
    )
    y = np.append(ledger["y"], [early.get(row, np.nan) for row in waiting["ids"].tolist()])
    later = np.c_[waiting["times"].reshape(-1, 2), waiting["X"].reshape(len(unknown), count)]
    order = np.argsort(ids)
    values = np.vstack([ledger["values"], later])[order]
    time, elapsed, ids = values[:, 0], values[:, 1], ids[order]
    timed = not np.isnan(time).any() and len(time)
    wall = np.minimum.accumulate(time[::-1])[::-1] if timed else ids
    table = np.array([ids, wall, time, elapsed, y[order], known[order], known[order]], float)
    return {"table": table, "X": values[:, 2:], "offset": 0.0}


def job_from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 compared only with the last label, for which every rule stands in until now."""
    tally, last = dict(old["tally"]), old["baseline"]
    tally["simple_error_sums"] = [tally.pop("last_label_error_sum")] * 6
    nothing = {"newest": math.nan, "places": np.empty(0), "values": np.empty(0)}
    baselines = last | {
        "median": last["value"],
        "seasons": [],
        "early": [[*label, math.nan] for label in last["early"]],
        "by_row": nothing | {"span": 4096, "finest": 0.5},
        "by_time": nothing | {"span": 691_200.0, "finest": 30.0},
    }
    return {
        "forecaster": from_1(old["forecaster"]),
        "labels": old["labels"] and _join_from_1(old["labels"]),
        "tally": tally,
        "baselines": baselines,
        "first_id": 0,
    }


def _join_from_1(old: dict[str, Any]) -> dict[str, Any]:
    return old | {
        "row_time": old["time"],
        "interval": old["clock"]["interval"],
        "leap": None,
        "doubted_until": 0,
        "strays": 0,
    }
