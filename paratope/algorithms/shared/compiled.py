"""How kernels are compiled: once, on first use, for the one signature that their annotations give.

    @kernel(fastmath=True)
    def row_sums(rows: Matrix[np.float32], sums: OutVector[np.float64], scale: float) -> None: ...

Input arrays are declared read-only because Ray hands them over that way; a writable array fits too, so nothing is
compiled twice. All arrays must be C-contiguous. Kernels release the GIL, so that Ray can cancel them.
Many values go in as one `NamedTuple`, whose values must have exactly their annotated types; so arrays in
one are declared writable.
Functions that only kernels call are plain `@njit`, imported by name so that the cache can follow them.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeVar, get_args, get_origin, get_type_hints

import numba
import numpy as np
from filelock import FileLock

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
    options = {"nogil": True, "error_model": "numpy", **options}
    # numba watches a kernel's own file only, but keeps a cache for each name: so the name stands for the callees too.
    function.__qualname__ = f"{function.__name__}_{_source_digest(function)}"
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No writable folder anywhere: compile in every process.
        return numba.njit(signature, **options)(function)
    # Workers that start together would race to write the cache; this way one compiles and the rest load.
    with FileLock(Path(dispatcher.stats.cache_path, f"{function.__name__}.lock")):
        dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def _numba_type(hint: Any) -> Any:
    if hint == Single:
        return numba.float32
    if get_origin(hint) is Annotated:
        array, layout = get_args(hint)
        _, dtype = get_args(array)
        (element,) = get_args(dtype)
        return numba.types.Array(_numba_type(element), layout.dimensions, "C", readonly=layout.readonly)
    if issubclass(hint, tuple):
        fields = [_numba_type(field) for field in get_type_hints(hint, include_extras=True).values()]
        return numba.types.BaseTuple.from_types(fields, hint)
    return numba.from_dtype(np.dtype(hint))


def _source_digest(function: Callable[..., Any]) -> str:
    """A hash of the function's file, and of the files of all that it may call."""
    files = _callee_files(function, set())
    sources = sorted(Path(file).read_bytes() for file in files)
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


def _callee_files(function: Callable[..., Any], files: set[str]) -> set[str]:
    file = inspect.getfile(function)
    if file not in files:
        files.add(file)
        for value in list(function.__globals__.values()):
            for callee in _compilable(value):
                _callee_files(callee, files)
    return files


def _compilable(value: Any) -> list[Callable[..., Any]]:
    """The Python function of an `@njit` or an `@intrinsic`, or the methods of a named tuple."""
    if type(value).__module__.startswith("numba."):
        function = inspect.unwrap(value)
        return [function] if inspect.isfunction(function) else []
    if inspect.isclass(value) and issubclass(value, tuple):
        functions = filter(inspect.isfunction, vars(value).values())
        return [function for function in functions if function.__module__ == value.__module__]
    return []
