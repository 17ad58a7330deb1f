"""aiNet, by de Castro and Von Zuben, as the Genetic AIRS thesis gives it on p. 43."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.base import ClusterMixin

from paratope.algorithms.ainet.network import Rules, next_memory
from paratope.algorithms.shared.detectors import DetectorClassifier, EncodingEstimator, KeepsCells
from paratope.algorithms.shared.neighbours import Weights, nearest
from paratope.algorithms.shared.parameters import (
    Count,
    NonNegative,
    Positive,
    PositiveCount,
    PositiveShare,
    RandomState,
    Share,
    numbers_of,
    parameters,
    seed_from,
)
from paratope.algorithms.shared.streams import new_stream

MOST_SAMPLE_SIZE = 10_000

_UNIT_ROWS = 300


@parameters
class ImmuneNetwork(KeepsCells, EncodingEstimator):
    """What `AiNet` and `AiNetClassifier` share."""

    suppression: Positive = 1.0
    pruning: Positive = 1.0
    unit: Positive | None = None
    selected: Annotated[int, Field(ge=1, le=100)] = 4
    clones: Annotated[int, Field(ge=1, le=100)] = 10
    kept_share: PositiveShare = 0.2
    init: Literal["rows", "random"] = "rows"
    fresh: Count = 10
    generations: PositiveCount = 3
    sample_size: Annotated[int, Field(ge=1, le=MOST_SAMPLE_SIZE)] = 2000
    random_state: RandomState = None

    def _grow(self, rows: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
        """The cells of a network that has learned these rows."""
        rows = rows[rng.permutation(len(rows))[: self.sample_size]]
        antigens, n_features = rows.astype(np.float32), rows.shape[1]
        unit = (self.unit or _neighbour_distance(rows[:_UNIT_ROWS])) / np.sqrt(n_features)
        rules = numbers_of(self, Rules, suppression=self.suppression * unit, pruning=self.pruning * unit)
        memory = antigens[::2].T if self.init == "rows" else rng.random(antigens[::2].T.shape, np.float32)
        for _ in range(self.generations):
            antibodies = np.hstack([memory, rng.random((n_features, self.fresh), np.float32)])
            memory = next_memory(np.ascontiguousarray(antibodies), antigens, rules, new_stream(rng))
        cells = memory.T
        matched = np.unique(nearest(rows, cells)[1])
        return cells[matched].astype(np.float64)


@parameters
class AiNet(ClusterMixin, ImmuneNetwork):
    """Compress the rows into a network of cells, and find clusters by cutting long edges of its spanning tree.

    Parameters
    ----------
    suppression : float, default=1.0
        Of two cells closer than this many units, one goes (the paper's ts).
    pruning : float, default=1.0
        Clones farther than this many units from their antigen go, except the best (tp).
    unit : float or None, default=None
        A Euclidean distance between rows scaled to [0, 1]. None is the median distance to the nearest other row in a
        sample of 300, which suits any number of features. With 1, the thresholds are the paper's.
    selected : int, default=4
        How many of the antibodies nearest to an antigen are cloned (n).
    clones : int, default=10
        The nearest antibody gets twice this many clones, and the farthest none (N).
    kept_share : float, default=0.2
        The share of the clones that is kept (qi).
    init : {"rows", "random"}, default="rows"
        Start from half of the rows ("vaccination"), or from as many random antibodies.
    fresh : int, default=10
        Random antibodies added in each generation.
    generations : int, default=3
    sample_size : int, default=2000
        A network learns at most this many rows, drawn at random. Time grows with its square; the limit is 10,000.
    inconsistency : float, default=3.0
        An edge is cut when it is longer than the upper quartile of all by this many interquartile ranges.
    least_cluster : float, default=0.02
        A piece with a smaller share of the rows joins its nearest cluster.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
    n_clusters_ : int
    detectors_, detector_labels_ : ndarray
        The network's cells, encoded, and their clusters.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(200, n_features=5, centers=4, random_state=0)
    >>> AiNet(random_state=0).fit(X).n_clusters_
    4
    """

    inconsistency: NonNegative = 3.0
    least_cluster: Share = 0.02

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters of the rows `X`. `y` is ignored."""
        rows = self._learn_rows(X)
        self.detectors_ = self._grow(rows, np.random.default_rng(seed_from(self.random_state)))
        self._count_copies(rows)
        matches = nearest(rows, self.detectors_)[1][:, 0]
        pieces = self._cut_tree()
        sizes = np.bincount(pieces[matches])
        least_size = min(max(self.least_cluster * len(rows), 2), sizes.max())
        is_core = sizes[pieces] >= least_size
        nearest_core = nearest(self.detectors_, self.detectors_[is_core])[1][:, 0]
        joined = pieces[is_core][nearest_core]
        clusters, self.detector_labels_ = np.unique(joined, return_inverse=True)
        self.n_clusters_, self.labels_ = len(clusters), self.detector_labels_[matches]
        return self

    def predict(self, X: Any) -> NDArray[np.intp]:
        """The cluster of each row's nearest cell."""
        matches = nearest(self._rows(X), self.detectors_)[1][:, 0]
        return self.detector_labels_[matches]

    def detector_table(self) -> pd.DataFrame:
        """The cells in the data's own units and columns, with their cluster's `label` last."""
        self._check_fitted("detectors_")
        return self.preprocessor_.table(self.detectors_, label=self.detector_labels_)

    def _cut_tree(self) -> NDArray[np.intp]:
        """Each cell's piece of the minimum spanning tree, whose edges are the merges of single linkage."""
        if len(self.detectors_) == 1:
            return np.zeros(1, np.intp)
        tree = linkage(self.detectors_, "single")
        lower, upper = np.quantile(tree[:, 2], [0.25, 0.75])
        return fcluster(tree, upper + self.inconsistency * (upper - lower), "distance") - 1


@parameters
class AiNetClassifier(DetectorClassifier, ImmuneNetwork):
    """Grow an immune network for each class, and let the nearest cells vote.

    Parameters
    ----------
    suppression, pruning, unit, selected, clones, kept_share, init, fresh, generations, sample_size, random_state
        As in `AiNet`, for each class.
    k : int, default=1
    weights : {"uniform", "distance"}, default="uniform"

    Attributes
    ----------
    detectors_, detector_labels_ : ndarray
        The networks' cells, encoded, and their classes.
    """

    k: PositiveCount = 1
    weights: Weights = "uniform"

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows `X` and their labels `y`."""
        rows, classes = self._learn_examples(X, y)
        rng = np.random.default_rng(seed_from(self.random_state))
        networks = [self._grow(rows[classes == label], rng) for label in range(len(self.classes_))]
        self.detectors_ = np.vstack(networks)
        self.detector_classes_ = np.repeat(np.arange(len(networks)), [len(cells) for cells in networks])
        self._count_copies(rows)
        return self


def _neighbour_distance(rows: NDArray[np.float64]) -> float:
    distinct = np.unique(rows, axis=0)
    to_nearest_other = nearest(distinct, distinct, 2)[0][:, -1]
    return max(float(np.median(to_nearest_other)), 1e-6)
