"""The fitness of GA-WKNN's weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.evolution import Genomes, Problem
from paratope.algorithms.shared.compiled import Cube, Matrix, OutVector, Vector, kernel
from paratope.algorithms.shared.simd import BLOCK, KEYED_DETECTORS, NO_KEY, euclidean_ranks
from paratope.algorithms.shared.tile import Floats, half_norms, pack

MOST_ROWS = KEYED_DETECTORS

_FLOOR = 1e-6  # weights of 0 still measure and vote, and the nearer neighbour wins a tie


@dataclass(frozen=True)
class LeaveOneOutErrors(Problem):
    """The number of rows that the vote of their nearest unrelated rows gets wrong. Neighbours are ranked in float32."""

    rows: Floats
    classes: NDArray[np.int64]
    groups: NDArray[np.int64]
    sources: NDArray[np.int64]
    n_earlier: int = 0
    """If not 0, only this many of the first rows vote, and only the others are judged."""

    def evaluate(self, genomes: Genomes) -> NDArray[np.float64]:
        feature_weights, rank_weights = split(genomes, self.sources.max() + 1)
        scales = np.ascontiguousarray(np.sqrt(feature_weights[:, self.sources]), np.float32)
        judged = pack(self.rows[self.n_earlier :])
        depth = rank_weights.shape[1] + np.bincount(self.groups).max()  # A row's relatives may all come first.
        errors = np.zeros(len(genomes))
        _count_errors(self.rows, judged, self.classes, self.groups, self.n_earlier, depth, scales, rank_weights, errors)
        return errors


def split(genomes: Genomes, n_features: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The weight of each feature, and that of each neighbour by its rank."""
    features, ranks = np.split(genomes.astype(float), [n_features], axis=-1)
    return features + _FLOOR, ranks + _FLOOR / np.arange(1, ranks.shape[-1] + 1)


@kernel(fastmath=True)
def _count_errors(
    rows: Matrix[np.float32],
    blocks: Cube[np.float32],
    classes: Vector[np.int64],
    groups: Vector[np.int64],
    n_earlier: int,
    depth: int,
    scales: Matrix[np.float32],
    rank_weights: Matrix[np.float64],
    errors: OutVector[np.float64],
) -> None:
    (n_rows, n_features), k = rows.shape, rank_weights.shape[1]
    points, halves, block = np.empty(rows.shape, np.float32), np.empty(n_rows, np.float32), blocks[0].copy()
    voters = points[: n_earlier or n_rows]
    keys, votes = np.empty((min(depth, len(voters)), BLOCK), np.int32), np.empty(classes.max() + 1)
    for genome in range(len(errors)):
        for row in range(n_rows):
            for feature in range(n_features):
                points[row, feature] = rows[row, feature] * scales[genome, feature]
        half_norms(points, halves)
        for i, first in enumerate(range(n_earlier, n_rows, BLOCK)):
            count = min(BLOCK, n_rows - first)
            for feature in range(n_features):
                for lane in range(BLOCK):
                    block[feature, lane] = blocks[i, feature, lane] * scales[genome, feature]
            for lane in range(count):
                block[n_features, lane] = 2 * halves[first + lane]
            keys[:] = NO_KEY
            euclidean_ranks(block, count, voters, halves, keys)
            for lane in range(count):
                row, rank = first + lane, 0
                votes[:] = 0
                for place in range(len(keys)):
                    neighbour = keys[place, lane] % KEYED_DETECTORS
                    if rank < k and groups[neighbour] != groups[row]:
                        votes[classes[neighbour]] += rank_weights[genome, rank]
                        rank += 1
                own = votes[classes[row]]
                beaten = False
                for vote in votes:
                    beaten |= vote > own
                errors[genome] += beaten
