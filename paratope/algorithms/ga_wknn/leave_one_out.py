"""The fitness of GA-WKNN's weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.evolution import Genomes, Problem
from paratope.algorithms.shared.compiled import Matrix, OutMatrix, Vector, kernel
from paratope.algorithms.shared.neighbours import nearest

_FLOOR = 1e-6  # weights of 0 still measure and vote, and the nearer neighbour wins a tie


@dataclass(frozen=True)
class LeaveOneOutErrors(Problem):
    """The number of rows that the vote of their nearest other rows gets wrong."""

    rows: NDArray[np.float64]
    classes: NDArray[np.int64]
    sources: NDArray[np.int64]

    def evaluate(self, genomes: Genomes) -> NDArray[np.float64]:
        errors, own = np.empty(len(genomes)), np.arange(len(self.rows))
        for i, genome in enumerate(genomes):
            feature_weights, rank_weights = split(genome, self.sources.max() + 1)
            points = self.rows * np.sqrt(feature_weights)[self.sources]
            votes = np.zeros((len(points), self.classes.max() + 1))
            add_votes(nearest(points, points, len(rank_weights) + 1)[1], own, self.classes, rank_weights, votes)
            errors[i] = np.count_nonzero(votes.argmax(axis=1) != self.classes)
        return errors


def split(genome: Genomes, n_features: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The weight of each feature, and that of each neighbour by its rank."""
    genes = genome.astype(float)
    return genes[:n_features] + _FLOOR, genes[n_features:] + _FLOOR / np.arange(1, len(genes) - n_features + 1)


@kernel()
def add_votes(
    neighbours: Matrix[np.int64],
    left_out: Vector[np.int64],
    classes: Vector[np.int64],
    rank_weights: Vector[np.float64],
    votes: OutMatrix[np.float64],
) -> None:
    """Each row's neighbours, nearest first, vote with the weight of their rank; the one `left_out` is passed over."""
    for row in range(len(neighbours)):
        rank = 0
        for neighbour in neighbours[row]:
            if neighbour != left_out[row] and rank < len(rank_weights):
                votes[row, classes[neighbour]] += rank_weights[rank]
                rank += 1
