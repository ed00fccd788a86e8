"""What the exact models promise about ids, named features and bad input."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from streamsvm import ORLSSVDD, OnlineOneClassSVM, OnlineSVC, OnlineSVR
from tests.models.samples import cloud

PROBE = cloud(8, seed=9)


class Driver:
    """Call any model with rows alone, making up the targets that it needs."""

    def __init__(self, model):
        self.model = model
        self.labelled = isinstance(model, OnlineSVR | OnlineSVC)

    def batch(self, method, X):
        targets = [np.arange(len(X)) % 3] if self.labelled else []
        return getattr(self.model, method)(X, *targets)

    def learn(self, x):
        return self.model.learn_one(x, 2.0) if self.labelled else self.model.learn_one(x)

    def answer(self, x):
        return self.model.predict_one(x) if self.labelled else self.model.score_one(x)


@pytest.fixture(
    params=[OnlineSVR, OnlineSVC, ORLSSVDD, OnlineOneClassSVM, partial(OnlineSVR, quantile=0.9)]
)
def new(request):
    return lambda **parameters: Driver(request.param(**parameters))


@pytest.fixture
def twins(new):
    """Two equal models with full windows, where a careless update drops a row first."""
    pair = new(window=20), new(window=20)
    for driver in pair:
        driver.batch("fit", cloud(20))
    return pair


def assert_unchanged(driver, twin):
    """Assert that both answer alike now, and after learning the same further rows."""
    assert_array_equal(driver.model.ids_, twin.model.ids_)
    assert_array_equal(driver.batch("stream", PROBE), twin.batch("stream", PROBE))
    assert_array_equal(driver.model.ids_, twin.model.ids_)


def test_ids_count_up_survive_forgetting_and_restart_at_fit(new):
    driver = new()
    assert [driver.learn(x) for x in cloud(4)] == [0, 1, 2, 3]
    driver.model.forget([1, 3])
    assert driver.learn(PROBE[0]) == 4
    assert_array_equal(driver.model.ids_, [0, 2, 4])
    driver.batch("fit", cloud(3))
    assert driver.learn(PROBE[0]) == 3


def test_fit_and_partial_fit_return_the_model(new):
    driver = new()
    assert driver.batch("partial_fit", cloud(5)) is driver.model
    assert driver.batch("fit", cloud(5)) is driver.model


def test_stream_has_no_answer_only_while_the_model_is_empty(new):
    driver = new()
    for _ in range(2):
        answers = np.ma.masked_invalid(driver.batch("stream", cloud(5)))
        assert_array_equal(answers.mask, [1, 0, 0, 0, 0])
        driver.model.forget(driver.model.ids_)


@pytest.mark.parametrize("ids", [20, -1, [3, 99]])
def test_an_unknown_id_is_a_key_error_and_nothing_is_forgotten(twins, ids):
    with pytest.raises(KeyError):
        twins[0].model.forget(ids)
    assert_unchanged(*twins)


def test_a_row_that_left_the_window_is_unknown(twins):
    twins[0].learn(PROBE[0])
    with pytest.raises(KeyError):
        twins[0].model.forget(0)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("method", ["fit", "partial_fit", "stream"])
def test_one_row_that_is_not_finite_refuses_the_whole_batch(twins, method, bad):
    X = cloud(10, seed=1)
    X[7, 1] = bad
    with pytest.raises(ValueError, match=r"(?i)nan|inf|finite"):
        twins[0].batch(method, X)
    assert_unchanged(*twins)


@pytest.mark.parametrize(
    "x", [[0, np.nan, 0], [0, np.inf, 0], [0, 0], [0, 0, 0, 0], [0, "high", 0], []]
)
def test_a_bad_single_row_is_refused(twins, x):
    for call in (twins[0].learn, twins[0].answer):
        with pytest.raises(ValueError, match=r"\w"):
            call(x)
    assert_unchanged(*twins)


def test_a_batch_of_another_width_is_refused(twins):
    with pytest.raises(ValueError, match="features"):
        twins[0].batch("partial_fit", cloud(5, features=4))
    assert_unchanged(*twins)


def test_a_mapping_is_matched_by_name(new):
    named, plain = new(), new()
    for i, (a, b) in enumerate(cloud(10, features=2)):
        named.learn({"b": b, "a": a} if i % 2 else {"a": a, "b": b})
        plain.learn([a, b])
    assert named.answer({"b": 2.0, "a": 1.0}) == plain.answer([1.0, 2.0])


@pytest.mark.parametrize(
    ("x", "name"), [({"flow": 1, "heat": 2, "speed": 3}, "speed"), ({"flow": 1}, "heat")]
)
def test_an_extra_or_missing_feature_is_named(new, x, name):
    driver = new()
    driver.learn({"flow": 0.0, "heat": 1.0})
    for call in (driver.learn, driver.answer):
        with pytest.raises(ValueError, match=name):
            call(x)
    assert_array_equal(driver.model.ids_, [0])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_gives_its_column_names_to_later_mappings(new, library):
    frame = pytest.importorskip(library).DataFrame
    X = cloud(15, features=2)
    named, plain = new(), new()
    named.batch("fit", frame({"a": X[:, 0], "b": X[:, 1]}))
    plain.batch("fit", X)
    # A frame arrives column by column, so sums over it may round differently.
    expected = pytest.approx(plain.answer([1.0, 2.0]), abs=1e-9)
    assert named.answer({"b": 2.0, "a": 1.0}) == expected


@pytest.mark.parametrize("parameters", [{"kernel": "sigmoid"}, {"kernel": "poly", "coef0": -1}])
def test_an_indefinite_kernel_is_refused_with_the_reason(new, parameters):
    with pytest.raises(ValueError, match="positive semi-definite"):
        new(**parameters).batch("fit", cloud(5))


@pytest.mark.parametrize(
    "parameters",
    [{"kernel": "cubic"}, {"gamma": -1.0}, {"gamma": "wide"}, {"window": 0}, {"window": 2.5}],
)
def test_a_bad_shared_parameter_is_refused_by_name_at_the_first_row(new, parameters):
    (name,) = parameters
    with pytest.raises(ValueError, match=name):
        new(**parameters).learn([1.0, 2.0])


@pytest.mark.parametrize("row", [[1e99], np.array([1 + 2j])])
def test_a_row_that_would_overflow_or_lose_a_part_is_not_predicted(row):
    model = OnlineSVR(kernel="poly", degree=5).fit([[0.0], [1.0]], [0.0, 1.0])
    with pytest.raises(ValueError, match=r"scaling|number"):
        model.predict_one(row)


def test_a_gamma_named_while_the_model_is_young_is_estimated_again():
    X = np.random.default_rng(0).normal(scale=5, size=(16, 2))
    model = OnlineSVR(gamma=0.5).partial_fit(X[:1], X[:1, 0]).retune(gamma="scale")
    assert model.partial_fit(X[1:], X[1:, 0]).gamma_ == pytest.approx(1 / (2 * X.var()))


def test_a_detector_of_one_row_finds_that_row_normal():
    assert ORLSSVDD().fit([[1.0, 2.0]]).predict([[1.0, 2.0], [4.0, 2.0]]).tolist() == [1, -1]


@pytest.mark.parametrize("row_id", range(6))
def test_a_traced_repair_ends_where_an_update_does(row_id):
    X = np.linspace(0, 3, 6)[:, None]
    traced, updated = (OnlineSVR(gamma=1.0).fit(X, np.sin(X[:, 0])) for _ in range(2))
    moves = traced.trace_repair(row_id, -1.0)
    np.testing.assert_allclose(moves[-1].theta, updated.update(row_id, y=-1.0).theta_, atol=1e-9)
