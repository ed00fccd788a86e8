"""Tell the format and the delimiter of text from its first lines."""

import re
from collections import Counter
from typing import NamedTuple

from streamsvm.tables.cells import is_value
from streamsvm.tables.errors import MAX_COLUMNS, TableError, quoted
from streamsvm.tables.options import DELIMITERS
from streamsvm.tables.records import SPARSE_LINE, is_remark, split_delimited

ONE_COLUMN = "\x1f"
"""The delimiter of a table with a single column: a character that text does not hold."""

_LINES = 120  # enough to get past any title
_JUDGED = 12  # the last rows of those, whose cells are examined
_CELLS = 200  # of each row


def find_format(lines: list[str]) -> str:
    """Return "jsonl", "libsvm" or "text"."""
    top = [line.strip() for line in lines[:_LINES] if not is_remark(line)]
    if top and re.match(r'\{\s*"', top[0]):
        return "jsonl"
    if top and re.match(r"\{$|\[$|\[\s*[\[{]|<[?!a-zA-Z][^>]*>\s*(?:<|$)", top[0]):
        raise TableError(
            f"The input begins with {quoted(top[0])}, like a JSON, XML or HTML document. Save it "
            "as CSV or as JSON Lines (one object on each line), or add --format text."
        )
    top = [line.partition("#")[0] for line in top]
    top = top[:-1] or top  # the last may be half written
    sparse = all(map(SPARSE_LINE.fullmatch, top)) and any(":" in line for line in top)
    return "libsvm" if sparse else "text"


def _given_delimiter(name: str) -> str:
    """Return the character that --delimiter names."""
    delimiter = DELIMITERS.get(name, "\t" if name == r"\t" else name)
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise TableError(f"--delimiter {name!r} is not one character or {', '.join(DELIMITERS)}.")
    return delimiter


class _Fit(NamedTuple):
    """How well a delimiter splits the lines. A greater fit is a better one."""

    named: bool  # a row of words has as many cells as the data
    characters: int  # in the cells that are numbers or times
    pure: bool  # all cells are


def find_delimiter(lines: list[str], given: str | None) -> str:
    """Return the delimiter that is `given`, or that best turns the lines into a table of values."""
    if given:
        return _given_delimiter(given)
    lines = [line for line in lines[:_LINES] if line.strip()]
    if lines and (stated := re.fullmatch(r'"?sep=([^"])"?[,;\t]*', lines[0], re.IGNORECASE)):
        return stated[1]
    fits = {d: fit for d in DELIMITERS.values() if (fit := _fit(lines, d))}
    # Spaces also part words, and a date from its time, so they must do clearly better.
    if (spaces := fits.pop(" ", None)) and (not fits or (spaces.pure and set(fits) == {","})):
        fits[" "] = spaces
    if not fits:
        return ONE_COLUMN
    best = max(fits, key=lambda delimiter: fits[delimiter][:2])
    if best in ", " and not fits[best].named:  # perhaps 1,5 and 2,5 under a single name
        whole = [is_value(line.strip('"')) for line in lines]
        if not whole[0] and "," not in lines[0] and all(whole[1:][-_JUDGED:]):
            return ONE_COLUMN
    return best


def _fit(lines: list[str], delimiter: str) -> _Fit | None:
    try:
        rows = split_delimited(lines, 1, delimiter).rows
    except TableError:
        return None
    if any(len(row) > MAX_COLUMNS for row in rows):
        return _Fit(delimiter != " ", 0, False)  # chosen, to be refused for its width
    values = [(row, [cell for cell in row[:_CELLS] if is_value(cell)]) for row in rows[-_JUDGED:]]
    if not (data := [(row, found) for row, found in values if found]):
        return None
    width = Counter(len(row) for row, _ in reversed(data)).most_common(1)[0][0]
    if width == 1:
        return None
    named = any(len(row) == width and not any(map(is_value, row[:_CELLS])) for row in rows)
    characters = sum(len(cell.strip()) for _, found in data for cell in found)
    return _Fit(named, characters, all(len(found) == len(row[:_CELLS]) for row, found in data))
