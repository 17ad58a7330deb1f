"""What every sampler offers."""

import bisect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

from paratope.pipelines.spec.algorithm import Algorithm
from paratope.pipelines.spec.study_file import SearchSection
from paratope.records import Params, SearchRecord, Trial


class Sampler(ABC):
    """Proposes trial n from the seed, n, and the trials before its horizon, and from nothing else.

    It is not asked for the search's given points, such as the defaults and the user's queue.
    """

    replays: ClassVar[bool] = False
    """Whether it keeps state, so that on resume it must propose the finished trials again."""
    learns: ClassVar[bool] = True
    """If not, the searches of a nested test all get the same points."""

    def __init__(self, algorithm: Algorithm, settings: SearchSection, search: SearchRecord, objectives: int) -> None:
        self.algorithm, self.space = algorithm, algorithm.space
        self.settings, self.search, self.objectives = settings, search, objectives
        self._given = sorted(point.number for point in search.given)
        self._outside = set(search.outside)

    def horizon(self, number: int) -> int:
        """How many trials must have ended before this one is proposed. It never falls as `number` grows."""
        return 0

    @abstractmethod
    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        """Called in order of number. `history` has every trial before the horizon, and maybe later ones to ignore."""

    def position(self, number: int) -> int:
        """How many points it has proposed before this trial."""
        return number - bisect.bisect_left(self._given, number)

    def inside(self, trials: Iterable[Trial]) -> list[Trial]:
        """Those that lie in the present space."""
        return [trial for trial in trials if trial.number not in self._outside]

    def point_of(self, trial: Trial) -> Params:
        """Its parameters, with the defaults of those that were not searched in its time."""
        return self.space.with_values(self.algorithm.base | self.space.defaults | trial.params)


def windowed_horizon(number: int, window: int | None) -> int:
    """The window widens as a study grows, so that a long one can fill a cluster."""
    return max(0, number - (max(8, number // 10) if window is None else window))
