"""The state of a run."""

from typing import Any

import numpy as np

from streamsvm.saving.migrations import forecaster, monitor

_DEFAULTS = {
    "monitor": {
        "warmup": 256,
        "false_alarm_rate": 0.01,
        "policy": "hold",
        "lags": "auto",
        "window": 256,
    },
    "forecast": {"lags": "auto", "horizon": 1, "window": 1000, "coverage": 0.9},
}
_RESULTS = {
    "monitor": ["score", "p_value", "alarm", "status", "cause"],
    "forecast": ["prediction", "lower", "upper", "actual", "status"],
}
_RULES = ("last label", "yesterday", "last week", "last season", "long season", "median")
_SERIES = {
    "monitor": ["score", "threshold", "alarmed score", "alarm", "fault", "renewed"],
    "forecast": [
        "prediction",
        "lower",
        "upper",
        "actual",
        "error",
        *(f"{r} error" for r in _RULES),
    ],
}
_EVENTS = [
    *("kind", "start", "end", "start_time", "end_time", "alarms", "peak", "peak_score"),
    *("sensor_1", "share_1", "sensor_2", "share_2", "sensor_3", "share_3"),
]


def from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 noted neither its files' columns nor which options had been left out."""
    command, outputs = old["options"]["command"], dict(old["outputs"])
    job = monitor.job_from_1 if command == "monitor" else forecaster.job_from_1
    results = outputs["results"]
    outputs["results"] = {
        "file": results["file"],
        "count": results["rows"],
        "columns": _RESULTS[command],
        "last_time": "",
    }
    if "events" in outputs:
        outputs["events"] = outputs["events"] | {"columns": _EVENTS}
    for output in outputs.get("results"), outputs.get("events"):
        if output and output["file"]:  # the count of lines tells a rotated file from an edited one
            output["file"] = output["file"] | {"count": output["count"]}
    outputs.pop("messages", None)
    keyed = bool(old["options"].get("by"))
    recorders = outputs.pop("report", None) or ()
    outputs["pages"] = [[key, _history(tree, _SERIES[command], keyed)] for key, tree in recorders]
    options, defaults = dict(old["options"]), _DEFAULTS[command]
    defaulted = [name for name, value in options.items() if value == defaults.get(name)]
    if command == "forecast":  # format 1 took every feature as known, at any horizon
        options["known"] = "all" if options["horizon"] > 1 else "auto"
        defaulted.append("known")
    return old | {
        "options": options,
        "defaulted": defaulted,
        "outputs": outputs,
        "jobs": [[key, job(tree)] for key, tree in old["jobs"]],
    }


def _history(recorder: dict[str, Any], series: list[str], keyed: bool) -> dict[str, Any]:
    """Format 1 kept no readings, and under --by no rows' numbers in the results."""
    names, cells, width = ["time", "row", *series], recorder["cells"], recorder["width"]
    empty = np.tile([[np.nan], [np.nan], [0.0], [0.0]], cells.shape[1])
    columns = dict(zip(recorder["names"], np.moveaxis(cells, 2, 0), strict=True))
    if not keyed:
        firsts, columns["row"] = np.arange(1, recorder["rows"] + 1, width), empty.copy()
        columns["row"][:2, : len(firsts)] = firsts, (firsts + width - 1).clip(max=recorder["rows"])
    cells = np.dstack([columns.get(name, empty) for name in names])
    return {
        "recorder": recorder | {"names": names, "cells": np.ascontiguousarray(cells)},
        "episodes": {"worst": 40, "by_identity": [], "recent": None},
        "last_time": "",
    }
