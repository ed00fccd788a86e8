"""Inputs, reports and live runs for the browser tests, and a chart as its user meets it."""

import re
import subprocess
import sys
from contextlib import contextmanager
from io import StringIO

import numpy as np
import pandas as pd
from click.testing import CliRunner

from streamsvm.cli import main


def plant(rows=400, seed=0):
    """Three sensors, read each hour."""
    table = pd.DataFrame(np.random.default_rng(seed).normal(50, 1, (rows, 3)).round(2))
    table.columns = ["flow", "heat", "load"]
    table.insert(0, "time", pd.date_range("2024-01-01", periods=rows, freq="h").astype(str))
    return table


def fleet(keys, rows=400):
    """Interleave a plant for each key. Its `heat` has an offset, on the rows that a slice names."""
    tables = []
    for seed, (key, (during, offset)) in enumerate(keys.items()):
        tables.append(plant(rows, seed).assign(asset=key))
        tables[-1].loc[tables[-1].index[during], "heat"] += offset
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def report(folder, table, command, *options, name="plant.csv"):
    """Return the address of a run's report, and its results."""
    table.to_csv(folder / name, index=False)
    words = [command, str(folder / name), *options, "--report", str(folder / "run.html")]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return (folder / "run.html").as_uri(), pd.read_csv(StringIO(result.stdout))


class Feed:
    """A served run that reads a table from a pipe, as far as it is told to."""

    def __init__(self, process, table):
        self.process, self._table, self._sent = process, table, 0

    def up_to(self, row):
        part = self._table[self._sent : row]
        self.process.stdin.write(part.to_csv(index=False, header=not self._sent))
        self.process.stdin.flush()
        self._sent = row


@contextmanager
def served(table, first_rows, *options):
    """Give the address of a live monitor that has been sent its first rows, and its feed."""
    words = ["monitor", "-", "--time", "time", "--serve", "0", *options]
    with subprocess.Popen(
        [sys.executable, "-m", "streamsvm", *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            feed = Feed(process, table)
            feed.up_to(first_rows)
            addresses = (re.search(r"http://\S+token=[\w-]+", line) for line in process.stderr)
            yield next(filter(None, addresses))[0], feed
        finally:
            process.kill()


class Chart:
    """The first chart under an element."""

    def __init__(self, tab, under="#timeline"):
        self.page, self.area = tab.page, tab.page.locator(f"{under} .plot").first

    def _of_plot(self, expression):
        return self.area.locator(".js-plotly-plot").evaluate(f"plot => {expression}")

    def span(self):
        return self._of_plot("plot.layout.xaxis.range")

    def lines(self):
        """Return the ends, along the axis, of each unbroken stretch of the data's own lines."""
        found = []
        for xs in self._of_plot("plot.data.filter((t) => t.mode === 'lines').map((t) => t.x)"):
            ends = [i for i, x in enumerate(xs) if x is None]
            found.append([(xs[a + 1], xs[b - 1]) for a, b in zip([-1, *ends], ends, strict=False)])
        return found

    def ticks(self, axis):
        return self.area.locator(f".{axis}tick text").all_text_contents()

    def _place(self, share):
        self.area.scroll_into_view_if_needed()
        box = self.area.locator(".nsewdrag").first.bounding_box()
        return box["x"] + share * box["width"], box["y"] + box["height"] / 2

    def hover(self, share):
        self.page.mouse.move(*self._place(share))
        return self.readout()

    def drag(self, start, end, meanwhile=lambda: None):
        self.hover(start)
        self.page.mouse.down()
        self.page.mouse.move(*self._place((start + end) / 2))
        meanwhile()
        self.page.mouse.move(*self._place(end))
        self.page.mouse.up()
        self.page.wait_for_selector("button:text('Show all'):enabled")

    def double_click(self, share):
        self.page.mouse.dblclick(*self._place(share))

    def press(self, *keys):
        for key in keys:
            self.area.press(key)
        return self.readout()

    def readout(self):
        """Return the heading's lines under "at", and each layer's value under its label."""
        return self.area.locator(".readout").evaluate(
            """(box) => box.hidden ? null : Object.fromEntries([
                ["at", box.firstChild.textContent.split("\\n")],
                ...[...box.querySelectorAll("p")].map((p) =>
                    [p.childNodes[1].data, p.querySelector("b")?.textContent]),
            ])"""
        )
