"""The ways of choosing a search's next point."""

import pkgutil

from paratope.pipelines.search.samplers.base import Sampler, windowed_horizon
from paratope.pipelines.spec.algorithm import Algorithm
from paratope.pipelines.spec.study_file import SearchSection
from paratope.records import SearchRecord

__all__ = ["Sampler", "make_sampler", "windowed_horizon"]

# By name, so that Optuna is imported only where it is used.
_SAMPLERS = {
    "tpe": "tpe:TPE",
    "cmaes": "generational:CMAES",
    "nsga2": "generational:NSGA2",
    "random": "designs:Random",
    "qmc": "designs:QuasiRandom",
    "grid": "designs:Grid",
    "one_at_a_time": "designs:OneAtATime",
}


def make_sampler(algorithm: Algorithm, settings: SearchSection, search: SearchRecord, objectives: int) -> Sampler:
    kind: type[Sampler] = pkgutil.resolve_name(f"{__name__}.{_SAMPLERS[settings.sampler]}")
    return kind(algorithm, settings, search, objectives)
