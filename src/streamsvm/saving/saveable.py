"""Saving, copying and pickling, for every public model."""

from typing import Any, ClassVar, Self

from streamsvm.saving import model_file
from streamsvm.saving.atomic import PathLike
from streamsvm.saving.serialiser import from_tree, to_tree
from streamsvm.threads import Locked


class Saveable(Locked):
    """A model whose state is its annotated attributes; see `serialiser`."""

    _kind: ClassVar[str]
    _parameters: dict[str, Any]  # the constructor's arguments

    def save(self, path: PathLike) -> None:
        """Write the model to a file, atomically. `streamsvm.load` continues it bit for bit."""
        model_file.write(path, self._kind, self.export())

    def export(self) -> dict[str, Any]:
        """Return the whole state as a tree of dicts, lists, numbers, text and arrays."""
        saved: dict[str, Any] = to_tree(self)
        return saved

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> Self:
        """Invert `export`."""
        model: Self = from_tree(cls, saved)
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).restore, (self.export(),)
