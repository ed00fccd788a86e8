"""OnlineSVR stays exact over thousands of window steps on public regression sets."""

import numpy as np
import pytest

from streamsvm import OnlineSVR
from tests import reference
from tests.models.svr_checks import OPTIMAL, assert_matches_batch_solve, bias_of

SETS = [
    "auto_mpg",
    "concrete",
    "debutanizer",
    "gas_turbine_nox",
    "kin8nm",
    "mackey_glass30",
    "power_plant",
    "santafe_laser",
    "sunspots_yearly",
    "vic_elec",
    "wine_red",
]
C, WINDOW = 10.0, 300


def slide(path, epsilon, steps):
    """Check optimality after every row, and predictions after every 1,000 and the last."""
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    table = ((table - table.mean(axis=0)) / table.std(axis=0))[: WINDOW + steps]
    X, y = table[:, :-1], table[:, -1]
    kernel = reference.Kernel("rbf", gamma=1 / X.shape[1])
    K = kernel(X, X)
    model = OnlineSVR(**kernel._asdict(), C=C, epsilon=epsilon, window=WINDOW)
    for stop in range(1, len(y) + 1):
        model.learn_one(X[stop - 1], y[stop - 1])
        held = slice(max(stop - WINDOW, 0), stop)
        violation = reference.svr_violation(
            K[held, held], y[held], C, epsilon, model.theta_, bias_of(model)
        )
        assert violation <= OPTIMAL, f"after {stop} rows"
        if stop % 1000 == 0 or stop == len(y):
            assert_matches_batch_solve(model, X, y)


@pytest.mark.parametrize("name", SETS)
def test_every_window_step_is_optimal_and_predicts_as_a_batch_solve(data_dir, name):
    slide(data_dir / "regression" / f"{name}.csv", epsilon=0.1, steps=3000)


@pytest.mark.parametrize("name", ["concrete", "santafe_laser", "wine_red"])
def test_a_tube_of_no_width_is_optimal_on_sets_with_duplicates(data_dir, name):
    slide(data_dir / "regression" / f"{name}.csv", epsilon=0.0, steps=300)
