"""Nearest neighbours among many detectors: these are divided into cells, and only the cells near a row are searched.

This is the inverted file of Sivic and Zisserman (2003). It misses a neighbour that lies in a farther cell.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from paratope.algorithms.shared.neighbours import Neighbours, improve, nearest

CELL_SIZE = 500
_ROUNDS = 3  # of k-means
_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Cells:
    centres: NDArray[np.float64]
    homes: NDArray[np.int64]
    """Each detector's cell."""

    @classmethod
    def of(cls, detectors: NDArray[np.float64]) -> Self:
        """Cells of about `CELL_SIZE` detectors, none of them empty."""
        centres = np.random.default_rng(0).choice(detectors, -(-len(detectors) // CELL_SIZE), replace=False)
        for _ in range(_ROUNDS):
            _, homes = np.unique(nearest(detectors, centres)[1][:, 0], return_inverse=True)
            members = _membership(homes[:, None], homes.max() + 1)
            centres = members.T @ detectors / np.bincount(homes)[:, None]
        return cls(centres, homes)

    def nearest(self, rows: NDArray[np.float64], detectors: NDArray[np.float64], k: int, probes: int) -> Neighbours:
        """As `neighbours.nearest`, but in each row's `probes` nearest cells only, or `k` if that is more."""
        k = min(k, len(detectors))
        members = _membership(self.homes[:, None], len(self.centres))
        by_cell = detectors[members.indices]
        rounded = by_cell.astype(np.float32)
        squared, indices = np.full((len(rows), k), np.inf), np.zeros((len(rows), k), np.int64)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            batch = slice(first, first + _ROWS_AT_ONCE)
            probed = nearest(rows[batch], self.centres, max(probes, k))[1]
            visitors = _membership(probed, len(self.centres))
            for cell in np.flatnonzero(np.diff(visitors.indptr)):
                chosen = first + visitors.indices[visitors.indptr[cell] : visitors.indptr[cell + 1]].astype(np.int64)
                start, stop = members.indptr[cell : cell + 2]
                improve(rows, chosen, by_cell[start:stop], rounded[start:stop], start, True, squared, indices)
        return np.sqrt(squared), members.indices[indices].astype(np.int64)


def _membership(cells: NDArray[np.int64], n_cells: int) -> csc_array:
    """From the cells of each row to the rows of each cell."""
    rows = np.repeat(np.arange(len(cells)), cells.shape[1])
    return csc_array((np.ones(cells.size), (rows, cells.ravel())), shape=(len(cells), n_cells))
