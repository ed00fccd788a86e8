"""``streamsvm lab``."""

from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamsvm import tables
from streamsvm.cli import options
from streamsvm.cli.messages import say
from streamsvm.cli.reading import (
    choose_columns,
    describe,
    number_column,
    read_timed,
    reading_options,
)
from streamsvm.errors import InputError
from streamsvm.extras import needing
from streamsvm.run.request import require_apart
from streamsvm.tables import ReadOptions

if TYPE_CHECKING:
    from streamsvm.lab.scenes import Scene


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--target", metavar="COL", help="The column that the SVR predicts.  [default: the last]"
)
@options.features
@options.ignore
@reading_options
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=0,
    show_default="any free one",
    help="Listen on this port.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--export",
    type=click.Path(dir_okay=False),
    metavar="PAGE.html",
    help="Write one page with recorded steps, which needs no server, and stop.",
)
def lab(
    file: str | None,
    target: str | None,
    features: list[str],
    ignore: list[str],
    reading: ReadOptions,
    port: int,
    no_browser: bool,
    export: str | None,
) -> None:
    """Watch either model work, step by step, in the browser.

    With FILE, the Lab opens on its rows. It listens on 127.0.0.1 only, and answers only the
    address that it prints.
    """
    if not file and (target or features or ignore):
        raise click.UsageError("--target, --features and --ignore choose columns; give a FILE.")
    from threadpoolctl import threadpool_limits

    with needing("lab", "The Lab"):
        from streamsvm.lab import examples, recording, server
        from streamsvm.lab.player import Player
        from streamsvm.web.server import LocalServer, in_browser, listen

    own, notes = _own_scenes(file, reading, target, features, ignore) if file else ([], [])
    player = Player(own + examples.ready_made())
    if export:
        require_apart([file] if file else [], {"export": export})
        page = recording.recorded_page(player)
        try:
            with click.open_file(export, "w", encoding="utf-8") as out:
                out.write(page)
        except OSError as error:
            raise InputError(f"Cannot write {export}: {error.strerror}.") from error
        say("\n".join([*notes, f"Wrote {'the page' if export == '-' else export}."]))
        return
    # On matrices this small, BLAS threads only wait for each other and for the browser.
    with listen(port) as listener, threadpool_limits(1), suppress(KeyboardInterrupt):
        for scene in player.scenes.values():  # compile now, so that the first click is quick
            player.frame({**scene.description(), "scene": scene.key})
        saved_work = Path(click.get_app_dir("streamsvm"), "lab")
        served = LocalServer(listener, server.routes(player, saved_work))
        say("\n".join([*notes, f"The Lab is at {served.address} (Ctrl-C stops it)."]))
        with nullcontext() if no_browser else in_browser(served.address):
            served.run()


def _own_scenes(
    file: str, reading: ReadOptions, target: str | None, features: list[str], ignore: list[str]
) -> "tuple[list[Scene], list[str]]":
    """Return the scenes of a file's rows, and the lines that say how it was read."""
    from streamsvm.lab.own_rows import from_rows

    with tables.open_table(file, reading) as table:
        label = [] if target is None else [number_column(table, target)]
        columns = choose_columns(table, features, ignore, label) + label
        values, times = read_timed(table, columns)
    scenes = from_rows(Path(file).name, [table.names[j] for j in columns], values, times)
    return scenes, describe(table, columns, []) + table.gap_notes()
