"""The fixed part of the distance: numbers drawn towards their ranks, and every column on one scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import Matrix, OutMatrix, kernel
from paratope.algorithms.shared.preprocessing import REACH
from paratope.algorithms.shared.tile import Floats

_KNOTS = 33
_MOST_ROWS = 20_000
_LEAST_DEVIATION = 0.12  # or a nearly constant column's few other values would be farther than anything else
_CATEGORY_DEVIATION = 0.5


@dataclass(frozen=True)
class Frame:
    """A monotone map of each encoded column, after which the rows have mean 0 and a total variance of 1."""

    columns: NDArray[np.int64]
    """Those that count."""
    sources: NDArray[np.float64]
    targets: NDArray[np.float64]
    """For each column, the knots of a piecewise linear map. The second and the last but one end the training range."""

    @classmethod
    def of(cls, rows: NDArray[np.float64], n_numeric: int, ranking: float) -> Self:
        """`rows` are in a random order, and `ranking` is how far numbers go from their values to their ranks."""
        rows, levels = rows[:_MOST_ROWS], np.linspace(0, 1, _KNOTS)
        knots = np.tile(levels, (rows.shape[1], 1))
        knots[:n_numeric] = np.sort(rows[:, :n_numeric], axis=0)[np.round(levels * (len(rows) - 1)).astype(int)].T
        knots[:, 0], knots[:, -1] = 0, 1
        ties = knots[:, :, None] == knots[:, None, :]
        ranks = (ties * levels.astype(np.float32)).sum(axis=2) / ties.sum(axis=2)
        ranks = (ranks - ranks[:, :1]) / (ranks[:, -1:] - ranks[:, :1])
        ends = np.full((len(knots), 1), REACH)
        sources = np.hstack([-ends, knots, 1 + ends])
        targets = (1 - ranking) * sources + ranking * np.hstack([-ends, ranks, 1 + ends])

        warped = cls(np.arange(len(knots)), sources, targets).place(rows)
        deviations = warped.std(axis=0, dtype=np.float64)
        is_category = (np.arange(len(knots)) >= n_numeric) | ((rows == 0) | (rows == 1)).all(axis=0)
        scales = 1 / np.where(is_category, _CATEGORY_DEVIATION, np.maximum(deviations, _LEAST_DEVIATION))
        scales /= np.linalg.norm(deviations * scales) or 1
        centres = warped.mean(axis=0, dtype=np.float64)
        return cls(np.arange(len(knots)), sources, (targets - centres[:, None]) * scales[:, None])

    def narrowed(self, kept: NDArray[np.bool_]) -> Self:
        widening = np.sqrt(len(kept) / kept.sum())
        return replace(
            self, columns=self.columns[kept], sources=self.sources[kept], targets=self.targets[kept] * widening
        )

    @property
    def low(self) -> Floats:
        return self.targets[:, 1].astype(np.float32)

    @property
    def span(self) -> Floats:
        return (self.targets[:, -2] - self.targets[:, 1]).astype(np.float32)

    def place(self, points: NDArray[np.floating]) -> Floats:
        """Encoded points in this frame."""
        return _mapped(
            points if points.shape[1] == len(self.columns) else points[:, self.columns], self.sources, self.targets
        )

    def restore(self, placed: Floats, points: NDArray[np.floating]) -> None:
        """The inverse, written into those columns of `points` that count."""
        points[:, self.columns] = _mapped(placed, self.targets, self.sources)


def _mapped(points: NDArray[np.floating], sources: NDArray[np.float64], targets: NDArray[np.float64]) -> Floats:
    result = np.empty(points.shape, np.float32)
    _interpolate(np.ascontiguousarray(points, np.float64), sources, targets, result)
    return result


@kernel(fastmath=True)
def _interpolate(
    points: Matrix[np.float64], sources: Matrix[np.float64], targets: Matrix[np.float64], result: OutMatrix[np.float32]
) -> None:
    for row in range(len(points)):
        for j in range(points.shape[1]):
            value, knot = points[row, j], 0
            for i in range(1, _KNOTS + 1):
                knot += sources[j, i] <= value
            share = (value - sources[j, knot]) / (sources[j, knot + 1] - sources[j, knot])
            result[row, j] = targets[j, knot] + share * (targets[j, knot + 1] - targets[j, knot])
