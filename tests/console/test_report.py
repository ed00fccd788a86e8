"""A fleet's report, read in Chromium."""

import pytest

from streamsvm.console.episodes import BEFORE
from tests.console.pages import Chart, fleet, plant, report

MARKUP = '</script><i id="markup">$$x$$ & "co" \'s'
RIGHT_TO_LEFT = "مضخة ٣"
KEYS = {
    "calm": (slice(0), 0),
    "": (slice(0), 0),
    RIGHT_TO_LEFT: (slice(300, 310), 40),
    MARKUP: (slice(380, 400), 12),
}


@pytest.fixture(scope="module")
def table():
    table = fleet(KEYS)
    table.loc[table.index[table.asset == RIGHT_TO_LEFT][270:274], "flow"] += 10
    return table.rename(columns={"heat": f"{MARKUP} heat", "asset": "<b>asset"})


@pytest.fixture(scope="module")
def run(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    return report(folder, table, "monitor", "--by", "<b>asset", name="<u>$$a$$ & 'b'.csv")


def names(tab):
    return tab.page.locator("#assets tbody th").all_text_contents()


def open_asset(tab, name):
    tab.page.get_by_role("link", name=name, exact=True).click()
    tab.page.wait_for_selector("#timeline .js-plotly-plot")


def test_the_overview_ranks_finds_and_links_both_ways(visit, run):
    tab = visit(run[0])
    assert names(tab)[:2] == [MARKUP, RIGHT_TO_LEFT]
    assert [row[1] for row in tab.rows("#assets")] == ["Alarm", "Normal", "Normal", "Normal"]
    tab.page.fill("#find", "CAL")
    assert names(tab) == ["calm"]
    tab.page.fill("#find", "no such")
    assert tab.page.is_visible("#no-assets")
    tab.page.fill("#find", "")
    for key in KEYS:
        open_asset(tab, key or "(blank)")
        assert tab.page.text_content("#subject").endswith(f"asset {key or '(blank)'}")
        tab.page.click("#back")
    assert tab.page.url == run[0]


def test_users_text_stays_text_and_fits_a_phone(visit, run):
    tab = visit(run[0])
    tab.page.set_viewport_size({"width": 390, "height": 800})
    assert tab.page.title() == "Monitor: <u>$$a$$ & 'b'.csv"
    assert tab.page.text_content("#assets thead th") == "<b>asset"
    assert tab.count("#markup, u") == 0
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 390
    open_asset(tab, MARKUP)
    assert f"{MARKUP} heat" in tab.text("#sentence")
    assert tab.text("#events h3") == tab.text("#shares dt") == f"{MARKUP} heat"
    assert tab.count("#markup, u") == 0
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 390


def test_events_come_worst_first_with_the_results_rows_and_readings(visit, run, table):
    address, results = run
    tab = visit(address)
    open_asset(tab, RIGHT_TO_LEFT)
    titles = tab.page.locator("#events li section:first-child h3")
    assert titles.all_text_contents()[:2] == [f"{MARKUP} heat", "flow"]

    first = results[results["<b>asset"] == RIGHT_TO_LEFT].iloc[300]
    at = [first.time, f"Row {first.row:,}"]
    assert f"{first.row:,} to " in tab.text("#events .facts")
    tab.page.get_by_text("Show in the run").first.click()
    assert Chart(tab).readout()["at"] == at
    assert tab.page.is_enabled("button:text('Show all')")

    chart = Chart(tab, "#events")
    chart.press("Home")
    readouts = (chart.press("ArrowRight") for _ in range(BEFORE + 1))
    readout = next(each for each in readouts if "Event" in each)
    assert readout["at"] == at
    assert float(readout["Reading"]) == pytest.approx(first.reading, rel=1e-12)
    assert float(readout["Expected"]) == pytest.approx(first.expected, rel=1e-3)


def test_a_forecasts_page_is_one_file_that_agrees_with_the_results(visit, tmp_path):
    table = plant(100).rename(columns={"heat": MARKUP})
    address, results = report(tmp_path, table, "forecast", "--target", MARKUP, "--window", "20")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["plant.csv", "run.html"]
    tab = visit(address)
    assert tab.text("#subject") == f"{MARKUP} in plant.csv"
    error = (results.prediction - results.actual).abs().mean()
    assert float(tab.text("#figures dd")) == pytest.approx(error, rel=1e-3)
