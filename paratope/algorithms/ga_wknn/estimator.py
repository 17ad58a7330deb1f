"""GA-WKNN, by Kelly and Davis, as the Genetic AIRS thesis gives it on pp. 31–32."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from paratope.algorithms.evolution import Crossover, EvolvingMixin, Mutation, Outcome, RealEncoding, Search
from paratope.algorithms.ga_wknn.leave_one_out import MOST_ROWS, LeaveOneOutErrors, split
from paratope.algorithms.shared.detectors import DetectorClassifier
from paratope.algorithms.shared.parameters import NonNegative, PositiveCount, Share, parameters, seed_from


@parameters
class GAWeightedKNN(EvolvingMixin, DetectorClassifier):
    """Evolve a weight for each feature and each neighbour's rank, to make the fewest leave-one-out errors.

    Parameters
    ----------
    k : int, default=5
    sample_size : int, default=1000
        The errors are counted among at most this many rows, drawn at random; all rows vote at prediction.
        Time grows with its square; the limit is 1,024.
    crossover : str, default="scattered"
    mutation : {"gaussian", "uniform", "adaptive_feasible"}, default="gaussian"
    mutation_scale : float, default=0.3
    mutation_rate : float, default=0.1
    generations : int, default=30
    population_size, stall_generations, elite_count, crossover_fraction, selection, tournament_size, islands, \
migration_interval, migration_fraction, random_state
        See `EvolvingMixin`.

    Attributes
    ----------
    feature_weights_, rank_weights_ : ndarray
        Of each original column in the squared distance, and of each neighbour's vote.
    detectors_, detector_labels_ : ndarray
        The training rows, encoded, and their classes.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> GAWeightedKNN(random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    k: Annotated[int, Field(ge=1, le=100)] = 5
    sample_size: Annotated[int, Field(ge=2, le=MOST_ROWS)] = 1000
    crossover: Crossover = "scattered"
    mutation: Mutation = "gaussian"
    mutation_scale: NonNegative = 0.3
    mutation_rate: Share = 0.1
    generations: PositiveCount = 30

    def prepare(self, X: Any, y: Any) -> list[Search]:
        self.detectors_, self.detector_classes_ = rows, classes = self._learn_examples(X, y)
        seed = seed_from(self.random_state)
        sample = np.sort(np.random.default_rng(seed).permutation(len(rows))[: self.sample_size])
        problem = LeaveOneOutErrors(rows[sample].astype(np.float32), classes[sample], self.preprocessor_.sources_)
        length = self.n_features_in_ + self.k
        encoding = RealEncoding(length, self.crossover, self.mutation, self.mutation_scale, self.mutation_rate)
        return [Search(problem, encoding, self._settings(), seed)]

    def _adopt(self, outcomes: list[Outcome]) -> None:
        self.feature_weights_, self.rank_weights_ = split(outcomes[0].genome, self.n_features_in_)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the vote, in the order of `classes_`."""
        neighbours = self._neighbours(X)[1]
        votes = np.zeros((len(neighbours), len(self.classes_)))
        for ranked, weight in zip(neighbours.T, self.rank_weights_, strict=False):
            votes[np.arange(len(votes)), self.detector_classes_[ranked]] += weight
        return votes / votes.sum(axis=1, keepdims=True)

    def _mapped(self, points: NDArray[np.floating]) -> NDArray[np.floating]:
        return points * np.sqrt(self.feature_weights_)[self.preprocessor_.sources_]
