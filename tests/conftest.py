"""Fixtures for the whole suite."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import streamsvm
from benchmarks import browser
from tests.tab import tabs

# The benchmarks are tested here but are no part of the installed package.
sys.path.append(str(Path(__file__).parents[1]))
pytest.register_assert_rewrite("tests.models.svr_checks")

# River needs NumPy 2, so it is absent where the oldest dependencies are tested.
collect_ignore = [] if find_spec("river") else ["test_benchmarks.py", "test_river.py", "river"]


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Compile the solvers before the workers start, or each would, inside some test's patience."""
    if session.config.getoption("numprocesses"):
        X = np.random.default_rng(0).normal(size=(1000, 3))
        streamsvm.OnlineSVR(window=20).stream(X, X[:, 0])
        streamsvm.ORLSSVDD(window=20).stream(X)
        streamsvm.Monitor().stream(X)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets, whose licences keep them out of the project."""
    folder = os.environ.get("STREAMSVM_DATA")
    if not folder:
        pytest.skip("set STREAMSVM_DATA to the folder of public data sets")
    if not Path(folder).is_dir():
        pytest.skip(f"STREAMSVM_DATA names {folder}, which is not a folder")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Keep BLAS to one thread: on small matrices its threads only wait for each other."""
    with threadpool_limits(1):
        yield


def _require(name):
    if reason := browser.missing(name):
        (pytest.fail if os.environ.get("STREAMSVM_REQUIRE_BROWSER") else pytest.skip)(reason)


# Playwright keeps an event loop running, which must end before another module's tests begin.
@pytest.fixture(scope="module")
def chromium():
    _require("Chromium")
    with browser.chromium() as started:
        yield started


@pytest.fixture(scope="module")
def firefox():
    _require("Firefox")
    with browser.firefox() as started:
        yield started


@pytest.fixture
def visit(chromium):
    """Opens tabs, in a zone far from UTC."""
    with tabs(chromium, reduced_motion="reduce", timezone_id="America/Los_Angeles") as visit:
        yield visit
