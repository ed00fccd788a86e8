"""Labels as plants have them: late, out of order, rare, corrected and withdrawn."""

import copy

import numpy as np
import pytest

from streamsvm import Forecaster, load
from streamsvm.forecast.engine import MOST_MENDED
from tests.samples import assert_same, plant

X, Y = plant(900)


def test_late_shuffled_and_rare_labels_are_learned():
    rng, model = np.random.default_rng(0), Forecaster()
    y = np.sin(X[:, 0]) + 0.5 * X[:, 1]
    arrivals, errors = {}, []
    for t, row in enumerate(X):
        errors.append(abs(model.predict_one(row).value - y[t]))
        if t % 5 == 0:
            arrivals.setdefault(t + rng.integers(1, 30), []).append(t)
        for earlier in arrivals.pop(t, []):
            model.label(earlier, y[earlier])
    assert np.mean(errors[600:]) < 0.1 * y.std()


def test_waiting_rows_are_bounded_and_the_oldest_goes_first():
    model = Forecaster(max_waiting=10)
    model.stream(X[:50])
    assert model.summary()["rows"]["waiting"] == 10
    model.label(40, 1.0)
    for row_id in (39, 50, "40", True):
        with pytest.raises(KeyError, match="No row"):
            model.label(row_id, 1.0)


@pytest.mark.parametrize("revise", ["correct", "forget"])
@pytest.mark.parametrize("rows", [range(1), range(100, 140), range(395, 400)])
@pytest.mark.parametrize("horizon", [1, 3])
def test_a_revised_label_leaves_no_trace(tmp_path, revise, rows, horizon):
    results, in_place = [], revise == "correct" and len(rows) <= MOST_MENDED
    for wrong in (1234.5678, -20.987654 if in_place else -0.987654):
        y = Y[:400].copy()
        y[rows] = wrong
        model = Forecaster(lags=2, horizon=horizon, window=450)
        model.stream(X[:400], y)
        model.stream(X[400:401])
        if revise == "forget":
            assert model.forget(rows) == len(rows)
        for row in rows if revise == "correct" else ():
            model.label(row, Y[row])
        model.save(tmp_path / "m")
        results.append((model.stream(X[401:500], Y[401:500]), (tmp_path / "m").read_bytes()))
    assert_same(results[0][0], results[1][0])
    assert results[0][1] == results[1][1]
    assert np.isfinite(results[0][0].upper).all()


@pytest.mark.parametrize("row", [520, 640, 698])
@pytest.mark.parametrize("seasonal", [False, True])
def test_a_correction_in_place_reaches_every_row_of_every_member(row, seasonal):
    """The wrong label came after the last rebuild, so both have the same features and scales."""
    right = Y[:700] + 3 * seasonal * np.sin(2 * np.pi * np.arange(700) / 12)
    wrong = right + 0.7 * (np.arange(700) == row)
    corrected, never_wrong = (Forecaster(lags="auto" if seasonal else 3) for _ in range(2))
    corrected.stream(X[:700], wrong)
    never_wrong.stream(X[:700], right)
    engine = corrected._engine
    corrected.label(row, right[row])
    assert corrected._current() is engine
    assert bool(corrected.seasons) == seasonal
    pools = zip(engine.pool, never_wrong._engine.pool, strict=True)
    pairs = [(ours.solver, theirs.solver) for ours, theirs in pools if ours and theirs]
    assert pairs
    for ours, theirs in pairs:
        assert_same(ours.problem()[:5], theirs.problem()[:5])
        points = theirs.problem().X
        np.testing.assert_allclose(ours.predict(points), theirs.predict(points), atol=1e-6)


@pytest.mark.parametrize("first", ["forget", "far", "many"])
def test_a_save_between_revisions_changes_nothing(tmp_path, first):
    results = []
    for save in (False, True):
        model = Forecaster(lags=2)
        model.stream(X[:400], Y[:400])
        if first == "forget":
            model.forget(100)
        for row in {"forget": [], "far": [100], "many": range(MOST_MENDED + 1)}[first]:
            model.label(row, Y[row] + (20 if first == "far" else 0.5))
        if save:
            model.save(tmp_path / "m")
            model = load(tmp_path / "m")
        model.label(390, Y[390] + 1)
        results.append(model.stream(X[400:420], Y[400:420]))
    assert_same(*results)


def test_a_correction_reaches_a_member_that_awaits_its_batch(monkeypatch):
    monkeypatch.setattr("streamsvm.forecast.pacing.COSTLY", 0)
    monkeypatch.setattr("streamsvm.forecast.pacing.LONG", 0)
    model = Forecaster(lags=0, window=200)
    model.stream(X[:470], Y[:470])
    engine = model._engine
    before = engine.pool[0].solver.problem()
    row = before.ids[0]
    assert row < engine.window()[0]
    model.label(row, Y[row] + 1)
    assert model._current() is engine
    moved = engine.pool[0].solver.problem().y[0] - before.y[0]
    assert moved * engine.pool[0].unit == pytest.approx(1)


def test_a_label_finds_the_last_row_by_its_time_even_if_times_step_back():
    times = np.random.default_rng(0).normal(10.0 * np.arange(200), 15.0)
    model = Forecaster()
    model.stream(X[:200], at=times)
    for each in (model, copy.deepcopy(model)):
        for time in (*times, *(times + 1), times.min() - 1):
            assert each.row_at(time) == max(np.flatnonzero(times <= time), default=None)


def test_a_window_too_long_to_solve_is_cut_with_a_warning(caplog):
    model = Forecaster(window=100_000)
    model.stream(X[:20], Y[:20])
    assert "rbf 1/d, 10000 rows" in model.summary()["members"]
    assert "the newest 10,000 are used" in caplog.text


def test_every_label_of_a_window_that_was_cut_can_be_revised(monkeypatch):
    monkeypatch.setattr("streamsvm.forecast.settings.MOST_LEARNED", 50)
    monkeypatch.setattr("streamsvm.forecast.forecaster.KEPT_LABELS", 100)
    model = Forecaster(lags=2, window=600)
    model.stream(X[:700], Y[:700])
    model.label(100, Y[100] + 1)
    assert model.forget(101) == 1
    assert model.summary()["rows"]["learned"] == 50


def test_correcting_a_young_model_gives_the_one_that_never_erred():
    y = Y[:200].copy()
    y[150] += 9
    corrected = Forecaster()
    corrected.stream(X[:200], y)
    corrected.label(150, Y[150])
    right = Forecaster().stream(X[:300], Y[:300])
    assert_same(corrected.stream(X[200:300], Y[200:300]), [part[200:] for part in right])


def test_a_miscalibrated_stretch_is_forgotten_by_time():
    times = np.datetime64("2024-03-01") + np.arange(500) * np.timedelta64(1, "h")
    y = Y[:500] + 4 * (np.arange(500) >= 384)
    model = Forecaster()
    model.stream(X[:500], y, at=times)
    assert model.forget(between=("2024-03-17", None)) == 116
    assert np.abs(model.stream(X[500:520], Y[500:520]).value - Y[500:520])[1:].mean() < 0.15
    with pytest.raises(KeyError):
        model.label(400, 0.0)


def test_without_times_a_stretch_is_given_by_ids():
    model = Forecaster()
    model.stream(X[:50], Y[:50])
    assert model.forget(between=(10, 19)) == 10
    with pytest.raises(ValueError, match="no times"):
        model.forget(between=("2024-01-01", "2024-01-02"))
    with pytest.raises(KeyError):
        model.forget([0, 15])
    assert model.summary()["rows"]["learned"] == 40


def test_forgetting_everything_starts_the_warm_up_again():
    model = Forecaster()
    model.stream(X[:50], Y[:50])
    model.forget(between=(None, None))
    assert model.predict_one(X[50]).status == "warmup"


def test_a_first_batch_of_late_labels_ends_the_warm_up():
    model = Forecaster()
    model.stream(X[:100])
    for row in range(100):
        model.label(row, Y[row])
    assert model.predict_one(X[100]).status == "ok"


@pytest.mark.parametrize("day", ["2024-03-02", "20240302"])
def test_a_date_covers_its_whole_day(day):
    model, hours = Forecaster(), np.arange(72) * np.timedelta64(1, "h")
    model.stream(X[:72], Y[:72], at=np.datetime64("2024-03-01") + hours)
    assert model.forget(between=(day, day)) == 24


@pytest.mark.parametrize("between", ["correction", "wild label", "peek"])
def test_a_row_is_learned_with_the_features_that_it_has_when_its_label_comes(between):
    """A copy keeps no features from the prediction, so it must make them again."""
    model = Forecaster(lags=2)
    model.stream(X[:400], Y[:400])
    earlier = model.predict_one(X[400]).id
    model.label(earlier, Y[400] + 1000 * (between == "wild label"))
    row = model.predict_one(X[401]).id
    if between == "correction":
        model.label(earlier, Y[400] + 0.5)
    elif between == "peek":
        model.peek(X[402])
    results = []
    for each in (copy.deepcopy(model), model):
        each.label(row, Y[401] + 1000 * (between == "wild label"))
        results.append(each.stream(X[402:420], Y[402:420]))
    assert_same(*results)
