"""The plot that the docs show, in colours that read on light and dark backgrounds."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.table import OURS, Table

NAME = "svr-step.svg"
INK = "#7d8590"
COLOURS = ("#2f81f7", "#d9730d", "#1f9d74", "#b367d6", "#e0526b")
MARKERS = "os^Dv"


def draw(tables: Sequence[Table], folder: Path) -> Path:
    """Draw the mean step against the window, from the tables of the svr suite."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    curves: dict[str, dict[int, float]] = defaultdict(dict)
    for table in tables:
        for name, seconds in table.means.items():
            curves[name][table.window] = seconds
    inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
    with rc_context({**dict.fromkeys(inked, INK), "font.size": 11, "svg.hashsalt": NAME}):
        figure = Figure(figsize=(7.5, 4), layout="constrained")
        axes = figure.subplots()
        for (name, curve), colour, marker in zip(curves.items(), COLOURS, MARKERS, strict=False):
            width = 2.8 if name == OURS else 1.5
            axes.loglog(
                *zip(*curve.items(), strict=True), c=colour, marker=marker, lw=width, label=name
            )
        windows = list(curves[OURS])
        axes.set_xticks(windows, [f"{window:,}" for window in windows])
        axes.yaxis.set_major_formatter(lambda seconds, _: f"{seconds * 1e3:,g} ms")
        axes.minorticks_off()
        axes.grid(axis="y", color=INK, alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        axes.set(xlabel="Window (rows)", ylabel="One step, geometric mean over the sets")
        figure.legend(loc="outside right center", frameon=False)
        folder.mkdir(parents=True, exist_ok=True)
        figure.savefig(folder / NAME, transparent=True, metadata={"Date": None, "Creator": None})
    return folder / NAME
