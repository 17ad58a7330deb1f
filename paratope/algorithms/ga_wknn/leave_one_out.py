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
    """The number of rows that the vote of their nearest other rows gets wrong. Neighbours are ranked in float32."""

    rows: Floats
    classes: NDArray[np.int64]
    sources: NDArray[np.int64]

    def evaluate(self, genomes: Genomes) -> NDArray[np.float64]:
        feature_weights, rank_weights = split(genomes, self.sources.max() + 1)
        scales = np.ascontiguousarray(np.sqrt(feature_weights[:, self.sources]), np.float32)
        errors = np.zeros(len(genomes))
        _count_errors(self.rows, pack(self.rows), self.classes, scales, rank_weights, errors)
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
    scales: Matrix[np.float32],
    rank_weights: Matrix[np.float64],
    errors: OutVector[np.float64],
) -> None:
    (n_rows, n_features), k = rows.shape, min(rank_weights.shape[1], len(rows) - 1)
    points, halves, block = np.empty(rows.shape, np.float32), np.empty(n_rows, np.float32), blocks[0].copy()
    keys, votes = np.empty((k + 1, BLOCK), np.int32), np.empty(classes.max() + 1)
    for genome in range(len(errors)):
        for row in range(n_rows):
            for feature in range(n_features):
                points[row, feature] = rows[row, feature] * scales[genome, feature]
        half_norms(points, halves)
        for first in range(0, n_rows, BLOCK):
            count = min(BLOCK, n_rows - first)
            for feature in range(n_features):
                for lane in range(BLOCK):
                    block[feature, lane] = blocks[first // BLOCK, feature, lane] * scales[genome, feature]
            for lane in range(count):
                block[n_features, lane] = 2 * halves[first + lane]
            keys[:] = NO_KEY
            euclidean_ranks(block, count, points, halves, keys)
            for lane in range(count):
                votes[:] = 0
                passed = 0  # the row itself, which need not come first among its duplicates
                for rank in range(k):
                    passed |= keys[rank, lane] % KEYED_DETECTORS == first + lane
                    votes[classes[keys[rank + passed, lane] % KEYED_DETECTORS]] += rank_weights[genome, rank]
                own = votes[classes[first + lane]]
                beaten = False
                for vote in votes:
                    beaten |= vote > own
                errors[genome] += beaten
