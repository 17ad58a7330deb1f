"""GA-WKNN, by Kelly and Davis, as the Genetic AIRS thesis gives it on pp. 31–32."""

from typing import Annotated, Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from paratope.algorithms.evolution import Crossover, EvolvingMixin, Mutation, Outcome, RealEncoding, Search
from paratope.algorithms.evolution.engine import evolve
from paratope.algorithms.ga_wknn.cells import CELL_SIZE, Cells
from paratope.algorithms.ga_wknn.leave_one_out import MOST_ROWS, LeaveOneOutErrors, split
from paratope.algorithms.shared.detectors import DetectorClassifier
from paratope.algorithms.shared.neighbours import Neighbours
from paratope.algorithms.shared.parameters import NonNegative, PositiveCount, Share, parameters, seed_from
from paratope.algorithms.shared.rows import group_codes, places_within, time_ranks

_MOST_RELATIVES = 64  # of one group in the sample, since each makes the search for neighbours deeper
_EARLIER_SHARE = 0.7


@parameters
class GAWeightedKNN(EvolvingMixin, DetectorClassifier):
    """Evolve a weight for each feature and each neighbour's rank, to make the fewest leave-one-out errors.

    Parameters
    ----------
    k : int, default=5
    sample_size : int, default=1000
        The errors are counted among at most this many rows, drawn at random; all rows vote at prediction.
        Time grows with its square; the limit is 1,024.
    probes : int or None, default=16
        Above 1,500 times this many training rows, they are divided into cells of about 500, and a row's neighbours
        are sought in this many nearest cells. None always searches all rows.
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
    cells_ : Cells or None
        The division of the rows, if there are enough.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> GAWeightedKNN(random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    k: Annotated[int, Field(ge=1, le=100)] = 5
    sample_size: Annotated[int, Field(ge=2, le=MOST_ROWS)] = 1000
    probes: PositiveCount | None = 16
    crossover: Crossover = "scattered"
    mutation: Mutation = "gaussian"
    mutation_scale: NonNegative = 0.3
    mutation_rate: Share = 0.1
    generations: PositiveCount = 30

    cells_ = cast(Cells | None, None)  # An annotation would make it a parameter.

    def fit(self, X: Any, y: Any, groups: Any = None, order: Any = None) -> Self:
        """Learn from the rows `X` and their labels `y`.

        Rows with equal `groups` are left out together. With `order`, each row's place in time, the errors are those
        that the earlier rows make on the latest.
        """
        return self.finish([evolve(search) for search in self.prepare(X, y, groups, order)])

    def prepare(self, X: Any, y: Any, groups: Any = None, order: Any = None) -> list[Search]:
        self.detectors_, self.detector_classes_ = rows, classes = self._learn_examples(X, y)
        seed, groups = seed_from(self.random_state), group_codes(groups, len(rows))
        shuffled = np.random.default_rng(seed).permutation(len(rows))
        eligible = shuffled[places_within(groups[shuffled]) < _MOST_RELATIVES]
        sample, n_earlier = np.sort(eligible[: self.sample_size]), 0
        if order is not None:
            sample = sample[np.argsort(time_ranks(order, len(rows))[sample], kind="stable")]
            n_earlier = int(_EARLIER_SHARE * len(sample))
        points = rows[sample].astype(np.float32)
        problem = LeaveOneOutErrors(points, classes[sample], groups[sample], self.preprocessor_.sources_, n_earlier)
        length = self.n_features_in_ + self.k
        encoding = RealEncoding(length, self.crossover, self.mutation, self.mutation_scale, self.mutation_rate)
        return [Search(problem, encoding, self._settings(), seed)]

    def _adopt(self, outcomes: list[Outcome]) -> None:
        self.feature_weights_, self.rank_weights_ = split(outcomes[0].genome, self.n_features_in_)
        self.cells_ = None
        if self.probes and len(self.detectors_) > 3 * self.probes * CELL_SIZE:
            self.cells_ = Cells.of(self._mapped(self.detectors_))

    def training_rows_kept(self) -> int:
        return len(self.detectors_)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the vote, in the order of `classes_`."""
        neighbours = self._neighbours(X)[1]
        votes = np.zeros((len(neighbours), len(self.classes_)))
        for ranked, weight in zip(neighbours.T, self.rank_weights_, strict=False):
            votes[np.arange(len(votes)), self.detector_classes_[ranked]] += weight
        return votes / votes.sum(axis=1, keepdims=True)

    def _nearest(self, rows: NDArray[np.floating], k: int) -> Neighbours:
        if self.cells_ is None or self.probes is None:
            return super()._nearest(rows, k)
        return self.cells_.nearest(self._mapped(rows), self._mapped(self.detectors_), k, self.probes)

    def _mapped(self, points: NDArray[np.floating]) -> NDArray[np.float64]:
        return points * np.sqrt(self.feature_weights_)[self.preprocessor_.sources_]
