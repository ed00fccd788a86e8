"""Every kind of page opens in Firefox without error, the Lab's included."""

import pytest
from click.testing import CliRunner

from benchmarks import browser
from streamsvm.cli import main
from streamsvm.lab import examples
from tests.console.pages import fleet, plant, report, served

PATIENCE = 120  # seconds; the first frame may have to compile the solvers

TAKE_ERRORS = """
    const errors = Services.console.getMessageArray().filter((each) =>
        each instanceof Ci.nsIScriptError && !each.isFromChromeContext && each.innerWindowID
        && !(each.flags & (each.warningFlag | each.infoFlag)));
    Services.console.reset();
    return errors.map((each) => each.errorMessage);
"""


def errors(firefox):
    """Return what was thrown or refused, since the last call, in the process of the open page."""
    return firefox.execute_script(TAKE_ERRORS, sandbox="system")


@pytest.fixture
def tab(firefox):
    firefox.timeout.implicit = PATIENCE
    yield firefox
    assert errors(firefox) == []


def find(tab, selector):
    return tab.find_element("css selector", selector)


def last_row(tab, under="#timeline"):
    """Read a chart's end, by keyboard."""
    from marionette_driver.keys import Keys

    find(tab, f"{under} .scatterlayer path")
    find(tab, f"{under} .plot").send_keys(Keys.END, "+")
    return find(tab, f"{under} .readout h4").text.splitlines()[-1]


def assert_formulas_are_laid_out(tab):
    """A numerator stands above its denominator only if the browser knows MathML."""
    find(tab, "body[data-frames]")
    rises = tab.execute_script(
        """return [...document.querySelectorAll("mfrac")]
            .filter((fraction) => fraction.checkVisibility())
            .map((fraction) => [...fraction.children].map((part) => part.getBoundingClientRect()))
            .map(([above, below]) => below.top - above.top)"""
    )
    assert min(rises) > 3


def test_a_pages_error_would_be_seen(tab, tmp_path):
    from marionette_driver import Wait

    (path := tmp_path / "broken.html").write_text("<script>nothing()</script>")
    tab.navigate(path.as_uri())
    assert Wait(tab, PATIENCE).until(errors) == ["ReferenceError: nothing is not defined"]


def test_a_report(tab, tmp_path):
    tab.navigate(report(tmp_path, plant(100), "forecast", "--target", "heat", "--window", "20")[0])
    assert last_row(tab) == "Row 100"


def test_an_overview_and_its_pages(tab, tmp_path):
    table = fleet({"calm": (slice(0), 0), "hot": (slice(380, 400), 12)})
    tab.navigate(report(tmp_path, table, "monitor", "--by", "asset")[0])
    find(tab, "#assets a").click()
    assert last_row(tab, "#events") == "Row 800"


def test_a_live_page(tab):
    with served(plant(), 400) as (address, _):
        tab.navigate(address)
        tab.find_element("xpath", "//dd[text()='400']")
        assert last_row(tab) == "Row 400"
        assert errors(tab) == []
        tab.navigate("about:blank")


def test_the_lab(tab):
    with browser.serving(examples.ready_made()) as address:
        tab.navigate(address)
        assert_formulas_are_laid_out(tab)


def test_the_labs_exported_page(tab, tmp_path):
    path = tmp_path / "lab.html"
    assert CliRunner().invoke(main, ["lab", "--export", str(path)]).exit_code == 0
    tab.navigate(path.as_uri())
    assert_formulas_are_laid_out(tab)
