"""What a single cell looks like, for deciding a layout."""

import re
from collections.abc import Sequence

from streamsvm.tables.numbers import GAPS, is_number
from streamsvm.tables.stored import Moment
from streamsvm.times import is_time

EMPTY, GAP, NUMBER, TIME, TEXT = "empty", "gap", "number", "time", "text"
COUNTER, SERIES, CLOCK = "counter", "series", "clock"
"""Columns of numbers that are no sensors: they number rows or series, or tell the time."""

TIME_NAME = re.compile(
    r"(?:(?:unix|epoch|utc|local|sample|event|elapsed|)[ _]?)"
    r"(?:date[ _/]?time|time[ _]?stamp|time|date|epoch|ts|datum|zeit|zeitstempel|fecha)"
    r"(?:[ _]?[(\[]?(?:utc|s|sec|ms|us|ns)[)\]]?)?"
)
"""The whole of a name, in lower case, that marks a column of times."""

CODE = re.compile(r"\d+[de]\d+|none", re.IGNORECASE)
"""What is no number and no gap when it stands among words, such as the grade 1D2."""

_FAULT = re.compile(
    r"#[a-z/0]+[!?]|[-+]?inf(?:inity)?|bad(?: input| value| data)?|no data|error|err"
    r"|i/o timeout|comm fail|calc failed|shutdown|pt created|scan off|(?:over|under) ?range"
)
"""What spreadsheets and historians write in place of a reading."""


def kind_of(cell: str) -> str:
    """Return EMPTY, GAP (a word for a missing or failed reading), NUMBER, TIME or TEXT."""
    if not (word := cell.strip().lower()):
        return EMPTY
    if is_number(cell):
        return NUMBER
    if word in GAPS or _FAULT.fullmatch(word):
        return GAP
    return TIME if isinstance(cell, Moment) or is_time(cell) else TEXT


def is_value(cell: str) -> bool:
    """Tell whether a cell is a number or a time."""
    return kind_of(cell) in (NUMBER, TIME)


def trimmed(row: Sequence[str]) -> list[str]:
    """Return a row's cells with single spaces within and none around, without empty last ones."""
    cells = [" ".join(cell.split()) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells
