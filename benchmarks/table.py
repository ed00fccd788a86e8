"""Tables of results, printed as Markdown that also reads well in a terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

import numpy as np

from benchmarks.timing import Stopwatch

OURS = "streamsvm"

Times = Mapping[str, float]
"""Seconds a step for each contender, ours under the name `OURS`."""


@dataclass(frozen=True)
class Table:
    """Cells of text under a title; the first column holds names, the rest figures.

    For plots, a speed table also keeps its geometric `means` and the `window` they belong to.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    means: Times = field(default_factory=dict)
    window: int | None = None

    def __str__(self) -> str:
        """Return the title and the aligned table."""
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        lines = [self.title, ""]
        for name, *figures in (self.header, rule, *self.rows):
            cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
            lines.append(f"| {' | '.join(cells)} |")
        return "\n".join(lines)


def speed_table(
    title: str, results: Mapping[str, Times | None], window: int | None = None
) -> Table:
    """Tabulate each data set's times, each peer's time over ours, and geometric means.

    A data set whose result is None was too short, and is named under the title.
    """
    measured = {name: times for name, times in results.items() if times is not None}
    if short := [name for name in results if name not in measured]:
        title += f"\nToo few rows: {', '.join(short)}"
    if not measured:
        return Table(title, ["data set", OURS], [])

    contenders = list(next(iter(measured.values())))
    peers = [name for name in contenders if name != OURS]
    means = {
        name: geometric_mean(times[name] for times in measured.values()) for name in contenders
    }
    header, rows = ["data set", OURS], []
    for peer in peers:
        header += [peer, "ratio"]
    for name, times in [*measured.items(), ("geometric mean", means)]:
        row = [name, duration(times[OURS])]
        for peer in peers:
            row += [duration(times[peer]), _ratio(times[peer] / times[OURS])]
        rows.append(row)
    return Table(title, header, rows, means, window)


def _ratio(ratio: float) -> str:
    return f"{ratio:,.1f}x" if ratio >= 1 else f"{ratio:.2f}x"


def latency_table(title: str, clocks: Mapping[str, Stopwatch]) -> Table:
    """Tabulate the typical and the slow calls of each clock."""
    rows = [
        [name, *map(duration, [clock.per_step, *np.percentile(clock.calls, [50, 99, 100])])]
        for name, clock in clocks.items()
    ]
    return Table(title, ["input", "mean", "median", "99th percentile", "worst"], rows)


def duration(seconds: float) -> str:
    """Write a time in the unit that suits it."""
    if abs(seconds) < 1e-3:
        return f"{seconds * 1e6:.1f} us"
    return f"{seconds * 1e3:.2f} ms" if seconds < 1 else f"{seconds:.2f} s"
