"""AIRS, by Watkins, Timmis and Boggess, as the Genetic AIRS thesis gives it on pp. 44–48."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from paratope.algorithms.airs.pool import Rules
from paratope.algorithms.airs.training import mean_distance, train
from paratope.algorithms.shared.detectors import DetectorClassifier, KeepsCells, class_quotas
from paratope.algorithms.shared.neighbours import Metric, Weights
from paratope.algorithms.shared.parameters import (
    Amount,
    Count,
    NonNegative,
    PositiveCount,
    RandomState,
    Share,
    numbers_of,
    parameters,
    seed_from,
)
from paratope.algorithms.shared.streams import new_stream

Rate = Annotated[float, Field(gt=0, le=100)]


@parameters
class AIRS(KeepsCells, DetectorClassifier):
    """Breed memory cells that recognise the training rows, in one pass, and let the nearest of them vote.

    Parameters
    ----------
    version : {2, 1}, default=2
        AIRS2 breeds a new pool for each row. AIRS1 keeps one pool of all classes.
    threshold_scalar : float, default=0.2
        A new cell replaces its match when they are closer than this share of the mean distance between rows.
    clonal_rate : float, default=10
        The resources and the clones of the most stimulated member of a pool.
    hypermutation_rate : float, default=2
        Times `clonal_rate`, the clones of a perfect match.
    resources : float, default=150
    stimulation_threshold : float, default=0.9
        A pool stops breeding when its mean stimulation, rescaled to [0, 1], reaches this.
    max_rounds : int, default=5
        Or after this many rounds of competition.
    attraction : float, default=0.3
        The share of the way to the row that a clone goes as it mutates. As published it is 0, but blind mutation
        hardly ever gets nearer in many dimensions.
    mutation_rate : float, default=0.1
        AIRS1's chance of redrawing each feature, and the class.
    seed_cells : int, default=1
        Training rows that the memory starts with.
    max_cells : int or float, default=4000
        A count, or a share of the rows. A class that has used its part merges new cells into their matches.
    k : int, default=3
    weights : {"uniform", "distance"}, default="uniform"
    metric : {"euclidean", "manhattan"}, default="euclidean"
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    detectors_, detector_labels_ : ndarray
        The memory cells, encoded, and their classes. `detector_table()` has them in the data's own units.
    affinity_threshold_ : float
        The mean distance between training rows.
    mean_rounds_ : float
        Rounds of competition for each row.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> AIRS(random_state=0).fit(X, y).score(X, y) > 0.9
    True
    """

    version: Literal[1, 2] = 2
    threshold_scalar: NonNegative = 0.2
    clonal_rate: Rate = 10.0
    hypermutation_rate: Rate = 2.0
    resources: Annotated[float, Field(ge=1, le=10_000)] = 150.0
    stimulation_threshold: Share = 0.9
    max_rounds: PositiveCount = 5
    attraction: Share = 0.3
    mutation_rate: Share = 0.1
    seed_cells: Count = 1
    max_cells: Amount = 4000
    k: PositiveCount = 3
    weights: Weights = "uniform"
    metric: Metric = "euclidean"
    random_state: RandomState = None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows `X` and their labels `y`, in a random order."""
        rows, classes = self._learn_examples(X, y)
        rng = np.random.default_rng(seed_from(self.random_state))
        order = rng.permutation(len(rows))
        stream, euclidean = new_stream(rng), self.metric == "euclidean"
        antigens, classes = rows.astype(np.float32)[order], classes[order]
        self.affinity_threshold_ = mean_distance(antigens, euclidean, stream)
        too_close = self.affinity_threshold_ * self.threshold_scalar
        rules = numbers_of(self, Rules, too_close=too_close, euclidean=euclidean)
        quotas = class_quotas(classes, self.max_cells)
        cells, self.detector_classes_, rounds = train(antigens, classes, quotas, rules, stream)
        self.detectors_, self.mean_rounds_ = cells.astype(np.float64), rounds / len(rows)
        self._count_copies(rows)
        return self
