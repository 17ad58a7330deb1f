"""Choosing the best set of diagnostic tests.

A. E. Yankovskaya and Yu. R. Tsoy, "Applying genetic algorithms in intelligent recognition systems" (in Russian).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from paratope.algorithms.bbdt.coefficients import PerFeature, check_numbers, per_feature
from paratope.algorithms.bbdt.column_search import column_search
from paratope.algorithms.bbdt.fitness import SelectionProblem
from paratope.algorithms.evolution import (
    EvolvingMixin,
    Outcome,
    PopulationSize,
    Search,
    Selection,
)
from paratope.algorithms.evolution.bits import BitCrossover, BitEncoding, unpack
from paratope.algorithms.shared.parameters import (
    CheckedEstimator,
    Count,
    NonNegative,
    PositiveCount,
    Share,
    parameters,
    seed_from,
)
from paratope.errors import InputError

Method = Literal["auto", "genetic"]
Priorities = Annotated[Sequence[NonNegative], Field(min_length=5, max_length=5)]
Effort = Annotated[float, Field(gt=0, le=1e9)]

COEFFICIENTS = ("weight", "cost", "risk")
PAPERS_PRIORITIES = (40, 30, 15, 10, 5)

_STEPS_PER_EFFORT = 200_000_000
_BITS = {"0": 0, "1": 1, "false": 0, "true": 1}


@dataclass(frozen=True)
class SelectedTests:
    rows: NDArray[np.int64]
    """Indices into the matrix of tests, ascending."""
    fitness: float
    proven: bool
    """No set of this size has a lower fitness."""
    criteria: dict[str, float]
    """`shared_features` (in all chosen tests), `features_used` (in any), and the sums over the chosen tests of their
    features' coefficients: `total_weight`, `total_cost` and `total_risk`."""
    pseudo_obligatory: NDArray[np.int64]
    """The features that are in all chosen tests, but not in all tests."""


@parameters
class TestSelector(EvolvingMixin, CheckedEstimator):
    """Chooses the rows of a 0/1 matrix of tests that share many features, use few, and are heavy, cheap and safe.

    Parameters
    ----------
    n_select : int or None, default=None
        How many tests to choose. By default 30% of them, but at most 300, as in the paper.
    method : {"auto", "genetic"}, default="auto"
        The column search, which may prove its result the best, or the paper's GA.
    priorities : five numbers, default=(40, 30, 15, 10, 5)
        How much these matter: many shared features, few features in all, high weight, low cost, low risk.
    weight, cost, risk : sequence, mapping or None, default=None
        A number for each feature, in order or by column name. A feature without one has weight 1, cost 1 and risk 0.
    coefficient_seed : int or None, default=None
        If set, such features draw theirs uniformly from [0, 1], as in the paper, whatever `random_state` is.
    effort : float, default=1.0
        How long the column search may take, in units of about half a second. It counts steps, not time.
    population_size : int, default=100
    generations : int, default=1000
    stall_generations : int or None, default=None
    elite_count : int, default=1
    crossover_fraction : float, default=0.9
    selection : str, default="tournament"
    tournament_size : int, default=6
    crossover : {"two_point", "single_point", "scattered"}, default="two_point"
    flips : float, default=1.0
        How many of a child's bits mutate on average.
    islands : int, default=1
    migration_interval : int, default=20
    migration_fraction : float, default=0.2
    random_state : int, RandomState or None, default=None
        Only the GA uses it, as it does the twelve settings above.

    Attributes
    ----------
    rows_ : ndarray
        The indices of the chosen tests.
    selection_ : SelectedTests
        The same, with the fitness and the criteria.
    detectors_ : ndarray of shape (n_select, n_features)
        The chosen tests.
    """

    __test__ = False  # Despite its name, not for pytest to collect.

    n_select: PositiveCount | None = None
    method: Method = "auto"
    priorities: Priorities = PAPERS_PRIORITIES
    weight: PerFeature = None
    cost: PerFeature = None
    risk: PerFeature = None
    coefficient_seed: Count | None = None
    effort: Effort = 1.0
    population_size: PopulationSize = 100
    generations: PositiveCount = 1000
    elite_count: Count = 1
    crossover_fraction: Share = 0.9
    selection: Selection = "tournament"
    tournament_size: PositiveCount = 6
    crossover: BitCrossover = "two_point"
    flips: NonNegative = 1.0

    def check_params(self) -> None:
        super().check_params()
        if not any(self.priorities):
            raise InputError("priorities must not all be 0.")
        for kind in COEFFICIENTS:
            check_numbers(kind, getattr(self, kind))

    def fit(self, X: Any, y: None = None) -> Self:
        """Choose among the rows of `X`."""
        return super().fit(X, y)

    def prepare(self, X: Any, y: None = None) -> list[Search]:
        self.check_params()
        tests, self.columns_ = as_tests(X), _names(X)
        n_select = self.n_select or min(math.ceil(3 * len(tests) / 10), 300)
        if n_select > len(tests):
            raise InputError(f"Cannot select {n_select:,} tests: there are only {len(tests):,}.")
        coefficients = self._coefficients()
        problem = SelectionProblem.of(tests, n_select, coefficients, tuple(map(float, self.priorities)))
        self._posed = problem, coefficients
        if self.method == "auto":
            return []
        encoding = BitEncoding(len(tests), self.crossover, self.flips)
        return [Search(problem, encoding, self._settings(), seed_from(self.random_state))]

    def _coefficients(self) -> NDArray[np.float64]:
        defaults: Any = (1, 1, 0)
        if self.coefficient_seed is not None:
            defaults = np.random.default_rng(self.coefficient_seed).random((3, len(self.columns_)))
        kinds = zip(COEFFICIENTS, defaults, strict=True)
        return np.array([per_feature(kind, getattr(self, kind), self.columns_, default) for kind, default in kinds])

    def _adopt(self, outcomes: list[Outcome]) -> None:
        problem, coefficients = self.__dict__.pop("_posed")
        if outcomes:
            self.rows_, proven = np.flatnonzero(unpack(outcomes[0].genome, len(problem.tests))), False
        else:
            self.rows_, proven = column_search(problem, int(self.effort * _STEPS_PER_EFFORT))
        self.detectors_ = unpack(problem.tests[self.rows_], problem.n_features)
        shared = self.detectors_.all(axis=0)
        obligatory = unpack(np.bitwise_and.reduce(problem.tests), problem.n_features)
        pseudo_obligatory = np.flatnonzero(shared & ~obligatory)
        totals = coefficients @ self.detectors_.sum(axis=0)
        criteria = {"shared_features": float(shared.sum()), "features_used": float(self.detectors_.any(axis=0).sum())}
        criteria |= {f"total_{kind}": float(total) for kind, total in zip(COEFFICIENTS, totals, strict=True)}
        self.selection_ = SelectedTests(self.rows_, problem.fitness_of(self.rows_), proven, criteria, pseudo_obligatory)

    def detector_table(self) -> pd.DataFrame:
        """The chosen tests, with 1 under their features."""
        return pd.DataFrame(self.detectors_.astype(np.int8), columns=self.columns_)

    def study_metrics(self) -> dict[str, float]:
        """The fitness and its criteria."""
        return {"fitness": self.selection_.fitness, **self.selection_.criteria}


def select_tests(tests: Any, n_select: int, **settings: Any) -> SelectedTests:
    """The best `n_select` rows of a 0/1 matrix of tests.

    The settings are those of `TestSelector`; above all `weight`, `cost`, `risk`, `priorities` and `method`.
    """
    return TestSelector(n_select=n_select, **settings).fit(tests).selection_


def as_tests(matrix: Any) -> NDArray[np.bool_]:
    """An array or a DataFrame of 0 and 1, or false and true, as booleans."""
    cells = np.asarray(matrix)
    if cells.ndim != 2 or cells.size == 0:
        raise InputError(
            f"Expected a matrix with a row per test and a column per feature; got the shape {cells.shape}."
        )
    if cells.dtype.kind not in "biuf":
        cells = pd.DataFrame(cells).map(lambda cell: _BITS.get(str(cell).casefold(), cell)).to_numpy()
    if cells.dtype != bool:
        is_bit = pd.DataFrame(cells).isin([0, 1]).to_numpy()
        if not is_bit.all():
            row, column = np.argwhere(~is_bit)[0]
            where = f"column {_names(matrix)[column]!r} has {cells[row, column]} in row {row + 1}"
            raise InputError(f"A matrix of tests holds only 0 and 1, but {where}.")
    return cells.astype(bool, copy=False)


def _names(matrix: Any) -> list[str]:
    if isinstance(matrix, pd.DataFrame):
        return list(map(str, matrix.columns))
    return [f"x{column}" for column in range(np.shape(matrix)[1])]
