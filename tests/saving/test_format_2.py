"""Files of format 2 open whole. Never write the files under saved/ again."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from streamsvm import load
from tests.saving.test_released_formats import AT, X, Y, invoke

V2 = Path(__file__).parent / "saved" / "v2"
HELD = json.loads((V2 / "held.json").read_text())
GRADES = np.array(["low", "fine", "high"])[np.digitize(Y, [-0.2, 0.2])]
EXACT = {
    "OnlineSVR": ("predict", [Y]),
    "OnlineSVR-quantile": ("predict", [Y]),
    "OnlineSVC": ("decision_function", [GRADES]),
    "OnlineOneClassSVM": ("decision_function", []),
    "ORLSSVDD": ("score_samples", []),
}


@pytest.mark.parametrize("name", EXACT)
def test_an_exact_model_keeps_its_rows_and_its_answers(name):
    model, (answer, labels) = load(V2 / f"{name}.npz"), EXACT[name]
    assert model.ids_.tolist() == HELD[name]["ids"]
    assert_allclose(model.X_, X[model.ids_], atol=1e-12)
    assert_allclose(getattr(model, answer)(X[100:104]), HELD[name]["outputs"], atol=1e-8)
    model.stream(*(column[60:90] for column in (X, *labels)))
    assert model.ids_[-1] == 89
    assert model.summary()["optimality violation"] < 1e-8


@pytest.mark.parametrize(("name", "unit"), [("Forecaster", 1), ("DirectionForecaster", 50)])
def test_a_forecaster_keeps_its_waiting_rows_and_goes_on_without_a_warm_up(name, unit):
    model, y = load(V2 / f"{name}.npz"), unit * (Y + 2)
    assert model.row_at(AT[55] + 1) == 55
    model.label(55, y[55])
    predicted = model.stream(X[60:160], y[60:160], AT[60:160])
    assert_array_equal(predicted.id, np.arange(60, 160))
    assert set(predicted.status) == {"ok"}
    assert np.abs(predicted.value - y[60:160]).mean() < np.abs(y[60:160] - y[58:158]).mean()


def test_a_monitor_keeps_its_events_and_goes_on_without_a_warm_up():
    model = load(V2 / "Monitor.npz")
    assert [[e.kind, e.start, e.end, e.open] for e in model.events] == HELD["Monitor"]
    verdict = model.observe({"flow": 40.0, "level": None, "mode": "run"}, AT[130])
    assert (verdict.id, verdict.alarm) == (130, True)


@pytest.mark.parametrize("name", ["monitor", "forecast"])
def test_a_run_resumes_with_its_files_and_pages_and_its_trained_models_start_another(
    tmp_path, monkeypatch, name
):
    shutil.unpack_archive(V2 / f"{name}.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    before, header = Path("out.csv").read_text(), Path("rows.csv").read_text().splitlines()[0]
    lines = "".join(
        f"2024-01-01T{t // 60:02}:{t % 60:02}:00,{'pq'[t % 2]},{X[t, 0]:.6f},{Y[t]:.6f}\n"
        for t in range(160, 400)
    )
    Path("new.csv").write_text(f"{header}\n{lines}")
    words = ["--by", "key", "--start-from", "trained.npz", *["--target", "y"] * (name != "monitor")]
    assert "warmup" not in invoke(name, "new.csv", *words)

    with Path("rows.csv").open("a") as source:
        source.write(lines)
    invoke(*Path("command.txt").read_text().split())
    assert Path("out.csv").read_text().startswith(before)
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [int(row["row"]) for row in rows] == list(range(1, 401))
    assert "warmup" not in {row["status"] for row in rows[160:]}
    if name == "monitor":
        assert '"title":"a"' in Path("report-p.html").read_text()  # an early event's readings
