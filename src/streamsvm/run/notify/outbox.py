"""Delivery: a thread for each receiver, so that none delays the run or another."""

import contextlib
import logging
import threading
from collections.abc import Sequence
from time import monotonic, sleep

from streamsvm.run.notify.message import Message, summary
from streamsvm.run.notify.receiver import Receiver
from streamsvm.run.notify.store import Store

FIRST_RETRY, LONGEST_RETRY = 1.0, 60.0
"""Seconds before the next try, which double with each failure."""

FLOOD = 10
"""More messages than this, waiting together, go as one summary."""

ALLOWANCE, REFILL = 30, 30.0
"""A receiver may get so many messages at once, and earns one more in so many seconds."""

TICK, PARTING = 0.1, 3.0
"""Seconds between looks at a queue, and that the end of a run waits for its messages."""

_log = logging.getLogger("streamsvm")


class Courier:
    """Takes one receiver's messages from the store, in order.

    Attributes
    ----------
    posted : bool
        Whether its queue may hold any.
    sent : int
        Those that have arrived, alone or in a summary.
    """

    def __init__(self, receiver: Receiver, store: Store) -> None:
        self._receiver, self._store = receiver, store
        self.address, self.posted, self.sent = receiver.fingerprint(store.salt), True, 0
        self._allowance, self._counted = float(ALLOWANCE), monotonic()
        self._retry = self._due = 0.0

    def attend(self, hurry: bool = False) -> None:
        """Make a try if one is due. In a `hurry` one always is, and it sends all that waits."""
        now = monotonic()
        earned, self._counted = (now - self._counted) / REFILL, now
        self._allowance = min(ALLOWANCE, self._allowance + earned)
        if not self.posted or (not hurry and (now < self._due or self._allowance < 1)):
            return
        self.posted = False  # before the look, so that a message posted during it is not missed
        queue, dropped = self._store.queue(self.address)
        if not queue:
            return
        self.posted, places = True, list(queue)
        if dropped or len(queue) > (1 if hurry else min(FLOOD, self._allowance)):
            message = summary(list(queue.values()), dropped)
        else:
            message, places = queue[places[0]], places[:1]
        if self._receiver.send(message):
            self._store.remove(self.address, places[-1], dropped)
            self.sent, self._allowance = self.sent + len(places), self._allowance - 1
            if self._retry:
                _log.error(f"{self._receiver.name} takes messages again.")
            self._retry = 0.0
        else:
            if not self._retry:
                _log.error(f"{self._receiver.name} did not take a message; it will be retried.")
            self._retry = min(max(2 * self._retry, FIRST_RETRY), LONGEST_RETRY)
        self._due = monotonic() + self._retry

    def hasten(self) -> None:
        """Try again without waiting out the back-off."""
        self._due = 0.0


class Outbox:
    """Sends what is posted, and what an earlier run left in `folder`, until it is closed."""

    def __init__(self, receivers: Sequence[Receiver], folder: str | None) -> None:
        self.store, self._closing = Store(folder), threading.Event()
        self._couriers = [Courier(receiver, self.store) for receiver in receivers]
        if lost := self.store.address_to([courier.address for courier in self._couriers]):
            _log.error(f"Unsent messages given up, as their receiver is no longer named: {lost:,}.")
        self.unsent = self.store.unsent()
        self._threads = [
            threading.Thread(target=self._serve, args=[courier], daemon=True)
            for courier in self._couriers
        ]
        for thread in self._threads:
            thread.start()

    @property
    def sent(self) -> int:
        """The messages that have arrived in this run, counted for each receiver."""
        return sum(courier.sent for courier in self._couriers)

    def post(self, messages: Sequence[Message]) -> None:
        """Keep messages durably, to be sent to every receiver."""
        if messages:
            self.store.add(messages)
            self.unsent = self.store.unsent()
            for courier in self._couriers:
                courier.posted = True

    def close(self) -> None:
        """Wait a little for what is unsent, and say what becomes of the rest."""
        self._closing.set()
        deadline = monotonic() + PARTING
        for thread in self._threads:
            thread.join(max(deadline - monotonic(), 0))
        with contextlib.closing(self.store):
            self.unsent = self.store.unsent()
        if self.unsent:
            kept = "The next run with this --state and --notify sends them."
            fate = kept if self.store.path else "They are lost; --state would keep them."
            _log.error(f"Messages not sent: {self.unsent:,}. {fate}")

    def _serve(self, courier: Courier) -> None:
        while not self._closing.wait(TICK):
            self._attend(courier)
        courier.hasten()
        last_call = monotonic() + PARTING / 3
        while courier.posted and monotonic() < last_call:
            self._attend(courier)
            sleep(TICK / 10)
        self._attend(courier, hurry=True)

    def _attend(self, courier: Courier, hurry: bool = False) -> None:
        before = courier.sent
        try:
            courier.attend(hurry)
            if courier.sent > before:
                self.unsent = self.store.unsent()
        except OSError as error:  # the disk may recover; or the run has closed the store and gone
            courier.posted = True
            if not self._closing.is_set():
                _log.warning(str(error))
                self._closing.wait(LONGEST_RETRY)
