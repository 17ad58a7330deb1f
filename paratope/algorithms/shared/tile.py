"""The distance from each of many rows to its nearest detector, in float32, at the speed of a matrix product.

Rows are packed into feature-major blocks, so that one SIMD vector holds one feature of several rows. A tile of
(vectors of rows) × (detectors) sums stays in registers while the features stream by, and only its minimum is kept.
Squared distances come from ‖x‖² − 2x·d + ‖d‖², so they are off by about 1e-7 × (‖x‖² + ‖d‖²).
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import Matrix, OutCube, Vector, kernel
from paratope.algorithms.shared.simd import BLOCK, least_tile

Floats = NDArray[Any]
"""float32 wherever a kernel sees it. NumPy's stubs lose that through arithmetic."""


def pack(rows: NDArray[np.floating]) -> Floats:
    """Blocks of shape (features + 1, BLOCK): the rows' features, then their squared norms."""
    blocks = np.zeros((-(-len(rows) // BLOCK), rows.shape[1] + 1, BLOCK), np.float32)
    _pack(np.ascontiguousarray(rows, np.float64), np.arange(len(rows)), blocks)
    return blocks


@njit
def pack_block(rows: NDArray[np.floating], chosen: NDArray[np.int64], block: Floats) -> None:
    """Pack the chosen rows, of which there are at most `BLOCK`."""
    n_features = rows.shape[1]
    for lane, row in enumerate(chosen):
        for feature in range(n_features):
            block[feature, lane] = rows[np.uint64(row), feature]
    for lane in range(BLOCK):
        block[n_features, lane] = 0
    for feature in range(n_features):
        for lane in range(BLOCK):
            block[n_features, lane] += block[feature, lane] * block[feature, lane]


@kernel()
def _pack(rows: Matrix[np.float64], chosen: Vector[np.int64], blocks: OutCube[np.float32]) -> None:
    for i in range(len(blocks)):
        pack_block(rows, chosen[i * BLOCK : (i + 1) * BLOCK], blocks[i])


@njit
def nearest_squared(blocks: Floats, n_rows: int, detectors: Floats, halves: Floats, squared: Floats) -> None:
    """Set `squared[:n_rows]` to each row's squared distance from its nearest detector.

    `squared` has an element for each place in the blocks, and `halves` is scratch with one for each detector.
    """
    half_norms(detectors, halves)
    for i in range(len(blocks)):
        first = i * BLOCK
        least_tile(blocks[i], n_rows - first, detectors, halves, squared[first:])


@njit(fastmath=True)
def half_norms(detectors: Floats, halves: Floats) -> None:
    for i in range(len(detectors)):
        total = np.float32(0)
        for feature in range(detectors.shape[1]):
            total += detectors[i, feature] * detectors[i, feature]
        halves[i] = total * np.float32(0.5)
