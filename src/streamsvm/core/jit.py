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
from numba.core.compiler import Compiler

from streamsvm.core.inlined import InlinedCompiler

F = TypeVar("F", bound=Callable[..., Any])

# Numba's cache notices edits to a function's own file only, and would keep stale callees.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_FINGERPRINT = hashlib.sha256(_SOURCES).hexdigest()[:12]

_SEAL_BYTES = hashlib.sha256().digest_size


class _SealedCache:
    """A function's cache, in which a file that is damaged or out of reach only costs a compile.

    Numba neither flushes nor checks its files, so after a power cut it would fail on every run, or
    execute damaged code. Each file therefore ends with its digest, which unpickling ignores.
    """

    def __init__(self, cache: Any, function: Callable[..., Any]) -> None:
        self._cache = cache
        self._pattern = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}-*.nb?"

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)

    def load_overload(self, *key: Any) -> Any:
        with contextlib.suppress(OSError):
            if not self._unsealed():
                return self._cache.load_overload(*key)
        return None

    def save_overload(self, *entry: Any) -> None:
        with contextlib.suppress(OSError):
            if self._unsealed():
                for path in self._files():
                    path.unlink(missing_ok=True)
            self._cache.save_overload(*entry)
            for path in self._unsealed():
                with path.open("r+b") as file:
                    file.write(hashlib.sha256(file.read()).digest())

    def _files(self) -> list[Path]:
        return list(Path(self._cache.cache_path).glob(self._pattern))

    def _unsealed(self) -> list[Path]:
        return [path for path in self._files() if not _is_sealed(path.read_bytes())]


def _is_sealed(content: bytes) -> bool:
    return content[-_SEAL_BYTES:] == hashlib.sha256(content[:-_SEAL_BYTES]).digest()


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
            pipeline_class=InlinedCompiler if inline else Compiler,
        )(function)
        if not inline:
            with contextlib.suppress(RuntimeError):  # no writable folder: compile in each process
                compiled.enable_caching()
                compiled._cache = _SealedCache(compiled._cache, function)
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

    Telling the types of a state's arrays takes as long as a small update. So callers pass only
    arrays that they have allocated themselves, and copy a user's values into those.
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
    """Says once that there is compiling to do, and logs its course for whoever shows progress."""

    def __init__(self) -> None:
        self._under_way = 0  # a function, and those that it calls
        self._course = logging.getLogger("streamsvm.compiling")
        self._course.propagate = False

    def on_start(self, started: Any) -> None:
        self._count(started, 1)

    def on_end(self, ended: Any) -> None:
        self._count(ended, -1)

    def _count(self, compiling: Any, change: int) -> None:
        if str(compiling.data["dispatcher"].py_func.__module__).startswith(str(__package__)):
            _announce()
            self._under_way += change
            self._course.debug("Compiling %d functions.", self._under_way)


event.register("numba:compile", _Announcer())
