"""``streamsvm demo``."""

from typing import TYPE_CHECKING

import click
from rich import box
from rich.console import Console
from rich.table import Table

from streamsvm.cli import showing
from streamsvm.cli.messages import run_with_progress

if TYPE_CHECKING:
    from streamsvm.console.live import LivePages


@click.command()
@showing.serve
def demo(serve: "LivePages | None") -> None:
    """Forecast two real series and monitor a simulated plant.

    With --serve, monitor a simulated fleet of pumps instead, live, while faults arrive.
    """
    if serve:
        from streamsvm.cli.demo_fleet import serve_fleet

        return serve_fleet(serve)
    console = Console(highlight=False)
    _load_compiled_code()
    _show_forecasts(console)
    _show_monitor(console)
    console.print("\n[bold]On your own data[/]")
    console.print("  streamsvm forecast FILE.csv --target COLUMN --report run.html")
    console.print("  streamsvm monitor FILE.csv --out alarms.csv --events events.csv")
    console.print("\nTo see the live console: streamsvm demo --serve 8080")


def _load_compiled_code() -> None:
    """Run both models on a few rows, so that the speeds shown leave out compiling."""
    from streamsvm import Forecaster, Monitor
    from streamsvm.datasets.plant import simulated_plant

    X = simulated_plant().values[:64]
    Forecaster(window=16).stream(None, X[:, 0])
    Monitor(window=16, warmup=20).stream(X)


def _show_forecasts(console: Console) -> None:
    import numpy as np

    from streamsvm import Forecaster
    from streamsvm.datasets.series import mauna_loa_co2, sunspots
    from streamsvm.forecast.job import ForecastJob
    from streamsvm.rows import Rows

    console.print("[bold]Forecasting real series with a pool of online SVRs[/]")
    console.print("Each value is predicted from the ones before it, and then learned.")
    table = _table("Series", "Rows", "Rows/s", "Error", "Best rule", "Its error", "Change")
    credits = []
    for series in (mauna_loa_co2(), sunspots()):
        y, job = series.values, ForecastJob(Forecaster())
        batches = list(Rows(np.empty((len(y), 0)), y).batches(100))
        _, seconds = run_with_progress(map(job.step, batches), len(batches), series.title)
        error, (rule, simple) = job.tally.error, job.tally.best_rule
        table.add_row(
            series.title,
            f"{len(y):,}",
            f"{len(y) / seconds:,.0f}",
            f"{error:#.3g}",
            rule,
            f"{simple:#.3g}",
            f"{error / simple - 1:+.0%}",
        )
        credits.append(series.credit)
    console.print(table)
    console.print("Errors are mean absolute; the rules are the last label, last season and median.")
    console.print(*credits, sep="\n", style="dim")


def _show_monitor(console: Console) -> None:
    import numpy as np

    from streamsvm import Monitor
    from streamsvm.cli.summary import speed_line
    from streamsvm.datasets.plant import simulated_plant
    from streamsvm.monitor.job import MonitorJob
    from streamsvm.rows import Rows

    plant = simulated_plant()
    console.print("\n[bold]Monitoring a simulated plant with ORLS-SVDD[/]")
    console.print(f"Each row ({', '.join(plant.names)}) is judged from earlier ones.")
    job, truth = MonitorJob(Monitor(), plant.names), np.zeros(len(plant.values))
    for fault in plant.faults:
        truth[fault.rows] = 1
    [results], seconds = run_with_progress(map(job.step, [Rows(plant.values, truth)]), 1, "Plant")

    table = _table("Simulated fault", "Starts", "Caught", "Blamed", "Read", "Expected")
    for fault in plant.faults:
        alarmed = [i for i in fault.rows if results.alarm[i]]
        caught = ["–"]
        if alarmed:
            first = alarmed[0]
            readings = (
                f"{value:.4g}" for value in (results.reading[first], results.expected[first])
            )
            caught = [f"{first + 1:,}", results.cause[first], *readings]
        table.add_row(fault.description, f"{fault.rows.start + 1:,}", *caught)
    console.print(table)

    found, aim = job.tally.detection, job.summary()["parameters"]["false_alarm_rate"]
    console.print(
        f"False alarms on {found.false_alarms:,} of {found.normal.total():,} normal rows "
        f"({found.false_alarm_rate:.1%}; the aim is at most {aim:.1%})."
    )
    console.print(speed_line(job.tally.rows, seconds))


def _table(subject: str, *figures: str) -> Table:
    table = Table(subject, box=box.SIMPLE_HEAD)
    for heading in figures:
        table.add_column(heading, justify="right")
    return table
