"""How tests vote: each splits its vote among the remembered rows that are nearest on its features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.bbdt.boxes import Missing
from paratope.algorithms.shared.compiled import Matrix, OutCube, Vector, kernel

_BLOCK = 256
_TIE = np.float32(1e-5)
_UNKNOWN_GAP = np.float32(0.5)
_FAR = 1e30


@dataclass(frozen=True)
class Voters:
    """Training rows. The distance to one is a sum of gaps: a difference in `units`, but at most 1.

    A missing cell is a value like no other, or with "ignore" is halfway to everything.
    """

    points: NDArray[np.float32]
    """A line per feature, in `units` from `origin`."""
    labels: NDArray[np.int32]
    origin: NDArray[np.float64]
    units: NDArray[np.float64]
    missing: Missing

    @classmethod
    def of(cls, values: NDArray[np.float64], labels: NDArray[np.int64], units: NDArray, missing: Missing) -> Self:
        origin = np.nan_to_num(np.fmin.reduce(values))
        return cls(_points(values, origin, units, missing).T.copy(), labels.astype(np.int32), origin, units, missing)

    def vote(self, values: NDArray[np.float64], tests: NDArray[np.bool_], n_classes: int) -> NDArray[np.float32]:
        """Each class's share of the vote, by row and test."""
        starts, features = np.append(0, tests.sum(axis=1).cumsum()), np.nonzero(tests)[1].copy()
        votes = np.empty((len(values), len(tests), n_classes), np.float32)
        queries = _points(values, self.origin, self.units, self.missing)
        _count_nearest(queries, self.points, self.labels, starts, features, votes)
        return votes / votes.sum(axis=2, keepdims=True)


def _points(values: NDArray, origin: NDArray, units: NDArray, missing: Missing) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        points = ((values - origin) / units).clip(-_FAR, _FAR).astype(np.float32, order="C")
    return np.nan_to_num(points, nan=-2 * _FAR) if missing == "value" else points


@kernel()
def _count_nearest(
    queries: Matrix[np.float32],
    points: Matrix[np.float32],
    labels: Vector[np.int32],
    starts: Vector[np.int64],
    features: Vector[np.int64],
    counts: OutCube[np.float32],
) -> None:
    """Test t has `features[starts[t] : starts[t + 1]]`. A block of voters' gaps is computed once for all tests."""
    gaps, distances = np.empty((len(points), _BLOCK), np.float32), np.empty(_BLOCK, np.float32)
    ordered = distances.view(np.int32)  # Floats from 0 up sort as their bits do, and an integer minimum vectorises.
    nearest = np.empty(len(starts) - 1, np.float32)
    for q in range(len(queries)):
        for t in range(len(nearest)):
            nearest[t] = np.inf
        for first in range(0, len(labels), _BLOCK):
            size = min(_BLOCK, len(labels) - first)
            for feature in range(len(points)):
                value, line = queries[q, feature], points[feature, first:]
                for j in range(size):
                    gap = abs(line[j] - value)
                    gaps[feature, j] = np.float32(1) if gap > 1 else gap if gap == gap else _UNKNOWN_GAP
            for t in range(len(nearest)):
                for j in range(size):
                    distances[j] = 0
                for k in range(starts[t], starts[t + 1]):
                    feature = features[k]
                    for j in range(size):
                        distances[j] += gaps[feature, j]
                least = ordered[0]
                for j in range(size):
                    least = min(least, ordered[j])
                closest = np.int32(least).view(np.float32)
                if closest < nearest[t] - _TIE:
                    nearest[t] = closest
                    for label in range(counts.shape[2]):
                        counts[q, t, label] = 0
                reach = nearest[t] + _TIE
                for j in range(size if closest <= reach else 0):
                    if distances[j] <= reach:
                        counts[q, t, labels[first + j]] += 1
