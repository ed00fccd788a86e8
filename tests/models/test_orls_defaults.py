"""The bandwidth, weights, scores and threshold that ORLSSVDD chooses for itself."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from streamsvm import ORLSSVDD
from tests import reference
from tests.models.samples import LAPLACIAN, RBF, cloud, every_kernel, for_kernels

# Rounding of 1e-16, times a condition number of H up to 1e3, over a few hundred updates.
SAME = 1e-10
FAR = np.full(3, 1e6)
ATTRIBUTES = ("ids_", "X_", "alpha_", "weights_", "H_", "H_inv_", "offset_", "nu_")


def state(model):
    return {name: np.asarray(getattr(model, name)).tobytes() for name in ATTRIBUTES}


@pytest.mark.parametrize("name", ["rbf", "laplacian"])
def test_gamma_median_ignores_duplicates_and_is_kept_after_fit(name):
    X = np.vstack([cloud(25), np.zeros((30, 3))])
    model = ORLSSVDD(kernel=name).fit(X).partial_fit(5 * cloud(80, seed=1))
    assert model.gamma_ == pytest.approx(reference.median_gamma(X, name), rel=SAME)


def test_a_model_that_starts_empty_estimates_gamma_at_powers_of_two_and_stays_exact():
    X = cloud(70)
    model = ORLSSVDD()
    model.learn_one(X[0])
    for learned in range(2, 71):
        weights = model.weights_
        model.learn_one(X[learned - 1])
        gamma = reference.median_gamma(X[: 2 ** int(np.log2(learned))])
        assert model.gamma_ == pytest.approx(gamma, rel=SAME)
        assert_array_equal(model.weights_[:-1], weights)
        kernel = reference.Kernel("rbf", gamma)
        direct = reference.Description(kernel, X[:learned], model.weights_)
        assert_allclose(model.H_inv_, direct.H_inv, rtol=0, atol=SAME)


def test_gamma_is_estimated_for_the_last_time_at_1024_rows():
    X = cloud(2100)
    model = ORLSSVDD(window=30)
    model.stream(X)
    assert model.gamma_ == pytest.approx(reference.median_gamma(X[994:1024]), rel=SAME)


@every_kernel
@pytest.mark.parametrize("window", [None, 30])
def test_nu_auto_weighs_by_the_spread_of_leave_one_out_residuals(kernel, window):
    X = cloud(70)
    model = ORLSSVDD(**kernel._asdict(), window=window).fit(X)
    method = reference.StepwiseORLS(kernel, nu="auto", window=window)
    for x in X:
        method.learn(x)
    assert min(method.weights) < 0.9
    # Each weight feeds the next nu, so rounding compounds along the stream.
    assert_allclose(model.weights_, method.weights, rtol=0, atol=100 * SAME)


def test_the_first_twenty_rows_get_full_weight_and_the_next_outlier_does_not():
    X = 0.3 * cloud(21)
    X[19], X[20] = 30.0, -30.0
    weights = ORLSSVDD(**RBF._asdict()).fit(X).weights_
    assert_array_equal(weights[:20], np.ones(20))
    assert weights[20] < 0.5


def test_nu_auto_never_discounts_a_row_inside_the_radius():
    model = ORLSSVDD(**RBF._asdict()).fit(cloud(40))
    ledgers = [model.trace(x) for x in cloud(40, seed=1)]
    inside = np.array([ledger[0].z <= 0 for ledger in ledgers])
    assert inside.any()
    assert_array_equal(model.weights_[40:] == 1, inside)


def test_a_machine_that_mostly_idles_keeps_full_weight_for_its_running_rows():
    X = cloud(600) + 3
    X[np.arange(600) % 10 < 7] = 0.0
    model = ORLSSVDD(window=200)
    assert np.isfinite(model.stream(X)[1:]).all()
    assert model.nu_ == 0
    assert_array_equal(model.weights_, np.ones(200))


@every_kernel
def test_scores_equal_their_formula_and_have_each_librarys_sign(kernel):
    X, fresh = cloud(60), 1.5 * cloud(40, seed=1)
    model = ORLSSVDD(**kernel._asdict(), false_alarm_rate=0.1).fit(X)
    expected = reference.Description(kernel, X, model.weights_).scores(fresh)
    assert_allclose([model.score_one(x) for x in fresh], expected, rtol=SAME, atol=SAME)
    assert_allclose(model.score_samples(fresh), -expected, rtol=SAME, atol=SAME)
    decision = model.decision_function(fresh)
    assert_allclose(decision, -expected - model.offset_, rtol=SAME, atol=SAME)
    assert_array_equal(model.predict(fresh), np.where(decision >= 0, 1, -1))
    assert set(model.predict(fresh)) == {1, -1}


@every_kernel
@pytest.mark.parametrize("window", [None, 25])
def test_stream_equals_scoring_and_learning_row_by_row(kernel, window):
    X = cloud(70)
    parameters = kernel._asdict()
    if kernel in (RBF, LAPLACIAN):
        parameters["gamma"] = "median"
    streamed, stepped = (ORLSSVDD(**parameters, window=window) for _ in range(2))
    expected = []
    for i, x in enumerate(X):
        expected.append(stepped.score_one(x) if i else np.nan)
        stepped.learn_one(x)
    scores = [*streamed.stream(X[:33]), *streamed.stream(X[33:])]
    assert_allclose(scores, expected, rtol=SAME, atol=SAME)
    assert_allclose(streamed.weights_, stepped.weights_, rtol=0, atol=SAME)


def test_an_empty_detector_refuses_to_score():
    with pytest.raises(NotFittedError):
        ORLSSVDD().score_samples([[1.0]])


@for_kernels(RBF, LAPLACIAN)
def test_training_scores_are_scores_against_all_the_other_rows(kernel):
    X = cloud(50)
    X[[10, 30]] = [[9.0, 0, 0], [0, -18.0, 0]]  # so far that the short formula cancels
    model = ORLSSVDD(**kernel._asdict(), C=2.0).fit(X)
    expected = reference.leave_one_out_scores(kernel, X, model.weights_, C=2.0)
    # The short formula takes numbers as large as 1 / (2 C w) = 2.5e5 down to 1e-6.
    assert_allclose(model.training_scores_, expected, rtol=0, atol=1e-4)
    ordinary = model.weights_ > 0.1
    ordinary[[10, 30]] = False
    assert_allclose(model.training_scores_[ordinary], expected[ordinary], rtol=0, atol=SAME)


@every_kernel
def test_training_scores_find_the_outliers_among_the_stored_rows(kernel):
    X = cloud(100)
    X[[40, 70]] = [[8.0, 0, 0], [0, -9.0, 0]]
    scores = ORLSSVDD(**kernel._asdict()).fit(X).training_scores_
    assert set(np.argsort(scores)[-2:]) == {40, 70}


@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_the_threshold_is_a_quantile_of_the_training_scores(rate):
    model = ORLSSVDD(false_alarm_rate=rate).fit(cloud(400))
    above = np.count_nonzero(model.training_scores_ > -model.offset_)
    assert abs(above - 400 * rate) <= 1  # definitions of a quantile differ by one rank


def heavy_tailed(rows):
    return np.random.default_rng(4).lognormal(size=(rows, 3))


@pytest.mark.parametrize("rate", [0.001, 0.01, 0.03, 0.1, 0.5])
def test_the_threshold_is_exact_among_rows_far_from_all_others(rate):
    X = np.minimum(heavy_tailed(400), 12)  # so that none is gross
    model = ORLSSVDD(window=300, false_alarm_rate=rate).fit(X)
    assert model.training_scores_.max() > 40  # past what the two short formulas resolve
    expected = np.quantile(model.training_scores_, 1 - rate)
    assert -model.offset_ == pytest.approx(expected, abs=2e-9 * max(expected, 1))  # twice a tie


@every_kernel
@pytest.mark.parametrize("rows", [1, 7, 40])
def test_scores_read_the_inverse_while_updates_wait_to_be_applied(kernel, rows):
    X, queries = heavy_tailed(200) / 3, cloud(rows, seed=1)
    model = ORLSSVDD(**kernel._asdict(), nu=0.0, window=150).fit(X)
    scores, held_out = model.score_samples(queries), model.training_scores_
    expected = reference.leave_one_out_scores(kernel, model.X_, model.weights_)
    assert_allclose(held_out, expected, rtol=1e-7, atol=1e-7)  # the poly kernel's condition is 1e6
    assert_allclose(-scores, [model.score_one(x) for x in queries], rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.2])
def test_fresh_normal_rows_alarm_at_about_the_chosen_rate(rate):
    model = ORLSSVDD(false_alarm_rate=rate).fit(cloud(500))
    alarms = np.mean(model.predict(cloud(5000, seed=1)) == -1)
    # Three standard errors of a quantile of 500 scores, measured on 5,000.
    assert abs(alarms - rate) < 3 * np.sqrt(rate * (1 - rate) * (1 / 500 + 1 / 5000))


@pytest.mark.parametrize("call", ["fit", "partial_fit", "stream"])
def test_identical_rows_are_all_normal_and_a_different_row_is_not(call):
    X = np.tile([1.0, 2.0, 3.0], (60, 1))
    model = ORLSSVDD()
    getattr(model, call)(X)
    assert_array_equal(model.predict(X), np.ones(60))
    assert np.isfinite(model.score_samples(X)).all()
    assert np.isfinite(model.training_scores_).all()
    assert model.predict([[1.0, 2.0, 4.0]])[0] == -1


@every_kernel
def test_scoring_a_huge_row_is_finite_and_changes_nothing(kernel):
    model, twin = (ORLSSVDD(**kernel._asdict(), window=30).fit(cloud(40)) for _ in range(2))
    assert np.isfinite(model.score_one(FAR))
    assert np.isfinite(model.decision_function([FAR])).all()
    assert state(model) == state(twin)
    later = cloud(20, seed=1)
    assert_array_equal(model.stream(later), twin.stream(later))
    assert state(model) == state(twin)


@for_kernels(RBF, LAPLACIAN)
def test_scores_keep_rising_where_the_kernel_underflows(kernel):
    model = ORLSSVDD(**kernel._asdict()).fit(cloud(40))
    scores = [model.score_one([distance, 0, 0]) for distance in 10.0 ** np.arange(1, 7)]
    assert (np.diff(scores) > 0).all()


@pytest.mark.parametrize("size", [50.0, 1e6, 1e9])
def test_gross_spikes_in_the_window_do_not_hide_the_next_one(size):
    X = cloud(256)
    X[[60, 110, 160, 210]] = size * np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 0, 0]])
    model = ORLSSVDD(window=256).fit(X)
    assert np.isfinite(model.offset_)
    assert np.isfinite(model.training_scores_).all()
    assert_array_equal(model.predict([FAR, [0, -50.0, 0], [0, 0, 0]]), [-1, -1, 1])


@pytest.mark.parametrize("window", [1, 2])
def test_the_smallest_windows_give_finite_answers(window):
    model = ORLSSVDD(window=window)
    assert np.isfinite(model.stream(cloud(50))[1:]).all()
    assert len(model.ids_) == window
    assert np.isfinite(model.decision_function(cloud(5, seed=1))).all()


@pytest.mark.parametrize(
    "parameters",
    [{"C": 0.0}, {"nu": -1.0}, {"nu": "often"}, {"tol": -1.0}, {"false_alarm_rate": 1.5}],
)
def test_a_bad_parameter_is_refused_by_name(parameters):
    (name,) = parameters
    with pytest.raises(ValueError, match=name):
        ORLSSVDD(**parameters).fit(cloud(10))
