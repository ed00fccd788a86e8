"""The arguments and options that ``forecast`` and ``monitor`` share."""

import click


def _split_columns(
    context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
) -> list[str]:
    return [column.strip() for value in values for column in value.split(",")]


file = click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))

features = click.option(
    "--features",
    metavar="COLS",
    multiple=True,
    callback=_split_columns,
    help="Use only these columns, separated by commas.  [default: all that hold numbers]",
)

ignore = click.option(
    "--ignore",
    metavar="COLS",
    multiple=True,
    callback=_split_columns,
    help="Leave out these columns, separated by commas.",
)

out = click.option(
    "--out",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True),
    default="-",
    show_default=False,
    help="Write the results here.  [default: standard output]",
)
