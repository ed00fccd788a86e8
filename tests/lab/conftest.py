"""A served Lab, and tabs on it."""

import pytest

from benchmarks import browser
from streamsvm.lab import examples


@pytest.fixture
def address():
    """A Lab for each test, since a new tab takes up the work that the last one left."""
    with browser.serving(examples.ready_made()) as served:
        yield served


@pytest.fixture
def svdd(visit, address):
    return visit(address)


@pytest.fixture
def svr(visit, address):
    tab = visit(address)
    tab.press("[data-model=svr]")
    return tab
