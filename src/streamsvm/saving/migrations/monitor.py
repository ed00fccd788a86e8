"""`Monitor`, and its job in a run."""

from typing import Any

import numpy as np

from streamsvm import clock

_NO_CLOCK = {
    **dict.fromkeys(["last", "trusted", "doubted"]),
    **{"interval": 0.0, "elapsed": 0.0, "steps_back": 0},
}


def from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 left the settings to be worked out, and had only parameters before the first row."""
    settings = _settings(old["parameters"])
    sensors = old.get("sensors", {"names": None, "count": None})
    count = sensors["count"] or 0
    events = old.get("events", {"finished": [], "open": [], "missing": [], "shares": np.zeros(0)})
    lags = 3 if count == 1 and old["parameters"]["lags"] == "auto" else settings["lags"]
    return {
        "parameters": old["parameters"],
        "settings": settings,
        "sensors": sensors,
        "clock": old.get("clock", _NO_CLOCK),
        "next_id": old.get("next_id", 0),
        "log": {
            **events,
            "finished": {"most": 1000, "items": events["finished"]},
            "names": sensors["names"] or list(range(count)),
        },
        "watcher": old["watcher"] | {"settings": settings | {"lags": lags}} if count else None,
    }


def job_from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the chosen events in one list, and the counts against the truth unnamed."""
    tally = old["tally"]
    kinds = {"alarms": "alarm", "missing": "missing", "new_normals": "new normal"}
    chosen = {
        name: [event for event in tally["events"]["kept"] if event["kind"] == kind]
        for name, kind in kinds.items()
    }
    counts = [*tally["detection"]["alarms"], *tally["detection"]["bins"]]
    names = ("false_alarms", "true_alarms", "normal", "faulty")
    return {
        "monitor": from_1(old["monitor"]),
        "names": old["names"],
        "ended": [],
        "tally": {
            "statuses": list(tally["statuses"].items()),
            "causes": tally["causes"],
            "events": {"counts": list(tally["events"]["counts"].items()), **chosen},
            "detection": dict(zip(names, counts, strict=True)),
        },
    }


def _settings(parameters: dict[str, Any]) -> dict[str, Any]:
    rows, span = clock.window(parameters["window"], 10, 4096, 1024)
    return {
        "rows": rows,
        "span": span,
        "warmup": int(parameters["warmup"]),
        "rate": float(parameters["false_alarm_rate"]),
        "policy": ("hold", "learn", "frozen").index(parameters["policy"]),
        "lags": 0 if parameters["lags"] == "auto" else int(parameters["lags"]),
    }
