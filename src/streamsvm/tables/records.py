"""Split lines into cells: delimited text, JSON Lines and LIBSVM's sparse format."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

from streamsvm.tables.errors import TableError, quoted, require_width

SPARSE_LINE = re.compile(r"\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?(?:\s+qid:\d+)?(?:\s+\d+:[^\s:#]+)*\s*")


class Records(NamedTuple):
    """Rows of cells, the line on which each begins, and the number of lines that they take."""

    rows: list[list[str]]
    lines: Sequence[int]
    used: int


class TypedLine(str):
    """A typed file's row of `cells`. Its text is for the checksum by which a saved run knows it."""

    __slots__ = ("cells",)
    cells: list[str]


def split_typed(lines: list[str], first: int) -> Records:
    """Return the cells that the lines of a typed file carry."""
    return _one_to_a_line([line.cells for line in cast(list[TypedLine], lines)], first)


def _one_to_a_line(rows: list[list[str]], first: int) -> Records:
    return Records(rows, range(first, first + len(rows)), len(rows))


def split_delimited(lines: list[str], first: int, delimiter: str) -> Records:
    """Split lines, of which the first has the number `first`. A space stands for any run of them.

    A last row whose quotes are still open is left unused.
    """
    if '"' not in "".join(lines):
        by = None if delimiter == " " else delimiter
        return _one_to_a_line([line.split(by) for line in lines], first)
    if delimiter == " ":
        lines = [line.strip().replace("\t", " ") for line in lines]
    # The added line is a row of its own only if all quotes are closed.
    text = [f"{line}\n" for line in (*lines, "")]
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    rows, starts = [], [first]
    try:
        for row in reader:
            rows.append(row)
            starts.append(first + reader.line_num)
    except csv.Error as error:
        raise TableError(f"Line {starts[-1]:,}: {error}. Check its quotation marks.") from error
    return Records(rows[:-1], starts[:-2], starts[-2] - first)


def is_remark(line: str) -> bool:
    """Tell whether a line is empty, a comment, or the fence of a pasted block."""
    return not line.strip() or line.lstrip().startswith(("#", "//", "```"))


def json_object(line: str) -> dict[str, str] | None:
    """Return the cells of a JSON object by name, those within others as ``outer.inner``."""
    try:
        value = _JSON.decode(line.rstrip().removesuffix(","))
        return dict(_flatten(value, "")) if isinstance(value, dict) else None
    except (ValueError, RecursionError):
        return None


_JSON = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_UNPRINTABLE = re.compile("[\0\ud800-\udfff]")


def _flatten(value: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, item in value.items():
        if isinstance(item, dict):
            yield from _flatten(item, f"{prefix}{key}.")
        elif isinstance(item, list):
            yield from _flatten({str(k): each for k, each in enumerate(item, 1)}, f"{prefix}{key}.")
        else:
            yield _printable(prefix + key), "" if item is None else _printable(str(item))


def _printable(text: str) -> str:
    return text if text.isprintable() else _UNPRINTABLE.sub("\ufffd", text)


def split_json(
    lines: list[str], first: int, keys: Sequence[str]
) -> tuple[Records, list[tuple[int, str]]]:
    """Return the rows, and any other keys with their lines. A broken line is a row too long."""
    rows, others, known = [], [], set(keys)
    for number, line in enumerate(lines, first):
        cells = json_object(line)
        if cells is None:
            rows.append([] if is_remark(line) else [*[""] * len(keys), line])
            continue
        rows.append([cells.get(key, "") for key in keys])
        if not known.issuperset(cells):
            others.append((number, next(key for key in cells if key not in known)))
    return _one_to_a_line(rows, first), others


def sparse_pairs(line: str, number: int) -> tuple[str, list[tuple[int, str]]] | None:
    """Return the label and the (index, value) pairs of a line; None if it is empty."""
    if not (line := line.partition("#")[0].strip()):
        return None
    if not SPARSE_LINE.fullmatch(line):
        raise TableError(
            f"Line {number:,}: {quoted(line)} is not a label followed by index:value pairs. "
            "Correct it, or name another --format."
        )
    label, *words = line.split()
    split = (word.split(":") for word in words)
    pairs = [(int(index[:18]), value) for index, value in split if index != "qid"]
    require_width(max((index for index, _ in pairs), default=0) + 1, number)
    return label, pairs


def split_sparse(lines: list[str], first: int, width: int, base: int) -> Records:
    """Return rows of a label and the features from index `base` on; an absent feature is 0."""
    rows: list[list[str]] = []
    for number, line in enumerate(lines, first):
        if (parsed := sparse_pairs(line, number)) is None:
            rows.append([])
            continue
        row = [parsed[0], *["0"] * (width - 1)]
        for index, value in parsed[1]:
            if not base <= index < base + width - 1:
                raise TableError(
                    f"Line {number:,} has feature {index}, outside the {base} to "
                    f"{base + width - 2} expected. Give their number with --sparse-features."
                )
            row[index - base + 1] = value
        rows.append(row)
    return _one_to_a_line(rows, first)
