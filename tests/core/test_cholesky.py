"""The updated Cholesky factor and its solves, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from streamsvm.core import cholesky
from tests.models.samples import cloud

# Some tens of roundings, on matrices whose condition number is under 10.
SAME = {"rtol": 0, "atol": 1e-14}
# The solves take eight rows to a pass, so these sizes leave every remainder.
sizes = pytest.mark.parametrize("m", [1, 2, 3, 4, 7, 8, 9, 16, 21, 38])
ROOM = 8


def definite(m):
    A = cloud(m, features=m)
    return A @ A.T / m + np.eye(m)


def factor(M):
    return np.linalg.cholesky(M).T


def buffered(R):
    """Put a factor in a larger buffer whose other entries spoil any result that they enter."""
    buffer = np.full((len(R) + 3, len(R) + ROOM), 1e100)
    buffer[np.triu_indices(len(R))] = R[np.triu_indices(len(R))]
    return buffer


def with_room(z):
    return np.pad(z, (0, ROOM))


@sizes
def test_the_solves_invert_the_factor_and_its_transpose(m):
    R, z = factor(definite(m)), cloud(1, m, seed=1)[0]
    for solve, matrix in ((cholesky.forward, R.T), (cholesky.backward, R)):
        w = with_room(z)
        solve(buffered(R), w, m)
        assert_allclose(w, with_room(np.linalg.solve(matrix, z)), **SAME)


@sizes
def test_appending_row_by_row_builds_the_factor(m):
    M, R = definite(m), np.full((m + 3, m + ROOM), 1e100)
    for j in range(m):
        w = with_room(M[j, :j])
        cholesky.forward(R, w, j)
        cholesky.append(R, w[:j], np.sqrt(M[j, j] - w @ w))
    assert_allclose(np.triu(R[:m, :m]), factor(M), **SAME)


@sizes
def test_deleting_any_row_gives_the_factor_of_the_rest_and_keeps_two_solves_in_step(m):
    M, Z = definite(m), cloud(m, features=2, seed=1)
    for p in range(m):
        R = buffered(factor(M))
        first, second = map(with_room, np.linalg.solve(factor(M).T, Z).T)
        cholesky.delete(R, m, p, first, second, np.full(m + ROOM, np.nan))
        rest = np.delete(np.arange(m), p)
        expected = factor(M[np.ix_(rest, rest)])
        assert_allclose(np.triu(R[: m - 1, : m - 1]), expected, **SAME)
        solved = np.column_stack([first, second])
        assert_allclose(solved[: m - 1], np.linalg.solve(expected.T, Z[rest]), **SAME)
        assert not solved[m - 1 :].any()
