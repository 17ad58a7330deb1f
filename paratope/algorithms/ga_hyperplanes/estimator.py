"""The GA-Classifier of Bandyopadhyay and Pal, as the Genetic AIRS thesis gives it on pp. 32–33."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from paratope.algorithms.evolution import (
    EvolvingMixin,
    Outcome,
    PopulationSize,
    Search,
    Selection,
    StallGenerations,
)
from paratope.algorithms.evolution.bits import BitCrossover, BitEncoding
from paratope.algorithms.ga_hyperplanes.planes import GENE_BITS, RegionErrors, angle_table
from paratope.algorithms.shared.detectors import EncodingClassifier
from paratope.algorithms.shared.parameters import (
    NonNegative,
    PositiveCount,
    parameters,
    seed_from,
)

MOST_HYPERPLANES = 12


@parameters
class GAHyperplanes(EvolvingMixin, EncodingClassifier):
    """Cut the feature space with evolved hyperplanes, and give each region its commonest class.

    Parameters
    ----------
    hyperplanes : int or None, default=None
        At most 12. None is one more than the fewest that can give each class a region.
    sample_size : int or None, default=20000
        With more rows, the GA counts errors among this many, drawn at random. Its best planes are then adjusted to
        all rows by hill climbing, with a twelfth as many evaluations.
    population_size : int, default=50
    generations : int, default=300
    stall_generations : int or None, default=100
    selection : str, default="tournament"
    crossover : {"scattered", "single_point", "two_point"}, default="two_point"
    flips : float, default=3.0
        How many of a child's bits flip, on average.
    elite_count, crossover_fraction, tournament_size, islands, migration_interval, migration_fraction, random_state
        See `EvolvingMixin`.

    Attributes
    ----------
    detectors_ : ndarray of shape (n_hyperplanes, n_encoded)
        Each hyperplane's unit normal.
    offsets_ : ndarray of shape (n_hyperplanes,)
        A row is above a hyperplane when its product with the normal exceeds the offset.
    region_shares_ : ndarray of shape (2 ** n_hyperplanes, n_classes)
        The share of each class in each region. Bit i of a region's number is set when it is above hyperplane i.
    fitness_history_ : list of one ndarray of shape (n_generations, islands)
        The fewest errors in the sample in each generation.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> GAHyperplanes(random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    hyperplanes: Annotated[int, Field(ge=1, le=MOST_HYPERPLANES)] | None = None
    sample_size: PositiveCount | None = 20_000
    population_size: PopulationSize = 50
    generations: PositiveCount = 300
    stall_generations: StallGenerations = 100
    selection: Selection = "tournament"
    crossover: BitCrossover = "two_point"
    flips: NonNegative = 3.0

    def prepare(self, X: Any, y: Any) -> list[Search]:
        rows, classes = self._learn_examples(X, y)
        planes = self.hyperplanes or min((len(self.classes_) - 1).bit_length() + 1, MOST_HYPERPLANES)
        columns = np.ascontiguousarray(rows.T, np.float32)
        problem = RegionErrors(planes, columns, classes.astype(np.int32), angle_table(len(columns)))
        seed = seed_from(self.random_state)
        sample = np.sort(np.random.default_rng(seed).permutation(len(rows))[: self.sample_size])
        sampled = replace(problem, columns=columns.take(sample, axis=1), labels=problem.labels[sample])
        self._posed = problem, sampled
        encoding = BitEncoding(planes * len(columns) * GENE_BITS, self.crossover, self.flips)
        return [Search(sampled, encoding, self._settings(), seed)]

    def _adopt(self, outcomes: list[Outcome]) -> None:
        problem, sampled = self.__dict__.pop("_posed")
        genome, generations = outcomes[0].genome, len(outcomes[0].history)
        if len(sampled.labels) < len(problem.labels):
            _, offsets = sampled.decode(genome)
            genome = problem.climb(problem.encode_offsets(genome, offsets), self.population_size * generations // 12)
        self.detectors_, self.offsets_ = problem.decode(genome)
        counts = np.zeros((2**problem.planes, len(self.classes_)))
        np.add.at(counts, (self._regions(problem.columns.T), problem.labels), 1)
        _fill_empty(counts)
        self.region_shares_ = counts / counts.sum(axis=1, keepdims=True)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the training rows in a row's region, in the order of `classes_`."""
        regions = self._regions(self._rows(X))
        return self.region_shares_[regions]

    def detector_table(self) -> pd.DataFrame:
        """A row for each hyperplane. A data row is above it when its terms and the `intercept` add up to more than 0.

        A number's term is its value times its coefficient. Text has a term for each `column=category`.
        """
        self._check_fitted("detectors_")
        columns, low, span = self.preprocessor_.columns_, self.preprocessor_.low_, self.preprocessor_.span_
        slopes = self.detectors_[:, : len(span)] / np.where(span > 0, span, np.inf)
        names = [columns.names[source] for source in self.preprocessor_.sources_[: len(span)]]
        for name, categories in zip(columns.names, columns.categories, strict=True):
            if categories is not None:
                names += [f"{name}={category}" for category in categories or [""]]
        terms = np.column_stack([slopes, self.detectors_[:, len(span) :] * 0.5**0.5])
        return pd.DataFrame(dict(zip(names, terms.T, strict=True)) | {"intercept": -self.offsets_ - slopes @ low})

    def _regions(self, rows: NDArray[np.floating]) -> NDArray[np.int64]:
        is_above = rows @ self.detectors_.T > self.offsets_
        bits = 1 << np.arange(len(self.offsets_))
        return is_above @ bits


def _fill_empty(counts: NDArray[np.float64]) -> None:
    """Give each empty region the rows of the occupied ones that the fewest hyperplanes part from it."""
    crossings = 1 << np.arange((len(counts) - 1).bit_length())
    while not counts.any(axis=1).all():
        empty = np.flatnonzero(~counts.any(axis=1))
        counts[empty] = sum(counts[empty ^ crossing] for crossing in crossings)
