"""The notice that the core is compiling leaves other users of Numba alone."""

import logging
from logging.handlers import BufferingHandler

import numba
import pytest

import streamsvm.core.jit


def test_a_function_without_a_module_still_compiles():
    assert numba.njit(eval("lambda x: x + 1", {}))(1) == 2


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_the_course_of_compiling_is_logged_only_for_whoever_asks(caplog):
    def fresh(x):
        return x + 1

    fresh.__module__ = streamsvm.core.jit.__name__
    course, records = logging.getLogger("streamsvm.compiling"), BufferingHandler(10)
    course.addHandler(records)
    with caplog.at_level(logging.DEBUG):
        numba.njit(fresh)(1)
    course.removeHandler(records)
    assert [record.args for record in records.buffer] == [(1,), (0,)]
    assert not course.propagate
