"""`Monitor`, and its job in a run."""

import math
from typing import Any

import numpy as np

from streamsvm import clock
from streamsvm.core.monitor.state import STREAM

_NO_CLOCK = {
    **dict.fromkeys(["last", "trusted", "doubted"]),
    **{"interval": 0.0, "elapsed": 0.0, "steps_back": 0},
}


def from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 judged rows in another way. Its history is handed on, and learned on loading."""
    settings, now = _settings(old["parameters"]), old.get("clock", _NO_CLOCK)
    sensors = old.get("sensors", {"names": None, "count": None})
    count = sensors["count"] or 0
    events = old.get("events", {"finished": [], "open": [], "missing": []})
    alarms = [
        {"event": _event(event), "shares": events["shares"], "at_peak": np.full((2, count), np.nan)}
        for event in events["open"]
    ]
    return {
        "parameters": old["parameters"],
        "settings": settings,
        "context": [],
        "sensors": sensors | {"text_in": [], "known": [], "angles_in": [], "angles": []},
        "clock": now,
        "next_id": old.get("next_id", 0),
        "log": {
            "names": sensors["names"] or list(range(count)),
            "absent": old["watcher"]["arrays"]["absent"] if count else np.zeros(0, np.int64),
            "finished": {"most": 1000, "items": list(map(_event, events["finished"]))},
            "missing": [[j, _event(event)] for j, event in events["missing"]],
            "standing": [],
            "alarm": alarms[0] if alarms else None,
            "pauses": [],
            "waits": [],
        },
        "watcher": _watcher(old["watcher"], settings, count, now) if count else None,
    }


def _watcher(
    old: dict[str, Any], settings: dict[str, Any], count: int, timing: dict[str, Any]
) -> dict[str, Any]:
    """A record began with the readings, and ended with the seconds elapsed."""
    warming = old["now"]["warming"]
    ring, written = ("recent", "seen") if warming else ("history", "learned")
    records = np.roll(old["arrays"][ring], -old["now"][written], axis=0)
    start = np.nan if timing["trusted"] is None else timing["trusted"] - timing["elapsed"]
    recent = np.full((max(len(records), settings["warmup"], 1020), count + 2), np.nan)
    recent[: len(records)] = np.c_[
        records[:, :count], start + records[:, -1], np.zeros(len(records))
    ]
    now = np.zeros(1, STREAM)
    now["seen"], now["warming"] = len(records), warming
    return {
        "settings": settings | {"lags": 0} if count > 200 else settings,
        "context": np.zeros(count, np.int64),
        "stream": {"now": now, "recent": recent},
        "states": [],
        "reference": None,
        "collected": old["collected"] if warming else len(records),
        "candidates": [],
    }


def _event(old: dict[str, Any]) -> dict[str, Any]:
    """A score was then about five times what it is now at the threshold."""
    rows = {"alarm": old["alarms"], "missing": old["end"] - old["start"] + 20}.get(old["kind"])
    size = (old["peak_score"] or 5.0) / 5.0
    severity = size * (1 + math.log10(rows)) if rows else 0.0
    return old | {"severity": severity, "open": False, "reading": None, "expected": None}


def job_from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 chose events by their length, and kept the counts against the truth unnamed."""
    tally = old["tally"]
    worst = sorted(map(_event, tally["events"]["kept"]), key=lambda event: -event["severity"])
    counts = [*tally["detection"]["alarms"], *tally["detection"]["bins"]]
    names = ("false_alarms", "true_alarms", "normal", "faulty")
    return {
        "monitor": from_1(old["monitor"]),
        "names": old["names"],
        "ended": [],
        "tally": {
            "statuses": list(tally["statuses"].items()),
            "causes": tally["causes"],
            "events": {
                "counts": list(tally["events"]["counts"].items()),
                "still_open": 0,
                "worst": worst,
            },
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
        "lags": 1 if parameters["lags"] == "auto" else int(parameters["lags"]),
    }
