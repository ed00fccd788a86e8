"""Checks of parameters and single values. Each error names the value and the remedy."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from streamsvm.core import kernels, widths
from streamsvm.core.buffers import MAX_ROWS, Floats
from streamsvm.core.vectors import within
from streamsvm.errors import InputError

LARGEST = 1e100
"""The limit on features, targets, bounds and k(x, x), so that no square or sum overflows."""

MOST_DEGREE = 50
MOST_JOBS = 256


def number(
    name: str, value: Any, least: float = 0.0, most: float = LARGEST, *, strict: bool = False
) -> float:
    """Return a parameter as a float, if it lies in its range; `strict` excludes both ends."""
    if isinstance(value, Real) and not isinstance(value, bool):
        result = float(value)
        if least < result < most or (not strict and least <= result <= most):
            return result
    limits = f"{'over' if strict else 'at least'} {least:g}"
    if most < LARGEST or (isinstance(value, Real) and float(value) >= most):
        limits += f" and {'under' if strict else 'at most'} {most:g}"
    raise InputError(f"{name} must be a number {limits}; got {value!r}.")


def whole(name: str, value: Any, least: int, most: int = MAX_ROWS) -> int:
    """Return a parameter as an int, if it lies in its range."""
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    raise InputError(f"{name} must be a whole number from {least} to {most:,}; got {value!r}.")


def choice(name: str, value: Any, allowed: Collection[str]) -> str:
    """Return a parameter that is one of a few names."""
    if isinstance(value, str) and value in allowed:
        return value
    raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r}.")


def kernel(name: Any, gamma: Any, degree: Any, coef0: Any) -> kernels.Kernel:
    """Return the kernel that the parameters describe, with gamma 1 where it is given by name."""
    coef0 = number("coef0", coef0, -LARGEST)
    if isinstance(name, str) and (name == "sigmoid" or (name == "poly" and coef0 < 0)):
        what = "The sigmoid kernel" if name == "sigmoid" else "The poly kernel with coef0 < 0"
        raise InputError(
            f"{what} is not positive semi-definite, so there is no unique solution to keep. "
            "Use 'rbf', 'laplacian', 'linear', or 'poly' with coef0 >= 0."
        )
    kind = kernels.NAMES.index(choice("kernel", name, kernels.NAMES))
    if isinstance(gamma, str):
        choice("gamma, if not a number,", gamma, widths.NAMES)
        gamma = 1.0
    return kernels.Kernel(
        kind, number("gamma", gamma), whole("degree", degree, 0, MOST_DEGREE), coef0
    )


def value(name: str, given: Any, least: float = -LARGEST) -> float:
    """Return one target or weight as a float."""
    try:
        result = float(given)
    except (TypeError, ValueError, OverflowError):
        result = math.nan
    if not least <= result <= LARGEST:
        raise InputError(f"{name} must be a number from {least:g} to {LARGEST:g}; got {given!r}.")
    return result


def finite(name: str, values: Floats, columns: Any = None) -> Floats:
    """Return a table or a vector as the core takes it, if every entry is a usable number."""
    values = np.require(values, np.float64, ["C", "W", "E"])
    if not within(values.reshape(-1), LARGEST):
        place = np.argwhere(~(np.abs(values) <= LARGEST))[0]
        where = f"row {place[0]}"
        if values.ndim == 2:
            where += f", column {place[1] if columns is None else repr(columns[place[1]])}"
        raise unusable(f"{name} at {where}", values[tuple(place)])
    return values


def kernel_values(kernel: kernels.Kernel, X: Floats) -> None:
    """Refuse rows on which the kernel would overflow."""
    if kernel.kind > kernels.LAPLACIAN and not within(kernels.diagonals(kernel, X), LARGEST):
        raise InputError(
            f"The kernel's values pass {LARGEST:g}. Use feature scaling (for example "
            "StandardScaler), or a smaller gamma or degree."
        )


def unusable(place: str, found: float) -> ValueError:
    """Return the error for a NaN, an infinity or a huge value."""
    if math.isfinite(found):
        return InputError(f"{place} is {found:g}, past the limit of {LARGEST:g}. Scale it down.")
    what = "NaN" if math.isnan(found) else "infinity"
    return InputError(f"{place} is {what}. Fill it in, or leave the row out.")
