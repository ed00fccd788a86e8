"""Text as numbers: a column of words becomes a fixed number of indicator columns of 0 and 1."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from streamsvm.core.buffers import Floats
from streamsvm.one_row import is_gap

INDICATORS = 12
"""The columns for one column of text. Words take them in order, and later ones share the last."""

# An exponent needs its sign, so that codes such as 1E2 and 1D2 stay text.
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]\d+)?")


def may_be_text(first: Any) -> bool:
    """Say whether a column that begins with this value needs indicators."""
    return isinstance(first, str) or (np.ndim(first) == 0 and is_gap(first))


def encode(cells: Iterable[Any], known: list[str]) -> tuple[list[Any], Floats, list[str]]:
    """Split a column into its numbers and its words. `known` is not changed.

    Returns
    -------
    numbers : list
        Each cell, with 0 in place of a word and NaN for a gap.
    indicators : (rows, INDICATORS) array
        1 in the place of a row's word, and 0 elsewhere.
    known : list of str
        The words that have an indicator to themselves, after these cells.
    """
    numbers, places = list(map(_meaning, cells)), {word: k for k, word in enumerate(known)}
    indicators = np.zeros((len(numbers), INDICATORS))
    for row, cell in enumerate(numbers):
        if isinstance(cell, str):
            if len(places) < INDICATORS - 1:
                places.setdefault(cell, len(places))
            numbers[row], indicators[row, places.get(cell, INDICATORS - 1)] = 0.0, 1.0
    return numbers, indicators, list(places)


def _meaning(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    word = cell.strip()
    if word in ("", "nan", "NaN"):
        return math.nan
    return float(word) if _NUMBER.fullmatch(word) else word
