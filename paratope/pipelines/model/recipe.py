"""How a worker builds an algorithm's estimator."""

import functools
import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from paratope.pipelines.model.abilities import Evolves, Parameterised, ShowsDetectors
from paratope.pipelines.model.sources import package_of
from paratope.records import Params

# With their own defaults these would write to the working folder, fail on a text column, or fail on a distant row.
_SETTINGS: dict[str, Params] = {
    "CatBoostClassifier": {"allow_writing_files": False},
    "QuadraticDiscriminantAnalysis": {"reg_param": 0.001},
    "RadiusNeighborsClassifier": {"outlier_label": "most_frequent"},
}


@dataclass(frozen=True)
class Live:
    """What a section of a study in Python holds and JSON cannot. Workers get it by pickle; it is never stored."""

    digest: str
    """Of its source and its parameters."""
    modules: tuple[str, ...]
    """Those that define it."""
    estimator: Any = field(default=None, compare=False)
    """A class or an instance."""
    values: dict[str, Any] = field(default_factory=dict, compare=False)
    """Values of parameters, by the text that stands for them in the section."""


@dataclass(frozen=True)
class Recipe:
    factory: str
    """The import path of a class or of a function that returns an estimator; or a name for the live estimator."""
    live: Live | None = None

    @property
    def packages(self) -> frozenset[str]:
        """The top-level modules that define it. What is in `__main__` travels by value."""
        modules = list(self.live.modules) if self.live else []
        if self._given is None:
            modules.append(self.factory)
        return frozenset(map(package_of, modules))

    @property
    def is_ours(self) -> bool:
        return self.packages == {"paratope"} and self.live is None

    @property
    def evolves(self) -> bool:
        """Whether its fit can be run as islands. They would skip the `fit` of a subclass that has its own."""
        return issubclass(self.kind, Evolves) and package_of(self.kind.fit.__module__) == "paratope"  # type: ignore[attr-defined]

    @property
    def has_detectors(self) -> bool:
        return issubclass(self.kind, ShowsDetectors)

    @property
    def kind(self) -> type:
        """The estimator's class."""
        factory = self.load()
        if inspect.isclass(factory):
            return factory
        return type(factory() if inspect.isroutine(factory) else factory)

    def load(self) -> Any:
        """The class, the function or the instance."""
        return _resolve(self.factory) if self._given is None else self._given

    def build(self, params: Params, seed: int = 0) -> Any:
        """A new estimator. `params` may be those of its parts, as `step__parameter`."""
        factory, defaults = self.load(), self.defaults()
        values = {name: self._meant(value, defaults.get(name)) for name, value in params.items()}
        if _is_factory(factory):
            own = {name: value for name, value in values.items() if "__" not in name}
            estimator = factory(**_study_settings(factory, defaults, seed) | own)
            values = {name: value for name, value in values.items() if name not in own}
        else:
            estimator = _unfitted(factory)
        if values:
            estimator.set_params(**values)
        if self.live and isinstance(estimator, Parameterised):
            unseeded = [name for name, value in estimator.get_params().items() if _is_seed(name) and value is None]
            estimator.set_params(**dict.fromkeys(unseeded, seed))
        return estimator

    def defaults(self) -> Params:
        """Every parameter with its default; `inspect.Parameter.empty` where it has none."""
        factory = self.load()
        return dict(_defaults(factory) if _is_factory(factory) else _parameters(factory))

    @property
    def _given(self) -> Any:
        return None if self.live is None else self.live.estimator

    def _meant(self, value: Any, default: Any) -> Any:
        if self.live and isinstance(value, str) and value in self.live.values:
            return _unfitted(self.live.values[value])
        if isinstance(value, list):
            items = [self._meant(item, None) for item in value]
            return tuple(items) if isinstance(default, tuple) else items
        return value


def _is_factory(value: Any) -> bool:
    return inspect.isclass(value) or inspect.isroutine(value)


def _is_seed(name: str) -> bool:
    return name.rpartition("__")[2] == "random_state"


def _study_settings(factory: Any, defaults: Params, seed: int) -> Params:
    seeded = {"random_state": seed} if "random_state" in defaults else {}
    return seeded | _SETTINGS.get(factory.__name__, {})


def _unfitted(value: Any) -> Any:
    from sklearn.base import clone

    return value if _is_factory(value) else clone(value, safe=False)


def _parameters(estimator: Any) -> Params:
    return dict(estimator.get_params()) if isinstance(estimator, Parameterised) else {}


@functools.lru_cache(maxsize=64)
def _defaults(factory: Callable[..., Any]) -> Params:
    """XGBoost's are not in its signature, and CatBoost's `get_params` has only those that were set."""
    named = [
        p for p in inspect.signature(factory).parameters.values() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    ]
    written = {parameter.name: parameter.default for parameter in named}
    if any(default is inspect.Parameter.empty for default in written.values()):
        return written
    # LightGBM takes `verbose` without naming it.
    unnamed = {"verbose": 1} if package_of(factory.__module__) == "lightgbm" else {}
    return unnamed | written | _parameters(factory())


_resolve = functools.cache(pkgutil.resolve_name)
