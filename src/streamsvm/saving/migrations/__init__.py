"""From the trees of earlier formats to today's. No model is built, and no default is read."""

from typing import Any

from streamsvm.saving.migrations import forecaster, models, monitor, run

_FROM_1 = {
    "OnlineSVR": models.svr_from_1,
    "ORLSSVDD": models.from_1,
    "Forecaster": forecaster.from_1,
    "Monitor": monitor.from_1,
    "run": run.from_1,
}


def migrated(kind: str, version: int, tree: dict[str, Any]) -> dict[str, Any]:
    """Return today's tree for one that was saved in this version of the format."""
    return _FROM_1[kind](tree) if version == 1 else tree
