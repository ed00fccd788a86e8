"""One prediction and its interval from the members' predictions, judged by their past errors.

Weights
    A member's loss is the geometric mean of a fast and a slow average of its absolute error, and
    its weight is (least loss / loss)¹².
Carry
    Where the blend's errors persist from one label to the next, that share of the last is added.
Interval
    Its half-width is q times a moving average of the absolute error. After each label, log q rises
    by η·coverage on a miss and falls by η·(1 − coverage) on a hit. So over T labels the share of
    hits differs from `coverage` by the net change of log q over ηT, whatever the data does. This is
    adaptive conformal prediction in the form of quantile tracking.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

FAST, SLOW, SHARPNESS = 0.1, 0.01, 12
ERROR_RATE = 0.05
ETA = 0.05
SPIKE = 10.0
"""An error counts as at most this many times the usual one, so that one wild label is soon over."""

_TINY = 1e-300
_MOST_SHIFT = 5.0  # of log q from its start


class Guess(NamedTuple):
    """What was predicted for a row, kept until its label comes."""

    value: float
    half_width: float
    mixed: float  # the weighted mean of the members
    carried: float  # the last error of that mean
    members: list[float]


@dataclass
class Blend:
    """Running errors, in the units of the label."""

    coverage: float
    carry: bool
    fast: list[float]
    slow: list[float]
    scored: int = 0
    error: float = 0.0
    slow_error: float = 0.0
    shift: float = 0.0  # of log q
    last_error: float = 0.0
    agreement: float = 0.0
    energy: float = 0.0

    def weights(self) -> list[float]:
        """Return each member's share."""
        losses = [
            math.sqrt(a) * math.sqrt(b) + _TINY for a, b in zip(self.fast, self.slow, strict=True)
        ]
        least = min(losses)
        powers = [(least / loss) ** SHARPNESS for loss in losses]
        total = sum(powers)
        return [power / total for power in powers]

    def half_width(self) -> float:
        """Return the interval's. q starts at the quantile of a Laplace error."""
        return -math.log(1 - self.coverage) * math.exp(self.shift) * self.error

    def guess(self, members: list[float]) -> Guess:
        """Combine the members' predictions."""
        first = members[0]  # about which the mean is taken, so that equal members give that value
        mixed = first + sum(
            w * (value - first) for w, value in zip(self.weights(), members, strict=True)
        )
        share = (
            min(max(self.agreement / (self.energy + _TINY), 0.0), 1.0)
            if self.carry and self.scored > 20
            else 0.0
        )
        return Guess(
            mixed + share * self.last_error, self.half_width(), mixed, self.last_error, members
        )

    def score(self, guess: Guess, y: float, scale: float) -> None:
        """Learn from a label what each part of its guess was worth."""
        self.scored += 1
        mean = 1 / self.scored  # each average starts as a plain mean
        fast, slow, most = (
            max(FAST, mean),
            max(SLOW, mean),
            SPIKE * max(scale, self.error) or math.inf,
        )
        for k, value in enumerate(guess.members):
            error = min(abs(y - value), most)
            self.fast[k] += fast * (error - self.fast[k])
            self.slow[k] += slow * (error - self.slow[k])

        # The regression of an error on the one carried, on signed roots so that no one label rules.
        error = min(max(y - guess.mixed, -most), most)
        self.last_error = error if abs(error) < most else 0.0
        self.agreement += slow * (_root(error) * _root(guess.carried) - self.agreement)
        self.energy += slow * (abs(guess.carried) - self.energy)

        error = abs(y - guess.value)
        if guess.half_width > 0:
            step = ETA * ((error > guess.half_width) - (1 - self.coverage))
            self.shift = min(max(self.shift + step, -_MOST_SHIFT), _MOST_SHIFT)
        error = min(error, most, SPIKE * max(self.error, self.slow_error, 0.01 * scale) or math.inf)
        self.error += max(ERROR_RATE, mean) * (error - self.error)
        self.slow_error += slow * (error - self.slow_error)


def _root(value: float) -> float:
    return math.copysign(math.sqrt(abs(value)), value)
