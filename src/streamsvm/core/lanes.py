"""Eight numbers as one value, which the compiler keeps in vector registers.

Numba vectorises a plain loop by itself, but with set-up and ragged ends that cost as much as a
hundred entries. Loops as short as a row of the factor are therefore written in lanes. LLVM splits
them to suit any processor. Compiled, `load` and `store` check no bounds; without compilation, lanes
are NumPy arrays, and a lack of room raises.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import NDArray

from streamsvm.core.buffers import Floats
from streamsvm.core.jit import F

Lanes: TypeAlias = Floats
WIDTH = 8


def load(values: NDArray[Any], at: int) -> Lanes:
    """Return eight entries of a contiguous vector, from `at` on.

    Lanes of integers are good only for `store`, which moves them unchanged.
    """
    return values[at : at + WIDTH].reshape(WIDTH).copy()  # a shorter slice raises


def store(values: NDArray[Any], at: int, lanes: Lanes) -> None:
    """Write eight entries of a contiguous vector, from `at` on."""
    values[at : at + WIDTH] = lanes


def spread(value: float) -> Lanes:
    """Return one number in every lane."""
    return np.full(WIDTH, value)


def fused(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """Return a·b + c."""
    return a * b + c


def across(lanes: Lanes) -> float:
    """Return the sum of the lanes."""
    return float(lanes.sum())


# The same five functions, as LLVM instructions.

_VECTOR, _INDEX = ir.VectorType(ir.DoubleType(), WIDTH), ir.IntType(32)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")
extending.register_model(_LanesType)(
    functools.partial(extending.models.PrimitiveModel, be_type=_VECTOR)
)


def _compiles(function: Callable[..., Any], result: Any, *arguments: Any) -> Callable[[F], F]:
    """Return a decorator for the code that stands for `function` in compiled callers."""
    extending.type_callable(function)(lambda _: functools.wraps(function)(lambda *_: result))
    return extending.lower_builtin(function, *arguments)  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@_compiles(load, _LANES, types.Array, types.Integer)
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments), align=8)


@_compiles(store, types.none, types.Array, types.Integer, _LANES)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
    return context.get_dummy_value()


@_compiles(spread, _LANES, types.float64)
def _spread(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), arguments[0], _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


@_compiles(fused, _LANES, _LANES, _LANES, _LANES)
def _fused(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    a, b, c = arguments
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


@_compiles(across, types.float64, _LANES)
def _across(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    lanes = arguments[0]
    for half in (4, 2, 1):
        swap = ir.VectorType(_INDEX, WIDTH)([_INDEX(lane ^ half) for lane in range(WIDTH)])
        lanes = builder.fadd(lanes, builder.shuffle_vector(lanes, lanes, swap))
    return builder.extract_element(lanes, _INDEX(0))
