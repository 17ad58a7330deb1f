"""The GA's parameters."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from paratope.algorithms.shared.parameters import PositiveCount
from paratope.errors import InputError

PopulationSize = Annotated[int, Field(ge=2)]
StallGenerations = PositiveCount | None
Selection = Literal["roulette", "stochastic_uniform", "remainder", "uniform", "tournament"]
Crossover = Literal["scattered", "single_point", "two_point", "intermediate", "arithmetic", "heuristic"]
Mutation = Literal["gaussian", "uniform", "adaptive_feasible"]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What does not depend on the encoding. `population_size` is that of each island."""

    population_size: int = 20
    generations: int = 100
    stall_generations: int | None = None
    elite_count: int = 2
    crossover_fraction: float = 0.8
    selection: Selection = "stochastic_uniform"
    tournament_size: int = 4
    islands: int = 1
    migration_interval: int = 20
    migration_fraction: float = 0.2

    def __post_init__(self) -> None:
        if self.elite_count >= self.population_size:
            raise InputError(
                f"elite_count must be below population_size; got {self.elite_count} and {self.population_size}."
            )
