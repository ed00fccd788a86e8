"""A compiler for functions that only ever run inlined in their callers.

Numba optimises each function together with all that it calls, and emits its machine code. For one
that is inlined, the caller does both again, so leaving them out saves a quarter of the first run.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Library(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_specific(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # callers get this copy, which is kept
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM emits no code for it
        super()._finalize_specific()


class InlinedCompiler(Compiler):
    """The `pipeline_class` of such a function."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Library(self.state.targetctx.codegen(), "inlined")
