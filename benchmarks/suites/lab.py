"""The time from a click in the Lab's plot until its answer is painted, in Chromium."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import psutil

from benchmarks import browser
from benchmarks.data import Dataset
from benchmarks.table import Table, duration

if TYPE_CHECKING:
    from playwright.sync_api import Page

POINTS = 200
CLICKS, QUICK_CLICKS, WARM_UP_CLICKS = 40, 2, 2
VIEWS = {"svdd": "ORLS-SVDD", "svr": "Online SVR"}

# The second animation frame after the answer starts only once the first has been painted.
_CLOCK = """() => {
  window.painted = new Promise((resolve) => {
    let start;
    addEventListener("click", (event) => (start = event.timeStamp), { capture: true, once: true });
    const observer = new MutationObserver(() => {
      observer.disconnect();
      requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now() - start)));
    });
    observer.observe(document.body, { attributeFilter: ["data-frames"] });
  });
}"""

# A random place in the plot that is clear of every marker.
_FREE_PLACE = """([plot, places]) => {
  const box = document.querySelector(`${plot} .frame`).getBoundingClientRect();
  const marks = [...document.querySelectorAll(`${plot} .mark`)];
  const boxes = marks.map((mark) => mark.getBoundingClientRect());
  const clear = ([x, y]) =>
    boxes.every((m) => Math.hypot(m.x + m.width / 2 - x, m.y + m.height / 2 - y) > 14);
  return places.map(([u, v]) => [box.x + u * box.width, box.y + v * box.height]).find(clear);
}"""


def run(datasets: Sequence[Dataset], quick: bool) -> Iterator[Table]:
    """Yield one table. The points are the Lab's own simulated streams."""
    title = f"The Lab, from a click to the painted answer, at {POINTS} points and 1440 × 900"
    header = ["click", "median", "90th percentile", "slowest"]
    if reason := browser.missing():
        yield Table(f"{title}\nSkipped: {reason}", header, [])
        return
    from streamsvm.lab import examples, scenes

    streams = [
        replace(s, steps=scenes.opening_steps(POINTS), parameters=s.parameters | {"window": None})
        for s in examples.ready_made()
        if len(s.X)
    ]
    rows = []
    with browser.serving(streams) as address, browser.chromium() as chromium:
        page = chromium.new_page()
        page.set_viewport_size({"width": 1440, "height": 900})
        page.goto(address)
        for view, name in VIEWS.items():
            for action, times in measure(page, view, QUICK_CLICKS if quick else CLICKS).items():
                figures = np.percentile(times, [50, 90, 100])
                rows.append([f"{name}, {action}", *map(duration, figures)])
    load = f"Load average {psutil.getloadavg()[0]:.1f} on {psutil.cpu_count()} cores"
    yield Table(f"{title}\n{load}", header, rows)


def measure(page: "Page", view: str, clicks: int) -> dict[str, list[float]]:
    """Add a point at a random place and forget it again; return the seconds that each took."""
    plot, rng = f"#{view}-plot", np.random.default_rng(0)
    page.click(f"[data-model={view}]")
    marks = page.locator(f"{plot} .mark")
    marks.nth(POINTS - 1).wait_for()
    times: dict[str, list[float]] = {"add": [], "forget": []}
    for _ in range(WARM_UP_CLICKS + clicks):
        x, y = page.evaluate(_FREE_PLACE, [plot, rng.uniform(0.1, 0.9, (200, 2)).tolist()])
        times["add"].append(_click(page, x, y))
        box = marks.nth(POINTS).bounding_box()
        centre = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        times["forget"].append(_click(page, *centre))
        if page.locator("#which option").count() != POINTS:
            raise RuntimeError("A click did not do what was timed.")
    return {action: each[WARM_UP_CLICKS:] for action, each in times.items()}


def _click(page: "Page", x: float, y: float) -> float:
    page.mouse.move(x, y)
    page.wait_for_timeout(100)  # a hand pauses, and the last frame's work ends
    page.evaluate(_CLOCK)
    page.mouse.click(x, y)
    return page.evaluate("window.painted") / 1000
