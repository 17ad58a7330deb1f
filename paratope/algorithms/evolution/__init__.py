"""The one genetic algorithm: an encoding samples and varies genomes, and a problem evaluates and may improve them."""

from paratope.algorithms.evolution.engine import advance, conclude, evolve, first_islands, is_finished, migrate
from paratope.algorithms.evolution.estimator import EvolvingMixin
from paratope.algorithms.evolution.real import RealEncoding
from paratope.algorithms.evolution.search import Encoding, Genomes, Island, LoneIsland, Outcome, Pace, Problem, Search
from paratope.algorithms.evolution.settings import (
    Crossover,
    Mutation,
    PopulationSize,
    Selection,
    Settings,
    StallGenerations,
)

__all__ = [
    "Crossover",
    "Encoding",
    "EvolvingMixin",
    "Genomes",
    "Island",
    "LoneIsland",
    "Mutation",
    "Outcome",
    "Pace",
    "PopulationSize",
    "Problem",
    "RealEncoding",
    "Search",
    "Selection",
    "Settings",
    "StallGenerations",
    "advance",
    "conclude",
    "evolve",
    "first_islands",
    "is_finished",
    "migrate",
]
