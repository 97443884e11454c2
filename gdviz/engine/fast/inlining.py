"""Rules are optimised only once they are inside the loop.

Numba would first optimise each alone, for arrays of any size, and mark its loops as not to be unrolled again. That
takes longer, and leaves a loop of fixed size unable to keep its weights in registers.
"""

import threading
from typing import Any

from numba.core import codegen, compiler
from numba.extending import register_jitable

from gdviz.engine.compiling import UNDECLARED


class _Unoptimised(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass


class _ForInlining(compiler.Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _Unoptimised(self.state.targetctx.codegen(), "rule")


# No fastmath: it would drop the checks for NaN, and a lane would stop matching a single run bit for bit.
OPTIONS: Any = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
IN_LINE: Any = {"forceinline": True, "pipeline_class": _ForInlining, **OPTIONS}
_declaring = threading.Lock()


def declare_rules() -> None:
    """Tell Numba of every rule that has been defined so far."""
    with _declaring:
        while UNDECLARED:
            function, in_line = UNDECLARED[0]
            register_jitable(**IN_LINE if in_line else {"error_model": "numpy"})(function)
            del UNDECLARED[0]  # only now, so that Ctrl+C cannot lose one
