"""Adding features to a linear fit, the best first, while each earns its place."""

import math

import numpy as np

from streamsvm.core.buffers import Floats

LEAST_GAIN = 0.02
"""A feature must remove this share of the squared error that those before it leave."""


def forward(given: Floats, candidates: Floats, t: Floats, odds: Floats, most: int) -> list[int]:
    """Return the candidates, columns like those `given`, that help to fit the targets t.

    The price of one is the Bayesian information criterion's, and more by its `odds`: the number of
    candidates like it, any of which could have been lucky.
    """
    n, chosen = len(t), list[int]()
    basis, strength, _ = np.linalg.svd(np.column_stack([np.ones(n), given]), full_matrices=False)
    basis = basis[:, strength > 1e-6 * strength[0]]
    errors, shared = t - basis @ (basis.T @ t), basis.T @ candidates
    floor, price = 1e-6 * n, math.log(n) + 2 * np.log(odds)  # a column near zero explains nothing
    sizes = np.einsum("ij,ij->j", candidates, candidates) + floor
    while len(chosen) < min(most, len(odds)):
        new = sizes - np.einsum("ij,ij->j", shared, shared)
        gain = (errors @ candidates) ** 2 / (new * (errors @ errors + floor))
        best = int(np.argmax(worth := -n * np.log1p(-gain) - price))
        if worth[best] <= 0 or gain[best] < LEAST_GAIN or best in chosen:
            break
        chosen.append(best)
        direction = candidates[:, best] - basis @ shared[:, best]
        direction /= np.linalg.norm(direction)
        errors -= direction * (direction @ errors)
        basis = np.column_stack([basis, direction])
        shared = np.vstack([shared, direction @ candidates])
    return chosen
