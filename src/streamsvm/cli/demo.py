"""``streamsvm demo``."""

import click
from rich import box
from rich.console import Console
from rich.table import Table

from streamsvm.cli.messages import run_with_progress


@click.command()
def demo() -> None:
    """Forecast two real series and monitor a simulated plant."""
    console = Console(highlight=False)
    _load_compiled_code()
    _show_forecasts(console)
    _show_monitor(console)
    console.print("\n[bold]On your own data[/]")
    console.print(
        "  streamsvm forecast FILE.csv --target COLUMN --out forecasts.csv --report run.html"
    )
    console.print("  streamsvm monitor FILE.csv --out alarms.csv")


def _load_compiled_code() -> None:
    """Run both models on a few rows, so that the speeds shown leave out compiling."""
    from streamsvm import Forecaster
    from streamsvm.datasets.plant import simulated_plant
    from streamsvm.streams.monitor import monitor_rows

    plant = simulated_plant()
    X = plant.values[:64]
    Forecaster(window=16).stream(None, X[:, 0])
    list(monitor_rows(X, plant.names, window=16, warmup=16))


def _show_forecasts(console: Console) -> None:
    import numpy as np

    from streamsvm import Forecaster
    from streamsvm.datasets.series import mauna_loa_co2, sunspots
    from streamsvm.jobs.forecasting import ForecastJob
    from streamsvm.jobs.rows import Rows

    console.print("[bold]Forecasting real series with a pool of online SVRs[/]")
    console.print("Each value is predicted from the ones before it, and then learned.")
    table = _table("Series", "Rows", "Rows/s", "Error", "Repeating last", "Change")
    credits = []
    for series in (mauna_loa_co2(), sunspots()):
        y, job = series.values, ForecastJob(Forecaster())
        batches = list(Rows(np.empty((len(y), 0)), y).batches(100))
        _, seconds = run_with_progress(map(job.step, batches), len(batches), series.title)
        error, repeat_error = job.tally.error, job.tally.last_label_error
        table.add_row(
            series.title,
            f"{len(y):,}",
            f"{len(y) / seconds:,.0f}",
            f"{error:#.3g}",
            f"{repeat_error:#.3g}",
            f"{error / repeat_error - 1:+.0%}",
        )
        credits.append(series.credit)
    console.print(table)
    console.print("Errors are mean absolute errors, beside that of repeating the last value.")
    console.print(*credits, sep="\n", style="dim")


def _show_monitor(console: Console) -> None:
    from streamsvm.cli.summary import monitor_speed_line
    from streamsvm.datasets.plant import simulated_plant
    from streamsvm.streams.monitor import monitor_rows

    plant = simulated_plant()
    console.print("\n[bold]Monitoring a simulated plant with ORLS-SVDD[/]")
    console.print(f"Each row ({', '.join(plant.names)}) is scored, and then learned.")
    rows = monitor_rows(plant.values, plant.names)
    verdicts, seconds = run_with_progress(rows, len(plant.values), "Simulated plant")

    table = _table("Simulated fault", "Rows", "First alarm", "Sensor blamed")
    for fault in plant.faults:
        first = next((i for i in fault.rows if verdicts[i].alarm), None)
        found = ("missed", "") if first is None else (f"{first + 1:,}", verdicts[first].cause)
        table.add_row(fault.description, f"{fault.rows.start + 1:,}-{fault.rows.stop:,}", *found)
    console.print(table)

    faulty = {i for fault in plant.faults for i in fault.rows}
    normal = [row.alarm for i, row in enumerate(verdicts) if row.status == "ok" and i not in faulty]
    console.print(
        f"False alarms on {sum(normal):,} of {len(normal):,} normal rows "
        f"({sum(normal) / len(normal):.1%}; the aim is 1%)."
    )
    console.print(monitor_speed_line(verdicts, seconds))


def _table(subject: str, *figures: str) -> Table:
    table = Table(subject, box=box.SIMPLE_HEAD)
    for heading in figures:
        table.add_column(heading, justify="right")
    return table
