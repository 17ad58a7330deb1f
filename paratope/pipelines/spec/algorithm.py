"""An algorithm of a study: a catalog entry or the user's own class, with the space to search."""

import inspect
import json
import random
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from paratope.errors import InputError, suggestion
from paratope.pipelines.model.abilities import Parameterised
from paratope.pipelines.model.recipe import Live, Recipe
from paratope.pipelines.spec import catalog
from paratope.pipelines.spec.estimators import objection, own_entry, own_making
from paratope.pipelines.spec.objects import is_object_name
from paratope.pipelines.spec.space import Dimension, Range, Space, configuration_key, parse_dimension, write_dimension
from paratope.pipelines.spec.study_file import explained
from paratope.records import Params


@dataclass(frozen=True)
class Algorithm:
    name: str
    source: str
    """A catalog name, an import path, or the name of a live estimator."""
    entry: catalog.Entry
    space: Space
    named: frozenset[str]
    """The parameters that the user wrote, as opposed to those that the catalog adds."""
    live: Live | None = None

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe(self.entry.factory, self.live)

    @cached_property
    def making(self) -> str:
        """Names the code that makes its results. Trials of different makings must not be mixed."""
        is_built_in = self.source in catalog.names() and self.live is None
        return f"revision {self.entry.revision}" if is_built_in else own_making(self.recipe)

    @cached_property
    def base(self) -> Params:
        """The estimator's defaults, except where the user's own range or choices exclude them."""
        values = {}
        for name, dimension in self.space.dimensions.items():
            default = self.space.defaults.get(name, inspect.Parameter.empty)
            if default in dimension or (name not in self.named and _is_json(default)):
                values[name] = default
            else:
                values[name] = dimension.at(0.5 if isinstance(dimension, Range) else 0)
        return values

    def fit_key(self, params: Params) -> str:
        """The same for configurations that fit the same model."""
        return configuration_key({name: v for name, v in params.items() if name not in self.entry.prediction_only})

    def written(self) -> dict[str, Any]:
        """As a section of a study file, with the whole space."""
        space = {name: write_dimension(dimension) for name, dimension in self.space.dimensions.items()}
        return space if self.source == self.name else {"class": self.source} | space

    def queued(self, values: Params) -> Params:
        """The point that a user asks for, with defaults for what it leaves out."""
        for name in values.keys() - set(self.space.searched):
            hint = suggestion(name, self.space.searched)
            raise InputError(f"search.queue.{self.name}: {name} is not a searched parameter. {hint}")
        point = self.space.with_values(self.base | values)
        if values and (reason := self._objection(point)):
            raise InputError(f"search.queue.{self.name}: {reason}")
        return point

    def check_values(self) -> None:
        """Refuse a choice or the end of a range that the estimator rejects whatever the other parameters are."""
        draw = random.Random(0).random
        others = [self.base] + [{n: d.at(draw()) for n, d in self.space.dimensions.items()} for _ in range(8)]
        objections = [self._objection(self.space.with_values(values)) for values in others]
        if all(objections):
            raise InputError(f"algorithms.{self.name}: {objections[0]}")
        valid = [values for values, reason in zip(others, objections, strict=True) if not reason]
        for name in sorted(self.named):
            dimension = self.space.dimensions[name]
            for value in [dimension.at(0), dimension.at(1)] if isinstance(dimension, Range) else dimension.choices:
                points = [self.space.with_values(values | {name: value}) for values in valid]
                if all(map(self._objection, points)):
                    raise InputError(f"algorithms.{self.name}: {self._objection(points[0])}")

    def _objection(self, params: Params) -> str | None:
        return objection(self.recipe, params)


def tasks_of(name: str, section: dict[str, Any], live: Live | None = None) -> list[str]:
    return list(_entries(name, section, live))


def resolve(
    name: str, section: dict[str, Any], task: str, whole_space: dict[str, Any] | None = None, live: Live | None = None
) -> Algorithm:
    """Lay the user's section over the catalog's space, or take `whole_space` that an earlier run resolved."""
    entries = _entries(name, section, live)
    if task not in entries:
        raise InputError(f"{name} does {' or '.join(entries)}, but this study's task is {task}.")
    entry = entries[task]
    defaults = Recipe(entry.factory, live).defaults() | _defaults_of_parts(section, live)
    dimensions = _dimensions(name, entry.space if whole_space is None else whole_space, defaults)
    own = _dimensions(name, section, defaults)
    if whole_space is None:
        for parameter, dimension in own.items():
            # A parameter that is searched stays under the catalog's condition; one that is fixed is always set.
            if dimension.size > 1 and parameter in dimensions and "when" not in dimension.model_fields_set:
                dimension = dimension.model_copy(update={"when": dimensions[parameter].when})
            dimensions[parameter] = dimension
    return Algorithm(name, section.get("class", name), entry, Space(dimensions, defaults), frozenset(own), live)


def _defaults_of_parts(section: dict[str, Any], live: Live | None) -> Params:
    """`part__parameter` for each estimator that the section gives as a parameter's value."""
    defaults: Params = {}
    for parameter, written in section.items():
        parts = [live.values.get(name) for name in _objects_in(written)] if live else []
        for part in parts:
            if isinstance(part, Parameterised) and not inspect.isclass(part):
                defaults |= {f"{parameter}__{name}": default for name, default in part.get_params().items()}
    return defaults


def _objects_in(written: Any) -> list[str]:
    if isinstance(written, dict | list):
        parts = written.values() if isinstance(written, dict) else written
        return [name for part in parts for name in _objects_in(part)]
    return [written] if is_object_name(written) else []


def _dimensions(name: str, section: dict[str, Any], defaults: Params) -> dict[str, Dimension]:
    dimensions = {}
    for parameter, written in section.items():
        if parameter == "class":
            continue
        with explained(None, "algorithms", name, parameter):
            dimension = parse_dimension(_as_meant(written, defaults.get(parameter)))
        for unknown in {parameter, *dimension.when} - defaults.keys():
            raise InputError(f"algorithms.{name} has no parameter {unknown!r}. {suggestion(unknown, defaults)}")
        dimensions[parameter] = dimension
    return dimensions


def _as_meant(written: Any, default: Any) -> Any:
    """Let the default's type settle what YAML leaves open: `no` for a switch, `{low: 0, high: 1}` for a real."""
    if isinstance(default, bool) and isinstance(written, list):
        return [_as_meant(choice, default) for choice in written]
    if isinstance(default, bool) and isinstance(written, str):
        return {"yes": True, "on": True, "no": False, "off": False}.get(written.lower(), written)
    if isinstance(default, float) and isinstance(written, dict) and "step" not in written:
        return written | {end: float(written[end]) for end in ("low", "high") if type(written.get(end)) is int}
    return written


def _entries(name: str, section: dict[str, Any], live: Live | None) -> dict[str, catalog.Entry]:
    source = str(section.get("class", name))
    if live is None and (absent := _objects_in(section)):
        raise InputError(
            f"algorithms.{name} was given {absent[0]} as a Python object, which is never stored. "
            "To go on, call paratope.run with it again."
        )
    if "." in source or ":" in source or is_object_name(source):
        entry = own_entry(name, Recipe(source, live))
        return {entry.task: entry}
    entries = catalog.entries(source)
    for entry in entries.values():
        if not entry.is_installed:
            raise InputError(f'{source} needs the package {entry.library}, which comes with the extra "boosting".')
    return entries


def _is_json(value: Any) -> bool:
    try:
        return bool(json.loads(json.dumps(value)) == value)
    except TypeError:
        return False
