"""A worker process may die at any moment, and its work is then done again."""

import os
import signal
import threading
from pathlib import Path

import psutil
import pytest

from streamsvm.run import executors
from tests.run import worker_kills


def append_and_die_replying(resident, item, marker):
    """The first time, die part of the way through a reply that is too large for the pipe."""
    resident.append(item)
    if not Path(marker).exists():
        Path(marker).touch()
        parent = psutil.Process().parent()
        threading.Thread(target=_kill_while_writing, args=[parent]).start()
        parent.suspend()
    return list(resident), bytes(10**7)


def _kill_while_writing(parent):
    threading.Event().wait(0.3)
    parent.resume()
    os.kill(os.getpid(), signal.SIGKILL)


def die(resident):
    os._exit(1)


def test_a_worker_that_dies_while_it_writes_its_result_is_replaced(tmp_path):
    with executors.opened([], jobs=2, most=2) as (executor, _):
        executor.submit(list.append, 1)()
        first = executor.submit(append_and_die_replying, 2, tmp_path / "died")
        second = executor.submit(append_and_die_replying, 3, tmp_path / "died")
        assert (first()[0], second()[0]) == ([1, 2], [1, 2, 3])


def test_work_that_kills_every_worker_ends_in_an_error(monkeypatch):
    monkeypatch.setattr(executors, "ATTEMPTS", 2)
    with (
        executors.opened([], jobs=2) as (executor, _),
        pytest.raises(OSError, match="lost 2 times"),
    ):
        executor.submit(die)()


def test_an_error_in_a_worker_is_raised_here():
    with executors.opened([], jobs=2) as (executor, _), pytest.raises(IndexError):
        executor.submit(list.pop)()


def test_workers_killed_at_random_moments_give_the_serial_output(tmp_path):
    assert worker_kills.differing_runs(2, tmp_path) == 0
