"""What every sampler offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from paratope.pipelines.spec.algorithm import Algorithm
from paratope.pipelines.spec.study_file import SearchSection
from paratope.records import Params, Trial


class Sampler(ABC):
    """Proposes trial n from the seed, n, and the trials before its horizon, and from nothing else."""

    replays: ClassVar[bool] = False
    """Whether it keeps state, so that on resume it must propose the finished trials again."""

    def __init__(self, algorithm: Algorithm, search: SearchSection, objectives: int) -> None:
        self.algorithm, self.space, self.search, self.objectives = algorithm, algorithm.space, search, objectives
        self.first = [algorithm.queued(values) for values in ({}, *search.queue.get(algorithm.name, []))]
        """The points that open the search: the estimator's defaults, then the user's queue."""

    @property
    def size(self) -> int | None:
        """The number of trials, if the design has an end."""
        return None

    def horizon(self, number: int) -> int:
        """How many trials must have ended before this one is proposed. It never falls as `number` grows."""
        return 0

    @abstractmethod
    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        """Called in order of number. `history` has every trial before the horizon, and maybe later ones to ignore."""


def windowed_horizon(number: int, window: int | None) -> int:
    """The window widens as a study grows, so that a long one can fill a cluster."""
    return max(0, number - (max(8, number // 10) if window is None else window))
