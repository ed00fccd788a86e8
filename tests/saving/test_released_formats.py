"""Files of every format version open whole. Never write the files under saved/ again."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import streamsvm
from streamsvm.cli import main

SAVED = Path(__file__).parent / "saved"
STEPS = np.arange(90.0)
X = np.column_stack([np.sin(0.7 * STEPS), np.cos(1.3 * STEPS)])
Y = X[:, 0] * X[:, 1] + 0.2 * np.sin(5.1 * STEPS)
STOP = 60  # each file was saved after this many rows
PARAMETERS = {
    "OnlineSVR": {"window": 24, "C": 3.0},
    "ORLSSVDD": {"window": 24},
    "Forecaster": {"window": 24, "horizon": 2},
    "Monitor": {"window": 24, "warmup": 30, "false_alarm_rate": 0.1},
}


def run(model, part):
    needs_labels = type(model).__name__ in ("OnlineSVR", "Forecaster")
    result = model.stream(X[part], Y[part]) if needs_labels else model.stream(X[part])
    return result[1:3] if isinstance(result, tuple) else result


@pytest.mark.parametrize("version", [1])
@pytest.mark.parametrize("kind", streamsvm.MODELS)
def test_a_saved_model_continues_as_an_unbroken_one(kind, version):
    loaded = streamsvm.load(SAVED / f"v{version}" / f"{kind}.npz")
    unbroken = getattr(streamsvm, kind)(**PARAMETERS[kind])
    run(unbroken, slice(STOP))
    rest = slice(STOP, None)
    # Processors round differently, so a file from another one agrees only to the tolerance.
    np.testing.assert_allclose(run(loaded, rest), run(unbroken, rest), atol=1e-8)


RUNS = {
    "forecast": ["--target", "y", "--window", "24", "--by", "key"],
    "monitor": ["--window", "24", "--warmup", "20", "--false-alarm-rate", "0.1", "--by", "key"],
}


def command(name, folder, rows, *more):
    """Run a command on the first rows, and return its first result column."""
    lines = [f"{t % 2},{X[t, 0]:.6f},{X[t, 1]:.6f},{Y[t]:.6f}\n" for t in range(rows)]
    (source := folder / "rows.csv").write_bytes("".join(["key,a,b,y\n", *lines]).encode())
    result = CliRunner().invoke(main, [name, str(source), *RUNS[name], *map(str, more)])
    assert result.exit_code == 0, result.stderr
    return [float(line.split(",")[2] or "nan") for line in result.stdout.splitlines()[1:]]


@pytest.mark.parametrize("version", [1])
@pytest.mark.parametrize("name", RUNS)
def test_a_saved_run_resumes_as_an_unbroken_one(tmp_path, name, version):
    (state := tmp_path / "state").mkdir()
    shutil.copy(SAVED / f"v{version}" / f"{name}-run.npz", state / "state.npz")
    resumed = command(name, tmp_path, len(Y), "--state", state)
    np.testing.assert_allclose(resumed, command(name, tmp_path, len(Y))[STOP:], atol=1e-8)
