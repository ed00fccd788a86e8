"""``streamsvm lab``."""

import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import click

from streamsvm.cli import options
from streamsvm.cli.messages import say
from streamsvm.extras import needing

if TYPE_CHECKING:
    from streamsvm.lab.scenes import Scene


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--target", metavar="COL", help="The column that the SVR predicts.  [default: the last]"
)
@options.features
@options.ignore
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
    port: int,
    no_browser: bool,
    export: str | None,
) -> None:
    """Watch either model work, step by step, in the browser.

    With FILE, the Lab opens on its rows. It listens on 127.0.0.1 only.
    """
    if not file and (target or features or ignore):
        raise click.UsageError("--target, --features and --ignore choose columns; give a FILE.")
    from threadpoolctl import threadpool_limits

    from streamsvm.cli.paths import open_output

    with needing("lab", "The Lab"):
        from streamsvm.lab import examples, recording, server
        from streamsvm.lab.bench import Bench

    own = _own_scenes(file, target, features, ignore) if file else []
    bench = Bench(own + examples.ready_made())
    if export:
        page = recording.recorded_page(bench)
        with open_output(export, file or "-") as out:
            out.write(page)
        say(f"Wrote {export}.")
        return
    # On matrices this small, BLAS threads only wait for each other and for the browser.
    with server.listen(port) as listener, threadpool_limits(1), suppress(KeyboardInterrupt):
        for scene in bench.scenes.values():  # compile now, so that the first click is quick
            bench.frame({**scene.description(), "scene": scene.key})
        runner = server.runner(server.application(bench))
        say(f"The Lab is at {server.address(listener)} (Ctrl-C stops it).")
        if not no_browser:
            # With a browser that stays in the foreground, opening it waits until it closes.
            Thread(target=webbrowser.open, args=[server.address(listener)], daemon=True).start()
        runner.run([listener])


def _own_scenes(
    file: str, target: str | None, features: list[str], ignore: list[str]
) -> "list[Scene]":
    from streamsvm.cli.columns import choose_features
    from streamsvm.cli.paths import read_input
    from streamsvm.lab.own_rows import from_rows

    table = read_input(file)
    label = None if target is None else table.numeric_index(target)
    columns = choose_features(table, features, ignore, label) + ([] if label is None else [label])
    return from_rows(Path(file).name, [table.names[j] for j in columns], table.values[:, columns])
