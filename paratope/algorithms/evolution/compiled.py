"""The GA inside a kernel, for fits that make thousands of searches too small to be worth a call from Python.

`compiled_breed` is the engine's own `breed`. Its problem, encoding and selector are then named tuples, whose methods
are compiled with it.
"""

import inspect
from typing import Any

from numba import njit, types
from numba.extending import overload, overload_method

from paratope.algorithms.evolution.engine import breed
from paratope.algorithms.evolution.selection import choose_parents


def _let_kernels_call(method: str) -> None:
    @overload_method(types.BaseNamedTuple, method, strict=False, jit_options={"error_model": "numpy"})
    def implementation(self: Any, *args: Any) -> Any:
        return getattr(self.instance_class, method, None)


for _method in "choose", "cross", "mutate", "improve", "evaluate", "polish":
    _let_kernels_call(_method)
overload(choose_parents, strict=False)(lambda *args: inspect.unwrap(choose_parents))

compiled_breed = njit(breed)
