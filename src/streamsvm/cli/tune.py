"""``streamsvm tune``."""

import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from streamsvm import tables
from streamsvm.cli import options
from streamsvm.cli.messages import run_with_progress, say
from streamsvm.cli.reading import (
    choose_columns,
    describe,
    number_column,
    read_all,
    reading_options,
    reading_words,
)
from streamsvm.errors import InputError
from streamsvm.forecast.defaults import WINDOW
from streamsvm.tables import ReadOptions

if TYPE_CHECKING:
    from streamsvm.models.tuning import Ranking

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
    help="Use only the first N complete rows.",
)
@click.option(
    "--top", type=click.IntRange(min=1), metavar="N", default=10, help="Show the best N settings."
)
@options.jobs
@options.scheduler
def tune(
    file: str,
    target: str,
    lags: int,
    features: list[str],
    ignore: list[str],
    reading: ReadOptions,
    window: int,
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

    predict-then-learn scales by the first fifth of the rows and learns them, then predicts each
    further row before learning it. No prediction uses a later row.

    leave-one-out and k-fold hold out each row, or each block of consecutive rows, among the newest
    --window rows. They scale by all of those and predict from later rows too, so they suit rows
    in no order, and flatter a time series.
    """
    with tables.open_table(file, reading) as table:
        label = number_column(table, target)
        columns = choose_columns(table, features, ignore, [label])
        if not columns and not lags:
            raise InputError(
                f"No column to predict {target!r} from; add --lags N to use its own past, or name "
                "one with --features."
            )
        values = read_all(table, [*columns, label])
    X, y = values[:, :-1], values[:, -1]
    if lags >= len(y):
        raise InputError(f"{lags} lags need more than {len(y)} rows; use fewer lags.")

    import numpy as np

    from streamsvm.models.tuning import search
    from streamsvm.run.executors import spread

    lagged = [np.append(np.full(k, np.nan), y[:-k]) for k in range(1, lags + 1)]

    def shared_out(run: Any, tasks: list[Any]) -> list[Any]:
        return run_with_progress(spread(run, tasks, jobs, scheduler), len(tasks), "Tuning")[0]

    X = np.column_stack([X, *lagged])
    ranking = search(X, y, window=window, max_rows=max_rows, map=shared_out, **settings)
    for line in describe(table, columns, [label]) + table.gap_notes():
        say(line)
    _describe(ranking, settings["method"], len(y))
    _print_table(ranking, top)

    words = ["streamsvm", "forecast", file, "--target", target, "--lags", str(lags)]
    words += ["--features", ",".join(features)] * bool(features)
    words += ["--ignore", ",".join(ignore)] * bool(ignore)
    words += reading_words(reading)
    words += ["--window", str(window)] * (window != WINDOW)
    for name in ("C", "epsilon", "gamma"):
        words += [f"--{name}", _exact(getattr(ranking.best, name))]
    click.echo(f"\n{shlex.join(words)}")


def _describe(ranking: "Ranking", method: str, total: int) -> None:
    """Say what was scored, and where a better setting may lie."""
    rows = ranking.scored + 1
    say(
        f"Settings tried: {len(ranking.trials)}, by {method} error on {len(rows):,} rows "
        f"({rows[0]:,} to {rows[-1]:,} of {total:,})."
        + (" --max-rows sets how far to read." if rows[-1] < total else "")
    )
    for name in ("C", "gamma"):
        tried, best = {getattr(t, name) for t in ranking.trials}, getattr(ranking.best, name)
        if len(tried) > 2 and best in (min(tried), max(tried)):
            edge = "largest" if best == max(tried) else "smallest"
            say(f"The best {name} is the {edge} tried; --{name} can extend the grid.")
    if ranking.baseline_mae <= ranking.best.mae:
        say("No setting beats repeating the last label; more --lags may help.")


def _print_table(ranking: "Ranking", top: int) -> None:
    lines = [["rank", "C", "epsilon", "gamma", "MAE", "RMSE"]]
    for rank, (*setting, mae, rmse) in enumerate(ranking.trials[:top], 1):
        lines.append([str(rank), *map(_exact, setting), f"{mae:.4g}", f"{rmse:.4g}"])
    baseline = [f"{ranking.baseline_mae:.4g}", f"{ranking.baseline_rmse:.4g}"]
    lines.append(["last label", "", "", "", *baseline])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.rjust, line, widths)))


def _exact(value: float) -> str:
    return repr(value).removesuffix(".0")
