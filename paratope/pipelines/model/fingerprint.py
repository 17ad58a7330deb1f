"""What an estimator is made of, as a digest: the user's source, libraries' versions, and parameters."""

import ast
import dis
import hashlib
import inspect
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any

import numpy as np
import pandas as pd

from paratope.pipelines.model import sources
from paratope.pipelines.model.abilities import Parameterised


class Fingerprint:
    """Comments, layout and line numbers do not count, nor does what an instance has learnt."""

    def __init__(self, value: Any) -> None:
        self.modules: set[str] = set()
        """Those that define the classes and functions in the value; `__main__` for any that cannot be imported."""
        self.classes: set[type] = set()
        self._open: set[int] = set()
        self._text = self._describe(value)

    @property
    def digest(self) -> str:
        code = [ast.unparse(ast.parse(source)) for source in sources.local_sources(self.modules).values()]
        return _digest(repr([self._text, code]).encode())[:12]

    def _describe(self, value: Any) -> str:
        if value is None or isinstance(value, str | bytes | int | float | np.generic):
            return repr(value)
        if id(value) in self._open:
            return "itself"
        self._open.add(id(value))
        parts = ", ".join(self._parts(value))
        self._open.remove(id(value))
        return f"({parts})"

    def _parts(self, value: Any) -> list[str]:
        if inspect.ismodule(value):
            self.modules.add(value.__name__)
            return [value.__name__]
        if inspect.isclass(value) or isinstance(value, FunctionType):
            return self._definition(value)
        if isinstance(value, np.ndarray | pd.DataFrame | pd.Series):
            cells = pd.util.hash_array(np.asarray(value).ravel())
            return [str(value.shape), _digest(cells.tobytes())]
        if isinstance(value, set | frozenset):
            return sorted(map(self._describe, value))
        return [self._describe(part) for part in _contents(value)]

    def _definition(self, value: Any) -> list[str]:
        name = f"{value.__module__}.{value.__qualname__}"
        if inspect.isclass(value):
            self.classes.add(value)
        if sources.is_importable(name):
            self.modules.add(value.__module__)
            return [name]
        # A notebook keeps no source of its classes, so their compiled code stands for it.
        self.modules.update({"__main__", value.__module__})
        parts = _class_parts(value) if inspect.isclass(value) else _function_parts(inspect.unwrap(value))
        return [value.__name__, *map(self._describe, parts)]


def _contents(value: Any) -> list[Any]:
    match value:
        case Mapping():
            return list(value.items())
        case list() | tuple():
            return list(value)
        case CodeType():
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        case property():
            return [value.fget]
        case staticmethod() | classmethod():
            return [value.__func__]
        case Parameterised():
            return [type(value), value.get_params(deep=False)]
    if inspect.isbuiltin(value) or isinstance(value, np.ufunc):
        return [value.__name__]
    try:
        return list(value.__reduce_ex__(2)[:3])
    except Exception:  # a lock or a file, of which only the kind can matter
        return [type(value)]


def _class_parts(kind: type) -> list[Any]:
    own = {name: part for name, part in vars(kind).items() if not name.startswith("__") or inspect.isfunction(part)}
    return [kind.__bases__, dict(sorted(own.items()))]


def _function_parts(function: Any) -> list[Any]:
    used = {name: function.__globals__.get(name) for name in _global_names(function.__code__)}
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, used, enclosed]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _global_names(inner)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
