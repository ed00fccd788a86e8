"""Numbers as people write them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from math import isfinite, nan

import numpy as np
from numpy.typing import NDArray

from streamsvm.tables.errors import TableError, quoted
from streamsvm.tables.stored import Number

GAPS = frozenset({"", "?", "-", "--", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan"})
GAPS |= {"nat", "null", "none", "\\n"}
"""The spellings of a missing value, in lower case."""

_TRUTH = {"true": 1.0, "false": 0.0}
_SIGNED = re.compile(r"\((?P<a>[^-+]+)\)|(?P<b>[^-+]+)-")
_DOUBTFUL = re.compile(r"[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*")
_FORMS = {
    mark: re.compile(
        r"(?!\d+[dD]\d+$)"  # 1D2 is a code; Fortran would write 1.0D+02
        rf"[-+]?(?:\d+|[1-9]\d{{0,2}}(?P<group>[{other} '’])(?:\d{{2,3}}(?P=group))*\d{{3}}|)"
        rf"(?:[{mark}]\d*)?(?:[eEdD][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


def parse(cell: str, mark: str) -> float:
    """Return the finite number in a cell whose decimal mark is `mark`, or NaN."""
    if isinstance(cell, Number):
        return cell.value if isfinite(cell.value) else nan
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")
    cell = cell.strip().strip("$€£%").strip()
    if len(cell) > 400:
        return nan
    if negative := _SIGNED.fullmatch(cell):
        cell = f"-{negative['a'] or negative['b']}"
    if not (form := _FORMS[mark].fullmatch(cell)):
        return _TRUTH.get(cell.lower(), nan)
    if form["group"]:
        cell = cell.replace(form["group"], "")
    try:
        value = float(cell.replace(",", ".").lower().replace("d", "e"))
    except ValueError:
        return nan
    return value if isfinite(value) else nan


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number with either decimal mark."""
    return isfinite(parse(cell, ".")) or isfinite(parse(cell, ","))


def is_doubtful(cell: str) -> bool:
    """Tell whether a number's one mark could be decimal or separate thousands, as in 1,234."""
    return not isinstance(cell, Number) and bool(_DOUBTFUL.fullmatch(cell)) and is_number(cell)


def shown_mark(cell: str) -> str | None:
    """Return the decimal mark that a cell proves."""
    if isinstance(cell, Number) or ("." not in cell and "," not in cell):
        return None
    marks = [mark for mark in ".," if isfinite(parse(cell, mark))]
    return marks[0] if len(marks) == 1 else None


def settle_mark(cells: Iterable[tuple[int, str]], point_is_usual: bool) -> str | None:
    """Return the decimal mark of the first cell that proves one; None if no cell has a mark.

    `cells` come with their lines. Raise if some have a mark and none proves what it means.
    """
    doubt = None
    for line, cell in cells:
        if mark := shown_mark(cell):
            return mark
        if doubt is None and is_doubtful(cell):
            if point_is_usual and "." in cell:
                return "."
            doubt = line, cell
    if doubt:
        raise TableError(
            f"Line {doubt[0]:,}: {quoted(doubt[1])} may have a decimal mark or a thousands "
            "separator, and no other number tells. Add --decimal point or --decimal comma."
        )
    return None


class Missing:
    """The values that mean a gap: the usual spellings and those that the user declares."""

    def __init__(self, declared: Collection[str]) -> None:
        self._words = GAPS | {word.strip().lower() for word in declared}
        values = (
            parse(word, shown_mark(word) or ("," if "," in word else ".")) for word in declared
        )
        self.numbers = [value for value in values if isfinite(value)]

    def __contains__(self, cell: str) -> bool:
        return cell.strip().lower() in self._words


def convert(
    cells: Sequence[str], mark: str, grouped: bool, missing: Missing
) -> tuple[NDArray[np.float64], list[int]]:
    """Return a column's values, with NaN for gaps, and the rows whose gap is stray text.

    Unless the file is known to be `grouped`, a cell such as 1,234 beside 2.5 is stray.
    """
    text, other = "\0".join(cells), "," if mark == "." else "."
    plain = cells
    if "_" in text or (mark == "," and "." in text):  # `float` would take these, wrongly
        plain = ["" if "_" in cell or other in cell else cell.replace(",", ".") for cell in cells]
    elif mark == ",":
        plain = text.replace(",", ".").split("\0")
    try:
        values = np.fromiter(map(float, plain), np.float64, len(cells))
    except ValueError:
        values = np.fromiter(map(_float, plain), np.float64, len(cells))
    stray = []
    if np.count_nonzero(finite := np.isfinite(values)) < len(values):
        for row in np.flatnonzero(~finite).tolist():
            cell, values[row] = cells[row], nan
            if cell not in missing:
                value = parse(cell, mark)
                if isfinite(value) and (grouped or other not in cell or not is_doubtful(cell)):
                    values[row] = value
                else:
                    stray.append(row)
    for sentinel in missing.numbers:
        values[values == sentinel] = nan
    return values, stray


def _float(cell: str) -> float:
    try:
        return float(cell) if cell else nan
    except ValueError:
        return nan
