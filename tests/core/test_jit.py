"""Compiled code is cached between processes, and never outlives an edit to a callee."""

import os
import shutil
import subprocess
import sys

from streamsvm.core import jit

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


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    package = tmp_path / "tiny"
    (package / "inner").mkdir(parents=True)
    shutil.copy(jit.__file__, package)
    (package / "caller.py").write_text(CALLER)
    environment = os.environ | {
        "NUMBA_DISABLE_JIT": "0",
        "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
    }

    def result_and_hits(value):
        (package / "inner" / "callee.py").write_text(CALLEE.format(value))
        # -B, because Python's own cache misses an edit of equal length within one second.
        command = [sys.executable, "-B", "-c", REPORT]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert result_and_hits(1) == ["2", "0"]
    assert result_and_hits(1) == ["2", "1"]
    assert result_and_hits(4) == ["8", "0"]
