"""Exact nearest neighbours and their vote.

The float32 tile finds each row's distance from every small group of detectors. Only the groups that can hold one of the
k nearest, rounding allowed for, are then measured in float64.
"""

from typing import Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import Matrix, OutMatrix, kernel
from paratope.algorithms.shared.tile import (
    BLOCK,
    TILE_DETECTORS,
    Floats,
    euclidean_tile,
    half_norms,
    manhattan_tile,
    pack_block,
)

Metric = Literal["euclidean", "manhattan"]
Weights = Literal["uniform", "distance"]


def nearest(
    rows: NDArray[np.floating], detectors: NDArray[np.floating], k: int = 1, metric: Metric = "euclidean"
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The distances and indices of each row's `k` nearest detectors (all, if there are fewer), nearest first.

    Of equally near detectors the earlier comes first.
    """
    k = min(k, len(detectors))
    distances, indices = np.empty((len(rows), k)), np.empty((len(rows), k), np.int64)
    rows, detectors = np.ascontiguousarray(rows, np.float64), np.ascontiguousarray(detectors, np.float64)
    _search(rows, detectors, detectors.astype(np.float32), metric == "euclidean", distances, indices)
    return distances, indices


def vote(
    distances: NDArray[np.float64], classes: NDArray[np.int64], n_classes: int, weights: Weights = "uniform"
) -> NDArray[np.float64]:
    """Each class's share of the votes of a row's neighbours, given nearest first.

    Of tied classes, the one with the nearest neighbour gets a billionth more, so that the largest share always wins.
    """
    shares = np.zeros((len(classes), n_classes))
    _tally(distances, classes, weights == "distance", shares)
    return shares


@njit(fastmath=True, inline="always")
def separation(a: NDArray[np.floating], i: int, b: NDArray[np.floating], j: int, euclidean: bool) -> float:
    """The squared Euclidean or the Manhattan distance from `a[i]` to `b[j]`."""
    total = 0.0
    if euclidean:
        for feature in range(a.shape[1]):
            total += (a[i, feature] - b[j, feature]) ** 2
    else:
        for feature in range(a.shape[1]):
            total += abs(a[i, feature] - b[j, feature])
    return total


@kernel(fastmath={"reassoc", "contract", "nsz"})
def _search(
    rows: Matrix[np.float64],
    detectors: Matrix[np.float64],
    rounded: Matrix[np.float32],
    euclidean: bool,
    distances: OutMatrix[np.float64],
    indices: OutMatrix[np.int64],
) -> None:
    (n_detectors, n_features), k = detectors.shape, indices.shape[1]
    # Larger groups are fewer to look through, but cost more to measure again.
    size = TILE_DETECTORS * (1 + int(np.sqrt(n_detectors / k) / 12))
    n_groups = -(-n_detectors // size)
    block = np.zeros((n_features + 1, BLOCK), np.float32)
    minima = np.zeros((n_groups, BLOCK), np.float32)
    smallest = np.empty((k + 1, BLOCK), np.float32)
    candidates = np.empty(n_groups + 1, np.int64)
    halves = np.empty(n_detectors, np.float32)
    half_norms(rounded, halves)
    largest_norm = 0.0
    for half in halves:
        largest_norm = max(largest_norm, 2.0 * float(half))

    for first in range(0, len(rows), BLOCK):
        n_rows = min(BLOCK, len(rows) - first)
        pack_block(rows, first, block)
        for group in range(n_groups):
            start, end = group * size, min(group * size + size, n_detectors)
            if euclidean:
                euclidean_tile(block, n_rows, rounded, halves, start, end, minima[group])
            else:
                manhattan_tile(block, n_rows, rounded, halves, start, end, minima[group])
        _keep_smallest(minima, smallest)

        for lane in range(n_rows):
            row = first + lane
            norms = block[n_features, lane] + largest_norm
            rounding = 2.0**-22 * (n_features + 4) * (norms if euclidean else np.sqrt(n_features * norms)) + 1e-35
            limit = smallest[k - 1, lane] + rounding if norms < 1e37 else np.inf
            n_candidates = 0
            for group in range(n_groups):
                candidates[n_candidates] = group
                n_candidates += not minima[group, lane] > limit
            found = 0
            for i in range(n_candidates):
                for detector in range(candidates[i] * size, min(candidates[i] * size + size, n_detectors)):
                    distance = separation(rows, row, detectors, detector, euclidean)
                    if not distance > limit and (found < k or distance < distances[row, k - 1]):
                        place = min(found, k - 1)
                        while place and distances[row, place - 1] > distance:
                            distances[row, place] = distances[row, place - 1]
                            indices[row, place] = indices[row, place - 1]
                            place -= 1
                        distances[row, place], indices[row, place] = distance, detector
                        found += 1
            if euclidean:
                for place in range(k):
                    distances[row, place] = np.sqrt(distances[row, place])


@njit
def _keep_smallest(minima: Floats, smallest: Floats) -> None:
    """Sort each lane's smallest minima into all but the last row of `smallest`, without a branch."""
    k = len(smallest) - 1
    smallest[:] = np.inf
    carried = smallest[k]
    for group in range(len(minima)):
        for lane in range(BLOCK):
            carried[lane] = minima[group, lane]
        for place in range(k):
            kept = smallest[place]
            for lane in range(len(kept)):
                old, new = kept[lane], carried[lane]
                kept[lane], carried[lane] = (new if new < old else old), (old if new < old else new)


@kernel()
def _tally(
    distances: Matrix[np.float64], classes: Matrix[np.int64], by_distance: bool, shares: OutMatrix[np.float64]
) -> None:
    for row in range(len(classes)):
        total = most = 0.0
        for place in range(classes.shape[1]):
            weight = 1.0
            if by_distance and distances[row, place] > 0:  # Relative to the nearest, so an exact match takes all.
                weight = distances[row, 0] / distances[row, place]
            shares[row, classes[row, place]] += weight
            total += weight
            most = max(most, shares[row, classes[row, place]])
        winner, tied = -1, False
        for place in range(classes.shape[1]):
            label = classes[row, place]
            if shares[row, label] == most:
                winner = label if winner < 0 else winner
                tied |= label != winner
        if tied:
            shares[row, winner] += 1e-9 * total
            total += 1e-9 * total
        for label in range(shares.shape[1]):
            shares[row, label] /= total
