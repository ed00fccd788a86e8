"""The listener that decides what to tell, and when."""

from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from time import monotonic
from typing import Any

from streamsvm.monitor.events import MOST_EVENTS, Event
from streamsvm.monitor.sentences import When, duration, identity, sentence
from streamsvm.run.fleet import Batch, Ending, Outcome
from streamsvm.run.notify.flapping import Spell
from streamsvm.run.notify.message import CLEARED, OPEN, OVER, Message, short_id
from streamsvm.run.notify.outbox import Outbox
from streamsvm.run.notify.pace import Backlog, Silences
from streamsvm.run.runner import Listener

RECENT_SECONDS, RECENT_ROWS = 3600.0, 100
"""An event in a restarted service's backlog is long over after this time, or else these rows."""

SILENCE = "silence"
LOOK = 1.0
"""Seconds between looks for silence, each of which goes through all keys."""


class Announcer(Listener):
    """Posts a message when an event opens or clears, and when a live input is silent or back.

    While it catches up, it tells only of the end of events that it has announced. Its position is
    not saved with the models: the outbox's store, which is always up to date, says what was told.

    Parameters
    ----------
    file : str
        The input, or "-".
    live, piped : bool
        Whether rows arrive as they are written; and whether those that a kill took are lost.
    when : callable
        Writes a time as the input does.
    stopped : callable
        Says whether the run was told to stop.
    """

    def __init__(
        self,
        outbox: Outbox,
        file: str,
        live: bool,
        piped: bool,
        when: When,
        stopped: Callable[[], bool],
    ) -> None:
        self._outbox, self._store, self._live, self._stopped = outbox, outbox.store, live, stopped
        self._source = "standard input" if file == "-" else Path(file).name
        self._origin = self._store.salt if piped or self._store.path else str(Path(file).resolve())
        self._when, self._piped, told = when, piped, self._store.told()
        self._open = {message.id: message for message in told if message.state == OPEN}
        self._replayed = {message.id for message in told if message.state != OPEN and not piped}
        self._lasting: dict[str, dict[str, Event]] = {}
        self._rows: dict[str, int] = {}
        self._newest = 0.0
        self._missed: deque[tuple[str, Event]] = deque(maxlen=MOST_EVENTS)
        self._spells: dict[tuple[str, str], Spell] = {}
        self._backlog: Backlog | None = None
        self._silences: Silences | None = None
        self._resumed, self._looked, self._posts = False, 0.0, list[Message]()

    def begin(self, glances: Mapping[str, Any]) -> None:
        """Start to catch up. A run that was stopped in its first history is still in it."""
        self._resumed = bool(glances) and not self._store.noted("in history")
        self._store.note("in history", not self._resumed)
        for key, glance in glances.items():
            self._follow(key, glance, [])

    def take(self, batch: Batch, outcome: Outcome) -> None:
        """Tell of what opened and ended in a batch."""
        if batch.rows.at is not None and batch.keys:
            self._newest = max(self._newest, float(batch.rows.at[-1]))
        for key, glance in outcome.glances.items():
            self._follow(key, glance, outcome.events.get(key, []))
        if batch.keys:
            self._arrived(batch, list(outcome.glances))
        self._post()

    def pause(self, saved: bool) -> None:
        """Notice the end of a live input's backlog, and after it any silence."""
        if self._piped and not self._backlog:  # it begins with the first row, however late
            return
        now = monotonic()
        if self._silences is None:
            self._backlog = self._backlog or Backlog(now)
            if self._live and self._backlog.over(now) and not self._stopped():
                self._catch_up()
        elif now - self._looked >= LOOK:
            self._looked = now
            for key, wait in self._silences.waits(now).items():
                self._tell_of_silence(key or "", wait)
            self._end_spells(now)
        self._post()

    def finish(self, endings: Mapping[str, Ending]) -> None:
        """Tell what is open at the end of the input, if that was reached while catching up."""
        if self._silences is None and not self._stopped():
            self._catch_up()
            self._post()

    def _follow(self, key: str, glance: Any, ended: list[Event]) -> None:
        before = self._lasting.get(key, {})
        lasting = self._lasting[key] = {self._id(key, event): event for event in glance.open}
        self._rows[key], accepted = glance.rows, any(event.kind == "accepted" for event in ended)
        for event in ended:
            before.pop(name := self._id(key, event), None)
            if name in self._open:
                note = " It was accepted as normal." * (accepted and event.kind == "alarm")
                self._tell_of(key, event, CLEARED, note)
            elif event.kind in ("alarm", "missing") or (event.kind == "outage" and not self._live):
                if self._silences or (self._resumed and not self._live):
                    self._tell_of(key, event, OVER)
                elif self._resumed:
                    self._missed.append((key, event))
        for name in before:
            if name not in lasting and name in self._open:
                self._withdraw(name, "It goes on as part of an earlier alarm of the same sensor.")
        if self._silences:
            self._announce(key)

    def _announce(self, key: str) -> None:
        for name, event in self._lasting[key].items():
            if name not in self._open:
                self._tell_of(key, event, OPEN)

    def _catch_up(self) -> None:
        for name, message in list(self._open.items()):
            if message.kind != SILENCE and name not in self._lasting.get(message.key, {}):
                self._withdraw(name, "The run was restarted, and no longer has it open.")
        for key, event in self._missed:
            recent = self._rows[key] - event.end <= RECENT_ROWS
            if event.end_time is not None:
                recent = self._newest - event.end_time <= RECENT_SECONDS
            if recent:
                self._tell_of(key, event, OVER)
        for key in self._lasting:
            self._announce(key)
        self._post()
        self._store.note("in history", False)
        self._silences = Silences(list(self._lasting), monotonic())

    def _arrived(self, batch: Batch, keys: list[str]) -> None:
        now = monotonic()
        if self._silences:
            self._silences.arrive(keys, now)
        else:
            self._backlog = self._backlog or Backlog(now)
            self._backlog.note(batch.rows, now)
        heard = {"", *keys}
        for message in [m for m in self._open.values() if m.kind == SILENCE and m.key in heard]:
            self._tell(message._replace(state=CLEARED, text="Rows are coming again."))

    def _tell_of_silence(self, key: str, wait: float) -> None:
        rows = self._rows.get(key) or sum(self._rows.values())
        if (name := short_id(self._origin, key, SILENCE, rows)) not in self._open:
            text = f"No rows have come for {duration(wait)}."
            self._tell(Message(name, OPEN, self._source, key, text, SILENCE))

    def _flaps(self, key: str, event: Event, name: str) -> bool:
        sensor = str(event.sensors[0][0])
        spell = self._spells.setdefault((key, sensor), Spell(short_id(name, "flapping")))
        if (hidden := spell.hides(event, monotonic())) and spell.id not in self._open:
            text = f"{sensor} is flapping. Until it settles, only lasting or worse events are told."
            self._tell(Message(spell.id, OPEN, self._source, key, text, "flapping"))
        return hidden

    def _end_spells(self, now: float) -> None:
        for (key, sensor), spell in list(self._spells.items()):
            if spell.settled(now):
                del self._spells[key, sensor]
                if message := self._open.get(spell.id):
                    text = f"{sensor} has stopped flapping, after {spell.count:,} events."
                    self._tell(message._replace(state=CLEARED, text=text))

    def _id(self, key: str, event: Event) -> str:
        return short_id(self._origin, key, identity(event), event.start_time)

    def _tell_of(self, key: str, event: Event, state: str, note: str = "") -> None:
        if (name := self._id(key, event)) in self._replayed:
            return
        if state != CLEARED and self._silences and self._flaps(key, event, name):
            return
        text = sentence(event, self._when, "its row" if key else "row") + note
        self._tell(Message(name, state, self._source, key, text, event.kind, event.severity))

    def _withdraw(self, name: str, reason: str) -> None:
        message = self._open[name]
        self._tell(message._replace(state=CLEARED, text=f"{reason} It was: {message.text}"))

    def _tell(self, message: Message) -> None:
        self._posts.append(message)
        if message.state == OPEN:
            self._open[message.id] = message
        else:
            self._open.pop(message.id, None)

    def _post(self) -> None:
        if self._posts:
            self._outbox.post(self._posts)
            self._posts = []
