"""How a scene's rows relate to the file that they come from."""

from collections.abc import Iterable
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

    def naming(self, rows: list[int | None], ids: Iterable[int]) -> dict[str, dict[int, str]]:
        """Return `labels` and `times` by id. `rows` has each id's place in the stream, or None.

        The file's rows keep their numbers, and added points are +1, +2, …
        """
        labels, times = {}, {}
        for i in ids:
            if (row := rows[i]) is None:
                labels[i] = f"+{rows[: i + 1].count(None)}"
                continue
            labels[i] = str(self.numbers[row])
            if self.times:
                times[i] = self.times[row]
        return {"labels": labels, "times": times}
