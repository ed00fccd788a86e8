"""Opening a saved model of any kind."""

from pathlib import Path
from typing import Any

import streamsvm
from streamsvm.errors import InputError
from streamsvm.saving import model_file
from streamsvm.saving.atomic import PathLike
from streamsvm.saving.serialiser import from_tree


def load(path: PathLike) -> Any:
    """Return the model that `save` wrote to a file. No code from the file is run.

    Given the `--state` folder of a run, return its `Monitor` or `Forecaster`; if the run had
    `--by`, a dict of them by key. Such a model takes rows as sequences, in the run's column order.

    Raises
    ------
    ValueError
        If the file is truncated, altered, or from a newer version; the message says which.
    """
    kind, saved = model_file.read(Path(path, "state.npz") if Path(path).is_dir() else path)
    if kind not in (*streamsvm.MODELS, "DirectionForecaster", "run"):
        raise InputError(f"{path} holds a {kind}, not a model or a run.")
    try:
        return _of_run(path, saved) if kind == "run" else getattr(streamsvm, kind).restore(saved)
    except (KeyError, IndexError, TypeError) as error:
        raise InputError(f"{path} does not hold a whole {kind}: {error!r}.") from error


def _of_run(path: PathLike, run: dict[str, Any]) -> Any:
    kind: Any
    if run["options"]["command"] == "monitor":
        name, kind = "monitor", streamsvm.Monitor
    else:
        name, kind = "forecaster", streamsvm.Forecaster | streamsvm.DirectionForecaster
    models = {key: from_tree(kind, job[name]) for key, job in run["jobs"]}
    if run["options"]["by"]:
        return models
    if not models:
        raise InputError(f"The run in {path} has read no row, so it has no model yet.")
    return models.popitem()[1]
