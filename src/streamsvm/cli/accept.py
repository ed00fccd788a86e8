"""``streamsvm accept``."""

from pathlib import Path

import click

from streamsvm.cli import options


@click.command()
@click.argument("state_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--key", metavar="KEY", help="The asset, if the run has --by.")
@click.option(
    "--wait",
    type=options.NOT_NEGATIVE,
    metavar="SECONDS",
    default=30,
    help="How long to wait for a running monitor to answer.",
)
def accept(state_dir: Path, key: str | None, wait: float) -> None:
    """Take a monitor's present readings as normal, and end its open alarms.

    STATE_DIR is the --state folder of a monitor, which may be running or stopped. The decision is
    saved at once, and recorded as an event. If no alarm is open, nothing changes.
    """
    from streamsvm.run import accepting

    for line in accepting.accept(state_dir, key, wait):
        click.echo(line)
