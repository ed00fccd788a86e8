"""Accepting a new normal through a state folder, whether or not a run is using it.

A request is a file in the folder. Whoever holds the folder's lock applies it, saves, and puts an
answer in its place. The state notes the last answer, so a kill in between repeats only that.
"""

import contextlib
import functools
import json
import os
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from time import monotonic, sleep
from typing import Any

import filelock

from streamsvm.errors import InputError
from streamsvm.monitor.job import MonitorJob
from streamsvm.monitor.sentences import When, sentence
from streamsvm.run import checkpoint
from streamsvm.run.fleet import NO_KEY, NO_ROWS, Batch, Outcome
from streamsvm.run.request import STATE_FILE
from streamsvm.run.runner import Listener, Runner
from streamsvm.saving import model_file
from streamsvm.saving.atomic import replacing
from streamsvm.saving.serialiser import from_tree, to_tree
from streamsvm.tables.errors import listed

REQUEST, ANSWER = ".accept-request", ".accept-answer"
POLL = 0.1  # seconds


class Requests(Listener):
    """Answers the requests in a folder."""

    runner: Runner

    def __init__(self, folder: Path, by: str | None, when: When, saved: Any) -> None:
        self._folder, self._by, self._when, self._due = folder, by, when, 0.0
        self._answer: dict[str, Any] = saved or {"request": None}
        self._asking = False
        self.glances: dict[str, Any] = {}

    def begin(self, glances: Mapping[str, Any]) -> None:
        """Take on the keys of a resumed run."""
        self.glances = dict(glances)

    def ready(self) -> None:
        """Answer what was asked while no run was listening, before any new row."""
        self.pause(saved=False)

    def take(self, batch: Batch, outcome: Outcome) -> None:
        """Follow the keys, and put what came of a request into words."""
        self.glances |= outcome.glances
        if not batch.keys and self._asking:  # the last such outcome is that of the request
            self._answer["lines"] = self._account(outcome)

    def pause(self, saved: bool) -> None:
        """Look for requests. A run that can save no more leaves them to those who asked."""
        if monotonic() >= self._due and not self.runner.past_last_save:
            self.serve(self.runner.accept)
            self._due = monotonic() + POLL

    def position(self) -> Any:
        """Return the last answer."""
        return self._answer

    def serve(self, accept: Callable[[str], Any]) -> None:
        """Answer each request. `accept` must pass its outcome to `take`, and then save."""
        for path in sorted(self._folder.glob(f"*{REQUEST}")):
            try:
                key = json.loads(path.read_bytes())["key"]
            except (OSError, ValueError, LookupError, TypeError):  # withdrawn, or not ours
                continue
            if path.stem != self._answer["request"]:
                self._answer, self._asking = {"request": path.stem}, True
                try:
                    accept(self._known(key))
                except InputError as error:
                    self._answer |= {"lines": [str(error)], "refused": True}
                self._asking = False
            _write(path.with_suffix(ANSWER), self._answer)
            path.unlink(missing_ok=True)

    def _known(self, key: str | None) -> str:
        if not self._by:
            if key is not None:
                raise InputError("This run has no --by, and so no keys. Leave out --key.")
            return NO_KEY
        if key is not None and key in self.glances:
            return key
        alarmed = [
            name
            for name, glance in self.glances.items()
            if any(event.kind == "alarm" for event in glance.open)
        ]
        fault = "Say which" if key is None else f"There is no key {key!r}. Name a"
        choices = f"Alarms are open for {listed(alarmed, 20)}." if alarmed else "No alarm is open."
        raise InputError(f"{fault} value of {self._by!r} with --key. {choices}")

    def _account(self, outcome: Outcome) -> list[str]:
        [(key, glance)] = outcome.glances.items()
        words = functools.partial(sentence, when=self._when, row="its row" if self._by else "row")
        if not (lines := list(map(words, outcome.events.get(key, ())))):
            warming = " The monitor is still warming up." * (glance.scored == 0)
            lines = [f"No alarm is open, so nothing was changed.{warming}"]
        return lines + [f"Still open, until it reports: {words(event)}" for event in glance.open]


def accept(folder: Path, key: str | None, patience: float) -> list[str]:
    """Have a run's state accept a key's present as normal, and say what came of it."""
    if checkpoint.read(folder, outline=True)["options"]["command"] != "monitor":
        raise InputError(
            f"{folder} is a forecast's, which has no alarms. Name a monitor's --state."
        )
    if os.name == "posix" and (owner := (folder / STATE_FILE).stat().st_uid) != os.geteuid():
        raise InputError(
            f"The state in {folder} is another user's, whose run could not read what you write. "
            f"Put sudo -u '#{owner}' before the command."
        )
    request = folder / f"{secrets.token_hex(8)}{REQUEST}"
    _write(request, {"key": key})
    try:
        answered = _wait_for(request, monotonic() + patience)
    except BaseException:  # after Ctrl-C or a failed save, it must not take effect some other day
        request.unlink(missing_ok=True)
        raise
    if not answered:
        raise OSError(
            f"The run has not answered in {patience:g} s; it may be waiting for its input to "
            "begin. The request stays, and is applied when the run goes on or is restarted. "
            f"To withdraw it, delete {request}."
        )
    answer = json.loads(request.with_suffix(ANSWER).read_bytes())
    request.with_suffix(ANSWER).unlink()
    if answer.get("refused"):
        raise InputError(*answer["lines"])
    return list(answer["lines"])


def _wait_for(request: Path, deadline: float) -> bool:
    """Wait for the run to answer, or answer in its place as soon as none holds the lock."""
    while request.exists():
        with contextlib.suppress(filelock.Timeout), checkpoint.lock(request.parent):
            _serve_stopped(request.parent)
            break
        if monotonic() > deadline:
            return False
        sleep(POLL / 2)
    return True


def _serve_stopped(folder: Path) -> None:
    """Change the saved jobs. Each keeps its new events, which the next run hands over first."""
    state = checkpoint.read(folder)
    jobs = {key: from_tree(MonitorJob, tree) for key, tree in state.pop("jobs")}
    by, answered = state["options"]["by"], state["outputs"].get("requests")
    requests = Requests(folder, by, checkpoint.time_writer(state), answered)
    requests.glances = {key: job.glance() for key, job in jobs.items()}

    def accept_and_save(key: str) -> None:
        if key not in jobs:
            raise InputError("The run has had no row, so there is nothing to accept.")
        events = jobs[key].accept()
        requests.take(NO_ROWS, Outcome(None, {key: events}, {}, {key: jobs[key].glance()}))
        if events:
            state["outputs"]["requests"] = requests.position()
            state["accepted"] = [*state.get("accepted", ()), key]
            trees = [(name, functools.partial(to_tree, job)) for name, job in jobs.items()]
            model_file.write(
                folder / STATE_FILE, checkpoint.KIND, state | {"jobs": trees}, private=True
            )

    requests.serve(accept_and_save)


def _write(path: Path, message: dict[str, Any]) -> None:
    with replacing(path, private=True) as file:
        file.write(json.dumps(message).encode())
