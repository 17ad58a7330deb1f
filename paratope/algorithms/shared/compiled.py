"""How kernels are compiled: once, on first use, for the one signature that their annotations give.

    @kernel(fastmath=True)
    def row_sums(rows: Matrix[np.float32], sums: OutVector[np.float64], scale: float) -> None: ...

Input arrays are declared read-only because Ray hands them over that way; a writable array fits too, so nothing is
compiled twice. All arrays must be C-contiguous. Kernels release the GIL, so that Ray can cancel them.
Many numbers go in as one `NamedTuple`, whose values must have exactly their annotated types.
Functions that only kernels call are plain `@njit`, imported by name so that the cache can follow them.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeVar, get_args, get_origin, get_type_hints

import numba
import numpy as np
from filelock import FileLock
from numba.core.caching import FunctionCache

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T", bound=np.generic)
_Array = np.ndarray[Any, np.dtype[T]]  # not NDArray, whose arguments differ between NumPy's versions


class Layout(NamedTuple):
    dimensions: int
    readonly: bool


Vector = Annotated[_Array[T], Layout(1, True)]
Matrix = Annotated[_Array[T], Layout(2, True)]
Cube = Annotated[_Array[T], Layout(3, True)]
OutVector = Annotated[_Array[T], Layout(1, False)]
OutMatrix = Annotated[_Array[T], Layout(2, False)]
OutCube = Annotated[_Array[T], Layout(3, False)]

Single = Annotated[float, np.float32]
"""A number that the kernel gets as a float32."""

_compilers: list[Callable[[], object]] = []


def kernel(**options: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a function a numba kernel that Python calls. `options` go to `numba.njit`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        compiled = functools.cache(lambda: _compile(function, options))
        _compilers.append(compiled)

        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            return compiled()(*args, **kwargs)

        return call

    return decorate


def compile_kernels() -> None:
    """Compile, or load from the cache, every kernel of the modules imported so far."""
    for compiler in _compilers:
        compiler()


def _compile(function: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    hints = get_type_hints(function, include_extras=True)
    signature = tuple(_numba_type(hints[name]) for name in inspect.signature(function).parameters)
    dispatcher = numba.njit(nogil=True, **{"error_model": "numpy", **options})(function)
    lock: AbstractContextManager[Any]
    try:
        dispatcher._cache = _CalleeAwareCache(function)
        # Workers that start together would race to write the cache; this way one compiles and the rest load.
        lock = FileLock(Path(dispatcher._cache.cache_path, f"{function.__name__}.lock"))
    except RuntimeError:  # No writable folder anywhere: compile in every process.
        lock = nullcontext()
    with lock:
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def _numba_type(hint: Any) -> Any:
    if hasattr(hint, "_fields"):
        return numba.types.BaseTuple.from_types([_numba_type(field) for field in get_type_hints(hint).values()], hint)
    if hint == Single or get_origin(hint) is not Annotated:
        return numba.float32 if hint == Single else numba.from_dtype(np.dtype(hint))
    array, layout = get_args(hint)
    (element,) = get_args(get_args(array)[1])
    return numba.types.Array(numba.from_dtype(np.dtype(element)), layout.dimensions, "C", readonly=layout.readonly)


class _CalleeAwareCache(FunctionCache):
    """numba's cache watches the kernel's own file only; this one also watches the files of what it may call."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        sources = b"".join(Path(file).read_bytes() for file in sorted(_callee_files(self._py_func, set())))
        return (*super()._index_key(signature, codegen), hashlib.sha256(sources).hexdigest())


def _callee_files(function: Callable[..., Any], files: set[str]) -> set[str]:
    if (file := inspect.getfile(function)) not in files:
        files.add(file)
        for value in list(function.__globals__.values()):
            if type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
                _callee_files(value.__wrapped__, files)
    return files
