"""What every command does to read a table: the options, the choice of columns, the account."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from streamsvm.errors import InputError
from streamsvm.tables import options as choices
from streamsvm.tables.errors import listed, quoted
from streamsvm.tables.names import folded
from streamsvm.tables.options import ReadOptions

if TYPE_CHECKING:
    from streamsvm.core.buffers import Floats
    from streamsvm.tables.table import Table

BATCH = 4096
_REASONS = {"text": "text", "time": "times", "counter": "row counters", "empty": "empty"}
_REASONS |= {"series": "series numbers", "clock": "the time in another form"}

_OPTIONS = [
    click.option(
        "--time",
        metavar="COL",
        help="The column of times, several as Date+Time, or none.  [default: one that advances]",
    ),
    click.option(
        "--tags",
        metavar="COL",
        help="Read long format: each value of this column becomes a column, and each time a row.",
    ),
    click.option(
        "--values",
        metavar="COL",
        help="The column of readings, with --tags.  [default: the one column of numbers]",
    ),
    click.option(
        "--missing",
        metavar="VALUE",
        multiple=True,
        help="A value that means a gap, as in --missing=-200. May be repeated.",
    ),
    click.option("--format", type=click.Choice(choices.FORMATS), help="The file's format."),
    click.option(
        "--delimiter",
        metavar="CHAR",
        help=f"What parts the cells: a character, or {', '.join(choices.DELIMITERS)}.",
    ),
    click.option("--decimal", type=click.Choice(list(choices.DECIMALS)), help="The decimal mark."),
    click.option("--encoding", metavar="NAME", help="The text's encoding, such as cp1250."),
    click.option(
        "--header",
        type=click.IntRange(min=0),
        metavar="LINE",
        help="The line that names the columns; 0 if none does.",
    ),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, by name or position."),
    click.option(
        "--date-order",
        type=click.Choice(list(choices.DATE_ORDERS)),
        help="The order of day, month and year in dates such as 01/02/24.",
    ),
    click.option(
        "--time-unit",
        type=click.Choice(list(choices.TIME_UNITS)),
        help="The unit of times that are numbers; compact is 20240131.",
    ),
    click.option(
        "--sparse-features",
        type=click.IntRange(min=1),
        metavar="N",
        help="The number of features of LIBSVM input on a pipe.",
    ),
]


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of reading to a command, which receives them as one argument, `reading`."""

    @wraps(command)
    def gathered(*args: Any, **given: Any) -> Any:
        reading = ReadOptions(**{f.name: given.pop(f.name) for f in fields(ReadOptions)})
        return command(*args, reading=reading, **given)

    for option in reversed(_OPTIONS):
        option(gathered)
    return gathered


def reading_words(reading: ReadOptions) -> list[str]:
    """Return the words of a command line that gives these options."""
    return [
        f"--{name.replace('_', '-')}={value}"
        for name, given in vars(reading).items()
        for value in (given if isinstance(given, tuple) else [given])
        if value is not None
    ]


def number_column(table: "Table", name: str) -> int:
    """Find a column that is to be read as numbers. A live input may bring those later."""
    j = table.index(name)
    if table.kinds[j] == "time":
        remedy = "choose another" + ", or add --time none" * (j in table.time)
        raise InputError(f"Column {quoted(table.names[j])} holds times; {remedy}.")
    may_come = table.live if table.kinds[j] == "empty" else table.tentative
    if table.kinds[j] in ("text", "empty") and not may_come:
        raise InputError(f"Column {quoted(table.names[j])} holds no numbers; choose another.")
    return j


def choose_columns(
    table: "Table",
    features: Sequence[str],
    ignore: Sequence[str],
    reserved: Sequence[int],
    words: bool = False,
    known: str | Sequence[str] = (),
) -> list[int]:
    """Return the columns that --features names, or else those of numbers, without the others.

    With `words`, it may name columns of text, and those with few values are taken unasked.
    A part of the time, such as the hour, is taken if it is among those `known`.
    """
    left_out = {*reserved, *indices(table, ignore)}
    text, categories = (table.text, table.categories) if words else ([], [])
    named = [
        j if (j := table.index(name)) in left_out or j in text else number_column(table, name)
        for name in _rejoined(table, features)
    ]
    table.require_one_series([*left_out, *named])
    foreseen = [] if isinstance(known, str) else indices(table, known)
    also = {*categories, *(j for j in foreseen if table.kinds[j] == "clock")}
    usual = [j for j, kind in enumerate(table.kinds) if kind == "number" or j in also]
    table.inputs = chosen = [j for j in dict.fromkeys(named or usual) if j not in left_out]
    return chosen


def known_features(
    table: "Table", known: str | Sequence[str], horizon: int, features: list[int]
) -> list[int]:
    """Return the positions, among the features, of those that --known means."""
    if isinstance(known, str):
        everything = known == "all" or (known == "auto" and horizon == 1)
        return list(range(len(features))) if everything else []
    columns = indices(table, known)
    if others := [j for j in columns if j not in features]:
        raise InputError(
            f"--known names {quoted(table.names[others[0]])}, which is no feature. Leave it out, "
            "or name it in --features."
        )
    return list(map(features.index, columns))


def angle_features(
    table: "Table", names: Sequence[str], features: list[int], target: int | None = None
) -> list[int]:
    """Return the positions, among the features, of those that --angle names."""
    columns = [number_column(table, name) for name in _rejoined(table, names)]
    if others := [j for j in columns if j not in (*features, target)]:
        raise InputError(
            f"--angle names {quoted(table.names[others[0]])}, which is not in use. Leave it out, "
            "or name it in --features."
        )
    return [place for place, j in enumerate(features) if j in columns]


def context_columns(table: "Table", names: Sequence[str], taken: Sequence[int]) -> list[int]:
    """Return the columns that --context names, of which none may have another part."""
    columns = indices(table, names)
    for j in columns:
        name = quoted(table.names[j])
        if table.kinds[j] == "time":
            raise InputError(f"Column {name} holds times; leave it out of --context.")
        if j in taken:
            raise InputError(
                f"Column {name} is also given for --by, --truth or --ignore; "
                "leave it out of --context."
            )
    return columns


def text_columns(table: "Table", columns: Sequence[int]) -> list[int]:
    """Return those of the columns that hold words, or may yet."""
    return [j for j in columns if table.tentative or table.kinds[j] in ("text", "empty")]


def indices(table: "Table", names: Sequence[str]) -> list[int]:
    """Find the columns that an option lists."""
    return list(dict.fromkeys(map(table.index, _rejoined(table, names))))


def _rejoined(table: "Table", parts: Sequence[str]) -> list[str]:
    """Put together again a name such as "Flow, inlet", which the option split at its comma."""

    def key(pieces: Sequence[str], same: Callable[[str], str] = folded) -> tuple[str, ...]:
        return tuple(map(same, pieces))

    whole = {key(name.split(",")): name for name in table.names if "," in name}
    exact = {key(name.split(","), str.strip): name for name in table.names if "," in name}
    names, start = [], 0
    while start < len(parts):
        ends = (end for end in range(len(parts), start + 1, -1) if key(parts[start:end]) in whole)
        end = next(ends, start + 1) if whole else start + 1
        pieces = parts[start:end]
        names.append(exact.get(key(pieces, str.strip)) or whole.get(key(pieces), parts[start]))
        start = end
    return names


def describe(table: "Table", columns: Sequence[int], reserved: Sequence[int]) -> list[str]:
    """Say how the table is read, which columns are used, and which are left out and why."""
    lines = list(table.notes)
    if columns:
        count = f"{len(columns):,} column{'s' * (len(columns) > 1)}"
        text = [table.names[j] for j in columns if table.kinds[j] == "text"]
        words = f" As text: {listed(text)}." if text else ""
        lines.append(f"Using {count}: {listed([table.names[j] for j in columns])}.{words}")
    used, reasons = {*columns, *reserved, *table.time}, dict[str, list[str]]()
    for j, (name, kind) in enumerate(zip(table.names, table.kinds, strict=True)):
        if j not in used:
            reasons.setdefault(_REASONS.get(kind, "as asked"), []).append(name)
    if reasons:
        groups = (f"{listed(names, 4)} ({reason})" for reason, names in reasons.items())
        lines.append(f"Leaving out {'; '.join(groups)}.")
    return lines


def read_timed(table: "Table", numbers: Sequence[int]) -> "tuple[Floats, list[str] | None]":
    """Return the columns `numbers` of all remaining rows, and their times as written."""
    import numpy as np

    parts, times = [np.empty((0, len(numbers)))], list[str]()
    while (batch := table.read(BATCH, numbers)) is not None:
        parts.append(batch.values)
        times += batch.times or []
    return np.concatenate(parts), times or None
