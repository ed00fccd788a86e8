"""The one way in which this package compiles a function.

It reaches into Numba in two places, which is why the dependency has an upper bound.
"""

import contextlib
import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.core import codegen, compiler, event

F = TypeVar("F", bound=Callable[..., Any])

# Numba's cache notices edits to a function's own file only, and would keep stale callees.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_FINGERPRINT = hashlib.sha256(_SOURCES).hexdigest()[:12]


class _Unassembled(codegen.JITCodeLibrary):
    """Code that only ever runs inside its callers, which optimise and assemble it themselves."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # Numba needs the function's one global variable to exist, but not its machine code.
        whole, self._final_module = self._final_module, llvm.parse_assembly("")
        for variable in whole.global_variables:
            if "NumbaEnv" in variable.name:
                self._final_module.link_in(llvm.parse_assembly(str(variable)))
        super()._finalize_final_module()
        self._final_module = whole


class _InlineCompiler(compiler.Compiler):
    """Numba would optimise and assemble an inlined function again at each level of calls, which
    is a third of the first run's wait."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Unassembled(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def _compiler(*, sums: bool = False, inline: bool = False) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return function
        function.__qualname__ += f"_{_FINGERPRINT}"
        compiled = numba.njit(  # type: ignore[call-overload]
            fastmath={"contract", "reassoc"} if sums else {"contract"},
            error_model="numpy",
            nogil=True,
            # Nothing here allocates, and counting references would cost more than a small solve.
            _nrt=False,
            forceinline=inline,
            no_cpython_wrapper=inline,
            no_cfunc_wrapper=True,
            pipeline_class=_InlineCompiler if inline else compiler.Compiler,
        )(function)
        if not inline:
            with contextlib.suppress(RuntimeError):  # no writable folder: compile in each process
                compiled.enable_caching()
        return cast("F", compiled)

    return decorate


def jit(function: F) -> F:
    """Compile a function that Python may call. It must not allocate."""
    return _compiler()(function)


def jit_sums(function: F) -> F:
    """Like `jit`, but sums may be reordered, which lets them vectorise."""
    return _compiler(sums=True)(function)


def jit_inline(function: F) -> F:
    """Compile a function into its callers. Only compiled code may call it."""
    return _compiler(inline=True)(function)


def unchecked(function: F) -> F:
    """Return a compiled function that looks at the types of its first call's arguments only.

    Telling the types of a state's arrays takes as long as a small update. Every later call must
    pass the same types: C-ordered, writable arrays of the same dtypes.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    entry: list[Callable[..., Any]] = []

    def call(*arguments: Any) -> Any:
        if not entry:
            entry.append(function.compile(tuple(map(numba.typeof, arguments))))  # type: ignore[attr-defined]
        return entry[0](*arguments)

    return cast("F", call)


@functools.cache
def _announce() -> None:
    logging.getLogger("streamsvm").info("Compiling for this CPU; later runs start at once.")


class _Announcer(event.Listener):
    def on_start(self, started: Any) -> None:
        if str(started.data["dispatcher"].py_func.__module__).startswith(str(__package__)):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
