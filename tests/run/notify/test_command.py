"""--notify, with real receivers."""

import contextlib
import os
from subprocess import DEVNULL, PIPE

import numpy as np
import pytest

from streamsvm.run.notify.message import Message
from streamsvm.run.notify.receiver import Receiver
from tests.run.commands import ended, start, until
from tests.run.notify.servers import SECRET, Broker, Webhook, running

HEADER, ASSET = "time,asset,flow,pressure\n", "<b>pump</b> *3* :smile:"
RARE = "--false-alarm-rate", "0.0001"


def lines(count, *faults):
    """Return rows in which the flow is high for 30 rows from each of `faults`."""
    values = np.random.default_rng(0).uniform(size=(count, 2)).round(4)
    for first in faults:
        values[first : first + 30, 0] += 50
    times = np.datetime64("2024-01-01T00:00:00") + np.arange(count) * np.timedelta64(10, "s")
    return [f"{t},{ASSET},{a},{b}\n" for t, (a, b) in zip(times, values, strict=True)]


def states(bodies):
    """Return each message's state and id, without repeats."""
    return list(dict.fromkeys(tuple(body.split()[:2]) for body in bodies))


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setattr("socket.has_ipv6", False)  # or importing urllib3 would try to bind ::1
    with Webhook() as server:
        yield server


def test_a_file_tells_what_is_open_and_a_rerun_what_is_new(run, hook, tmp_path):
    rows, path = lines(1500, 500, 880, 1200), tmp_path / "plant.csv"
    words = "monitor", path, "--by", "asset", *RARE, "--state", tmp_path / "state"
    for count in 900, 900, 1500, 1500:
        path.write_text("".join([HEADER, *rows[:count]]))
        run(*words, "--notify", hook.url)
    opened, cleared, over = hook.bodies
    name = opened.split()[1]
    place = f"{name} {ASSET} in plant.csv: flow"
    assert opened.startswith(f"OPEN {place} has been high since 2024-01-01T02:26:40")
    assert cleared.startswith(f"CLEARED {place} was high from 2024-01-01T02:26:40")
    assert over.startswith("OVER") and "2024-01-01T03:20:00" in over and name not in over
    assert hook.posts[0]["title"] == "streamsvm open: b pump b 3 smile"
    run(*words)


def test_an_accept_while_stopped_is_told_by_the_next_run(run, hook, tmp_path):
    (path := tmp_path / "plant.csv").write_text("".join([HEADER, *lines(900, 880)]))
    words = "monitor", path, *RARE, "--state", tmp_path / "state", "--notify", hook.url
    run(*words)
    run("accept", tmp_path / "state")
    run(*words)
    opened, cleared = hook.bodies
    assert cleared.split()[:2] == ["CLEARED", opened.split()[1]]
    assert cleared.endswith("accepted as normal.")
    assert os.name != "posix" or (tmp_path / "state/messages.sqlite").stat().st_mode & 0o077 == 0


def test_inspect_accept_and_messages_give_the_same_time(run, hook, tmp_path):
    rows, state = [row.replace(",", "+02:00,", 1) for row in lines(900, 880)], tmp_path / "state"
    (path := tmp_path / "plant.csv").write_text("".join([HEADER, *rows]))
    run("monitor", path, *RARE, "--state", state, "--notify", hook.url)
    for text in *hook.bodies, run("inspect", state).stdout, run("accept", state).stdout:
        assert "2024-01-01T02:26:40+02:00" in text


def test_a_url_that_is_given_twice_gets_each_message_once(run, hook, tmp_path):
    (path := tmp_path / "plant.csv").write_text("".join([HEADER, *lines(900, 880)]))
    assert run("monitor", path, *RARE, *["--notify", hook.url] * 2).exit_code == 0
    assert len(hook.bodies) == 1


def test_a_name_is_neither_markup_nor_a_mention(hook):
    message = Message("1", "open", "in", "<b>@all</b>\r\nBcc: x", "Text.")
    assert Receiver(f"{hook.url}?format=html", 1).send(message)
    assert Receiver(f"mmost://127.0.0.1:{hook.server_port}/token", 2).send(message)
    page, chat = hook.posts
    assert "&lt;b&gt;@all" in page["message"]
    assert page["title"] == "streamsvm open: b all b Bcc x"
    assert "@all" not in chat["text"] and "@\N{ZERO WIDTH SPACE}all" in chat["text"]


def test_history_in_a_pipe_tells_only_what_is_open(hook):
    process = start("monitor", "-", *RARE, "--notify", hook.url, stdin=PIPE, stdout=DEVNULL)
    process.stdin.write("".join([HEADER, *lines(9000, 500, 5000, 8980)]))
    ended(process)
    assert [body.split()[0] for body in hook.bodies] == ["OPEN"]


def test_a_receiver_that_hangs_holds_up_nothing_and_its_successor_inherits(hook, tmp_path):
    (path := tmp_path / "plant.csv").write_text("".join([HEADER, *lines(900, 880)]))
    words = "monitor", path, *RARE, "--state", tmp_path / "state", "--out", tmp_path / "out.csv"
    with Webhook() as hung:
        hung.awake.clear()
        urls = {"STREAMSVM_NOTIFY": f"{hung.url}?rto=1000 {hook.url}"}
        said = ended(start(*words, env=os.environ | urls))
    assert "Messages not sent: 1. The next run" in said
    assert len(hook.bodies) == 1
    with Webhook() as mended:
        said += ended(start(*words, "--notify", hook.url, "--notify", mended.url))
    assert mended.bodies == hook.bodies
    assert SECRET not in said
    assert not any(SECRET.encode() in file.read_bytes() for file in (tmp_path / "state").iterdir())


@pytest.mark.parametrize(
    ("urls", "remedy"),
    [
        ([f"nosuch://me:{SECRET}@127.0.0.1"], "Write json://"),
        ([f"mqtt://me:{SECRET}@127.0.0.1"], "mqtt://HOST/TOPIC"),
        ([f"json://[{SECRET}"], "Write json://"),
        ([SECRET], "Write json://"),
        (["json://127.0.0.1", f"json://me:{SECRET}@127.0.0.1"], "extra argument"),
    ],
)
def test_a_bad_url_is_refused_before_anything_is_read_and_not_shown(urls, remedy, tmp_path):
    process = start("monitor", "-", "--state", tmp_path / "state", "--notify", *urls, stdin=DEVNULL)
    said = ended(process, 2)
    assert remedy in said and SECRET not in said
    assert not (tmp_path / "state").exists()


def test_no_message_is_lost_to_receivers_that_are_down_and_a_kill(hook, tmp_path):
    (tmp_path / "in").mkdir()
    source, target, rows = Broker(tmp_path / "in"), Broker(tmp_path), lines(1200, 500, 880)
    out, heard, hook.up = tmp_path / "alarms.csv", tmp_path / "heard", False
    mqtt = f"mqtt://127.0.0.1:{target.port}/plant/alarms"

    @contextlib.contextmanager
    def service():
        subscribe = [*source.client("mosquitto_sub", "plant/rows"), "-c", "-i", "streamsvm"]
        recipe = "sh", "-c", f'echo {HEADER.strip()}; exec "$@"', "sh", *subscribe
        words = "monitor", "-", "--by", "asset", *RARE, "--state", tmp_path / "state", "--out", out
        urls = "--notify", hook.url, "--notify", mqtt
        with (
            running(*recipe, stdout=PIPE) as feed,
            start(*words, *urls, "--save-every", "0", stdin=feed.stdout) as process,
        ):
            try:
                yield process
            finally:
                process.kill()

    def answer(first, last):
        source.publish("plant/rows", rows[first:last])
        until(lambda: out.exists() and rows[last - 1][:19] in out.read_text())

    with source.up():
        with service():
            source.wait_for("plant/rows")
            answer(0, 520)
            until(lambda: hook.refused)
            for first, last in (520, 700), (700, 900), (900, 901):
                answer(first, last)
        listen = target.client("mosquitto_sub", "plant/alarms")
        with target.up(), heard.open("w") as file, running(*listen, stdout=file):
            target.wait_for("plant/alarms")
            with service() as process:
                until(lambda refused=hook.refused: hook.refused > refused)
                hook.up = True
                until(lambda: len(hook.bodies) >= 3)  # before any row has come
                answer(901, 1200)
                until(
                    lambda: (
                        len(states(hook.bodies)) == 4 and heard.read_text().count("\nCLEARED") >= 2
                    )
                )
                process.terminate()
                said = ended(process)
    first, second = dict.fromkeys(name for _, name in states(hook.bodies))
    expected = [("OPEN", first), ("CLEARED", first), ("OPEN", second), ("CLEARED", second)]
    assert states(hook.bodies) == expected == states(heard.read_text().splitlines()[1::2])
    assert "not sent" not in said and SECRET not in said
