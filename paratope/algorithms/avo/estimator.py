"""AVO clustering: Zhuravlev's algorithm for computing estimates, with its thresholds found by a Lamarckian search."""

from collections.abc import Iterator
from itertools import islice
from math import isqrt
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field
from sklearn.base import ClusterMixin

from paratope.algorithms.avo.functionals import FUNCTIONALS, FunctionalName, class_means
from paratope.algorithms.avo.lamarck import Mating, proposals
from paratope.algorithms.avo.partition import Objects
from paratope.algorithms.evolution import PopulationSize, StallGenerations
from paratope.algorithms.shared.detectors import EncodingEstimator, KeepsCells
from paratope.algorithms.shared.neighbours import nearest
from paratope.algorithms.shared.parameters import NonNegative, PositiveCount, RandomState, parameters, seed_from
from paratope.errors import InputError, suggestion

MOST_SAMPLE_SIZE = 5000

_ONE_CLASS = np.array([1.0, 0.0, 0.0])


@parameters
class AVOClustering(ClusterMixin, KeepsCells, EncodingEstimator):
    """Group rows that agree in enough of their features, without being told the number of clusters.

    Three thresholds decide a partition: how near two values of a feature must be to agree, in what share of their
    features two rows must agree to be close, and how well a row must agree with a class to belong to it.

    Parameters
    ----------
    functional : {"likelihood", "calinski_harabasz", "silhouette", "within_distance"}, default="likelihood"
        The measure of a partition that the search minimises.
    feature_weights : list, array or dict, default=None
        A weight of 0 or more for each column, or for the columns that a dict names; the others get 1.
    max_clusters : int, default=None
        The most clusters allowed. None is the square root of the number of rows.
    sample_size : int, default=500
        The search runs on at most this many rows, drawn at random, and the rest join the classes that it finds.
        Time and memory grow with its square; the limit is 5,000.
    population_size : int, default=64
    mutants : int, default=16
        How many individuals mutate in each generation.
    flips : float, default=4.0
        How many of a mutant's 24 bits flip, on average.
    mating : {"inbreeding", "outbreeding"}, default="inbreeding"
        Cross a random individual with its nearest, or the two that are farthest apart.
    generations : int, default=100
    stall_generations : int or None, default=50
        Stop when the best functional has fallen by no more than `tol` over this many generations.
    tol : float, default=1e-6
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        The cluster of each training row, as `predict` gives it.
    n_clusters_ : int
        It is 1 only when no thresholds that were tried gave an allowed partition.
    thresholds_ : ndarray of shape (3,)
        The feature, object and class thresholds.
    functional_history_ : ndarray
        The best functional so far, for the first population and after each generation.
    detectors_, detector_labels_ : ndarray
        The mean of each cluster's members, encoded, and its number.
    weights_ : ndarray of shape (n_encoded,)
        They sum to 1. A column that is constant among the sampled rows has none.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(200, n_features=5, centers=4, random_state=0)
    >>> AVOClustering(random_state=0).fit(X).n_clusters_
    4
    """

    functional: FunctionalName = "likelihood"
    feature_weights: list[NonNegative] | dict[str, NonNegative] | None = None
    max_clusters: Annotated[int, Field(ge=2)] | None = None
    sample_size: Annotated[int, Field(ge=3, le=MOST_SAMPLE_SIZE)] = 500
    population_size: PopulationSize = 64
    mutants: PositiveCount = 16
    flips: Annotated[float, Field(gt=0, le=24)] = 4.0
    mating: Mating = "inbreeding"
    generations: PositiveCount = 100
    stall_generations: StallGenerations = 50
    tol: NonNegative = 1e-6
    random_state: RandomState = None

    def check_params(self) -> None:
        super().check_params()
        if self.mutants > self.population_size:
            raise InputError(f"mutants must not exceed population_size; got {self.mutants} and {self.population_size}.")

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the clusters of the rows `X`. `y` is ignored."""
        rows = self._learn_rows(X)
        rng = np.random.default_rng(seed_from(self.random_state))
        sample = rows[np.sort(rng.permutation(len(rows))[: self.sample_size])]
        self.weights_ = self._encoded_weights(sample)
        objects = Objects(sample, self.weights_)
        most = min(self.max_clusters or max(2, isqrt(len(rows))), len(sample) - 1)

        self.thresholds_, history = _ONE_CLASS, [np.inf]
        search = proposals(self.population_size, self.mutants, self.flips, self.mating, rng)
        for generation, values in islice(self._evaluated(search, sample, objects, most), self.generations + 1):
            if min(values) < history[-1]:
                self.thresholds_ = generation[np.argmin(values)]
            history.append(min(history[-1], *values))
            if self._has_stalled(history):
                break
        self.functional_history_ = np.array(history[1:])

        labels = objects.partition(self.thresholds_)
        self._adopt(sample, labels, rows)
        is_chosen = np.bincount(self.labels_, minlength=self.n_clusters_) > 0
        if not is_chosen.all():  # Another class has drawn away all the members of some.
            self._adopt(sample[is_chosen[labels]], labels[is_chosen[labels]], rows)
        self._count_copies(sample)
        return self

    def predict(self, X: Any) -> NDArray[np.intp]:
        """The cluster whose mean is nearest to each row, under the features' weights."""
        return self._assign(self._rows(X))

    def detector_table(self) -> pd.DataFrame:
        """The clusters' means in the data's own units and columns, with their `label` last."""
        self._check_fitted("detectors_")
        return self.preprocessor_.table(self.detectors_, label=self.detector_labels_)

    def _encoded_weights(self, sample: NDArray[np.float64]) -> NDArray[np.float64]:
        names, given = self.preprocessor_.columns_.names, self.feature_weights
        if given is None:
            given = {}
        if isinstance(given, dict):
            unknown = [name for name in given if name not in names]
            if unknown:
                advice = suggestion(unknown[0], names)
                raise InputError(f"feature_weights names {unknown[0]!r}, which is not a column. {advice}")
            given = [given.get(name, 1.0) for name in names]
        if len(given) != len(names):
            raise InputError(f"feature_weights has {len(given)} weights for {len(names)} columns.")
        if not any(given):
            raise InputError("feature_weights are all 0.")
        sources = self.preprocessor_.sources_
        varies = np.ptp(sample, axis=0) > 0
        weights = np.array(given)[sources] / max(given) * varies
        # Two categories differ in two of their indicators, however many there are.
        weights /= np.minimum(np.bincount(sources), 2)[sources]
        return weights / (weights.sum() or 1)

    def _evaluated(
        self, search: Iterator[NDArray[np.float64]], sample: NDArray[np.float64], objects: Objects, most_classes: int
    ) -> Iterator[tuple[NDArray[np.float64], list[float]]]:
        """Each generation with its values of the functional, which are infinite for too few or too many classes."""
        used = self.weights_ > 0
        measure = FUNCTIONALS[self.functional](sample.compress(used, axis=1), self.weights_[used])
        for generation in search:
            partitions = map(objects.partition, generation)
            yield generation, [measure(labels) if 0 < labels.max() < most_classes else np.inf for labels in partitions]

    def _has_stalled(self, history: list[float]) -> bool:
        window = self.stall_generations
        return window is not None and len(history) > window and history[-1 - window] - history[-1] <= self.tol

    def _adopt(self, members: NDArray[np.float64], labels: NDArray[np.intp], rows: NDArray[np.float64]) -> None:
        """Make a cluster of each class of the members, and assign all the rows."""
        _, clusters = np.unique(labels, return_inverse=True)
        self.detectors_ = class_means(members, clusters)
        self.n_clusters_ = len(self.detectors_)
        self.detector_labels_ = np.arange(self.n_clusters_)
        self.labels_ = self._assign(rows)

    def _assign(self, rows: NDArray[np.float64]) -> NDArray[np.intp]:
        scale = np.sqrt(self.weights_)
        return nearest(rows * scale, self.detectors_ * scale)[1][:, 0]
