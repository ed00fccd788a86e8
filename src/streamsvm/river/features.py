"""Rows of a fixed width, from mappings whose keys come and go."""

import math
import warnings
from collections.abc import Collection, Hashable, Mapping
from typing import Any

from streamsvm.one_row import is_gap


class FixedFeatures:
    """The features of the first row learned, and the last learned value of each.

    `read` a row, give it to the model, and `remember` it once the model has learned it. So a row
    that is only predicted, or is refused, neither fixes the features nor fills a later gap.

    With `keep_gaps`, a gap is NaN, for a model that fills gaps itself. The keys of `text` are
    always features, and their words are passed on as they are.

    Attributes
    ----------
    names : list
        The features, sorted so that the order of a mapping's keys has no effect. A key whose first
        value is text, a date or the like is left out.
    """

    def __init__(self, keep_gaps: bool = False, text: Collection[Hashable] = ()) -> None:
        self._keep_gaps, self._text = keep_gaps, text
        self.names: list[Hashable] = []
        self._last: list[float] = []
        self._fixed = self._warned = False

    def read(self, x: Mapping[Any, Any]) -> list[float]:
        """Return the values of `names`, ignoring other keys and filling gaps; warn the first time.

        A gap is a value that is absent or no finite number. It takes the last learned value, or 0
        in the first row. The result is empty if there are no features.
        """
        if not self._fixed:
            numeric = {name for name in x if _is_feature(x[name])}
            self.names = sorted(numeric and {*numeric, *self._text}, key=repr)
        values: list[Any] = list(map(x.get, self.names))
        if len(x) != len(values) and not self._warned:
            self._warn(x)
        try:
            # One call finds any None, text, NaN or infinity, several times faster than a loop.
            if math.isfinite(math.hypot(*values)):
                return values
        except (TypeError, ValueError, OverflowError):
            pass
        if not self._warned:
            self._warn(x)
        past = [math.nan] * len(values) if self._keep_gaps else self._last or [0.0] * len(values)
        return [self._value(x, name, last) for name, last in zip(self.names, past, strict=True)]

    def named(self, row: list[float]) -> dict[Hashable, float]:
        """Return the row that `read` last returned, with its keys."""
        return dict(zip(self.names, row, strict=True))

    def remember(self, row: list[float]) -> None:
        """Record that the row that `read` last returned was learned."""
        self._last, self._fixed = row, True

    def _value(self, x: Mapping[Any, Any], name: Hashable, otherwise: float) -> Any:
        value = x.get(name)
        return value if name in self._text and isinstance(value, str) else _finite(value, otherwise)

    def _warn(self, x: Mapping[Any, Any]) -> None:
        ignored = [name for name in x if name not in self.names]
        gaps = [name for name in self.names if is_gap(self._value(x, name, math.nan))]
        actions = [f"Ignoring the new or non-numeric features {ignored}."] * bool(ignored)
        last = "with the last learned value (0 if none)"
        source = "from the other features" if self._keep_gaps else last
        actions += [f"Filling {gaps} {source}."] * bool(gaps)
        if actions:
            self._warned = True
            warnings.warn(
                f"{' '.join(actions)} The first row learned fixes the features; encode or impute "
                "them beforehand to choose otherwise. This model will not warn again.",
                stacklevel=5,
            )


def _is_feature(value: Any) -> bool:
    """Tell whether a value is a number or stands for a missing one."""
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return value is None
    return True


def _finite(value: Any, otherwise: float) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return otherwise
    return number if math.isfinite(number) else otherwise
