"""Our estimators as JSON and arrays. Reading them back creates only classes of `paratope.algorithms`."""

import inspect
import pkgutil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paratope.errors import InputError

_HOME = "paratope.algorithms."


def encode(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    """JSON for `value`; its arrays are added to `arrays`. Whatever JSON lacks is an object with one naming key."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and value.dtype != object:
        arrays[name := str(len(arrays))] = value
        return {"array": name}
    if isinstance(value, np.ndarray):
        return {"objects": [encode(value.ravel().tolist(), arrays), value.shape]}
    if type(value) is list:
        return [encode(item, arrays) for item in value]
    if type(value) is tuple:
        return {"tuple": encode(list(value), arrays)}
    if type(value) is dict:
        return {"dict": [[encode(key, arrays), encode(item, arrays)] for key, item in value.items()]}
    if not type(value).__module__.startswith(_HOME):
        raise TypeError(f"a {type(value).__name__} is not plain data")
    fields = value._asdict() if hasattr(value, "_asdict") else vars(value)
    return {
        "instance": [
            f"{type(value).__module__}:{type(value).__qualname__}",
            {n: encode(v, arrays) for n, v in fields.items()},
        ]
    }


def decode(encoded: Any, arrays: Any) -> Any:
    match encoded:
        case list():
            return [decode(item, arrays) for item in encoded]
        case {"array": name}:
            return arrays[name]
        case {"objects": [items, shape]}:
            return np.fromiter(decode(items, arrays), object).reshape(shape)
        case {"tuple": items}:
            return tuple(decode(items, arrays))
        case {"dict": pairs}:
            return dict(decode(pairs, arrays))
        case {"instance": [path, fields]}:
            return _instance(path, {name: decode(value, arrays) for name, value in fields.items()})
    return encoded


def _instance(path: str, fields: dict[str, Any]) -> Any:
    kind: Any = pkgutil.resolve_name(path) if path.startswith(_HOME) else None
    if not (inspect.isclass(kind) and kind.__module__.startswith(_HOME)):
        raise InputError(f"The model names {path}, which is not one of Paratope's estimator classes.")
    if issubclass(kind, tuple):
        return kind(**fields)
    instance = object.__new__(kind)
    vars(instance).update(fields)
    return instance
