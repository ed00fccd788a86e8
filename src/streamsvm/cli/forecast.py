"""``streamsvm forecast``."""

from contextlib import ExitStack
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from streamsvm.cli import options
from streamsvm.cli.errors import BadInput
from streamsvm.cli.messages import progress_bar, say

if TYPE_CHECKING:
    from streamsvm.jobs.labels import LabelJoin
    from streamsvm.jobs.rows import Rows

BATCH = 256


@click.command()
@options.file
@click.option("--target", metavar="COL", help="The column to predict; not needed with --labels.")
@options.features
@options.ignore
@options.time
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
@options.out
@options.report
def forecast(
    file: str,
    target: str | None,
    features: list[str],
    ignore: list[str],
    time: str | None,
    steps: int,
    labels: str | None,
    label_delay: str | None,
    out: str,
    report: str | None,
    **settings: Any,
) -> None:
    """Predict a column row by row, learning each label once it is known.

    FILE is a CSV file with a header, or - for standard input. Name a column by its header or
    its position, counting from 1. Writes row,prediction,lower,upper,actual,status, after the
    --time column if there is one.

    A pool of exact SVRs scales the data itself and follows whichever member is winning. --C,
    --epsilon or --gamma runs one fixed SVR in standardised units instead. Those not given are 1,
    0.1, and 1 over the number of features and lags. The tune command searches for them.

    With --labels, each label joins the last row at or before its time, and is used only from when
    it became known. A line that became known later corrects an earlier one for the same row.
    """
    if time is None and labels:
        raise BadInput("--labels joins by time; name the time column with --time.")
    options.require_time_for(settings["window"], time)
    if label_delay and not labels:
        raise BadInput("--label-delay needs --labels.")
    source = _read(file, target, features, ignore, time, labels, label_delay, settings["lags"])
    if steps and source.features:
        raise BadInput(
            "--steps continues only a series without features, as their future is unknown; "
            f"add --ignore {','.join(source.features)}."
        )
    _run(source, settings, steps, out, report)


class _Source(NamedTuple):
    """What was read. `copied` holds the text of the columns that go first into the results."""

    files: list[str]
    target: str
    features: list[str]
    rows: "Rows"
    copied: dict[str, list[str]]
    labels: "LabelJoin | None"


def _read(
    file: str,
    target: str | None,
    features: list[str],
    ignore: list[str],
    time: str | None,
    labels: str | None,
    delay: str | None,
    lags: int | str,
) -> _Source:
    if target is None and labels is None:
        raise BadInput("Missing option '--target'.")

    from streamsvm.cli.columns import choose_features, choose_predictors
    from streamsvm.cli.times import read_labels, read_timed
    from streamsvm.jobs.rows import Rows
    from streamsvm.streams.clock import duration

    table, at, copied = read_timed(file, time)
    ignore, join = [*ignore, *filter(None, [time])], None
    if labels and at is not None:
        name, join = read_labels(labels, 0 if delay in (None, "0") else duration(delay))
        # A copy of the labels among the features would give each one away before it is known.
        copies = [name] * (name in table.names) + [target] * (target not in (None, name))
        columns = choose_features(table, features, [*ignore, *filter(None, copies)])
        y = join.in_hindsight(at)
    else:
        label, columns = choose_predictors(table, str(target), features, ignore, lags)
        name, y = table.names[label], table.values[:, label]
    rows, names = Rows(table.values[:, columns], y, at), [table.names[j] for j in columns]
    return _Source([file, *filter(None, [labels])], name, names, rows, copied, join)


def _run(source: _Source, settings: dict[str, Any], steps: int, out: str, page: str | None) -> None:
    from streamsvm import Forecaster
    from streamsvm.cli.paths import input_name, open_output, require_distinct
    from streamsvm.cli.summary import forecast_lines
    from streamsvm.files.results import ResultWriter
    from streamsvm.jobs.forecasting import ForecastJob, Results
    from streamsvm.lab import forecast_report

    job = ForecastJob(Forecaster(**settings), source.labels)
    recorder = forecast_report.new_recorder()
    require_distinct(report=page, out=out)

    def write(results: Results) -> None:
        count = len(results.status)
        # Rows past the end have nothing to copy.
        copied = [
            text[writer.rows : writer.rows + count] or [""] * count
            for text in source.copied.values()
        ]
        columns = [getattr(results, name).tolist() for name in job.COLUMNS]
        writer.write(zip(*copied, *columns, strict=True))

    with ExitStack() as stack:
        report = stack.enter_context(open_output(page, *source.files)) if page else None
        lines = stack.enter_context(open_output(out, *source.files))
        writer = ResultWriter(lines, [*source.copied, *job.COLUMNS], len(source.copied))
        start = perf_counter()
        with progress_bar("Forecasting", len(source.rows.X), hidden=lines.isatty()) as advance:
            for rows in source.rows.batches(BATCH):
                write(results := job.step(rows))
                if report:
                    forecast_report.record(recorder, results, rows.at)
                advance(len(rows.X))
        seconds = perf_counter() - start
        write(ahead := job.finish(steps))
        facts = job.forecaster.summary()
        if report:
            forecast_report.record(recorder, ahead, None)
            file = input_name(source.files[0])
            names = forecast_report.Names(file, source.target, source.features)
            report.write(forecast_report.page(recorder, job.tally, facts, names))
    for line in forecast_lines(job.tally, seconds, facts):
        say(line)
    if page:
        say(f"Wrote {page}.")
