"""A space in Optuna's terms. Optuna lives in memory only, and is rebuilt from the stored trials."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from paratope.pipelines.spec.space import Choice, Dimension, Space
from paratope.records import Params


@contextmanager
def quietly() -> Iterator[None]:
    """Optuna logs each study that it creates, and warns of the options that we rely on."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def distribution(dimension: Dimension) -> BaseDistribution:
    """Choices go to Optuna as their positions: it confuses 1 with True, and takes no lists."""
    if isinstance(dimension, Choice):
        return CategoricalDistribution(range(len(dimension.choices)))
    if dimension.is_integer:
        return IntDistribution(int(dimension.low), int(dimension.at(1)), dimension.log, int(dimension.step or 1))
    return FloatDistribution(dimension.low, dimension.at(1), dimension.log, dimension.step)


def distributions(space: Space) -> dict[str, BaseDistribution]:
    return {name: distribution(space.dimensions[name]) for name in space.searched}


def encoded(space: Space, params: Params) -> Params:
    """The searched parameters as Optuna has them. A default or a queued value can lie outside the space."""
    found = {}
    for name in space.searched:
        dimension = space.dimensions[name]
        if name in params and params[name] in dimension:
            found[name] = dimension.position(params[name]) if isinstance(dimension, Choice) else params[name]
    return found


def suggested(space: Space, known: dict[str, Any], trial: optuna.Trial) -> Params:
    """The point that the trial's sampler suggests. `known` are the space's distributions."""

    def suggest(name: str, dimension: Dimension) -> Any:
        values = known[name]
        if isinstance(dimension, Choice):
            return dimension.choices[trial.suggest_categorical(name, values.choices)]
        suggest_number = trial.suggest_int if dimension.is_integer else trial.suggest_float
        return dimension.tidy(suggest_number(name, values.low, values.high, step=values.step, log=values.log))

    return space.point(suggest)
