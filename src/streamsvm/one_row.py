"""One row, given as a sequence or as a mapping, turned into an array. It costs about 1 µs."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamsvm.core.buffers import Floats
from streamsvm.errors import InputError

Row: TypeAlias = ArrayLike | Mapping[Any, Any]
Names: TypeAlias = Sequence[Hashable] | None


def names_of(x: Any) -> Names:
    """Return the feature names that a row brings: a mapping's keys, or a labelled Series'."""
    if not hasattr(x, "keys"):
        return None
    names = list(x.keys())
    return names if isinstance(x, Mapping) or all(isinstance(n, str) for n in names) else None


def as_array(x: Any, names: Names, count: int | None) -> Floats:
    """Return a fresh array of the row's features, which may still hold NaN."""
    x = _by_name(x, names) if hasattr(x, "keys") else x
    try:
        row = np.array(x, order="C")
        if row.dtype.kind in "cmM":  # NumPy would make numbers of these without a word
            raise TypeError
        if row.dtype.kind == "O" and row.ndim == 1:
            row[list(map(is_gap, row))] = np.nan
        row = row.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise _not_numbers(x, names) from None
    if row.ndim != 1 or (len(row) != count if count is not None else len(row) == 0):
        wanted = "one or more" if count is None else count
        raise InputError(
            f"A row must be a flat sequence of {wanted} features, or a mapping of them; "
            f"got shape {row.shape}."
        )
    return row


def as_objects(x: Any, names: Names) -> NDArray[np.object_]:
    """Return a fresh array of the row's cells as they are."""
    x = _by_name(x, names) if hasattr(x, "keys") else x
    if (row := np.array(x, object)).ndim != 1:
        raise InputError(f"A row must be a flat sequence, or a mapping; got shape {row.shape}.")
    return row


def is_gap(value: Any) -> bool:
    """Say whether a value is None, NaN, NaT or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA is neither equal nor unequal to itself
        return True


def label(names: Names, position: int) -> str:
    """Return how an error refers to a feature."""
    return f"Feature {position if names is None else repr(names[position])}"


def check_names(given: Sequence[Hashable], names: Sequence[Hashable]) -> None:
    """Refuse a set of feature names that differs from the model's."""
    missing, unknown = [n for n in names if n not in given], [n for n in given if n not in names]
    if missing or unknown:
        faults = [f"lacks {', '.join(map(repr, missing))}"] * bool(missing)
        faults += [f"has the unknown {', '.join(map(repr, unknown))}"] * bool(unknown)
        raise InputError(
            f"The row {' and '.join(faults)}. Give the features of the first row: {list(names)}."
        )


def _by_name(x: Any, names: Names) -> Any:
    """Put a mapping's values in the order of `names`; a Series' too, if both have names."""
    if not (isinstance(x, Mapping) or (names and names_of(x))):
        return x
    if names is None:
        raise InputError(
            "This model learned features without names, so it cannot match a mapping. "
            "Pass the row as a sequence."
        )
    if len(x) != len(names) or not all(map(x.__contains__, names)):
        check_names(list(x.keys()), names)
    return [x[name] for name in names]


def _not_numbers(x: Any, names: Names) -> ValueError:
    if isinstance(x, list | tuple | np.ndarray) and (names is None or len(x) == len(names)):
        for position, cell in enumerate(x):
            try:
                float(cell.item() if isinstance(cell, np.generic) else cell or 0)
            except (TypeError, ValueError, OverflowError):
                return InputError(f"{label(names, position)} must be a number; got {cell!r}.")
    return InputError(f"A row must be a sequence or a mapping of numbers; got {x!r:.80}.")
