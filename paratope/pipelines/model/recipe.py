"""How a worker builds an algorithm's estimator."""

import functools
import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paratope.records import Params


@dataclass(frozen=True)
class Recipe:
    factory: str
    """The import path of a class, or of a function that returns an estimator."""

    @property
    def is_ours(self) -> bool:
        """Ours take tables as they are; any other estimator is given preprocessed numbers."""
        return self.factory.startswith("paratope.algorithms.")

    @property
    def evolves(self) -> bool:
        """Whether its fit can be run as islands."""
        return self._is_ours_with("prepare")

    @property
    def has_detectors(self) -> bool:
        return self._is_ours_with("detector_table")

    @property
    def package(self) -> str:
        return self.factory.replace(":", ".").partition(".")[0]

    def load(self) -> Callable[..., Any]:
        return _resolve(self.factory)

    def build(self, params: Params, seed: int = 0) -> Any:
        estimator = self.load()(**params)
        if hasattr(estimator, "random_state") and "random_state" not in params:
            estimator.random_state = seed
        return estimator

    def defaults(self) -> Params:
        """Every parameter with its default; `inspect.Parameter.empty` where it has none."""
        factory = self.load()
        if not inspect.isclass(factory):
            return dict(factory().get_params(deep=False))
        parameters = inspect.signature(factory).parameters.values()
        return {p.name: p.default for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}

    def _is_ours_with(self, method: str) -> bool:
        factory = self.load()
        return self.is_ours and hasattr(getattr(factory, "__self__", factory), method)


_resolve = functools.cache(pkgutil.resolve_name)
