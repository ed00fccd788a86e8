"""Alarms and scores, judged against known labels in bounded memory."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from streamsvm.core.buffers import Floats

# A score's bin is its float32 without the last 14 bits: 512 bins to each doubling, 20,000 in all.
_SCORES, _DROPPED_BITS = (1e-6, 1e6), 14


@dataclass
class Detection:
    """Counts over the rows that have both a score and a label. Two can be added.

    A figure is NaN while the rows that it needs are lacking.

    Attributes
    ----------
    normal, faulty : Counter
        The rows of each kind, by the bin of their score.
    """

    false_alarms: int = 0
    true_alarms: int = 0
    normal: Counter[int] = field(default_factory=Counter)
    faulty: Counter[int] = field(default_factory=Counter)

    def __add__(self, other: "Detection") -> "Detection":
        return Detection(*(value + vars(other)[name] for name, value in vars(self).items()))

    @property
    def rows(self) -> int:
        """The rows counted."""
        return self.normal.total() + self.faulty.total()

    @property
    def false_alarm_rate(self) -> float:
        """The share of normal rows that alarmed."""
        return _ratio(self.false_alarms, self.normal.total())

    @property
    def missed_alarm_rate(self) -> float:
        """The share of faulty rows that did not alarm."""
        return 1 - _ratio(self.true_alarms, self.faulty.total())

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall, row by row."""
        faults, alarms = self.faulty.total(), self.true_alarms + self.false_alarms
        return 2 * self.true_alarms / (faults + alarms) if faults else math.nan

    def auc(self) -> tuple[float, float]:
        """Return the ROC-AUC of the binned scores, and the most that the exact one can differ."""
        lower = won = tied = 0
        for level in sorted(self.normal | self.faulty):
            won += self.faulty[level] * lower
            tied += self.faulty[level] * self.normal[level]
            lower += self.normal[level]
        pairs = lower * self.faulty.total()
        return _ratio(won + tied / 2, pairs), _ratio(tied / 2, pairs)

    def count(self, score: Floats, alarm: NDArray[np.bool_], truth: Floats) -> None:
        """Add rows whose truth is 0 if normal, positive if faulty, and NaN if unknown."""
        if not np.count_nonzero(truth >= 0):
            return
        scored = ~np.isnan(score)
        normal, faulty = scored & (truth == 0), scored & (truth > 0)
        bins = score.clip(*_SCORES).astype(np.float32).view(np.int32) >> _DROPPED_BITS
        self.false_alarms += int(alarm[normal].sum())
        self.true_alarms += int(alarm[faulty].sum())
        self.normal.update(bins[normal].tolist())
        self.faulty.update(bins[faulty].tolist())


def _ratio(part: float, whole: int) -> float:
    return part / whole if whole else math.nan
