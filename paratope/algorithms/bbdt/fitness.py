"""The fitness of a set of tests, after Yankovskaya and Tsoy."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.evolution import Encoding, Problem
from paratope.algorithms.evolution.bits import Words, pack
from paratope.algorithms.shared.compiled import Matrix, OutVector, Vector, kernel
from paratope.algorithms.shared.words import ALL, NONE, ONE, lowest_bit, lowest_position, popcount


@dataclass(frozen=True)
class SelectionProblem(Problem):
    """Choose `n_select` of the tests. A genome has a bit for each."""

    tests: Words
    """A row of words per test, with a bit per feature."""
    n_features: int
    n_select: int
    row_terms: NDArray[np.float64]
    """What a test's weight, cost and risk add to the fitness, padded with zeros to whole words."""
    priorities: tuple[float, ...]

    @classmethod
    def of(
        cls, tests: NDArray[np.bool_], n_select: int, coefficients: NDArray[np.float64], priorities: tuple[float, ...]
    ) -> Self:
        """`coefficients` has three rows: the features' weights, costs and risks."""
        totals = coefficients @ tests.sum(axis=0)
        per_feature = np.multiply(priorities[2:], (-1, 1, 1)) / np.where(totals > 0, totals, 1) @ coefficients
        row_terms = np.pad(np.einsum("ij,j->i", tests, per_feature), (0, -len(tests) % 64))
        return cls(pack(tests), tests.shape[1], n_select, row_terms, priorities)

    @property
    def gains(self) -> tuple[float, float]:
        """By how much a column of ones, and a column of zeros, lowers the fitness."""
        return self.priorities[0] / self.n_features, self.priorities[1] / self.n_features

    @property
    def base(self) -> float:
        """The fitness before any row term or gain."""
        return sum(self.priorities[:3])

    def first_genomes(self, encoding: Encoding, count: int, rng: np.random.Generator) -> Words:
        """Sets of the right size, so that even the shortest run ends with one."""
        some = np.arange(len(self.tests)) < self.n_select
        return np.array([pack(rng.permutation(some)) for _ in range(count)])

    def evaluate(self, genomes: Words) -> NDArray[np.float64]:
        fitness = np.empty(len(genomes))
        # The paper's penalty of 100 is the sum of its priorities: so no set of another size can win.
        terms = self.base, *self.gains, sum(self.priorities)
        _evaluate(genomes, self.tests, self.row_terms, self.n_features, self.n_select, *terms, fitness)
        return fitness

    def fitness_of(self, rows: NDArray[np.int64]) -> float:
        return float(self.evaluate(pack(np.bincount(rows, minlength=len(self.tests))[None] > 0))[0])


@kernel(fastmath={"reassoc", "nsz"})
def _evaluate(
    genomes: Matrix[np.uint64],
    tests: Matrix[np.uint64],
    row_terms: Vector[np.float64],
    n_features: int,
    n_select: int,
    base: float,
    ones_gain: float,
    zeros_gain: float,
    penalty: float,
    fitness: OutVector[np.float64],
) -> None:
    for g in range(len(genomes)):
        genome, size, total = genomes[g], 0, base
        for w in range(len(genome)):
            word = genome[w]
            size += popcount(word)
            if word:
                for b in range(np.uint64(64)):
                    term = row_terms[np.uint64(64 * w) + b]
                    total += term if word >> b & ONE else 0.0
        for v in range(tests.shape[1] if size else 0):
            # A few rows usually show that no column is constant.
            ones = zeros = ALL >> np.uint64(max(0, 64 * (v + 1) - n_features))
            for w in range(len(genome)):
                word = genome[w]
                while word and ones | zeros != NONE:
                    test = tests[np.uint64(64 * w + lowest_position(word)), v]
                    ones, zeros, word = ones & test, zeros & ~test, word ^ lowest_bit(word)
                if not ones | zeros:
                    break
            total -= ones_gain * popcount(ones) + zeros_gain * popcount(zeros)
        fitness[g] = total + penalty * (size - n_select) ** 2
