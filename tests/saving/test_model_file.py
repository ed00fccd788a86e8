"""Saving and loading: whole, exact, and refused with the reason when unsound."""

import json
import subprocess
import sys
import zipfile
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner

from streamsvm import ORLSSVDD, OnlineOneClassSVM, OnlineSVR, load
from streamsvm.cli.inspect import inspect
from streamsvm.saving import model_file

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 3))
Y = np.sin(X[:, 0]) + 0.2 * RNG.normal(size=400)


def stream(model, part):
    return model.stream(X[part], Y[part]) if isinstance(model, OnlineSVR) else model.stream(X[part])


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly", "linear"])
@pytest.mark.parametrize(
    "kind",
    [
        partial(OnlineSVR, C=5),
        partial(OnlineSVR, quantile=0.9),
        partial(ORLSSVDD, C=5),
        OnlineOneClassSVM,
    ],
)
@pytest.mark.parametrize("stop", [1, 20, 250])
def test_a_loaded_model_continues_bit_for_bit(tmp_path, kind, kernel, stop):
    model = kind(kernel=kernel, window=150)
    stream(model, slice(stop))
    model.save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    unsaved = stream(kind(kernel=kernel, window=150), slice(None))[stop:]
    for each in (model, loaded):
        np.testing.assert_array_equal(stream(each, slice(stop, None)), unsaved)
    np.testing.assert_array_equal(loaded.ids_, model.ids_)


def test_names_and_parameters_not_yet_applied_survive(tmp_path):
    model = OnlineSVR(window=np.int64(9))
    model.learn_one({"a": 1, "b": 2}, 3.0)
    model.set_params(C=7.0).save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    loaded.learn_one({"b": 0, "a": 1}, 300.0)
    assert loaded.feature_names_in_.tolist() == ["a", "b"]
    assert loaded.theta_.tolist() == pytest.approx([-7.0, 7.0], abs=1e-14)


def test_a_model_without_rows_is_saved(tmp_path):
    ORLSSVDD(nu=3.0).save(tmp_path / "m")
    assert load(tmp_path / "m").get_params() == ORLSSVDD(nu=3.0).get_params()


@pytest.mark.parametrize("kind", [OnlineSVR, OnlineOneClassSVM, ORLSSVDD])
@pytest.mark.parametrize("rows", [1, 2, 3, 60])
def test_a_forgotten_row_is_nowhere_in_the_file(tmp_path, kind, rows):
    for secret in {0, rows // 2, rows - 1}:
        model = kind(gamma=0.5)
        stream(model, slice(rows))
        model.forget(secret).save(tmp_path / "m")
        content = (tmp_path / "m").read_bytes()
        for value in [*X[secret], Y[secret]]:
            assert value.tobytes() not in content
            assert repr(abs(float(value)))[:12].encode() not in content


@pytest.fixture
def saved(tmp_path):
    OnlineSVR().fit(X[:5], Y[:5]).save(tmp_path / "m")
    return tmp_path / "m"


def test_any_changed_byte_is_refused(saved):
    content = saved.read_bytes()
    for place in range(0, len(content), 7):
        saved.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        with pytest.raises(ValueError, match=r"damaged|not a streamsvm"):
            load(saved)


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.999])
def test_a_truncated_file_is_refused(saved, kept):
    content = saved.read_bytes()
    saved.write_bytes(content[: int(kept * len(content))])
    with pytest.raises(ValueError, match="damaged"):
        load(saved)


def test_a_newer_file_asks_for_an_upgrade(saved, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "VERSION", model_file.VERSION + 1)
        OnlineSVR().save(saved)
    with pytest.raises(ValueError, match=r"newer.*Upgrade"):
        load(saved)


def test_the_file_is_plain_arrays_and_json(saved):
    state = json.loads(zipfile.ZipFile(saved).read("model.json"))["state"]
    with np.load(saved, allow_pickle=False) as arrays:
        np.testing.assert_array_equal(arrays[state["solver"]["X"]["$array"]], X[:5])


def test_being_killed_while_saving_leaves_the_earlier_file(saved):
    script = (
        "import os, sys; from streamsvm.saving import model_file as m\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "m.write(sys.argv[1], 'OnlineSVR', {})"
    )
    assert subprocess.run([sys.executable, "-c", script, saved], check=False).returncode != 0
    assert len(load(saved).ids_) == 5


def test_a_failed_save_leaves_the_earlier_file_and_no_other(saved):
    model = OnlineSVR()
    model.learn_one({frozenset(): 1.0}, 1.0)
    with pytest.raises(ValueError, match="Cannot save"):
        model.save(saved)
    assert list(saved.parent.iterdir()) == [saved]
    assert len(load(saved).ids_) == 5


def test_inspect_shows_parameters_sets_and_the_check(saved):
    shown = CliRunner().invoke(inspect, [str(saved)]).output
    assert "epsilon=0.1" in shown
    assert "stored=5" in shown
    assert "support=" in shown
    assert float(shown.split("optimality violation")[1]) < 1e-10


@pytest.mark.parametrize(
    ("model", "setting"),
    [(OnlineOneClassSVM(nu=0.2), "nu=0.2"), (OnlineSVR(quantile=0.9), "quantile=0.9")],
)
def test_inspect_shows_the_terms_of_each_model(tmp_path, model, setting):
    model.fit(X[:30], Y[:30]).save(tmp_path / "m")
    shown = CliRunner().invoke(inspect, [str(tmp_path / "m")]).output
    assert type(model).__name__ in shown
    assert setting in shown
    assert float(shown.split("optimality violation")[1]) < 1e-10
