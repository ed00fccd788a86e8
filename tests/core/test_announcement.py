"""The notice that the core is compiling leaves other users of Numba alone."""

import numba

import streamsvm.core.jit  # noqa: F401 - registers the listener


def test_a_function_without_a_module_still_compiles():
    assert numba.njit(eval("lambda x: x + 1", {}))(1) == 2
