"""Fixtures for the whole suite."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import streamsvm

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
