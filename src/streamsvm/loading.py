"""Opening a saved model of any kind."""

from pathlib import Path
from typing import Any

import streamsvm
from streamsvm.errors import InputError
from streamsvm.saving import model_file
from streamsvm.saving.atomic import PathLike
from streamsvm.saving.serialiser import from_tree

OF_RUNS = "run", "models"
"""The kinds of file that hold a job for each key: a state, and that of --save-model."""


def load(path: PathLike) -> Any:
    """Return the model that `save` wrote to a file. No code from the file is run.

    Given the `--state` folder or the `--save-model` file of a run, return its `Monitor` or
    `Forecaster`; if the run had `--by`, a dict of them by key. Such a model takes rows as
    sequences, in the run's column order.

    Raises
    ------
    ValueError
        If the file is truncated, altered, or from a newer version; the message says which.
    """
    kind, saved = model_file.read(Path(path, "state.npz") if Path(path).is_dir() else path)
    return models_of(path, kind, saved)


def models_of(path: PathLike, kind: str, saved: dict[str, Any]) -> Any:
    """Return what `load` does, for a file that has been read."""
    if kind not in (*streamsvm.MODELS, "DirectionForecaster", *OF_RUNS):
        raise InputError(f"{path} holds a {kind}, not a model or a run.")
    try:
        return _of_run(path, saved) if kind in OF_RUNS else getattr(streamsvm, kind).restore(saved)
    except (KeyError, IndexError, TypeError) as error:
        raise InputError(f"{path} does not hold a whole {kind}: {error!r}.") from error


def _of_run(path: PathLike, run: dict[str, Any]) -> Any:
    kind: Any
    if run["options"]["command"] == "monitor":
        name, kind = "monitor", streamsvm.Monitor
    else:
        name, kind = "forecaster", streamsvm.Forecaster | streamsvm.DirectionForecaster
    seeds = run["outputs"].get("trained", {}).get("seeds", ())  # of --start-from, without a row yet
    jobs = [*run["jobs"], *((key, job) for key, job in seeds if key is not None)]
    models = {key: from_tree(kind, job[name]) for key, job in jobs}
    if run["options"]["by"]:
        return models
    if not models:
        raise InputError(f"The run in {path} has read no row, so it has no model yet.")
    return models.popitem()[1]
