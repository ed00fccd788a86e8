import re
from io import StringIO

import numpy as np
import pandas as pd
import pytest

from streamsvm import Monitor, run_by

COUNT, FAULT = 1500, 1400


def plant():
    """A flow that follows a grade and a load, and once reads as it would under another grade."""
    rng = np.random.default_rng(0)
    grade, load = rng.integers(3, size=COUNT), rng.normal(size=COUNT)
    flow = 100 + 10 * grade + load + rng.normal(0, 0.2, COUNT)
    flow[FAULT] += -10 if grade[FAULT] else 10
    names = np.array(["A", "none", "1D2"])[grade]
    return pd.DataFrame({"grade": names, "flow": flow, "load": load}).round(3)


def monitored(run, table, *options):
    result = run("monitor", "-", *options, input=table.to_csv(index=False))
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(StringIO(result.stdout)), result.stderr


def test_context_of_text_and_numbers_explains_a_sensor_and_is_never_blamed(run):
    table = plant()
    rows, said = monitored(run, table, "--context", "grade,load", "--features", "flow")
    fault = rows.loc[FAULT]
    assert (fault.cause, fault.reading) == ("flow", table.flow[FAULT])
    assert abs(fault.reading - fault.expected) == pytest.approx(10, abs=1)
    assert set(rows.cause.dropna()) == {"flow"}
    assert rows.reading.notna().equals(rows.alarm == 1)
    assert re.search(rf"The worst first:\n  rows? {FAULT + 1:,}.*: flow read ", said)


def test_the_command_stream_observe_and_run_by_agree_on_text(run):
    table, context = plant()[["flow", "grade", "load"]], ["grade", "load"]
    whole = Monitor(context=context).stream(table)
    assert whole.contributions.shape == whole.expected.shape == table.shape
    monitor, scores = Monitor(context=context), []
    for row in table.to_dict("records"):
        monitor.peek(row | {"grade": "never taken"})
        scores.append(monitor.observe(row).score)
    np.testing.assert_array_equal(scores, whole.score)
    by = run_by(Monitor(context=context), table.assign(pump="p"), "pump", features=["flow"])
    np.testing.assert_array_equal(by.score, whole.score)
    rows, _ = monitored(run, table, "--context", "grade,load")
    np.testing.assert_allclose(rows.score, whole.score, rtol=1e-12)


def test_river_takes_text_as_context():
    river = pytest.importorskip("streamsvm.river", exc_type=ImportError)
    detector, rows = river.Monitor(context=["grade", "load"]), plant().to_dict("records")
    for row in rows[:FAULT]:
        detector.learn_one(row)
    score = detector.score_one(rows[FAULT])
    detector.learn_one(rows[FAULT])
    assert (detector.verdict.alarm, detector.verdict.score) == (True, score)


def test_a_run_with_context_resumes_and_insists_on_the_same(run, tmp_path):
    path, out, table = tmp_path / "in.csv", tmp_path / "out.csv", plant()
    words = ["monitor", path, "--state", tmp_path / "state", "--out", out]
    for count in 700, COUNT:
        table[:count].to_csv(path, index=False)
        assert run(*words, "--context", "grade").exit_code == 0
    assert out.read_text() == run("monitor", path, "--context", "grade").stdout
    assert "made with --context grade, not with --context load" in (
        run(*words, "--context", "load").stderr
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--context", "flow,load"], "left to monitor. Those of --context never alarm"),
        (["--context", "grade", "--by", "grade"], "leave it out of --context"),
        (["--context", "speed"], "speed"),
    ],
)
def test_context_that_cannot_work_is_refused(words, message, run):
    result = run("monitor", "-", *words, input=plant().to_csv(index=False))
    assert result.exit_code == 2
    assert message in result.stderr
