"""Declared state survives a file, a copy and a pickle, whatever the features are called."""

import copy
import pickle
from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pytest
from sklearn import config_context

import streamsvm
from streamsvm.core.buffers import Floats
from streamsvm.saving import model_file
from streamsvm.saving.serialiser import from_tree, to_tree


class Pair(NamedTuple):
    name: Hashable
    share: float


@dataclass
class Whole:
    by_number: dict[int, Pair]
    counts: Counter[str]
    newest: deque[tuple[int, ...]]
    absent: Pair | None
    anything: Any


class Buffered:
    _values: Floats

    def _after_loading(self):
        self.scratch = np.zeros_like(self._values)


def test_containers_come_back_from_a_file_as_they_were(tmp_path):
    pairs, counts = {3: Pair(("a", (1, 2)), 0.5)}, Counter({"$array": 2})
    whole = Whole(pairs, counts, deque([(1, 2)], 5), None, {"a": [1]})
    model_file.write(tmp_path / "m", "whole", to_tree(whole))
    back = from_tree(Buffered | Whole, model_file.read(tmp_path / "m")[1])
    assert back == whole
    assert (back.newest.maxlen, type(back.counts), type(back.by_number[3])) == (5, Counter, Pair)


def test_scratch_is_made_again_and_arrays_are_not_shared():
    first = Buffered()
    first._values, first.scratch = np.ones(2), np.ones(2)
    tree = to_tree(first)
    second = from_tree(Buffered, tree)
    first._values[:], second._values[:] = 2, 3
    np.testing.assert_equal(tree, {"values": np.ones(2)})
    assert second.scratch.tolist() == [0, 0]


def taught(kind, name):
    """Return a model whose first feature has this name, and the call that takes a row."""
    model = getattr(streamsvm, kind)(**({"warmup": 30} if kind == "Monitor" else {}))
    for a, b in np.random.default_rng(0).normal(size=(60, 2)):
        take(model, {name: a, "b": b})
    take(model, {name: 40.0, "b": 0.0})
    return model


def take(model, row):
    if isinstance(model, streamsvm.Monitor):
        return model.observe(row).score, model.events
    if isinstance(model, streamsvm.Forecaster):
        model.label((prediction := model.predict_one(row)).id, row["b"])
        return prediction
    if isinstance(model, streamsvm.OnlineSVC):
        return model.learn_one(row, row["b"] > 0), model.predict_one(row)
    if isinstance(model, streamsvm.OnlineSVR):
        return model.learn_one(row, row["b"]), model.predict_one(row)
    return model.learn_one(row), model.score_one(row)


@pytest.mark.parametrize("kind", streamsvm.MODELS)
@pytest.mark.parametrize("name", [("pump", 1), (("a", 2.5), None), 7, np.int64(7), "$array"])
def test_names_of_text_numbers_and_tuples_survive_a_file(tmp_path, kind, name):
    (model := taught(kind, name)).save(tmp_path / "m")
    row = {"b": 0.2, name: 0.1}
    assert take(streamsvm.load(tmp_path / "m"), row) == take(model, row)


@pytest.mark.parametrize("kind", streamsvm.MODELS)
@pytest.mark.parametrize("name", [date(2024, 1, 1), ("a", b"b"), np.datetime64(5, "ns"), int])
def test_other_names_are_refused_by_save_but_survive_a_copy(tmp_path, kind, name):
    model, row = taught(kind, name), {"b": 0.2, name: 0.1}
    with pytest.raises(ValueError, match="Cannot save"):
        model.save(tmp_path / "m")
    copies = [copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    assert [take(each, row) for each in copies] == [take(model, row)] * 2


def test_a_pickle_keeps_what_scikit_learn_attached():
    with config_context(enable_metadata_routing=True):
        model = streamsvm.OnlineSVR().set_fit_request(sample_weight=True)
        routing = pickle.loads(pickle.dumps(model)).get_metadata_routing()
    assert routing.fit.requests == {"sample_weight": True}
