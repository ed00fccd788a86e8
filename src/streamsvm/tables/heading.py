"""Find the header and the first row of data among titles, units and empty rows."""

from collections import Counter
from typing import NamedTuple

from streamsvm.tables.cells import (
    EMPTY,
    NUMBER,
    TEXT,
    TIME,
    TIME_NAME,
    kind_of,
    trimmed,
)
from streamsvm.tables.errors import TableError, quoted, require_width
from streamsvm.tables.names import folded
from streamsvm.tables.records import Records

TOP = 120
"""The rows examined. The data must begin within them."""

_BODY = 15  # the last of those rows, which show what data looks like
_VALUES = (NUMBER, TIME)


class Heading(NamedTuple):
    """The names, and as indices into the rows, the header (if any) and the first row of data."""

    names: list[str]
    header: int | None
    start: int
    certain: bool
    """False if lines yet to come could show that the supposed data is part of a title."""
    hash_keys: bool


def header_cells(row: list[str], delimiter: str) -> list[str]:
    """Return the names in a header, which may be written as a comment."""
    cells = trimmed(row)
    if cells[:1] == ["#"] and delimiter == " ":
        return cells[1:]
    if cells and cells[0].startswith("# "):
        cells[0] = cells[0][2:]
    return cells


def find_heading(records: Records, delimiter: str, header_line: int | None) -> Heading | None:
    """Return the heading, or None if no row holds data. `header_line` is the user's --header."""
    skipped = sum(line < (header_line or 0) for line in records.lines)
    rows, lines = records.rows[: skipped + TOP], records.lines
    for row, line in zip(rows, lines, strict=False):
        require_width(len(row), line)
    kinds = [list(map(kind_of, trimmed(row))) for row in rows]
    below = skipped + 1 if header_line else _below_titles(kinds) if header_line is None else 0
    comments = _comments(rows, kinds)
    body = [i for i in range(below, len(rows)) if _has_value(kinds[i]) and i not in comments]
    if not (body := body[-_BODY:]):
        return None
    width = Counter(len(rows[i]) for i in reversed(body)).most_common(1)[0][0]
    body = [i for i in body if len(rows[i]) == width]
    usual = [_usual([kinds[i][j] for i in body if j < len(kinds[i])]) for j in range(width)]
    filled = max(len(kinds[i]) for i in body)

    def fits(i: int) -> bool:
        return len(kinds[i]) <= width and len(rows[i]) >= filled and i not in comments

    first = next(
        (i for i in range(below, body[-1]) if fits(i) and _agrees(kinds[i], usual)), body[-1]
    )
    if header_line is not None:
        header = skipped if header_line else None
    else:
        header = _find_header(rows, kinds, first, usual)

    keyed = any(_is_comment(rows[i]) and i not in comments for i in range(below, len(rows)))
    if header is None:
        start = first
        while start and fits(start - 1) and (header_line == 0 or _is_data(kinds[start - 1])):
            start -= 1
        certain = len(body) > 2 or 2 * kinds[first].count(TEXT) < len(kinds[first])
        return Heading([""] * filled, None, start, certain, keyed)
    start = header + 1
    while start < body[-1] and (not kinds[start] or _is_units(rows[start], kinds[start], usual)):
        start += 1
    names = header_cells(rows[header], delimiter)
    if {header, header + 1} <= comments:  # the mark is on the units too, so no part of a name
        names = [name.removeprefix("#") for name in names[:1]] + names[1:]
    if len(names) < filled and (len(rows[header]) < filled or delimiter == " "):
        names = _complete(names, [rows[i] for i in body], usual, lines[header], lines[body[0]])
    return Heading(names + [""] * (filled - len(names)), header, start, True, keyed)


def _below_titles(kinds: list[list[str]]) -> int:
    """Pass the rows such as "Interval, 60" that a wider row of words shows to be no data."""
    valued = [i for i, row in enumerate(kinds) if _has_value(row)]
    for i, row in enumerate(kinds):
        above = [kinds[k] for k in valued if k < i]
        titles = all(title[0] == TEXT and len(title) < row.count(TEXT) for title in above)
        if above and titles and _is_words(row):
            return i
    return 0


def _has_value(kinds: list[str]) -> bool:
    return NUMBER in kinds or TIME in kinds


def _is_comment(row: list[str]) -> bool:
    return bool(row) and row[0].startswith("#") and kind_of(row[0]) == TEXT


def _comments(rows: list[list[str]], kinds: list[list[str]]) -> set[int]:
    """Return the rows that begin with #, but for keys such as #1 in a first column of words."""
    marked = {i for i, row in enumerate(rows) if _is_comment(row)}
    valued = {i for i, row in enumerate(kinds) if _has_value(row)}
    if any(kinds[i][0] != TEXT for i in valued - marked):
        return marked

    def is_key(i: int) -> bool:
        named = any(_is_words(kinds[k]) and len(rows[k]) == len(rows[i]) for k in range(i))
        rest = rows[i][0][1:]
        return rest[:1].isalnum() and kind_of(rest) != TIME and (named or rest.isdecimal())

    return {i for i in marked if not (i in valued and is_key(i))}


def _is_data(kinds: list[str]) -> bool:
    return bool(kinds) and (_has_value(kinds) or TEXT not in kinds)


def _is_words(kinds: list[str]) -> bool:
    return TEXT in kinds and not _has_value(kinds)


def _is_units(row: list[str], kinds: list[str], usual: list[str]) -> bool:
    """Tell whether a row has no values, but words or only dashes where the data has them."""
    words = any(kind == TEXT != want for kind, want in zip(kinds, usual, strict=False))
    return not _has_value(kinds) and (words or set(trimmed(row)) <= {"", "-"})


def _usual(kinds: list[str]) -> str:
    """Return the commonest kind of a column's cells, the later on a tie, apart from gaps."""
    told = Counter(kind for kind in reversed(kinds) if kind in (*_VALUES, TEXT))
    return told.most_common(1)[0][0] if told else EMPTY


def _agrees(kinds: list[str], usual: list[str]) -> bool:
    """Tell whether a row has most of the usual values, and no text in their place."""
    valued = [(kind, want) for kind, want in zip(kinds, usual, strict=False) if want in _VALUES]
    same = sum(kind == want for kind, want in valued)
    return 2 * same > sum(map(usual.count, _VALUES)) and all(kind != TEXT for kind, _ in valued)


def _find_header(
    rows: list[list[str]], kinds: list[list[str]], first: int, usual: list[str]
) -> int | None:
    """Choose among the rows above `first`, which is surely data."""
    wanted = sum(kind != EMPTY for kind in usual)

    def could_name(i: int) -> bool:
        words, values = kinds[i].count(TEXT), sum(map(kinds[i].count, _VALUES))
        wide = len(rows[i]) >= len(usual) or 2 * words >= max(wanted, 3)
        misplaced = sum(k == TEXT and u in _VALUES for k, u in zip(kinds[i], usual, strict=False))
        if values:  # names such as 400, 410, 420 need a word where the data has a time
            over_time = (TEXT, TIME) in zip(kinds[i], usual, strict=False)
            named = over_time or 2 * misplaced > sum(map(usual.count, _VALUES))
            return wide and named and len(kinds[i]) >= wanted and TIME not in kinds[i]
        return wide and words > 0 and 2 * (len(kinds[i]) - kinds[i].count(EMPTY)) >= wanted

    def merit(i: int) -> tuple[int, bool, bool]:
        names = set(trimmed(rows[i])) - {"", "#"}
        remark = _is_comment(rows[i]) or rows[i][0].strip().endswith(":")
        timed = any(TIME_NAME.fullmatch(folded(name)) for name in names)
        return min(len(names), wanted), not remark, timed

    candidates = [i for i in range(first) if could_name(i)]
    candidates = [i for i in candidates if not _has_value(kinds[i])] or candidates
    if not candidates:
        return next((i for i in (first - 1, first) if i >= 0 and _counts_columns(rows, i)), None)
    # Words below a row that begins like data are failed readings.
    begun = (i for i in range(candidates[0], first) if kinds[i][:1] == usual[:1] != [TEXT])
    end = next((i for i in begun if _has_value(kinds[i]) and i not in candidates), first)
    candidates = [i for i in candidates if i < end]
    top = candidates[-1]  # of the lowest run of rows, such as group names, names and units
    while top and _is_words(kinds[top - 1]):
        top -= 1
    return max(candidates, key=lambda i: (merit(i), i >= top))


def _counts_columns(rows: list[list[str]], i: int) -> bool:
    """Tell whether a row is 0, 1, 2, ... above decimals, as pandas names unnamed columns."""
    cells = trimmed(rows[i])
    cells = cells[1:] if cells and kind_of(cells[0]) != NUMBER else cells
    decimals = i + 1 < len(rows) and any("." in cell for cell in rows[i + 1])
    return decimals and len(cells) > 2 and cells == [str(j) for j in range(len(cells))]


def _complete(
    names: list[str], body: list[list[str]], usual: list[str], line: int, data_line: int
) -> list[str]:
    """Name the one column that a short header leaves out: a clock, or R's row names."""
    if len(names) == len(usual) - 1:
        if usual[:2] == [TIME, TIME]:
            return [names[0], "", *names[1:]]
        labels = [row[0].strip() for row in body]
        start = int(labels[0]) if labels[0].isdecimal() and len(labels[0]) < 18 else 0
        if usual[0] == TEXT or (
            len(body) > 2 and labels == [str(start + k) for k in range(len(body))]
        ):
            return ["", *names]
    raise TableError(
        f"The header on line {line:,} has {len(names):,} names, but line {data_line:,}, which "
        f"begins with {quoted(body[0][0])}, has {len(usual):,} cells. Name every column, or "
        "add --delimiter, or --header with the header's line (0 for none)."
    )
