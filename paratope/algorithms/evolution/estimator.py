"""How an estimator is fitted by the GA."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Self

from paratope.algorithms.evolution.engine import evolve
from paratope.algorithms.evolution.search import LoneIsland, Outcome, Search
from paratope.algorithms.evolution.settings import PopulationSize, Selection, Settings, StallGenerations
from paratope.algorithms.shared.parameters import Count, PositiveCount, RandomState, Share, parameters


@parameters
class EvolvingMixin(ABC):
    """The GA's parameters, and a `fit` split around its searches, so that a study can run their islands as tasks.

    It goes before `CheckedEstimator` among the bases.

    Parameters
    ----------
    population_size : int, default=20
        Of each island.
    generations : int, default=100
    stall_generations : int or None, default=None
        Stop after this many generations without improvement.
    elite_count : int, default=2
        The best, which pass on unchanged.
    crossover_fraction : float, default=0.8
        The share of the others that are crossover children. The rest are mutants.
    selection : {"stochastic_uniform", "roulette", "remainder", "uniform", "tournament"}, default="stochastic_uniform"
    tournament_size : int, default=4
    islands : int, default=1
    migration_interval : int, default=20
        Generations between migrations.
    migration_fraction : float, default=0.2
        The share of an island, its best, whose copies replace the worst of the next one.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    fitness_history_ : list of ndarray
        For each search, the best fitness in each generation (rows) on each island (columns).
    """

    population_size: PopulationSize = 20
    generations: PositiveCount = 100
    stall_generations: StallGenerations = None
    elite_count: Count = 2
    crossover_fraction: Share = 0.8
    selection: Selection = "stochastic_uniform"
    tournament_size: PositiveCount = 4
    islands: PositiveCount = 1
    migration_interval: PositiveCount = 20
    migration_fraction: Share = 0.2
    random_state: RandomState = None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows `X` and their labels `y`."""
        return self.finish([evolve(search) for search in self.prepare(X, y)])

    @abstractmethod
    def prepare(self, X: Any, y: Any) -> Sequence[Search | LoneIsland]:
        """Check the parameters and the data, and pose the searches."""

    def finish(self, outcomes: list[Outcome]) -> Self:
        """Complete the fit with the outcome of each search."""
        self.fitness_history_ = [outcome.history for outcome in outcomes]
        self._adopt(outcomes)
        return self

    def check_params(self) -> None:
        super().check_params()  # type: ignore[misc]
        self._settings()

    def _settings(self) -> Settings:
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    @abstractmethod
    def _adopt(self, outcomes: list[Outcome]) -> None:
        """Turn the best genomes into fitted attributes."""
