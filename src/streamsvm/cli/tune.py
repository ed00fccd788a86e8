"""``streamsvm tune``."""

import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from streamsvm import tables
from streamsvm.cli import options
from streamsvm.cli.messages import run_with_progress, say
from streamsvm.cli.reading import (
    BATCH,
    angle_features,
    choose_columns,
    describe,
    indices,
    known_features,
    number_column,
    reading_options,
    reading_words,
)
from streamsvm.errors import InputError
from streamsvm.forecast import defaults
from streamsvm.tables import ReadOptions

if TYPE_CHECKING:
    from streamsvm.rows import Rows
    from streamsvm.run.tuning import Tuned
    from streamsvm.tables import Table

Command = Callable[..., None]


def _grid_option(name: str, number: options.Number, default: str) -> Callable[[Command], Command]:
    def parse(
        context: click.Context, parameter: click.Parameter, values: tuple[str, ...]
    ) -> list[float] | None:
        words = [word for value in values for word in value.split(",")]
        return [number.convert(word, parameter, context) for word in words] or None

    text = f"The values of {name} to try, separated by commas.  [default: {default}]"
    return click.option(
        f"--{name}", name, metavar="X,...", multiple=True, callback=parse, help=text
    )


@click.command()
@options.file
@options.target
@options.lags
@options.horizon
@options.known
@options.angle
@options.features
@options.ignore
@reading_options
@options.window
@_grid_option("C", options.POSITIVE, "0.1,1,10,100")
@_grid_option("epsilon", options.NOT_NEGATIVE, "0.02,0.1,0.3")
@_grid_option("gamma", options.NOT_NEGATIVE, "0.01,0.05,0.2,1,4, over the number of features")
@click.option(
    "--method",
    type=click.Choice(["predict-then-learn", "leave-one-out", "k-fold"]),
    default="predict-then-learn",
    help="How to measure the error.",
)
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="K", default=5, help="The blocks of k-fold."
)
@click.option(
    "--max-rows",
    type=click.IntRange(min=10),
    metavar="N",
    default=1000,
    help="Use only the first N labelled rows.",
)
@click.option(
    "--top", type=click.IntRange(min=1), metavar="N", default=10, help="Show the best N settings."
)
@options.jobs
@options.scheduler
def tune(
    file: str,
    target: str,
    features: list[str],
    ignore: list[str],
    angle: list[str],
    reading: ReadOptions,
    method: str,
    folds: int,
    max_rows: int,
    top: int,
    jobs: int,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Search for the C, epsilon and gamma that predict a column best.

    FILE and the columns are given as for forecast. Prints the settings, ranked by mean absolute
    error in the target's units, and the forecast command that uses the winner. The settings are
    in standardised units: each feature and the target has a standard deviation of 1.

    predict-then-learn runs the forecast itself with each setting, so no prediction uses a later
    row, and forecast has the same error on the same rows.

    leave-one-out and k-fold hold out each row, or each block of consecutive rows, among the newest
    --window rows. They choose features from all rows and predict from later rows too, so they
    suit rows in no order, and flatter a time series.
    """
    grids = {name: settings.pop(name) for name in ("C", "epsilon", "gamma")}
    with tables.open_table(file, reading) as table:
        label = number_column(table, target)
        columns = choose_columns(
            table, features, ignore, [label], words=True, known=settings["known"]
        )
        if not columns and not settings["lags"]:
            raise InputError(
                f"No column to predict {target!r} from; add --lags N to use its own past, or name "
                "one with --features."
            )
        known = known_features(table, settings["known"], settings["horizon"], columns)
        if label in indices(table, angle):
            raise InputError("tune takes no --angle as its target; forecast needs no tuning.")
        angles = angle_features(table, angle, columns)
        rows, total = _first_rows(table, columns, label, max_rows)
    if settings["lags"] != "auto" and (lags := settings["lags"]) >= len(rows.X):
        raise InputError(f"{lags} lags need more than {len(rows.X)} rows; use fewer lags.")

    from streamsvm.run.executors import spread
    from streamsvm.run.tuning import search

    def shared_out(run: Any, tasks: list[Any]) -> list[Any]:
        return run_with_progress(spread(run, tasks, jobs, scheduler), len(tasks), "Tuning")[0]

    tuned = search(
        rows, settings | {"known": known, "angles": angles}, grids, method, folds, shared_out
    )
    for line in describe(table, columns, [label]) + table.gap_notes():
        say(line)
    _describe(tuned, method, total)
    _print_table(tuned, top)

    words = ["streamsvm", "forecast", file, "--target", target]
    words += _changed(
        settings | {"features": features, "ignore": ignore, "angle": angle}
    ) + reading_words(reading)
    for name in grids:
        words += [f"--{name}", _exact(getattr(tuned.trials[0], name))]
    click.echo(f"\n{shlex.join(words)}")


def _first_rows(table: "Table", columns: list[int], label: int, most: int) -> tuple["Rows", int]:
    """Return the rows as far as the `most` first labels, and the number of all rows."""
    import numpy as np

    from streamsvm.rows import Rows

    text, batches = [j for j in columns if j in table.text], []
    while (batch := table.read(BATCH, [*columns, label], text=text)) is not None:
        batches.append(batch)
    values = np.concatenate([np.empty((0, len(columns) + 1)), *(batch.values for batch in batches)])
    times = [batch.at for batch in batches if batch.at is not None]
    rows = Rows(
        values[:, :-1], y := values[:, -1].astype(float), np.concatenate(times) if times else None
    )
    end = np.flatnonzero(~np.isnan(y))[:most].max(initial=-1) + 1
    return rows.part(slice(end)), len(y)


def _changed(given: dict[str, Any]) -> list[str]:
    """Return the words of those options that are not at their defaults."""
    usual = {"lags": defaults.LAGS, "horizon": defaults.HORIZON, "known": defaults.KNOWN}
    usual |= {"features": [], "ignore": [], "angle": [], "window": defaults.WINDOW}
    words = []
    for name, default in usual.items():
        if (value := given[name]) != default:
            words += [f"--{name}", ",".join(value) if isinstance(value, list) else str(value)]
    return words


def _describe(tuned: "Tuned", method: str, total: int) -> None:
    """Say what was scored, and where a better setting may lie."""
    from streamsvm.forecast.baseline import RULES

    rows = tuned.scored + 1
    say(
        f"Settings tried: {len(tuned.trials)}, by {method} error on {len(rows):,} rows "
        f"({rows[0]:,} to {rows[-1]:,} of {total:,})."
        + (" --max-rows sets how far to read." if rows[-1] < total else "")
    )
    for name in ("C", "gamma"):
        tried, best = {getattr(t, name) for t in tuned.trials}, getattr(tuned.trials[0], name)
        if len(tried) > 2 and best in (min(tried), max(tried)):
            edge = "largest" if best == max(tried) else "smallest"
            say(f"The best {name} is the {edge} tried; --{name} can extend the grid.")
    if tuned.rule_errors[0] <= tuned.trials[0].mae:
        say(f"No setting beats {RULES[tuned.rule]}; the default pool of forecast may.")


def _print_table(tuned: "Tuned", top: int) -> None:
    lines = [["rank", "C", "epsilon", "gamma", "MAE", "RMSE"]]
    for rank, (*setting, mae, rmse) in enumerate(tuned.trials[:top], 1):
        lines.append([str(rank), *map(_exact, setting), f"{mae:.4g}", f"{rmse:.4g}"])
    lines.append([tuned.rule, "", "", "", *(f"{error:.4g}" for error in tuned.rule_errors)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.rjust, line, widths)))


def _exact(value: float) -> str:
    return repr(value).removesuffix(".0")
