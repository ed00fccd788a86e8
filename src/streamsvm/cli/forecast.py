"""``streamsvm forecast``."""

from functools import partial
from typing import TYPE_CHECKING

import click

from streamsvm.cli import options, reading, running, summary
from streamsvm.errors import InputError
from streamsvm.forecast import defaults
from streamsvm.run.request import Request
from streamsvm.tables.errors import listed
from streamsvm.tables.names import folded

if TYPE_CHECKING:
    from streamsvm.run.table_run import TableRun, TableSource
    from streamsvm.tables import Table


@click.command()
@click.option("--target", metavar="COL", help="The column to predict; not needed with --labels.")
@options.lags
@options.horizon
@options.known
@options.angle
@click.option(
    "--window",
    type=options.COUNT_OR_DURATION,
    metavar="N|DURATION",
    default=str(defaults.WINDOW),
    help="Learn from the newest N labelled rows or, with --time, from a span such as 14d.",
)
@click.option(
    "--coverage",
    type=options.Number(0, 1, min_open=True, max_open=True),
    metavar="P",
    default=defaults.COVERAGE,
    help="The share of labels that the intervals should hold.",
)
@click.option(
    "--steps",
    type=click.IntRange(0, 100_000),
    metavar="N",
    default=0,
    help="Continue the series for N rows past its end; no feature may be --known.",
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
def forecast(request: Request) -> None:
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
    target, delay = request.settings["target"], request.settings["label_delay"]
    if target is None and request.labels is None:
        raise InputError("Missing option '--target'.")
    if delay and not request.labels:
        raise InputError("--label-delay needs --labels.")
    with running.opened(request) as run:
        settings = {k: v for k, v in run.settings.items() if k not in ("target", "label_delay")}
        running.require_times(run.table, settings["window"], request.labels and "--labels")
        source, name = _source(run, target, delay)
        features = [run.table.names[j] for j in source.features]
        if not features and settings["lags"] == 0:
            raise InputError(
                f"No column to predict {name!r} from; add --lags N to use its own past."
            )
        known_as = partial(
            reading.known_features, run.table, horizon=settings["horizon"], features=source.features
        )
        if not isinstance(settings["known"], str):
            settings["known"] = known_as(settings["known"])
        angles = settings.pop("angle")
        settings["angles"], circular = _angles(run.table, angles, source.features, name, target)
        if origin := run.trained.origin:
            circular = origin.circular(circular)
            settings = origin.settled(settings, request.defaulted)
        known = known_as(own) if isinstance(own := settings["known"], str) else own
        if request.steps and known:
            raise InputError(
                f"--steps has no future values of {listed([features[k] for k in known])}; "
                f"{'train with' if origin else 'set'} --known none to use only their past."
            )
        from streamsvm import DirectionForecaster, Forecaster
        from streamsvm.console.forecast_page import ForecastPage
        from streamsvm.forecast.job import ForecastJob

        model = DirectionForecaster(**settings) if circular else Forecaster(**settings)
        job = ForecastJob(model, bool(request.labels))
        lines = partial(summary.forecast_lines, features)
        with running.reported(run, source, job, ForecastPage(name, features), lines) as runner:
            runner.run(request.steps)


def _angles(
    table: "Table", names: list[str], features: list[int], label: str, target: str | None
) -> tuple[list[int], bool]:
    """Return the features that --angle names, and whether it names the label."""
    columns = [name for name in names if folded(name) != folded(label)]
    y = None if target is None else table.index(target)
    circular = len(columns) < len(names) or y in reading.indices(table, columns)
    return reading.angle_features(table, columns, features, y), circular


def _source(run: "TableRun", target: str | None, delay: str | None) -> tuple["TableSource", str]:
    """Give the columns their parts, and return them with the label's name."""
    from streamsvm.run.label_file import LabelFile
    from streamsvm.run.table_run import TableSource

    request, table = run.request, run.table
    if request.labels:
        labels, y = LabelFile(request, table, run.key, delay, run.saved.get("labels")), None
        # A copy of the labels among the features would give each one away before it is known.
        name = labels.name
        copies = [n for n in table.names if folded(n) == folded(name)]
        reserved = list(map(table.index, [*copies, *filter(None, [target])]))
    else:
        labels, y = None, reading.number_column(table, str(target))
        reserved, name = [y], table.names[y]
    reserved += [] if run.key is None else [run.key]
    if (
        request.steps
        and not run.saved
        and (run.settings["known"], run.settings["horizon"]) == ("auto", 1)
    ):
        table.leave_out_categories()  # they would be known, and so forbid --steps
    columns = reading.choose_columns(
        table, request.features, request.ignore, reserved, words=True, known=run.settings["known"]
    )
    text = [j for j in columns if j in table.text]
    if origin := run.trained.origin:
        origin.require_target(name)
        barred = [*reserved, *reading.indices(table, request.ignore)]
        columns, text = origin.columns(table, columns, barred, bool(request.features))
    return TableSource(table, columns, y, run.key, reserved, labels, text), name
