"""The schema of our fitted classes in a model's files. Each algorithm has its part in a `stored.toml` beside its code.

A table's name and its fields are the format, and never change. `class` and `renamed` follow the code.
"""

import copy
import functools
import pkgutil
import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

from paratope.pipelines.model.abilities import Parameterised

_OF_EVERY_ESTIMATOR = ("classes_", "feature_names_in_", "n_features_in_")


@dataclass(frozen=True)
class StoredClass:
    name: str
    path: str
    fields: list[str]
    """What is stored, besides an estimator's parameters and scikit-learn's standard attributes."""
    omitted: list[str] = field(default_factory=list)
    """Attributes that prediction does not need."""
    earlier: dict[str, Any] = field(default_factory=dict)
    """The values of fields and parameters in files that were written before they existed."""
    renamed: dict[str, str] = field(default_factory=dict)
    """The attribute that holds a field, where their names have come to differ."""
    library: str | None = None
    """An optional package that it needs."""

    def load(self) -> type:
        kind: type = pkgutil.resolve_name(self.path)
        return kind

    def fields_of(self, instance: Any) -> dict[str, Any]:
        """A user's subclass may have any further attribute. One of ours that the schema lacks is a mistake."""
        attributes = instance._asdict() if isinstance(instance, tuple) else vars(instance)  # type: ignore[attr-defined]
        stored_names = {attribute: name for name, attribute in self.renamed.items()}
        values = {stored_names.get(name, name): value for name, value in attributes.items() if name not in self.omitted}
        parameters = instance.get_params(deep=False) if isinstance(instance, Parameterised) else {}
        unlisted = values.keys() - {*self.fields, *parameters, *_OF_EVERY_ESTIMATOR}
        if unlisted and type(instance) is self.load():
            raise TypeError(f"[{self.name}] in stored.toml has {sorted(unlisted)} neither in fields nor in omitted")
        return values

    def restore(self, kind: Any, values: dict[str, Any]) -> Any:
        """An instance of `kind`, which is this class or a subclass of it."""
        values = copy.deepcopy(self.earlier) | values
        attributes = {self.renamed.get(name, name): value for name, value in values.items() if name not in self.omitted}
        if issubclass(kind, tuple):
            return kind(**attributes)
        instance = object.__new__(kind)
        vars(instance).update(attributes)
        return instance


@functools.cache
def by_name() -> dict[str, StoredClass]:
    schemas = [folder / "stored.toml" for folder in files("paratope.algorithms").iterdir()]
    documents = [tomllib.loads(schema.read_text("utf-8")) for schema in schemas if schema.is_file()]
    tables = {name: table for document in documents for name, table in document.items()}
    return {name: StoredClass(name, table.pop("class"), **table) for name, table in tables.items()}


def describing(kind: type) -> StoredClass | None:
    """The schema of a class, or of its nearest base that has one."""
    by_path = {stored.path: stored for stored in by_name().values()}
    return next((by_path[path] for path in map(path_of, kind.__mro__) if path in by_path), None)


def path_of(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"
