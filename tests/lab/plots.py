"""Reading a plot as a user does: by its axes and markers."""

import re

import numpy as np

from tests.tab import number


def ticks(tab, plot, axis):
    """Return the label of each tick on the axis "x" or "y", and its place in pixels."""
    anchor = {"x": "middle", "y": "end"}[axis]
    labels = tab.page.locator(f"{plot} .grid + text[text-anchor={anchor}]")
    lines = labels.evaluate_all(
        "all => all.map((n) => [n.textContent, n.previousSibling.getAttribute('d')])"
    )
    return {label: float(re.split("[Mvh ]", line)[1 + (axis == "y")]) for label, line in lines}


def pixels(tab, plot, *point):
    """Return where the axes put a point."""

    def along(axis, value):
        marked = ticks(tab, plot, axis)
        values = list(map(number, marked))
        return float(np.polyfit(np.subtract(values, value), list(marked.values()), 1)[1])

    return [along(axis, value) for axis, value in zip("xy", point, strict=True)]


def click_at(tab, plot, *point):
    x, y = pixels(tab, plot, *point)
    with tab.answered():
        tab.page.click(f"{plot} svg", position={"x": x, "y": y})


def places(tab, plot):
    """Return where each marker is, or is gliding to, by id."""
    styles = tab.page.locator(f"{plot} .mark").evaluate_all(
        "all => all.map((n) => [n.dataset.id, n.getAttribute('style')])"
    )
    return {int(key): list(map(float, re.findall(r"[-\d.]+", style))) for key, style in styles}
