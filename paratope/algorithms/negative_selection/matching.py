"""What it takes for a detector to match a row: to be nearer than its radius, as points or as strings of symbols."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import Matrix, OutMatrix, kernel
from paratope.algorithms.shared.neighbours import nearest
from paratope.algorithms.shared.preprocessing import REACH

Floats = NDArray[np.float64]

_PAIRS_AT_ONCE = 2**22


@dataclass
class Spheres:
    """Euclidean distance, as a share of the diagonal of the training rows' bounding box."""

    n_features: int
    farthest: float

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Points in boxes around the rows, from one that just holds them to one `farthest` times all possible rows."""
        widths = (self.farthest * (1 + 2 * REACH)) ** rng.random((count, 1))
        return 0.5 + widths * (rng.random((count, self.n_features)) - 0.5)

    def two_nearest(self, detectors: Floats, rows: Floats) -> tuple[Floats, NDArray[np.int64]]:
        distances, indices = nearest(detectors, rows, 2)
        return distances / np.sqrt(self.n_features), indices

    def clearance(self, rows: Floats, detectors: Floats, radii: Floats) -> Floats:
        """How far each row is outside the detector that comes nearest to matching it."""
        # With one more coordinate for the radius, the nearest detector is that with the least distance² − radius².
        lifted = np.column_stack([detectors, np.sqrt((radii.max() ** 2 - radii**2) * self.n_features)])
        best = nearest(np.column_stack([rows, np.zeros(len(rows))]), lifted)[1][:, 0]
        return np.linalg.norm(rows - detectors[best], axis=1) / np.sqrt(self.n_features) - radii[best]


@dataclass
class Strings:
    """A symbol for each column: its category, or its bin of the training range.

    The distance is the number of columns less that of the symbols which agree, in all or in the longest run.
    """

    sources: NDArray[np.int64]
    n_numeric: int
    bins: int
    contiguous: bool

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        points = np.zeros((count, len(self.sources)))
        points[:, : self.n_numeric] = (rng.integers(self.bins, size=(count, self.n_numeric)) + 0.5) / self.bins
        for column in np.unique(self.sources[self.n_numeric :]):
            points[np.arange(count), rng.choice(np.flatnonzero(self.sources == column), count)] = 1
        return points

    def two_nearest(self, detectors: Floats, rows: Floats) -> tuple[Floats, NDArray[np.int64]]:
        columns, distances, indices = self._symbols(rows).T.copy(), [], []
        for part in self._parts(detectors, len(rows)):
            matrix = self._distances(part, columns)
            indices.append(np.argpartition(matrix, min(1, len(rows) - 1), axis=1)[:, :2].copy())
            distances.append(np.take_along_axis(matrix, indices[-1], axis=1))
        return np.vstack(distances).astype(np.float64), np.vstack(indices)

    def clearance(self, rows: Floats, detectors: Floats, radii: Floats) -> Floats:
        columns = self._symbols(detectors).T.copy()
        parts = self._parts(rows, len(detectors))
        return np.concatenate([(self._distances(part, columns) - radii).min(axis=1) for part in parts])

    def _symbols(self, points: Floats) -> NDArray[np.int16]:
        symbols = np.empty((len(points), self.sources.max() + 1), np.int16)
        symbols[:, self.sources[: self.n_numeric]] = (points[:, : self.n_numeric] * self.bins).clip(0, self.bins - 1)
        for column in np.unique(self.sources[self.n_numeric :]):
            block = points[:, self.sources == column]
            symbols[:, column] = np.where(block.any(axis=1), block.argmax(axis=1), -1)
        return symbols

    def _parts(self, points: Floats, others: int) -> list[NDArray[np.int16]]:
        return np.array_split(self._symbols(points), 1 + len(points) * others // _PAIRS_AT_ONCE)

    def _distances(self, strings: NDArray[np.int16], columns: NDArray[np.int16]) -> NDArray[np.int32]:
        agreements = np.zeros((len(strings), columns.shape[1]), np.int32)
        _agree(strings, columns, self.contiguous, agreements)
        return len(columns) - agreements


@kernel()
def _agree(strings: Matrix[np.int16], columns: Matrix[np.int16], contiguous: bool, most: OutMatrix[np.int32]) -> None:
    runs = np.empty(columns.shape[1], np.int32)
    for i in range(len(strings)):
        runs[:] = 0
        for position in range(len(columns)):
            symbol = strings[i, position]
            for j in range(len(runs)):
                runs[j] = runs[j] + 1 if columns[position, j] == symbol else 0 if contiguous else runs[j]
                most[i, j] = max(most[i, j], runs[j])
