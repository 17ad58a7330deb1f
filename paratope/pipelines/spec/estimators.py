"""What a study needs to know of an estimator before its first trial: its task, its making, and what it objects to."""

import inspect
from typing import Any

from paratope.errors import InputError
from paratope.pipelines.model import sources
from paratope.pipelines.model.abilities import ChecksParameters, Predicts, Tagged, offered
from paratope.pipelines.model.fingerprint import Fingerprint
from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.spec import catalog
from paratope.records import Params

_TASK_OF_TYPE = {
    "classifier": "classification",
    "clusterer": "clustering",
    "density_estimator": "clustering",
    "outlier_detector": "novelty",
}


def own_entry(name: str, recipe: Recipe) -> catalog.Entry:
    """The entry of an estimator that the user names by its path, or gives as an object."""
    source = recipe.factory
    try:
        given = recipe.load()
    except Exception as error:
        raise InputError(f"algorithms.{name}: cannot import {source} ({type(error).__name__}: {error}).") from None
    if not isinstance(given, Predicts):
        raise InputError(f"algorithms.{name}: {source} is not an estimator class with fit and predict.")
    kind = _estimator_type(given)
    if kind not in _TASK_OF_TYPE:
        raise InputError(
            f"algorithms.{name}: {source} is a {kind}; studies take classifiers, clusterers and detectors."
        )
    described: dict[str, Any] = {"summary": source, "class": source, "task": _TASK_OF_TYPE[kind]}
    if built_in := _built_in(recipe.kind):
        described |= {"detectors": built_in.detectors, "metrics": built_in.metrics}
    return catalog.Entry.model_validate(described)


def own_making(recipe: Recipe) -> str:
    """The revisions of ours that it builds on, the libraries that define it, and a digest of what the user wrote."""
    fingerprint = Fingerprint([recipe.load(), recipe.live and recipe.live.values])
    revisions = {f"revision {entry.revision}" for entry in map(_built_in, fingerprint.classes) if entry}
    parts = [*sorted(revisions), *(pin.replace("==", " ") for pin in sources.libraries(fingerprint.modules))]
    if recipe.live or any(map(sources.is_local, fingerprint.modules)):
        parts.append(f"source {fingerprint.digest}")
    return ", ".join(parts) or "revision 1"


def objection(recipe: Recipe, params: Params) -> str | None:
    """Why the estimator cannot run with these parameters, as far as that shows without data."""
    try:
        estimator = recipe.build(params)
        for part in _with_parts(estimator):
            _check_parameters(part)
        if isinstance(type(estimator), Predicts):  # a selector of tests predicts nothing
            estimator.predict  # noqa: B018 (scikit-learn's raise where the parameters rule it out)
        if reason := _unsuited(estimator):
            return f"{type(estimator).__name__} {reason}."
    except AttributeError as error:
        return str(error.__cause__ or error)
    except (ValueError, TypeError) as error:
        return str(error)
    return None


def _with_parts(estimator: Any) -> list[Any]:
    get_params = offered(estimator, "get_params")
    parts = get_params().values() if get_params else []
    return [estimator, *(part for part in parts if isinstance(part, Tagged) and not inspect.isclass(part))]


def _check_parameters(estimator: Any) -> None:
    if isinstance(estimator, ChecksParameters):
        estimator.check_params()
    elif offered(estimator, "_parameter_constraints"):
        estimator._validate_params()  # scikit-learn has no public way to do this without a fit


def _unsuited(estimator: Any) -> str | None:
    from sklearn.utils import get_tags

    if not isinstance(estimator, Tagged):
        return None
    if "Birch" in (kind.__name__ for kind in type(estimator).__mro__):
        return "cannot be saved without pickle, as skops does not support it"
    tags = get_tags(estimator)
    if not tags.target_tags.single_output:
        return "needs several targets, and a study has one"
    if tags.input_tags.pairwise:
        return "needs a precomputed matrix of pairs of rows, and a study has a table"
    return None


def _estimator_type(given: Any) -> str:
    """A class is known by scikit-learn's mixins, since tags need an instance. Without either it is a classifier."""
    from sklearn.base import ClusterMixin, DensityMixin, OutlierMixin, RegressorMixin
    from sklearn.utils import get_tags

    if not inspect.isclass(given):
        return (get_tags(given).estimator_type if isinstance(given, Tagged) else None) or "classifier"
    kinds = {
        ClusterMixin: "clusterer",
        DensityMixin: "density_estimator",
        OutlierMixin: "outlier_detector",
        RegressorMixin: "regressor",
    }
    return next((kind for mixin, kind in kinds.items() if issubclass(given, mixin)), "classifier")


def _built_in(kind: type) -> catalog.Entry | None:
    """The catalog's entry for a class of ours, or for its nearest base that is one."""
    ours = [base.__name__ for base in kind.__mro__ if sources.package_of(base.__module__) == "paratope"]
    if not ours:
        return None
    entries = [entry for name in catalog.names() for entry in catalog.entries(name).values()]
    by_class = {entry.factory.rpartition(".")[2]: entry for entry in entries}
    return next((by_class[name] for name in ours if name in by_class), None)
