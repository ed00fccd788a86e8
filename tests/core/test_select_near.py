"""Order statistics from a guess equal NumPy's, however bad the guess."""

import numpy as np
import pytest

from streamsvm.core.vectors import select_near


@pytest.mark.parametrize("guess", [0.0, 0.3, -9.0, np.inf, np.nan])
@pytest.mark.parametrize("decimals", [0, 9])
def test_every_place_is_found(guess, decimals):
    values = np.random.default_rng(0).normal(size=50).round(decimals)
    found = [select_near(values, k, guess, np.empty(50)) for k in range(50)]
    assert found == sorted(values)
