"""Fitted objects as JSON and arrays, under the names of their schema. Libraries' objects go through skops."""

import inspect
import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.errors import InputError
from paratope.pipelines.model import foreign, stored_classes
from paratope.pipelines.model.abilities import offered
from paratope.pipelines.model.sources import package_of
from paratope.pipelines.model.stored_classes import StoredClass

ARRAYS = "arrays.npz"


class Encoder:
    """Makes JSON of values, and gathers what JSON cannot hold."""

    def __init__(self) -> None:
        self._arrays: dict[str, NDArray[Any]] = {}
        self._files: dict[str, bytes] = {}
        self.imports: set[str] = set()
        """The classes and functions of others that decoding will import, by their dotted names."""

    def encode(self, value: Any) -> Any:
        """Whatever JSON lacks is an object with a key that names its kind."""
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if type(value) is np.ndarray:
            return self._array(value)
        if type(value) is list:
            return [self.encode(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self.encode(list(value))}
        if type(value) is dict:
            return {"dict": [[self.encode(key), self.encode(item)] for key, item in value.items()]}
        if stored := stored_classes.describing(type(value)):
            return self._instance(value, stored)
        if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
            return self._pandas(value)
        return self._container(value) if foreign.is_container(type(value)) else self._foreign(value)

    def files(self) -> dict[str, bytes]:
        packed = io.BytesIO()
        np.savez_compressed(packed, allow_pickle=False, **self._arrays)
        return self._files | {ARRAYS: packed.getvalue()}

    def _array(self, array: NDArray[Any]) -> dict[str, Any]:
        if array.dtype == object:
            return {"objects": [self.encode(array.ravel().tolist()), array.shape]}
        name = str(len(self._arrays))
        self._arrays[name] = array
        return {"array": name}

    def _instance(self, instance: Any, stored: StoredClass) -> dict[str, Any]:
        fields = {name: self.encode(value) for name, value in stored.fields_of(instance).items()}
        encoded = {"instance": stored.name, "fields": fields}
        if stored.library:
            self.imports.add(stored.library)
        path = stored_classes.path_of(type(instance))
        if path != stored.path:
            encoded["subclass"] = path.replace(":", ".")
            self.imports.add(path.replace(":", "."))
        return encoded

    def _pandas(self, value: pd.DataFrame | pd.Series | pd.Index) -> dict[str, Any]:
        if isinstance(value, pd.Index):
            return {"index": self._pandas(pd.DataFrame({"values": 0}, index=value))}
        if isinstance(value, pd.Series):
            return {"series": self._pandas(value.to_frame("values")), "name": self.encode(value.name)}
        return {"frame": self._add("parquet", value.to_parquet())}

    def _container(self, estimator: Any) -> dict[str, Any]:
        name = stored_classes.path_of(type(estimator)).replace(":", ".")
        self.imports.add(name)
        return {"container": name, "state": self.encode(estimator.__getstate__())}

    def _foreign(self, value: Any) -> dict[str, Any]:
        if package_of(type(value).__module__) == "paratope":
            raise TypeError(f"no stored.toml has the class {stored_classes.path_of(type(value))}")
        content = foreign.dumps(value)
        names = foreign.imports(content)
        if refused := foreign.untrusted(names):
            raise TypeError(f"it holds {', '.join(refused)}, which could not be loaded safely")
        self.imports.update([*names, type(value).__module__])
        return {"skops": self._add("skops", content)}

    def _add(self, suffix: str, content: bytes) -> str:
        name = f"{len(self._files)}.{suffix}"
        self._files[name] = content
        return name


class Decoder:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._arrays = np.load(io.BytesIO(files[ARRAYS]), allow_pickle=False)

    def decode(self, encoded: Any) -> Any:
        match encoded:
            case list():
                return [self.decode(item) for item in encoded]
            case {"array": name}:
                return self._arrays[name]
            case {"objects": [items, shape]}:
                return np.fromiter(self.decode(items), object).reshape(shape)
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"dict": pairs}:
                return dict(self.decode(pairs))
            case {"instance": name, "fields": fields}:
                return self._instance(name, fields, encoded.get("subclass"))
            case {"frame": name}:
                return pd.read_parquet(io.BytesIO(self._files[name]))
            case {"series": frame, "name": name}:
                return self.decode(frame)["values"].rename(self.decode(name))
            case {"index": frame}:
                return self.decode(frame).index
            case {"container": name, "state": state}:
                return self._container(name, self.decode(state))
            case {"skops": name}:
                return foreign.loads(self._files[name])
        return encoded

    def _instance(self, name: str, fields: dict[str, Any], subclass: str | None) -> Any:
        stored = stored_classes.by_name().get(name)
        if stored is None:
            raise InputError(f"The model names {name}, which is not one of Paratope's classes in this version.")
        if stored.library:
            foreign.imported(stored.library)
        kind = foreign.imported(subclass) if subclass else stored.load()
        if not (inspect.isclass(kind) and issubclass(kind, stored.load())):
            raise InputError(f"The model names {subclass}, which is not one of Paratope's classes nor derived from it.")
        return stored.restore(kind, {name: self.decode(value) for name, value in fields.items()})

    def _container(self, name: str, state: Any) -> Any:
        kind = foreign.imported(name)
        if not foreign.is_container(kind):
            raise InputError(f"The model holds types that Paratope will not load: {name}.")
        estimator = kind.__new__(kind)
        restore = offered(estimator, "__setstate__") or vars(estimator).update
        restore(state or {})
        return estimator
