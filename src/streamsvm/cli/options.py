"""The arguments and options that several commands share."""

import math
import re
from collections.abc import Callable
from typing import Any

import click

from streamsvm.forecast import defaults


class Number(click.FloatRange):
    """A finite number within a range."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


class CountOrText(click.types.StringParamType):
    """A whole number of at least `least`, or text that matches a pattern."""

    name = "count or text"

    def __init__(self, least: int, pattern: str, example: str) -> None:
        self.least, self.pattern, self.example = least, pattern, example

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if str(value).isdecimal() and int(value) >= self.least:
            return int(value)
        if not re.fullmatch(self.pattern, str(value)):
            wanted = f"a whole number from {self.least} up, or {self.example}"
            self.fail(f"{value!r} is not {wanted}.", param, ctx)
        return value


COUNT_OR_DURATION = CountOrText(2, r"[\d.]+ ?[a-zA-Z]+", "a duration such as 14d")
COUNT_OR_AUTO = CountOrText(0, "auto", "auto")
POSITIVE = Number(min=0, min_open=True)
NOT_NEGATIVE = Number(min=0)


def _split_columns(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> list[str]:
    return [column.strip() for value in values for column in value.split(",")]


def _columns(name: str, text: str) -> Callable[[Any], Any]:
    return click.option(name, metavar="COLS", multiple=True, callback=_split_columns, help=text)


def _word_or_columns(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> str | list[str]:
    names = _split_columns(context, parameter, values)
    return names[0] if len(names) == 1 and names[0] in defaults.KNOWNS else names


file = click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))

target = click.option("--target", metavar="COL", required=True, help="The column to predict.")

lags = click.option(
    "--lags",
    type=COUNT_OR_AUTO,
    metavar="N|auto",
    default=defaults.LAGS,
    help="Add the last N labels as features; auto takes the lags and seasons that help.",
)

horizon = click.option(
    "--horizon",
    type=click.IntRange(min=1),
    metavar="H",
    default=defaults.HORIZON,
    help="Predict each row from what was known H rows before it.",
)

known = click.option(
    "--known",
    metavar="COLS|all|none|auto",
    multiple=True,
    default=[defaults.KNOWN],
    callback=_word_or_columns,
    help="The features whose value at the predicted row is known in advance, such as a holiday; "
    "auto is all at --horizon 1, and none beyond.",
)

window = click.option(
    "--window",
    type=click.IntRange(min=2),
    metavar="N",
    default=defaults.WINDOW,
    help="Keep the newest N rows.",
)

features = _columns(
    "--features",
    "Use only these columns, separated by commas.  [default: all that hold numbers; for a "
    "forecast, also text with few values]",
)

angle = _columns(
    "--angle",
    "Columns of degrees on a circle, such as a wind's direction: 359 lies beside 1.",
)

context = _columns(
    "--context",
    "Columns of numbers or text, such as a load or a mode, that explain the sensors and "
    "never alarm.",
)

ignore = _columns(
    "--ignore",
    "Leave out these columns, separated by commas.",
)

out = click.option(
    "--out",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True),
    default="-",
    show_default=False,
    help="Write the results here.  [default: standard output]",
)

jobs = click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    default=1,
    help="Share the work among N cores.",
)

scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Share the work among the workers of this Dask scheduler.",
)
