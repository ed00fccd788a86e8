"""``streamsvm demo --serve``: the console on a simulated fleet."""

import time
from collections.abc import Sequence

import numpy as np

from streamsvm import Monitor, clock
from streamsvm.cli import showing
from streamsvm.cli.messages import say
from streamsvm.console.board import Board
from streamsvm.console.live import LivePages
from streamsvm.console.monitor_page import MonitorPage
from streamsvm.console.wording import Input
from streamsvm.datasets import plant
from streamsvm.monitor.job import MonitorJob
from streamsvm.rows import Rows
from streamsvm.run import signals
from streamsvm.run.executors import Executor
from streamsvm.run.fleet import Batch, Fleet, Jobs
from streamsvm.run.runner import Runner, Source

PACE, MINUTE = 0.2, 60.0
"""The seconds in which a simulated minute passes, and those that it stands for."""


class Pumps(Source):
    """The fleet's past at once, and then a row for each pump at a time, for ever."""

    live = True

    def __init__(self) -> None:
        self._minutes, self._minute = plant.simulated_fleet(), -plant.FLEET_PAST
        self._now = time.time() // MINUTE * MINUTE

    def read(self, size: int, stopping: bool) -> Batch | None:
        if stopping:
            return None
        time.sleep(PACE)
        minutes = np.arange(self._minute, max(self._minute, 0) + 1)
        self._minute += len(minutes)
        X = np.concatenate([next(self._minutes) for _ in minutes])
        at = np.repeat(self._now + MINUTE * minutes, len(plant.PUMPS))
        return Batch(Rows(X, None, at), [*plant.PUMPS] * len(minutes), _written(at.tolist()), {})


def serve_fleet(live: LivePages) -> None:
    """Monitor the pumps until Ctrl-C."""
    job = MonitorJob(Monitor(), plant.SENSORS)
    source = Input("a simulated fleet", "pump", _written, lambda example: 0.0)
    board = Board(MonitorPage(plant.SENSORS), source)
    with signals.stopping() as stop:
        runner = Runner(Pumps(), Fleet([Executor(Jobs(job, True))]), {"pages": board}, stop=stop)
        live.attach(board, runner)
        with showing.serving(live):
            say(f"{1 / PACE:g} simulated minutes pass each second. Ctrl-C stops it.")
            runner.run()


def _written(times: Sequence[float], example: str = "") -> list[str]:
    return [clock.text(seconds).removesuffix(":00") for seconds in times]
