"""The state of a run."""

from typing import Any

from streamsvm.saving.migrations import forecaster, monitor


def from_1(old: dict[str, Any]) -> dict[str, Any]:
    """Bring each key's job up to date. A report's recorders are as they were."""
    job = monitor.job_from_1 if old["options"]["command"] == "monitor" else forecaster.job_from_1
    return old | {"jobs": [[key, job(tree)] for key, tree in old["jobs"]]}
