"""Which members rest, and how the costly ones keep up with their windows."""

import numpy as np
import pytest

from streamsvm import Forecaster, load
from streamsvm.forecast import blend, pacing
from tests.samples import assert_same


def curved(rows):
    """Return inputs, and a label that needs many Support rows."""
    inputs = np.random.default_rng(0).normal(size=(rows, 5))
    return inputs, np.sin(2 * inputs[:, 0]) * inputs[:, 1] + np.cos(inputs[:, 2:].sum(axis=1))


def rows_of_the_long_member(model, inputs, y):
    """Return the ids that it holds after each row."""
    for x, label in zip(inputs, y, strict=True):
        model.label(model.predict_one(x).id, label)
        yield np.sort(model._engine.pool[0].solver.ids)


def test_a_resting_member_is_recalled_when_the_plant_changes():
    rng, model = np.random.default_rng(0), Forecaster(lags=0)
    inputs = rng.normal(size=(900, 3))
    y = np.sin(2 * inputs[:, 0]) * inputs[:, 1] + 0.05 * rng.normal(size=900)
    model.stream(inputs[:800], y[:800])
    assert "rbf 0.2/d, 100 rows" not in model.summary()["members"]
    model.stream(inputs[800:], 0.5 * inputs[800:, 2])
    assert model.summary()["members"]["rbf 0.2/d, 100 rows"] > 0.9


def test_a_costly_member_learns_in_batches_until_the_newest_rows_matter():
    (inputs, y), model = curved(1000), Forecaster(lags=0)
    y[900:] = 5 + inputs[900:, 2]
    lacking = []
    for row in range(1000):
        model.stream(inputs[row : row + 1], y[row : row + 1])
        if row >= 600 and (long := model._engine.pool[0]):
            lacking.append(row + 1 - len(long.solver))
    assert 40 < max(lacking) <= 0.08 * 900 + 50
    assert model.summary()["members"]["rbf 0.2/d, 100 rows"] > 0


def test_a_member_that_waits_for_batches_learns_late_labels_of_rows_older_than_its_own():
    (inputs, y), model = curved(1000), Forecaster(lags=0)
    model.stream(inputs[:400])
    model.stream(inputs[400:], y[400:])
    for row in range(400):
        model.label(row, y[row])
        assert 601 + row - len(model._engine.pool[0].solver) <= 0.08 * 1000 + 50


def test_a_full_window_of_a_steady_plant_is_exchanged_a_quarter_at_a_time():
    (inputs, y), model = curved(2000), Forecaster(lags=0)
    model.stream(inputs[:1100], y[:1100])
    held = list(rows_of_the_long_member(model, inputs[1100:], y[1100:]))
    assert {len(ids) for ids in held} == {1000}
    assert 250 < max(1100 + k - ids[-1] for k, ids in enumerate(held)) <= 300


def test_a_costly_member_forgets_in_batches_while_the_newest_rows_matter(monkeypatch):
    monkeypatch.setattr("streamsvm.forecast.pacing.COSTLY", 0)
    monkeypatch.setattr("streamsvm.forecast.blend.FAR_BEHIND", np.inf)
    monkeypatch.setattr("streamsvm.forecast.pacing.FAR_BEHIND", np.inf)
    monkeypatch.setattr("streamsvm.forecast.pacing.CLOSE", np.inf)
    (inputs, y), model = curved(900), Forecaster(lags=0, window=500)
    model.stream(inputs[:600], y[:600])
    held = list(rows_of_the_long_member(model, inputs[600:], y[600:]))
    assert {len(ids) for ids in held} == set(range(376, 501))
    for row, ids in enumerate(held, 600):
        assert ids.tolist() == list(range(row + 1 - len(ids), row + 1))
    assert model.summary()["optimality violation"] < 1e-8


def test_a_costly_member_keeps_its_oldest_rows_while_they_help(monkeypatch):
    monkeypatch.setattr(pacing, "WIDE", 0)
    (inputs, y), model = curved(900), Forecaster(lags=0, window=300)
    model.stream(inputs[:600], y[:600])
    held = list(rows_of_the_long_member(model, inputs[600:], y[600:]))
    assert model._engine.pool[0].solver.now.m > pacing.COSTLY
    assert np.mean([len(ids) for ids in held]) == 300


def test_a_forecaster_saved_between_batches_goes_on_bit_for_bit(monkeypatch, tmp_path):
    monkeypatch.setattr(pacing, "CLOSE", np.inf)
    monkeypatch.setattr(pacing, "WIDE", 0)
    (inputs, y), model = curved(700), Forecaster(window=300)
    model.stream(inputs[:420], y[:420])
    model.save(tmp_path / "m")
    assert_same(*(each.stream(inputs[420:], y[420:]) for each in (model, load(tmp_path / "m"))))


def test_one_fixed_svr_holds_exactly_its_window_however_costly(monkeypatch):
    monkeypatch.setattr("streamsvm.forecast.pacing.COSTLY", 0)
    (inputs, y), model = curved(300), Forecaster(lags=0, window=100, C=3)
    model.stream(inputs[:200], y[:200])
    for row, ids in enumerate(rows_of_the_long_member(model, inputs[200:], y[200:]), 200):
        assert ids.tolist() == list(range(row - 99, row + 1))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("upset", "both_work"), [(blend.UPSET, True), (np.inf, False)])
def test_seasonal_members_do_not_rest_while_all_err_more(monkeypatch, seed, upset, both_work):
    monkeypatch.setattr(blend, "UPSET", upset)
    rng, model = np.random.default_rng(seed), Forecaster()
    y = np.resize(rng.normal(size=24), 1224) + 0.1 * rng.normal(size=1224)
    y[1180:] = 3 * np.sin(np.arange(44) / 5) + 0.5 * rng.normal(size=44)
    model.stream(None, y, at=3600.0 * np.arange(1224))
    profiles = [name for name in model.summary()["members"] if "profile" in name]
    assert (len(profiles) == 2) == both_work
