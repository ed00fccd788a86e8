"""Compiled code is cached between processes; a stale or damaged cache only costs a compile."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from streamsvm import ORLSSVDD, OnlineSVR
from streamsvm.core import jit

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")

CALLER = """
from tiny.jit import jit
from tiny.inner.callee import value

@jit
def doubled():
    return 2 * value()
"""
CALLEE = """
from tiny.jit import jit

@jit
def value():
    return {}
"""
REPORT = "from tiny.caller import doubled; print(doubled(), len(doubled.stats.cache_hits))"
SMALL = """
def total(values):
    result = 0.0
    for value in values:
        result += value
    return result
"""
DAMAGE = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "holed": lambda content: content[:200] + bytes(64) + content[264:],
}


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    package = tmp_path / "tiny"
    (package / "inner").mkdir(parents=True)
    shutil.copy(jit.__file__, package)
    (package / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def result_and_hits(value):
        (package / "inner" / "callee.py").write_text(CALLEE.format(value))
        # -B, because Python's own cache misses an edit of equal length within one second.
        command = [sys.executable, "-B", "-c", REPORT]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert result_and_hits(1) == ["2", "0"]
    assert result_and_hits(1) == ["2", "1"]
    assert result_and_hits(4) == ["8", "0"]


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Import a small function anew, as the next run would. Its cache lies under `tmp_path`."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "small.py").write_text(SMALL)
    spec = importlib.util.spec_from_file_location("small", tmp_path / "small.py")

    def import_anew():
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "small", module)
        spec.loader.exec_module(module)
        return module.total

    return import_anew


def runs_from_cache(function):
    compiled = jit.jit(function)
    assert compiled(np.arange(4.0)) == 6
    return bool(compiled.stats.cache_hits)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_file_is_compiled_again_and_mended(imported, tmp_path, suffix, damage):
    assert not runs_from_cache(imported())
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert not runs_from_cache(imported())
    assert runs_from_cache(imported())


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_cache_file_that_cannot_be_read_or_written_is_done_without(imported, tmp_path, suffix):
    assert not runs_from_cache(imported())
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.unlink()
    path.mkdir()  # unlike a permission, this also stops root
    assert not runs_from_cache(imported())


def test_compiled_code_runs_without_reference_counts():
    def allocates(count):
        return len([0.0] * count)

    with pytest.raises(Exception, match="NRT required but not enabled"):
        jit.jit_inline(allocates).compile((numba.int64,))


def test_compiled_code_has_only_the_wrappers_that_it_needs(imported):
    def wrappers(decorator):
        compiled = decorator(imported())
        compiled.compile(signature := (numba.float64[::1],))
        code = compiled.inspect_llvm(signature)
        return {name for name in ("cfunc", "cpython") if re.search(f"define.*{name}", code)}

    assert wrappers(numba.njit) == {"cfunc", "cpython"}
    assert wrappers(jit.jit) == {"cpython"}
    assert wrappers(jit.jit_inline) == set()


def test_an_inlined_function_is_left_for_its_caller_to_optimise_and_emit(imported):
    def done(decorator):
        compiled = decorator(imported())
        compiled.compile(signature := (numba.float64[::1],))
        code = compiled.inspect_llvm(signature)
        return "local_unnamed_addr" in code, "available_externally" not in code

    assert done(jit.jit) == (True, True)
    assert done(jit.jit_inline) == (False, False)


def test_the_solvers_never_misread_a_row_of_another_type():
    X = np.random.default_rng(0).normal(size=(20, 3))
    for ask in (
        OnlineSVR().fit(X, X[:, 0])._solver.predict_one,
        ORLSSVDD().fit(X)._solver.score_one,
    ):
        right = ask(np.array([0.0, 2.0, 4.0]))
        for row in (np.arange(6.0)[::2], np.float32([0, 2, 4]), np.array([0, 2, 4])):
            assert ask(row) == right
