"""Saving and loading, for every public model."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import streamsvm
from streamsvm.files import model_file
from streamsvm.files.atomic import PathLike


class Saveable(ABC):
    """A model that can be written to a model file."""

    _kind: ClassVar[str]

    def save(self, path: PathLike) -> None:
        """Write the model to a file, atomically. `streamsvm.load` continues it bit for bit."""
        model_file.write(path, self._kind, self.export())

    @abstractmethod
    def export(self) -> dict[str, Any]:
        """Return the whole state as a tree of dicts, lists, numbers, text and arrays."""

    @classmethod
    @abstractmethod
    def restore(cls, saved: dict[str, Any]) -> Self:
        """Invert `export`."""


def load(path: PathLike) -> Any:
    """Return the model that `save` wrote to a file. No code from the file is run.

    Raises
    ------
    ValueError
        If the file is truncated, altered, or from a newer version; the message says which.
    """
    kind, saved = model_file.read(path)
    if kind not in streamsvm.MODELS:
        raise ValueError(f"{path} holds a {kind}, not a single model.")
    try:
        return getattr(streamsvm, kind).restore(saved)
    except (KeyError, IndexError, TypeError) as error:
        raise ValueError(f"{path} does not hold a whole {kind}: {error!r}.") from error
