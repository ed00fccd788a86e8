"""Saving, for every public model."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from streamsvm.saving import model_file
from streamsvm.saving.atomic import PathLike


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
