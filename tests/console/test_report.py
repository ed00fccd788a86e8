"""The reports of a forecast and of a monitor, in Chromium."""

from contextlib import contextmanager
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from streamsvm.cli import main

NAME = '</script><i id="markup">NOx & "co"'


@contextmanager
def on_a_phone(chromium, path):
    """Open a page, which must fit the screen, raise no error and load nothing."""
    with chromium.new_page(viewport={"width": 390, "height": 900}) as page:
        problems, requests = [], []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def test_the_report_reads_out_zooms_and_loads_nothing(chromium, tmp_path):
    from playwright.sync_api import expect

    times, y = pd.date_range("2024-01-01", periods=480, freq="h"), np.arange(480) % 24
    table = pd.DataFrame({"time": times, NAME: y}).to_csv(index=False)
    path = tmp_path / "run.html"
    words = ["forecast", "-", "--target", NAME, "--time", "time", "--steps", "24"]
    result = CliRunner().invoke(main, [*words, "--report", str(path)], input=table)

    with on_a_phone(chromium, path) as page:
        expect(page.locator("#subject")).to_have_text(f"{NAME} in standard input")
        expect(page.locator("#markup")).to_have_count(0)
        assert f"error {page.locator('.headline dd').first.inner_text()};" in result.stderr

        values, errors = page.locator("#plot-0"), page.locator("#plot-1")
        everything = "2024-01-01 to 2024-01-21 23:00"
        expect(errors).to_contain_text(everything)
        values.hover(position={"x": 150, "y": 200})
        time, row = values.locator(".readout h3").inner_text().split("\nRow ")
        assert pd.Timestamp(time) == times[int(row) - 1]
        expect(values.locator(".readout p").nth(1)).to_have_text(f"Actual{y[int(row) - 1]}")

        page.mouse.down()
        values.hover(position={"x": 250, "y": 200})
        page.mouse.up()
        expect(errors).to_contain_text(f"{time} to ")
        page.get_by_text("Show all").click()
        expect(errors).to_contain_text(everything)


def test_a_monitors_report_lists_events_with_their_sensors_and_zooms_to_them(chromium, tmp_path):
    from playwright.sync_api import expect

    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1600, 3)), columns=["a", NAME, "c"])
    table["fault"] = 1 * (table.index >= 400)
    table[NAME] += 12 * table.fault
    path = tmp_path / "run.html"
    words = ["monitor", "-", "--truth", "fault", "--report", str(path)]
    result = CliRunner().invoke(main, words, input=table.to_csv(index=False))
    rows = pd.read_csv(StringIO(result.stdout), index_col="row")
    (renewed,) = rows.index[rows.status == "new normal"]

    with on_a_phone(chromium, path) as page:
        scores = page.locator("#plot-0")
        expect(page.locator("#markup")).to_have_count(0)
        expect(page.locator("#shares dt").first).to_have_text(NAME)
        expect(page.locator(".headline dd").first).to_have_text(f"{rows.alarm[256:].mean():.1%}")
        expect(scores.locator(".stretch")).to_have_count(2)

        title = f"New normal, row {renewed:,}"
        expect(page.locator("#entries li", has_text=title).locator("dt")).to_have_text([NAME])
        page.get_by_role("button", name=title).click()
        expect(scores).to_be_in_viewport()
        expect(page.locator("#whole")).to_be_enabled()
        scores.press("ArrowLeft")
        expect(scores.locator(".readout h3")).to_have_text(f"Row {renewed - 1:,}")
        threshold, alarm, score = map(float, scores.locator(".readout b").all_inner_texts()[:3])
        # The read-out rounds to a few digits.
        assert threshold < alarm == score == pytest.approx(rows.score[renewed - 1], rel=1e-3)
