"""The ``streamsvm`` command.

Each command parses, calls and prints. It imports the numerical packages inside its function,
so that ``--help`` and usage errors answer at once.
"""

import atexit
import gc
import os
import sys
from functools import partial

import click

from streamsvm import __version__
from streamsvm.cli.accept import accept
from streamsvm.cli.demo import demo
from streamsvm.cli.errors import OneLineErrorGroup
from streamsvm.cli.forecast import forecast
from streamsvm.cli.inspect import inspect
from streamsvm.cli.lab import lab
from streamsvm.cli.messages import showing_log
from streamsvm.cli.monitor import monitor
from streamsvm.cli.tune import tune

_YOUNG_OBJECTS = 200_000
"""More than a batch has cells. Looking for cycles among those would double the time to read."""


@click.group(
    "streamsvm",
    cls=OneLineErrorGroup,
    commands=[accept, demo, forecast, inspect, lab, monitor, tune],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
@click.pass_context
def main(context: click.Context) -> None:
    """Forecast and monitor data streams with exact online support vector models.

    Results go to standard output and messages to standard error. The exit status is 0 when
    done, 2 for bad usage or input, and 1 otherwise.
    """
    if sys.stderr is None:  # closed by the caller; `print` would put messages among the results
        sys.stderr = context.with_resource(click.open_file(os.devnull, "w"))
    context.with_resource(showing_log())
    context.call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # or Python would search all of Numba for cycles as it ends
