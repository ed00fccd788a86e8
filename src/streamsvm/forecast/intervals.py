"""The width of the intervals, and the bounds that predictions and intervals respect.

A half-width is q times the recent absolute error, times the usual size of errors in the row's slot
of the period. After each label the slot's log q rises by η·coverage on a miss and falls by
η·(1 − coverage) on a hit. This is adaptive conformal prediction (Gibbs and Candès, 2021), in the
form of quantile tracking.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.forecast.blend import Guess

SLOTS = 24
RECENT, USUAL, IN_SLOT = 0.05, 0.01, 0.04  # the rates of the averages of the error
ETA = 0.05
SPIKE = 10.0
"""An error counts as at most this many times the usual one, so that one wild label is soon over."""

RESTING = (0.03, 10)
"""The least or greatest label is a bound if this share of the labels, and this many, equal it."""

_MOST_SHIFT = 5.0  # of log q from its start
_LEAST_SHAPE = 0.05


@dataclass
class Intervals:
    """Running errors in the units of the label. Without a period, every row is in slot 0."""

    coverage: float
    scored: int = 0
    error: float = 0.0
    slow_error: float = 0.0
    counts: list[int] = field(default_factory=lambda: [0] * (SLOTS + 1))
    errors: list[float] = field(default_factory=lambda: [0.0] * (SLOTS + 1))
    shifts: list[float] = field(default_factory=lambda: [0.0] * (SLOTS + 1))
    floor: float = -math.inf
    ceiling: float = math.inf

    def half_width(self, slot: int) -> float:
        """Return the interval's. q starts at the quantile of a Laplace error."""
        q = -math.log(1 - self.coverage) * math.exp(self.shifts[slot])
        return q * self.error * self._shape(slot)

    def bounded(self, value: float) -> float:
        """Return a value brought within the bounds."""
        return min(max(value, self.floor), self.ceiling)

    def most(self, scale: float) -> float:
        """Return the largest error that counts in full, given the label's scale."""
        return SPIKE * max(scale, self.error) or math.inf

    def score(self, guess: Guess, y: float, scale: float) -> None:
        """Learn from a label how wide its interval should have been."""
        slot, error = int(guess.slot), abs(y - guess.value)
        if guess.half_width > 0:
            step = ETA * ((error > guess.half_width) - (1 - self.coverage))
            self.shifts[slot] = min(max(self.shifts[slot] + step, -_MOST_SHIFT), _MOST_SHIFT)
        usual = max(self.error, self.slow_error, self.errors[slot], 0.01 * scale)
        error, shape = min(error, self.most(scale), SPIKE * usual or math.inf), self._shape(slot)
        self.scored, self.counts[slot] = self.scored + 1, self.counts[slot] + 1
        rate = min(max(RECENT, 1 / self.scored), 1 / shape)
        self.error += rate * (error - self.error * shape)
        self.slow_error += max(USUAL, 1 / self.scored) * (error - self.slow_error)
        self.errors[slot] += max(IN_SLOT, 1 / self.counts[slot]) * (error - self.errors[slot])

    def keep_to(self, y: Floats) -> None:
        """Take as bounds zero, or a value that the labels rest on, if they have never passed it."""
        self.floor, self.ceiling = _floor(y), -_floor(-y)

    def allow(self, y: float) -> None:
        """Drop a bound that a label has passed."""
        self.floor = self.floor if y >= self.floor else -math.inf
        self.ceiling = self.ceiling if y <= self.ceiling else math.inf

    def _shape(self, slot: int) -> float:
        """Return a slot's usual error over that of all slots, drawn towards 1 while it is new."""
        if not slot or not (known := SLOTS - self.counts[1:].count(0)):
            return 1.0
        mean, count = sum(self.errors[1:]) / known, self.counts[slot]
        return (
            max((count * self.errors[slot] / mean + 2) / (count + 2), _LEAST_SHAPE) if mean else 1.0
        )


def _floor(y: Floats) -> float:
    least = float(y.min())
    if least < y.max() and np.count_nonzero(y == least) >= max(RESTING[0] * len(y), RESTING[1]):
        return least
    return 0.0 if least >= 0 and y.any() else -math.inf
