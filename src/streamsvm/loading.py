"""Opening a saved model of any kind."""

from typing import Any

import streamsvm
from streamsvm.errors import InputError
from streamsvm.saving import model_file
from streamsvm.saving.atomic import PathLike


def load(path: PathLike) -> Any:
    """Return the model that `save` wrote to a file. No code from the file is run.

    Raises
    ------
    ValueError
        If the file is truncated, altered, or from a newer version; the message says which.
    """
    kind, saved = model_file.read(path)
    if kind not in streamsvm.MODELS:
        raise InputError(
            f"{path} holds a {kind}, not one model. `streamsvm inspect` takes its folder."
        )
    try:
        return getattr(streamsvm, kind).restore(saved)
    except (KeyError, IndexError, TypeError) as error:
        raise InputError(f"{path} does not hold a whole {kind}: {error!r}.") from error
