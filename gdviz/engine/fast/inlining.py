"""Rules are optimised only once they are inside the loop.

Numba would first optimise each alone, for arrays of any size, and mark its loops as not to be unrolled again. That
takes longer, and leaves a loop of fixed size unable to keep its weights in registers.
"""

from typing import Any

from numba.core import codegen, compiler


class _Unoptimised(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass


class ForInlining(compiler.Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Unoptimised(self.state.targetctx.codegen(), "rule")
