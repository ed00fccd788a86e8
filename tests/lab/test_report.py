"""The report of a forecast, in Chromium."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from benchmarks import browser
from streamsvm.cli import main

NAME = '</script><i id="markup">NOx & "co"'


@pytest.mark.skipif(bool(browser.missing()), reason=str(browser.missing()))
def test_the_report_reads_out_zooms_and_loads_nothing(tmp_path):
    from playwright.sync_api import expect

    times, y = pd.date_range("2024-01-01", periods=480, freq="h"), np.arange(480) % 24
    table = pd.DataFrame({"time": times, NAME: y}).to_csv(index=False)
    path = tmp_path / "run.html"
    words = ["forecast", "-", "--target", NAME, "--time", "time", "--steps", "24"]
    result = CliRunner().invoke(main, [*words, "--report", str(path)], input=table)

    with browser.chromium() as chromium:
        page, problems, requests = chromium.new_page(viewport={"width": 390, "height": 900}), [], []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        expect(page.locator("#subject")).to_have_text(f"{NAME} in standard input")
        expect(page.locator("#markup")).to_have_count(0)
        assert f"error {page.locator('.headline dd').first.inner_text()};" in result.stderr
        assert page.evaluate("document.documentElement.scrollWidth") == 390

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
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
