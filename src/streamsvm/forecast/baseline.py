"""The forecast to beat: repeat the last label."""

import math
from dataclasses import dataclass, field
from heapq import heappop, heappush


@dataclass
class LastLabel:
    """The label of the newest row, among those known that lie at least `horizon` rows back."""

    horizon: int
    row: int = -1
    value: float = math.nan
    given: int = 0
    early: list[list[float]] = field(default_factory=list)  # a heap of [row, given, value]

    def give(self, row: int, value: float) -> None:
        """Note a row's label, or its correction. NaN is no label."""
        if not math.isnan(value):
            self.given += 1
            heappush(self.early, [row, self.given, value])

    def predict(self, row: int) -> float:
        """Return the label to repeat, or NaN if there is none yet. Rows come in order."""
        while self.early and self.early[0][0] <= row - self.horizon:
            labelled, _, value = heappop(self.early)
            if labelled >= self.row:
                self.row, self.value = int(labelled), value
        return self.value
