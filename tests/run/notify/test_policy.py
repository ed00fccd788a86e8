"""What is told, and when, by a clock that the tests set."""

from types import SimpleNamespace

import numpy as np
import pytest

from streamsvm.monitor.events import Event
from streamsvm.rows import Rows
from streamsvm.run.fleet import Batch, Outcome
from streamsvm.run.notify import announcer, outbox, store
from streamsvm.run.notify.message import Message


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    for module in announcer, outbox:
        monkeypatch.setattr(module, "monotonic", lambda: clock.now)
    return clock


def alarm(start, open=False, severity=5.0):
    return Event("alarm", start, start + 1, sensors=[("flow", 1.0)], severity=severity, open=open)


def glance(rows, lasting=()):
    return SimpleNamespace(rows=rows, open=list(lasting))


class Service:
    """An announcer on a live input; `told` is what it has posted."""

    def __init__(self, clock, kept=None, saved=None, piped=True):
        self.clock, self.told, self.rows = clock, [], 0
        self.store = kept or store.Store(None)
        self.listener = announcer.Announcer(self, "-", True, piped, None, lambda: False)
        self.listener.begin(saved or {})

    def post(self, messages):
        self.store.add(messages)
        self.told += messages

    def feed(self, keys=("",), lasting=(), ended=(), rows=1):
        self.rows += rows
        batch = Batch(Rows(np.zeros((rows, 2)), None, None), [keys[0]] * rows, [], {})
        glances = {key: glance(self.rows, lasting) for key in keys}
        self.listener.take(batch, Outcome(None, dict.fromkeys(keys, ended), {}, glances))
        self.listener.pause(False)

    def wait(self, seconds):
        for _ in range(seconds):
            self.clock.now += 1
            self.listener.pause(False)

    def steady(self, count, seconds=1, **options):
        for _ in range(count):
            self.feed(**options)
            self.wait(seconds)
        return self

    @property
    def states(self):
        return [message.state for message in self.told]


def test_an_event_opens_once_and_says_that_it_was_accepted(clock):
    service = Service(clock).steady(3).steady(5, lasting=[alarm(4, open=True)])
    service.feed(ended=[alarm(4), Event("accepted", 8, 8)], rows=0)
    opened, cleared = service.told
    assert (opened.id, opened.state, cleared.state) == (cleared.id, "open", "cleared")
    assert cleared.text.endswith("accepted as normal.")


def test_an_alarm_that_is_merged_into_an_earlier_one_is_cleared(clock):
    service = Service(clock).steady(3, lasting=[alarm(1, True), alarm(2, True)])
    service.feed(lasting=[alarm(1, True)])
    assert service.states == ["open", "open", "cleared"]
    assert service.told[1].id == service.told[2].id


def test_a_long_backlog_tells_only_what_is_open_at_its_end(clock):
    service = Service(clock)
    for start in range(100):
        clock.now += 1
        service.feed(lasting=[alarm(start + 1, True)], ended=[alarm(start)], rows=4096)
    service.wait(1)
    assert service.states == ["open"]
    assert "row 100" in service.told[0].text


@pytest.mark.parametrize("silent", [0, 30])
def test_a_restart_tells_of_recent_events_only(clock, silent):
    service = Service(clock, saved={"": glance(0)})
    service.wait(silent)
    service.feed(ended=[alarm(10), alarm(4050)], rows=4096)
    service.wait(1)
    assert service.states == ["over"]
    assert "row 4,050" in service.told[0].text


def test_an_event_that_a_kill_took_from_the_model_is_cleared(clock):
    first = Service(clock).steady(3, lasting=[alarm(2, True)])
    second = Service(clock, first.store, {"": glance(1)}).steady(2)
    assert [(m.state, m.id) for m in second.told] == [("cleared", first.told[0].id)]


def test_a_replay_repeats_nothing(clock):
    def play(service):
        service.feed(ended=[alarm(2)], lasting=[alarm(5, True)])
        service.wait(2)
        return service

    first = play(Service(clock, piped=False).steady(2))
    second = play(Service(clock, first.store, {"": glance(1)}, piped=False))
    assert (first.states, second.states) == (["over", "open"], [])


def test_a_flapping_sensor_is_told_of_once_but_hides_no_real_fault(clock):
    service = Service(clock).steady(2)
    for start in range(200):
        service.steady(5, lasting=[alarm(start, True)]).steady(1, ended=[alarm(start)])
    assert service.states == ["open", "cleared"] * 3 + ["open"]
    service.steady(1, ended=[alarm(300, severity=50)]).steady(62, lasting=[alarm(400, True)])
    service.steady(1, ended=[alarm(400)]).steady(600)
    assert service.states[7:] == ["over", "open", "cleared", "cleared"]
    assert service.told[-1].text == "flow has stopped flapping, after 202 events."


def test_a_dead_fleet_is_one_silence_and_an_outage_does_not_become_routine(clock):
    service = Service(clock)
    for _ in range(2):
        service.steady(2000, keys=["a", "b"]).wait(20)
        assert service.states[-1] == "open"
        service.wait(200)
        service.steady(2, keys=["a"])
    assert service.states == ["open", "cleared"] * 2
    assert [message.key for message in service.told] == [""] * 4
    assert len({message.id for message in service.told}) == 2


def test_one_silent_asset_is_named(clock):
    service = Service(clock).steady(60, keys=["a", "b"]).steady(60, keys=["a"])
    service.feed(keys=["b"])
    assert [(m.state, m.key) for m in service.told] == [("open", "b"), ("cleared", "b")]


def test_the_pauses_between_bursts_are_no_silence(clock):
    service = Service(clock)
    for _ in range(20):
        service.steady(50, seconds=0).wait(300)
    assert not service.told
    service.wait(700)
    assert service.states == ["open"]


class Inbox:
    """A receiver, with its courier."""

    name = "Inbox"

    def __init__(self):
        self.up, self.tries, self.store = True, [], store.Store(None)
        self.courier = outbox.Courier(self, self.store)
        self.store.address_to([self.courier.address])

    def fingerprint(self, salt):
        return "inbox"

    def send(self, message):
        self.tries.append(message)
        return self.up

    def post(self, *numbers):
        self.store.add([Message(f"e{n}", "open", "in", "", "Text.", severity=n) for n in numbers])
        self.courier.posted = True


def test_tries_back_off_and_keep_their_order(clock):
    inbox, times = Inbox(), []
    inbox.post(1, 2)
    for clock.now in range(200):
        inbox.up = clock.now > 150
        inbox.courier.attend()
        times += [clock.now] * (len(inbox.tries) - len(times))
    assert times == [0, 1, 3, 7, 15, 31, 63, 123, 183, 184]
    assert [message.id for message in inbox.tries] == ["e1"] * 9 + ["e2"]
    assert (inbox.courier.sent, inbox.store.unsent()) == (2, 0)


def test_a_flood_is_one_summary_of_a_bounded_queue(clock, monkeypatch):
    monkeypatch.setattr(store, "MOST", 2000)
    inbox = Inbox()
    inbox.post(*range(2005))
    inbox.courier.attend()
    inbox.courier.attend()
    [summary] = inbox.tries
    counts, worst, *_, ids = summary.text.splitlines()
    assert "open: 2,000" in counts and "5 older" in counts and worst.startswith("OPEN e2004")
    assert ids.split()[2:] == [f"e{n}" for n in range(5, 2005)]


def test_a_steady_stream_of_messages_is_rationed_and_none_is_lost(clock):
    inbox = Inbox()
    for clock.now in range(600):
        inbox.post(clock.now)
        inbox.courier.attend()
    inbox.courier.attend(hurry=True)
    assert len(inbox.tries) <= outbox.ALLOWANCE + 600 / outbox.REFILL + 1
    told = {word for message in inbox.tries for word in message.body().split()}
    assert told >= {f"e{n}" for n in range(600)}


def test_a_damaged_store_is_named_with_the_remedy(tmp_path):
    (tmp_path / store.FILE).write_text("not a database" * 100)
    with pytest.raises(OSError, match=r"messages\.sqlite.*delete it"):
        store.Store(tmp_path)
