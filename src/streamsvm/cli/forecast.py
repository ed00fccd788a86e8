"""``streamsvm forecast``."""

from typing import TYPE_CHECKING, Any

import click

from streamsvm.cli import options, reading, running, summary
from streamsvm.cli.errors import BadInput

if TYPE_CHECKING:
    from streamsvm.run.label_file import LabelFile
    from streamsvm.tables import Table


@click.command()
@click.option("--target", metavar="COL", help="The column to predict; not needed with --labels.")
@click.option(
    "--lags",
    type=options.COUNT_OR_AUTO,
    metavar="N|auto",
    default="auto",
    help="Add the last N labels as features; auto takes those that help.",
)
@click.option(
    "--horizon",
    type=click.IntRange(min=1),
    metavar="H",
    default=1,
    help="Predict each row from the labels at least H rows before it.",
)
@click.option(
    "--window",
    type=options.COUNT_OR_DURATION,
    metavar="N|DURATION",
    default=str(options.WINDOW),
    help="Learn from the newest N labelled rows or, with --time, from a span such as 14d.",
)
@click.option(
    "--coverage",
    type=options.Number(0, 1, min_open=True, max_open=True),
    metavar="P",
    default=0.9,
    help="The share of labels that the intervals should hold.",
)
@click.option(
    "--steps",
    type=click.IntRange(0, 100_000),
    metavar="N",
    default=0,
    help="Continue a series without features for N rows past its end.",
)
@click.option(
    "--labels",
    type=click.Path(exists=True, dir_okay=False),
    help="Take the labels from this CSV file of time, value and, optionally, time known.",
)
@click.option(
    "--label-delay",
    metavar="DURATION",
    help="How long after its own time a label is known, where --labels does not say.  [default: 0]",
)
@click.option("--C", "C", type=options.POSITIVE, metavar="X", help="Fix the cost of an error.")
@click.option(
    "--epsilon", type=options.NOT_NEGATIVE, metavar="X", help="Fix the error that costs nothing."
)
@click.option(
    "--gamma", type=options.NOT_NEGATIVE, metavar="X", help="Fix the rbf kernel's coefficient."
)
@running.run_options
def forecast(
    request: running.Request,
    target: str | None,
    steps: int,
    labels: str | None,
    label_delay: str | None,
    **settings: Any,
) -> None:
    """Predict a column row by row, learning each label once it is known.

    FILE is a table, or - for standard input. Name a column by its header or its position,
    counting from 1. Writes row,prediction,lower,upper,actual,status, after the time and --by
    columns, if any.

    A pool of exact SVRs scales the data itself and follows whichever member is winning. --C,
    --epsilon or --gamma runs one fixed SVR in standardised units instead. Those not given are 1,
    0.1, and 1 over the number of features and lags. The tune command searches for them.

    With --labels, each label joins the last row at or before its time, and is used only from when
    it became known. A line that became known later corrects an earlier one for the same row.
    """
    if target is None and labels is None:
        raise BadInput("Missing option '--target'.")
    if label_delay and not labels:
        raise BadInput("--label-delay needs --labels.")

    def plan(table: "Table", key: int | None, saved: dict[str, Any]) -> running.Plan:
        running.require_times(table, settings["window"], "--labels" if labels else None)
        if labels:
            apart, y = _label_file(request, table, key, labels, label_delay, saved), None
            # A copy of the labels among the features would give each one away before it is known.
            names = [
                name
                for name in table.names
                if name.strip().casefold() == apart.name.strip().casefold()
            ]
            reserved, name = list(map(table.index, [*names, *filter(None, [target])])), apart.name
        else:
            apart, y = None, reading.number_column(table, str(target))
            reserved, name = [y], table.names[y]
        reserved += [] if key is None else [key]
        columns = reading.choose_columns(table, request.features, request.ignore, reserved)
        features = [table.names[j] for j in columns]
        if not features and settings["lags"] == 0:
            raise BadInput(f"No column to predict {name!r} from; add --lags N to use its own past.")
        if steps and features:
            raise BadInput(
                "--steps continues only a series without features, as their future is unknown; "
                f"add --ignore {','.join(features)}."
            )
        from streamsvm import Forecaster
        from streamsvm.forecast.job import ForecastJob
        from streamsvm.run.runner import Source

        job, source = (
            ForecastJob(Forecaster(**settings), bool(labels)),
            Source(table, columns, y, key, apart),
        )
        return running.Plan(
            source,
            job,
            reserved,
            "forecast_page",
            (name, features),
            summary.forecast_lines,
            steps,
        )

    running.execute(
        request, settings | {"target": target, "label_delay": label_delay}, plan, labels=labels
    )


def _label_file(
    request: running.Request,
    table: "Table",
    key: int | None,
    path: str,
    delay: str | None,
    saved: dict[str, Any],
) -> "LabelFile":
    from streamsvm.clock import duration
    from streamsvm.run.label_file import LabelFile
    from streamsvm.tables import open_table

    by, seconds = (
        None if key is None else table.names[key],
        0 if delay in (None, "0") else duration(delay),
    )
    labels = LabelFile(path, request.reading, by, seconds, table.live, saved.get("labels"))
    if not table.live:
        with open_table(request.file, request.reading) as again:
            labels.look_ahead(again, key)
    return labels
