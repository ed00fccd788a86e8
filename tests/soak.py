"""Long runs of the models, too slow for every change. The exit status is 1 on any failure.

python -m tests.soak sequences 100000    random operations, checked after each
python -m tests.soak sequences 20000 --model one-class
python -m tests.soak steps 1000000       window steps, with the bounds and memory checked
"""

import argparse
import faulthandler
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from streamsvm import ORLSSVDD, OnlineSVR
from tests import reference
from tests.models import sequences
from tests.models.samples import RBF
from tests.models.scenarios import SCENARIOS
from tests.models.sequences import Source, pick

# How often each operation comes up, beside the others.
MIX = {"learn": 16, "forget": 8, "retune": 4, "stream": 2, "forget_many": 1}
MIX |= {"fit": 1, "partial_fit": 3, "save_and_load": 1, "update": 8}
LENGTH = 16
# Seconds without progress that count as a hang. Compiling fits within them.
PATIENCE = 300

WINDOW, CHECKS, REPORTS = 200, 200, 10
# Bytes that the allocator may keep for itself. A leak of one number a step passes this.
FLAT = 4e6


def run_sequence(kind, seed, path):
    """Run one sequence. Return its worst error, and what went wrong, if anything."""
    rng = np.random.default_rng(seed)
    source = Source(rng, pick(rng, sequences.FEATURES), pick(rng, sequences.TARGETS))
    parameters = {name: pick(rng, values) for name, values in kind.choices.items()}
    scenario = kind(source, parameters | pick(rng, sequences.KERNELS), path)
    mix = [name for name, share in MIX.items() if hasattr(kind, name) for _ in range(share)]
    names = [
        pick(rng, ("fit", "partial_fit", "stream", "learn")),
        *(pick(rng, mix) for _ in range(LENGTH - 1)),
    ]
    for step, name in enumerate(names):
        try:
            getattr(scenario, name)(rng)
            scenario.check()
        except Exception as error:
            data = f"{len(scenario.rows)} rows, {source.features}, {source.targets}"
            place = f"{kind.__name__} seed {seed} step {step}"
            return scenario.worst, f"{place} ({name}; {data}; {scenario.parameters}): {error!r}"
    return scenario.worst, None


def run_sequences(kinds, count, first):
    """Run the sequences of `count` seeds, with the kinds in turn, and return how many failed."""
    failed, worst, start = 0, 0.0, time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        for done, seed in enumerate(range(first, first + count), 1):
            _expect_progress()
            error, fault = run_sequence(kinds[seed % len(kinds)], seed, Path(folder) / "model")
            worst = max(worst, error)
            if fault:
                failed += 1
                print(fault, flush=True)
            if done % 1000 == 0 or done == count:
                each = 1e3 * (time.perf_counter() - start) / done
                outcome = f"{failed} failed, worst error {worst:.1e}, {each:.1f} ms each"
                print(f"seeds {first} to {seed}: {outcome}", flush=True)
    return failed


def run_steps(count):
    """Slide both windows over `count` rows, and return how many checks failed."""
    rng = np.random.default_rng(0)
    svr = OnlineSVR(**RBF._asdict(), C=10.0, window=WINDOW)
    C = np.full(WINDOW, svr.C)
    detector = ORLSSVDD(**RBF._asdict(), window=WINDOW)
    bounds = np.array([sequences.OPTIMAL, sequences.SAME_AS_DIRECT])
    failed, worst, resident = 0, np.zeros(2), []
    X, y = _drifting(rng, -WINDOW, 0)
    svr.fit(X, y)
    detector.fit(X)
    edges = np.linspace(0, count, min(CHECKS, -(-count // WINDOW)) + 1).astype(int)
    for check in range(1, len(edges)):
        _expect_progress()
        new_X, new_y = _drifting(rng, edges[check - 1], edges[check])
        svr.stream(new_X, new_y)
        detector.stream(new_X)
        X, y = np.concatenate([X, new_X])[-WINDOW:], np.concatenate([y, new_y])[-WINDOW:]
        errors = [
            sequences.svr_error(svr, RBF, X, y, reference.Box(-C, C), svr.epsilon),
            sequences.orls_error(detector, RBF, X, detector.C),
        ]
        failed += np.count_nonzero(~(errors <= bounds))
        worst = np.maximum(worst, errors)
        if check % (CHECKS // REPORTS) == 0 or edges[check] == count:
            resident.append(psutil.Process().memory_info().rss)
            print(
                f"{edges[check]:,} steps: worst error {worst[0]:.1e} (OnlineSVR), "
                f"{worst[1]:.1e} (ORLSSVDD); resident {resident[-1] / 1e6:.1f} MB",
                flush=True,
            )
    growth = resident[-1] - resident[0]
    failed += growth > FLAT
    print(f"{failed} failed; memory grew by {growth / 1e6:.1f} MB after the first report")
    return failed


def _drifting(rng, start, stop):
    """Return rows whose target drifts. A fifth lie on a grid with whole targets, and so tie."""
    X = rng.normal(size=(stop - start, 3))
    phase = np.arange(start, stop) / 5000
    y = np.sin(X[:, 0] + phase) + 0.5 * X[:, 2] + 0.2 * rng.normal(size=len(X))
    tied = rng.random(len(X)) < 0.2
    X[tied], y[tied] = np.round(X[tied]), np.round(y[tied])
    return X, y


def _expect_progress():
    """End the process, with a traceback, unless called again in time."""
    faulthandler.dump_traceback_later(PATIENCE, exit=True, file=sys.__stderr__)


def main(arguments=None):
    parser = argparse.ArgumentParser(
        prog="python -m tests.soak",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("run", choices=["sequences", "steps"])
    parser.add_argument("count", type=int, metavar="N")
    parser.add_argument("--first", type=int, default=0, metavar="SEED", help="of the sequences")
    parser.add_argument("--model", choices=SCENARIOS, help="of the sequences; by default, all")
    options = parser.parse_args(arguments)
    kinds = [kind for name, kind in SCENARIOS.items() if options.model in (None, name)]
    if options.count < 1 or options.first < 0:
        parser.error("N must be at least 1, and SEED at least 0")
    try:
        with threadpool_limits(1):
            if options.run == "steps":
                return int(run_steps(options.count) > 0)
            return int(run_sequences(kinds, options.count, options.first) > 0)
    finally:
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    sys.exit(main())
