"""Ctrl-C, threads and running uncompiled. Nothing here asserts a timing."""

import itertools
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from threadpoolctl import threadpool_limits

from streamsvm import ORLSSVDD, OnlineSVR
from tests.models.samples import LAPLACIAN, LINEAR, POLY, RBF, wave
from tests.models.sequences import SAME_AS_DIRECT, orls_error
from tests.models.svr_checks import OPTIMAL, assert_optimal

both_models = pytest.mark.parametrize("estimator", [OnlineSVR, ORLSSVDD])


def interrupt(call):
    """Send SIGINT to this process shortly into a call that would take many seconds."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            call()
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, handler)


def assert_exact(model, X, y):
    if isinstance(model, OnlineSVR):
        assert_optimal(model, X, y)
    else:
        assert orls_error(model, RBF, X[model.ids_], model.C) <= SAME_AS_DIRECT


@both_models
def test_ctrl_c_during_fit_keeps_the_earlier_model(estimator):
    X, y = wave(6000, features=8)
    model = estimator(**RBF._asdict()).fit(X[:30, :3], y[:30])
    before = model.export()
    interrupt(lambda: model.fit(X, y))
    assert_equal(model.export(), before)
    assert_exact(model.partial_fit(X[30:40, :3], y[30:40]), X[:, :3], y)


@both_models
def test_ctrl_c_during_a_batch_keeps_the_rows_learned_so_far(estimator):
    X, y = wave(300_000)
    model = estimator(**RBF._asdict(), window=400).partial_fit(X[:400], y[:400])
    labels = [y[400:]] if estimator is OnlineSVR else []
    interrupt(lambda: model.stream(X[400:], *labels))
    done = model.ids_[-1] + 1
    assert done < len(y)
    assert_array_equal(model.ids_, np.arange(done - 400, done))
    assert_exact(model, X, y)
    model.partial_fit(X[done : done + 10], y[done : done + 10])
    assert model.ids_[-1] == done + 9
    assert_exact(model, X, y)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_during_leave_one_out_changes_nothing_and_leaves_no_thread(threads):
    model = OnlineSVR(**RBF._asdict(), C=10.0)
    model.fit(*wave(20)).leave_one_out()  # compile before the signal
    model.fit(*wave(2000, features=6))
    before, running = model.export(), set(threading.enumerate())
    with threadpool_limits(threads):
        interrupt(model.leave_one_out)
    assert set(threading.enumerate()) <= running  # an earlier test's thread may have ended
    assert_equal(model.export(), before)


def interrupted_at(count, call, *arguments):
    """Raise as Ctrl-C would on entering the package's count-th function; say if there was one."""
    entered, tracer = itertools.count(), sys.gettrace()

    def trace(frame, event, argument):
        if frame.f_globals.get("__name__", "").startswith("streamsvm") and next(entered) == count:
            raise KeyboardInterrupt

    sys.settrace(trace)
    try:
        call(*arguments)
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(tracer)
    return False


CALLS = {
    "partial_fit": lambda model, X, y: model.partial_fit(X[7:20], y[7:20]),
    "retune": lambda model, X, y: model.retune(C=5.0),
    "forget": lambda model, X, y: model.forget([1, 2, 3]),
    "update": lambda model, X, y: model.update(2, x=X[2], y=y[2]),
}


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="only compiled updates are indivisible")
@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        *itertools.product([OnlineSVR, ORLSSVDD], ["partial_fit", "retune", "forget"]),
        (OnlineSVR, "update"),
    ],
)
def test_ctrl_c_at_any_moment_leaves_an_exact_model_that_learns_on(estimator, name):
    X, y = wave(21)

    def new():
        return estimator(**RBF._asdict()).fit(X[:7], y[:7])

    CALLS[name](new(), X, y)  # compile before tracing
    for count in itertools.count():
        model = new()
        if not interrupted_at(count, CALLS[name], model, X, y):
            break
        assert_exact(model, X, y)
        ids = model.ids_.tolist()
        row = ids[-1] + 1
        assert model.partial_fit(X[[row]], y[[row]]).ids_.tolist() == [*ids, row]
        assert_exact(model, X, y)
    assert count > 3


def exercise(kernel, rows):
    """Return the results of every kind of operation on both models, as one vector."""
    X, y = wave(2 * rows)
    svr = OnlineSVR(**kernel._asdict(), window=rows).fit(X[:rows], y[:rows])
    detector = ORLSSVDD(**kernel._asdict(), window=rows).fit(X[:rows])
    results = [svr.stream(X[rows:], y[rows:]), detector.stream(X[rows:])]
    svr.update(rows + 1, y=2.0).update(rows + 2, weight=0.0)
    for model in (svr, detector):
        model.forget([rows, rows + 3]).retune(C=3.0)
    results += [svr.predict(X), svr.leave_one_out()]
    results += [detector.decision_function(X), detector.weights_, detector.training_scores_]
    return np.concatenate(results)


def exercise_every_kernel(rows, apply=map):
    kernels = [RBF, LAPLACIAN, POLY, LINEAR]
    return np.concatenate(list(apply(exercise, kernels, [rows] * len(kernels))))


def test_separate_models_in_separate_threads_give_the_results_of_one_thread():
    alone = exercise_every_kernel(300)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(exercise_every_kernel(300, pool.map), alone)


def test_leave_one_out_does_not_depend_on_the_number_of_threads():
    model = OnlineSVR(**RBF._asdict()).fit(*wave(400))
    alone = model.leave_one_out()
    with threadpool_limits(2):
        assert_array_equal(model.leave_one_out(), alone)


def test_uncompiled_code_gives_the_same_results_without_a_warning(tmp_path):
    script = (
        f"import sys, numpy; from {__name__} import exercise_every_kernel; "
        "numpy.save(sys.argv[1], exercise_every_kernel(12))"
    )
    subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", script, tmp_path / "results.npy"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=Path(__file__).parents[2],
        check=True,
    )
    # Sums are taken in another order, so the two may settle at different points within tolerance.
    assert_allclose(
        np.load(tmp_path / "results.npy"), exercise_every_kernel(12), atol=OPTIMAL, rtol=0
    )


def test_no_loop_leaves_its_buffer_as_the_support_set_outgrows_it():
    script = (
        "from streamsvm import OnlineSVR; from tests.models.samples import wave; "
        "OnlineSVR(gamma=2.0, C=100, epsilon=0, window=68).stream(*wave(80, 5))"
    )
    uncompiled = os.environ | {"NUMBA_DISABLE_JIT": "1"}  # NumPy checks every index
    run = subprocess.run(
        [sys.executable, "-c", script], env=uncompiled, cwd=Path(__file__).parents[2]
    )
    assert run.returncode == 0
