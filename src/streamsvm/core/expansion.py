"""A kernel expansion Σᵢ θᵢ k(x, xᵢ), evaluated at many points."""

import numpy as np

from streamsvm.core import kernels
from streamsvm.core.buffers import Floats, padded, zeros
from streamsvm.core.slices import share_slices

_TILE = 1 << 16  # numbers of X that stay in the cache while the queries pass over them
_KERNEL_COST = 8  # an exponential, in multiply-adds


def evaluate(kernel: kernels.Kernel, X: Floats, theta: Floats, queries: Floats) -> Floats:
    """Return the expansion at each query. X is (features, rows); queries is (count, features)."""
    if not len(used := np.flatnonzero(theta)):
        return np.zeros(len(queries))
    width = max(_TILE // len(X), 256)
    tiles = []
    for start in range(0, len(used), width):
        rows = used[start : start + width]
        tile = zeros(len(X), padded(len(rows)))
        tile[:, : len(rows)] = X[:, rows]
        tiles.append((tile, theta[rows]))
    result = np.zeros(len(queries))

    def work(part: slice) -> None:
        terms = np.empty_like(result[part])
        for tile, factors in tiles:
            kernels.expand(kernel, tile, factors, queries[part], zeros(len(factors)), terms)
            result[part] += terms

    share_slices(work, len(queries), len(used) * (len(X) + _KERNEL_COST))
    return result
