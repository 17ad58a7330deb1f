"""A study's algorithms as Python gives them: JSON sections, and beside them the objects that JSON cannot hold."""

import inspect
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from paratope.errors import InputError
from paratope.pipelines.model.abilities import Predicts
from paratope.pipelines.model.fingerprint import Fingerprint
from paratope.pipelines.model.recipe import Live
from paratope.pipelines.model.sources import is_importable

_LONGEST_NAME = 80


def split_objects(algorithms: Any) -> tuple[Any, dict[str, Live]]:
    """`algorithms` as a study file would have them, and by name what each holds that a file could not."""
    if isinstance(algorithms, list | tuple):
        parts = [split_objects(entry) for entry in algorithms]
        return [sections for sections, _ in parts], {name: live for _, found in parts for name, live in found.items()}
    if isinstance(algorithms, Predicts):
        kind = algorithms if inspect.isclass(algorithms) else type(algorithms)
        algorithms = {kind.__name__: algorithms}
    if not isinstance(algorithms, Mapping):
        return algorithms, {}
    sections, objects = {}, {}
    for name, given in algorithms.items():
        sections[name], live = _split_section(name, given)
        if live:
            objects[str(name)] = live
    return sections, objects


def is_object_name(text: Any) -> bool:
    """Whether it stands, in a section, for a live object."""
    return isinstance(text, str) and text.startswith("<") and text.endswith(">")


def _split_section(name: str, given: Any) -> tuple[Any, Live | None]:
    if isinstance(given, Predicts):
        given = {"class": given}
    if not isinstance(given, Mapping):
        return given, None
    given = dict(given)
    if "class" not in given and isinstance(given.get("estimator"), Predicts):
        given["class"] = given.pop("estimator")
    section: dict[str, Any] = {}
    estimator, values = given.pop("class", None), dict[str, Any]()
    if inspect.isclass(estimator) and is_importable(_dotted(estimator)):
        estimator = _dotted(estimator)
    if estimator is not None and not isinstance(estimator, str | Predicts):
        raise InputError(f"algorithms.{name}: {estimator!r:.60} is not an estimator with fit and predict.")
    if isinstance(estimator, str):
        section["class"], estimator = estimator, None
    elif estimator is not None:
        section["class"] = f"<{(estimator if inspect.isclass(estimator) else type(estimator)).__name__}>"
    section |= {parameter: _dimension(written, values) for parameter, written in given.items()}
    if estimator is None and not values:
        return section, None
    fingerprint = Fingerprint([estimator, values])
    return section, Live(fingerprint.digest, tuple(sorted(fingerprint.modules)), estimator, values)


def _dimension(written: Any, values: dict[str, Any]) -> Any:
    if isinstance(written, range) and len(written) > 1:
        low, high = sorted((written[0], written[-1]))
        return {"low": low, "high": high} | ({} if abs(written.step) == 1 else {"step": abs(written.step)})
    # Whoever has a distribution of Optuna's has imported it, and nobody else should wait for that.
    optuna = sys.modules.get("optuna.distributions")
    if optuna and isinstance(written, optuna.CategoricalDistribution):
        return _plain(written.choices, values)
    if optuna and isinstance(written, optuna.IntDistribution | optuna.FloatDistribution):
        has_step = written.step != (1 if isinstance(written, optuna.IntDistribution) else None)
        ends = {"low": written.low, "high": written.high}
        return _plain(ends | ({"log": True} if written.log else {"step": written.step} if has_step else {}), values)
    return _plain(written, values)


def _plain(value: Any, values: dict[str, Any]) -> Any:
    """JSON for a value. An object is added to `values`, and its name there takes its place."""
    if isinstance(value, np.generic | np.ndarray | pd.Series | pd.Index):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(_plain(key, values)): _plain(item, values) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, values) for item in value]
    shown = value.__name__ if inspect.isclass(value) or inspect.isroutine(value) else " ".join(repr(value).split())
    name = f"<{type(value).__name__ if ' at 0x' in shown else shown[:_LONGEST_NAME]}>"
    while values.setdefault(name, value) is not value:
        name = f"{name[:-1]}'>"
    return name


def _dotted(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"
