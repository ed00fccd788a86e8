"""The one way in which this package compiles a function."""

import contextlib
import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# Numba's cache notices edits to a function's own file only, and would keep stale callees.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_FINGERPRINT = hashlib.sha256(_SOURCES).hexdigest()[:12]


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


@functools.cache
def _announce() -> None:
    logging.getLogger("streamsvm").info("Compiling for this CPU; later runs start at once.")


class _Announcer(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith(__package__):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())  # type: ignore[no-untyped-call]
