"""One prediction from the members' predictions, judged by their past errors.

Weights
    A member's loss is the geometric mean of a fast and a slow average of its absolute error, and
    its weight is (least loss / loss)¹². A member without a prediction has none.
Carry
    Where the blend's errors persist from one label to the next, that share of the last is added.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

FAST, SLOW, SLOWEST, SHARPNESS = 0.1, 0.01, 0.002, 12
TRIAL = 1.2
"""A member that joins late begins with this many times the least error."""

FAR_BEHIND = 1.4
"""At this many times the least loss, a member has a fiftieth of the leader's weight."""

UPSET = 1.3
"""Where the least fast error is this many times the least slow one, as on a holiday, the members'
order says little of the usual days."""

_TINY = 1e-300


class Guess(NamedTuple):
    """What was predicted for a row, kept until its label comes."""

    value: float
    half_width: float
    slot: float  # of the period, for the intervals
    mixed: float  # the weighted mean of the members
    carried: float  # the last error of that mean
    members: list[float]  # NaN from one that has no prediction


@dataclass
class Blend:
    """Running errors, in the units of the label; NaN for a member that has not been scored."""

    carry: bool
    horizon: int
    fast: list[float]
    slow: list[float]
    scored: int = 0
    last_error: float = 0.0
    agreement: float = 0.0
    energy: float = 0.0

    def weights(self, members: list[float]) -> list[float]:
        """Return the share of each of these predictions."""
        powers = self._powers(members)
        total = sum(powers.values())
        return [powers.get(k, 0.0) / total for k in range(len(members))]

    def is_far_behind(self, member: int, working: list[int]) -> bool:
        """Say whether both averages of a member's error are far over those of one that works."""
        fast, slow = self.fast[member] / FAR_BEHIND, self.slow[member] / FAR_BEHIND
        return any(self.fast[k] < fast and self.slow[k] < slow for k in working)

    def is_calm(self, working: list[int]) -> bool:
        """Say whether some member that works has of late erred little more than is usual."""
        usual = min(self.slow[k] for k in working)
        return any(self.fast[k] <= UPSET * usual for k in working)

    def is_missed(self, member: int, working: list[int]) -> bool:
        """Say whether all that work have of late erred more than a resting member used to."""
        return all(self.fast[k] > self.slow[member] for k in working)

    def mixed(self, members: list[float]) -> float:
        """Return the weighted mean, about the last member so that equal ones give its value."""
        about, total, weighted = members[-1], 0.0, 0.0
        for k, power in self._powers(members).items():
            total, weighted = total + power, weighted + power * (members[k] - about)
        return about + weighted / total

    def _powers(self, members: list[float]) -> dict[int, float]:
        """Return the weights, not yet shares, of the members that have one."""
        fast, slow, losses = self.fast, self.slow, {}
        for k, value in enumerate(members):
            if value == value and slow[k] == slow[k]:
                losses[k] = math.sqrt(fast[k]) * math.sqrt(slow[k]) + _TINY
        if not losses:
            return {k: 1.0 for k, value in enumerate(members) if value == value}
        least = min(losses.values())
        return {k: (least / loss) ** SHARPNESS for k, loss in losses.items()}

    def carried(self) -> float:
        """Return what to add for the last error."""
        if not self.carry or self.scored <= 20:
            return 0.0
        return min(max(self.agreement / (self.energy + _TINY), 0.0), 1.0) * self.last_error

    def score(self, guess: Guess, y: float, most: float) -> None:
        """Learn from a label what each part of its guess was worth. No error counts over `most`."""
        self.scored += 1
        mean = 1 / self.scored  # each average starts as a plain mean
        # Errors that are a long horizon old say little of the moment, and overlap.
        least = max(SLOWEST, mean) if self.horizon == 1 else max(SLOWEST, min(3 * mean, 1.0))
        fast, slow = max(FAST / self.horizon, least), max(SLOW / self.horizon, least)
        for k, value in enumerate(guess.members):
            if value != value:
                continue
            if (error := abs(y - value)) > most:
                error = most
            if self.slow[k] != self.slow[k]:
                for errors in (self.fast, self.slow):
                    errors[k] = TRIAL * min((e for e in errors if e == e), default=error)
            self.fast[k] += fast * (error - self.fast[k])
            self.slow[k] += slow * (error - self.slow[k])

        # The regression of an error on the one carried, on signed roots so that no one label rules.
        error = min(max(y - guess.mixed, -most), most)
        self.last_error = error if abs(error) < most else 0.0
        self.agreement += slow * (_root(error) * _root(guess.carried) - self.agreement)
        self.energy += slow * (abs(guess.carried) - self.energy)


def _root(value: float) -> float:
    return math.copysign(math.sqrt(abs(value)), value)
