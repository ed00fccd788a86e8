"""A served Lab, and browser tabs that fail their test on any page error or outside request."""

import os

import pytest

from benchmarks import browser
from streamsvm.lab import examples
from tests.lab.tab import Tab


@pytest.fixture(scope="package")
def address():
    with browser.serving(examples.ready_made()) as served:
        yield served


# Playwright keeps an event loop running, which must end before other packages' tests begin.
@pytest.fixture(scope="package")
def chromium():
    if reason := browser.missing():
        (pytest.fail if os.environ.get("STREAMSVM_REQUIRE_BROWSER") else pytest.skip)(reason)
    with browser.chromium() as started:
        yield started


@pytest.fixture
def visit(chromium):
    context = chromium.new_context(viewport={"width": 1440, "height": 900}, reduced_motion="reduce")
    context.set_default_timeout(60_000)  # the first frame may have to compile the solvers
    tabs = []

    def visit(url):
        tabs.append(Tab(context.new_page(), url))
        return tabs[-1]

    yield visit
    context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def svdd(visit, address):
    return visit(address)


@pytest.fixture
def svr(visit, address):
    tab = visit(address)
    tab.press("[data-model=svr]")
    return tab
