"""How a scene's rows relate to the file that they come from."""

from dataclasses import dataclass

from streamsvm.core.buffers import Floats, Ints


@dataclass(frozen=True)
class Origin:
    """The models see each feature less its `centre`, over its `spread`. Users never do."""

    centre: Floats
    spread: Floats
    target_spread: float  # the target is not scaled, so C and ε are of this size
    numbers: Ints  # of the stream's rows in the file, from 1
    times: list[str] | None  # of the same rows, as written
