"""Class labels and class weights, as plain values that a model file keeps with their types."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from streamsvm import checks
from streamsvm.errors import InputError

Label = Any  # text, a bool or a whole number
ClassWeight = Mapping[Label, float] | str | None


def checked_label(given: Any, place: str = "y") -> Label:
    """Return one label as a plain Python value."""
    label = given.item() if isinstance(given, np.number | np.bool_ | np.str_) else given
    if isinstance(label, str | int) or (isinstance(label, float) and label.is_integer()):
        return label
    raise InputError(
        f"Unknown label type: {place} is {given!r}. A class is text, a bool or a whole number; "
        "leave out a row that has none, and for a continuous target use OnlineSVR."
    )


def checked_labels(y: Any, n: int) -> list[Label]:
    """Return a label for each of n rows."""
    if not isinstance(y, np.ndarray):  # a common dtype could turn labels into floats or text
        y = np.array(y.to_list() if hasattr(y, "to_list") else y, object)
    if y.ndim != 1:
        y = column_or_1d(y, warn=True)
    if len(y) != n:
        raise InputError(f"y needs one label for each of {n} rows; got {len(y)}.")
    return [checked_label(label, f"y at row {row}") for row, label in enumerate(y)]


def as_array(labels: list[Label]) -> NDArray[Any]:
    """Return labels in their natural dtype, or as objects if that would alter one."""
    array = np.array(labels)
    return array if array.tolist() == labels else np.array(labels, object)


def in_order(labels: Iterable[Label]) -> list[Label]:
    """Return the distinct labels, sorted."""
    distinct = set(labels)
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise InputError(
            f"The classes {sorted(distinct, key=repr)} mix text and numbers. "
            "Use one kind in y, classes and class_weight."
        )
    return sorted(distinct)


def checked_class_weight(given: Any) -> ClassWeight:
    """Return None, "balanced", or a copy of the mapping."""
    if isinstance(given, Mapping):
        return {
            checked_label(key, "a key of class_weight"): checks.number(f"class_weight[{key!r}]", w)
            for key, w in given.items()
        }
    if given is None:
        return None
    return checks.choice("class_weight, if not a dict or None,", given, ["balanced"])


def listed(class_weight: Any) -> Any:
    """Return a mapping as a list of pairs, since a file's keys are only text."""
    if class_weight is None or not isinstance(class_weight, Mapping):
        return class_weight
    return [list(item) for item in class_weight.items()]


def unlisted(saved: Any) -> Any:
    """Invert `listed`."""
    return dict(saved) if isinstance(saved, list) else saved


def class_factors(class_weight: ClassWeight, counts: Mapping[Label, int]) -> Mapping[Label, float]:
    """Return the weights of classes with these counts of rows. A class left out has weight 1."""
    if isinstance(class_weight, str):
        total = sum(counts.values())
        return {label: total / (len(counts) * count) for label, count in counts.items()}
    return class_weight or {}
