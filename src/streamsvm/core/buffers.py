"""Preallocated arrays, and the status codes with which compiled code hands control back."""

import ctypes
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streamsvm import memory
from streamsvm.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Scalars: TypeAlias = NDArray[Any]
"""A one-element record array: the mutable scalars of a compiled state."""

DONE = 0
PAUSED = 1  # the work budget is spent; call again
FULL = 2  # a buffer must grow; grow it and call again
STALE = 3  # values kept by increments have drifted; recompute them and call again
STALLED = 4  # a loop reached its bound
NOISY = 5  # rounding would swamp the answer

BUDGET = 2e8
"""Multiply-adds in one compiled call: some 50 ms, after which Python can see Ctrl-C."""

MAX_ROWS = 1 << 20
MEMORY_SHARE = 0.8
"""The part of the free memory that one allocation may claim."""

_LINE = 64  # bytes in a cache line, and in the widest vector
_UNCHECKED = 1 << 25  # bytes that are not worth asking the system about


def zeros(*shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return zeros, of 8 bytes each, that start on a cache line."""
    return aligned(np.zeros, *shape, dtype=dtype)


def aligned(make: Callable[..., Any], *shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return an array of `np.zeros` or `np.empty`, of 8 bytes each, that starts on a cache line."""
    count = math.prod(shape)
    block: NDArray[Any] = make(count + _LINE // 8, dtype)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(block.data)) % _LINE // 8
    return block[start : start + count].reshape(shape)


def padded(length: int) -> int:
    """Round a row up to an odd number of cache lines, so that a column spreads over the cache."""
    return 8 * ((length + 7) // 8 | 1)


def scalars(**fields: DTypeLike) -> "np.dtype[Any]":
    """Return a record type whose fields read as attributes, compiled or not."""
    return np.dtype((np.record, list(fields.items())), align=True)


def copy_into(target: NDArray[Any], source: NDArray[Any]) -> None:
    """Copy an array into the leading corner of one that is at least as large."""
    target[tuple(map(slice, source.shape))] = source


def require_memory(numbers: int, rows: int) -> None:
    """Refuse, before they are allocated, buffers that this process cannot hold."""
    if rows > MAX_ROWS:
        raise InputError(
            f"A model holds at most {MAX_ROWS:,} rows. Set `window` to keep only the newest ones."
        )
    needed = 8 * numbers
    if needed > _UNCHECKED and needed > MEMORY_SHARE * (free := memory.available()):
        raise InputError(
            f"A model of {rows:,} rows needs {needed / 1e9:,.1f} GB here, and {free / 1e9:,.1f} GB"
            " are free. Set a smaller `window` to keep only the newest rows."
        )
