"""How tests vote: each splits its vote among the remembered rows that are nearest on its features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.bbdt.boxes import Missing
from paratope.algorithms.shared.compiled import Matrix, OutCube, Vector, kernel

_BLOCK = 512
_WAYS = 4  # features summed in one pass over a block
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
        padded = np.hstack([tests, np.arange(_WAYS) < _padding(tests.sum(axis=1, keepdims=True))])
        starts, features = np.append(0, padded.sum(axis=1).cumsum()), np.nonzero(padded)[1].astype(np.uint64)
        votes = np.empty((len(values), len(tests), n_classes), np.float32)
        queries = _points(values, self.origin, self.units, self.missing)
        _count_nearest(queries, self.points, self.labels, starts, features, votes)
        return votes / votes.sum(axis=2, keepdims=True)


def _padding(sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """The features without gaps that bring each test to a positive multiple of `_WAYS`."""
    return np.where(sizes > 0, -sizes % _WAYS, _WAYS)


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
    features: Vector[np.uint64],
    counts: OutCube[np.float32],
) -> None:
    """Test t has `features[starts[t] : starts[t + 1]]`. A block of voters' gaps is computed once for all tests."""
    room = np.zeros((len(points) + _WAYS + 1) * _BLOCK + 16, np.float32)
    skipped = 16 - np.int64(room.ctypes.data) % 64 // 4  # so that no vector straddles two cache lines
    gaps = room[skipped : len(room) - 16 + skipped].reshape(-1, _BLOCK)
    distances = gaps[-1]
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
                for k in range(starts[t], starts[t + 1], _WAYS):
                    a, b, c, d = features[k], features[k + 1], features[k + 2], features[k + 3]
                    carried, least = np.float32(k > starts[t]), np.int32(2**31 - 1)
                    for j in range(size):
                        total = carried * distances[j] + (gaps[a, j] + gaps[b, j]) + (gaps[c, j] + gaps[d, j])
                        distances[j] = total
                        # Floats from 0 up sort as their bits do, and an integer minimum vectorises.
                        least = min(least, np.float32(total).view(np.int32))
                closest = np.int32(least).view(np.float32)
                if closest < nearest[t] - _TIE:
                    nearest[t] = closest
                    for label in range(counts.shape[2]):
                        counts[q, t, label] = 0
                reach = nearest[t] + _TIE
                for j in range(size if closest <= reach else 0):
                    if distances[j] <= reach:
                        counts[q, t, labels[first + j]] += 1
