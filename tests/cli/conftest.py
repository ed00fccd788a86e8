import numpy as np
import pytest
from click.testing import CliRunner

from streamsvm.cli import main


@pytest.fixture
def run():
    def run(*arguments, input=None):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(main, words, input=input, catch_exceptions=False)

    return run


@pytest.fixture
def plant_csv(tmp_path):
    """400 rows of a text column, two features and a label that depends on them."""
    X = np.random.default_rng(0).normal(size=(400, 2))
    lines = [f"day {t},{a},{b},{100 + 10 * np.sin(a) + 3 * b}" for t, (a, b) in enumerate(X)]
    path = tmp_path / "plant.csv"
    path.write_text("\n".join(["when,a,b,y", *lines, ""]))
    return path
