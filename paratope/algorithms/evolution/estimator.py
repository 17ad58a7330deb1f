"""How an estimator is fitted by the GA."""

from abc import ABC, abstractmethod
from typing import Any, Self

from paratope.algorithms.evolution.engine import evolve
from paratope.algorithms.evolution.search import Outcome, Search
from paratope.algorithms.evolution.settings import Settings


class EvolvingMixin(ABC):
    """Splits `fit` around its searches, so that a study can run their islands as separate tasks.

    It goes before `CheckedEstimator` among the bases. After a fit, `fitness_history_` has an array for each search:
    the best fitness in each generation (rows) on each island (columns).
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows `X` and their labels `y`."""
        return self.finish([evolve(search) for search in self.prepare(X, y)])

    @abstractmethod
    def prepare(self, X: Any, y: Any) -> list[Search]:
        """Check the parameters and the data, and pose the searches."""

    def finish(self, outcomes: list[Outcome]) -> Self:
        """Complete the fit with the outcome of each search."""
        self.fitness_history_ = [outcome.history for outcome in outcomes]
        self._adopt(outcomes)
        return self

    def check_params(self) -> None:
        super().check_params()  # type: ignore[misc]
        Settings.of(self)

    @abstractmethod
    def _adopt(self, outcomes: list[Outcome]) -> None:
        """Turn the best genomes into fitted attributes."""
