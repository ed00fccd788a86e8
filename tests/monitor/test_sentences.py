import pytest

from streamsvm.monitor.events import Event
from streamsvm.monitor.sentences import duration, sentence

NOON, FLOW = 1_704_110_400.0, [("flow", 0.7), ("head", 0.3)]


@pytest.mark.parametrize(
    ("event", "words"),
    [
        (
            Event("alarm", 5, 9, NOON, NOON + 108_000, sensors=FLOW, reading=80.0, expected=100.0),
            "flow was low from 2024-01-01 12:00:00 for 1 d 6 h: at worst it read 80, "
            "expected 100; also involved: head.",
        ),
        (
            Event("missing", 1000, 1040, sensors=FLOW[:1], open=True),
            "flow has given no reading since row 1,000, 41 rows so far.",
        ),
        (
            Event("outage", 3, 3, NOON, NOON + 7200),
            "No rows came from 2024-01-01 12:00:00 for 2 h.",
        ),
        (
            Event("accepted", 7, 7, sensors=FLOW[:1]),
            "The operator accepted the change in flow as normal at row 7.",
        ),
    ],
)
def test_an_event_reads_as_a_line_of_a_shift_log(event, words):
    assert sentence(event) == words


def test_a_duration_has_its_two_largest_units():
    spans = [0.25, 59, 3600, 3725, 86_460]
    assert list(map(duration, spans)) == ["0.25 s", "59 s", "1 h", "1 h 2 min", "1 d"]
