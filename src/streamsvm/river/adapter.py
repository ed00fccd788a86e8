"""What the adapters share."""

import copy
from typing import Any

from streamsvm.threads import Locked, locked


class Adapter(Locked):
    """A model and its features, used by one thread at a time."""

    @locked
    def __reduce__(self) -> tuple[Any, ...]:
        """Copy the model and its features at one moment, and leave the lock behind."""
        state = {name: part for name, part in vars(self).items() if name != "_lock"}
        return Locked.__new__, (type(self),), copy.deepcopy(state)
