"""Clocks for contenders that take turns on the same stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from time import perf_counter

# Untimed steps after a model is built, which take compiling and cold caches with them.
WARM_UP = 10


@dataclass
class Stopwatch:
    """The mean time of a step, over every block of steps that was timed.

    The mean and not the best: steps differ in cost, and a stream pays for them all.
    """

    seconds: float = 0.0
    steps: int = 0
    calls: list[float] = field(default_factory=list)

    def call(self, function: Callable[..., object], *arguments: object) -> None:
        """Time one step, and keep its time in `calls`."""
        start = perf_counter()
        function(*arguments)
        seconds = perf_counter() - start
        self.calls.append(seconds)
        self.seconds += seconds
        self.steps += 1

    @contextmanager
    def timing(self, steps: int = 1) -> Iterator[None]:
        """Time a block that takes this many steps."""
        start = perf_counter()
        yield
        self.seconds += perf_counter() - start
        self.steps += steps

    @property
    def per_step(self) -> float:
        """Seconds a step."""
        return self.seconds / self.steps


def turns(rows: int, window: int, steps: int, count: int) -> list[range]:
    """Split up to ``steps`` rows after the window and the warm-up into ``count`` turns.

    Each contender is timed once a turn, so that a slow spell of the machine or a hard
    stretch of the data falls on all of them. Returns no turn if the rows are too few.
    """
    first = window + WARM_UP
    steps = min(steps, rows - first)
    if steps < count:
        return []
    edges = [first + steps * turn // count for turn in range(count + 1)]
    return [range(start, stop) for start, stop in pairwise(edges)]
