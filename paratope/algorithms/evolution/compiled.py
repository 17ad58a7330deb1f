"""The GA inside a kernel, for fits that make thousands of searches too small to be worth a call from Python.

`compiled_breed` is the engine's own `breed`. Its problem, encoding and selector are then named tuples, and the
overloads here tell numba to compile their methods with it.
"""

import functools
import inspect
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import overload, overload_method

from paratope.algorithms.evolution.engine import best_first, breed, fill
from paratope.algorithms.evolution.selection import choose_parents

compiled_breed = njit(breed)

_method = functools.partial(overload_method, types.BaseNamedTuple, strict=False, jit_options={"error_model": "numpy"})


@_method("choose")
def _choose(self: Any, order: Any, stream: Any) -> Any:
    return self.instance_class.choose


@_method("cross")
def _cross(self: Any, genomes: Any, pairs: Any, children: Any, stream: Any) -> Any:
    return self.instance_class.cross


@_method("mutate")
def _mutate(self: Any, genomes: Any, parents: Any, children: Any, pace: Any, stream: Any) -> Any:
    return self.instance_class.mutate


@_method("improve")
def _improve(self: Any, genomes: Any, pace: Any, stream: Any) -> Any:
    return self.instance_class.improve


@_method("evaluate")
def _evaluate(self: Any, genomes: Any) -> Any:
    return self.instance_class.evaluate


@overload(choose_parents, strict=False)
@functools.wraps(choose_parents)
def _choose_parents(*args: Any) -> Any:
    return inspect.unwrap(choose_parents)


# numba's own assignment to a slice, and its sort, would take longer to compile than all the rest.


@overload(fill, strict=False)
def _fill(target: Any, source: Any) -> Any:
    def by_item(target: Any, source: Any) -> None:
        places, items = target.ravel(), source.ravel()
        for i in range(len(places)):
            places[i] = items[i]

    return by_item


@overload(best_first, strict=False)
def _best_first(fitness: Any) -> Any:
    def by_counting(fitness: Any) -> Any:
        order = np.zeros(len(fitness), np.int64)
        for i in range(len(fitness)):
            better = 0
            for j in range(len(fitness)):
                better += (fitness[j] < fitness[i]) | (fitness[j] == fitness[i]) & (j < i)
            order[better] = i
        return order

    return by_counting
