"""What a search is made of. All of it is plain data that can be pickled and sent to another process."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import psutil
from numpy.typing import NDArray

from paratope.algorithms.evolution.settings import Settings
from paratope.algorithms.shared.streams import Stream
from paratope.errors import InputError

Genomes = NDArray[Any]
"""A C-contiguous matrix with a row per individual, of the encoding's type."""


class Pace(NamedTuple):
    """Where a search stands, for operators that change over time."""

    progress: float
    """The share of the generations that has passed, in [0, 1)."""
    step: float
    """Four times the last after an improving generation, up to 1, and a quarter of it otherwise."""


class Encoding(Protocol):
    """Samples and varies genomes. `cross` and `mutate` fill `children`, a row for each pair or parent."""

    @property
    def genome_bytes(self) -> int: ...

    def sample(self, count: int, rng: np.random.Generator) -> Genomes: ...

    def cross(self, genomes: Genomes, pairs: NDArray[np.int64], children: Genomes, stream: Stream) -> None:
        """`pairs` has two columns of indices into `genomes`, the better parent first."""

    def mutate(
        self, genomes: Genomes, parents: NDArray[np.int64], children: Genomes, pace: Pace, stream: Stream
    ) -> None: ...


class Problem(ABC):
    """What is minimised. Its arrays may be read-only, and it keeps no state between calls."""

    @abstractmethod
    def evaluate(self, genomes: Genomes) -> NDArray[np.float64]:
        """The fitness of each genome; lower is better."""

    def first_genomes(self, encoding: Encoding, count: int, rng: np.random.Generator) -> Genomes:
        """An island's initial population."""
        return encoding.sample(count, rng)

    def improve(self, genomes: Genomes, pace: Pace, stream: Stream) -> None:  # noqa: B027
        """Repair or refine new genomes in place, before they are evaluated."""


@dataclass(frozen=True)
class Search:
    problem: Problem
    encoding: Encoding
    settings: Settings
    seed: int
    number: int = 0
    """Tells the searches of one fit apart, so that each has its own random numbers."""

    def __post_init__(self) -> None:
        # Parents and children on every island, and a copy of each while it migrates or is seeded.
        needed = 3 * self.settings.islands * self.settings.population_size * self.encoding.genome_bytes
        if needed > (memory := psutil.virtual_memory().total):
            raise InputError(
                f"The populations would need about {needed / 1e9:,.0f} GB, and this machine has {memory / 1e9:,.0f}. "
                "Lower population_size, islands or the number of detectors."
            )


class LoneIsland(ABC):
    """A run of many small searches that exchanges no migrants, and so is a single task: `evolve(island)`."""

    @abstractmethod
    def evolve(self) -> "Outcome": ...


class Brood(NamedTuple):
    """Where a generation is bred."""

    parents: Genomes
    offspring: Genomes
    fitness: NDArray[np.float64]
    """The parents' before, and the offspring's after."""


class Champion(NamedTuple):
    """The best individual that an island has held, which a population without an elite can lose."""

    genome: NDArray[Any]
    fitness: float
    generation: int


@dataclass(frozen=True)
class Island:
    """A population between two epochs. Before the first it has no members."""

    number: int
    genomes: Genomes = field(default_factory=lambda: np.empty((0, 0)))
    fitness: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    champion: Champion = field(default_factory=lambda: Champion(np.empty(0), np.inf, 0))
    history: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """The best fitness in each generation so far."""
    step: float = 1.0


@dataclass(frozen=True)
class Outcome:
    genome: NDArray[Any]
    fitness: float
    history: NDArray[np.float64]
    """The best fitness in each generation (rows) on each island (columns)."""
    evaluations: int
