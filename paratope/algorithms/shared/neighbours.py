"""Exact nearest neighbours and their vote.

The float32 tile ranks each row's detectors. Only those that can be among the k nearest, rounding allowed for, are then
measured in float64.
"""

from typing import Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import Matrix, OutMatrix, Vector, kernel
from paratope.algorithms.shared.simd import BLOCK, KEYED_DETECTORS, NO_KEY, euclidean_ranks, manhattan_ranks
from paratope.algorithms.shared.tile import half_norms, pack_block

_KEY_ROUNDING = np.float32(1 + 2**-12)

Metric = Literal["euclidean", "manhattan"]
Weights = Literal["uniform", "distance"]
Neighbours = tuple[NDArray[np.float64], NDArray[np.int64]]


def nearest(
    rows: NDArray[np.floating], detectors: NDArray[np.floating], k: int = 1, metric: Metric = "euclidean"
) -> Neighbours:
    """The distances and indices of each row's `k` nearest detectors (all, if there are fewer), nearest first.

    Of equally near detectors the earlier comes first.
    """
    k = min(k, len(detectors))
    distances, indices = np.full((len(rows), k), np.inf), np.zeros((len(rows), k), np.int64)
    rows, detectors = np.ascontiguousarray(rows, np.float64), np.ascontiguousarray(detectors, np.float64)
    euclidean, everyone = metric == "euclidean", np.arange(len(rows))
    improve(rows, everyone, detectors, detectors.astype(np.float32), 0, euclidean, distances, indices)
    if euclidean:
        np.sqrt(distances, out=distances)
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
def improve(
    rows: Matrix[np.float64],
    chosen: Vector[np.int64],
    detectors: Matrix[np.float64],
    rounded: Matrix[np.float32],
    first_index: int,
    euclidean: bool,
    distances: OutMatrix[np.float64],
    indices: OutMatrix[np.int64],
) -> None:
    """Enter the detectors, numbered from `first_index`, among the nearest so far of the `chosen` rows.

    `rounded` is the detectors in float32, and the distances are as `separation` gives them.
    """
    (n_detectors, n_features), k = detectors.shape, indices.shape[1]
    block, halves = np.zeros((n_features + 1, BLOCK), np.float32), np.empty(n_detectors, np.float32)
    keys, limits = np.empty((min(n_detectors, KEYED_DETECTORS), BLOCK), np.int32), np.empty(BLOCK, np.float32)
    rough = keys.view(np.float32)
    half_norms(rounded, halves)
    largest_norm = np.float32(0)
    for half in halves:
        largest_norm = max(largest_norm, half + half)
    depth = k + 1

    for first in range(0, len(chosen), BLOCK):
        lanes = chosen[first : first + BLOCK]
        pack_block(rows, lanes, block)
        for start in range(0, n_detectors, KEYED_DETECTORS):
            part = rounded[start : start + KEYED_DETECTORS]
            while True:
                depth = min(depth, len(part))
                keys[:depth] = NO_KEY
                if euclidean:
                    euclidean_ranks(block, len(lanes), part, halves[start:], keys[:depth])
                else:
                    manhattan_ranks(block, len(lanes), part, halves[start:], keys[:depth])
                undecided = 0
                for lane, row in enumerate(lanes):
                    kth_here = rough[k - 1, lane] * _KEY_ROUNDING if k <= depth else np.inf
                    kth = min(kth_here, distances[row, k - 1])
                    limits[lane] = _with_rounding(kth, block[n_features, lane] + largest_norm, n_features, euclidean)
                    undecided += not rough[depth - 1, lane] > limits[lane]
                if not undecided or depth == len(part):
                    break
                depth += 1 + depth // 2  # Ties go on past the keys that were kept.

            deepest = k
            for lane, row in enumerate(lanes):
                rank = 0
                while rank < depth and not rough[rank, lane] > limits[lane]:
                    detector = start + keys[rank, lane] % KEYED_DETECTORS
                    distance = separation(rows, row, detectors, detector, euclidean)
                    place = k if first_index else min(start + rank, k)
                    _insert(distance, first_index + detector, row, place, distances, indices)
                    rank += 1
                deepest = max(deepest, rank)
            depth = deepest + 2


@njit(inline="always")
def _with_rounding(distance: float, norms: float, n_features: int, euclidean: bool) -> np.float32:
    """The most that the tile can make of a distance between two points whose squared norms add up to `norms`."""
    if not norms < 1e37:
        return np.float32(np.inf)
    magnitude = norms if euclidean else np.sqrt(n_features * norms)
    rounding = 2.0**-22 * (n_features + 4) * magnitude + 1e-35
    return np.float32(distance + rounding) * _KEY_ROUNDING


@njit(inline="always")
def _insert(distance: float, index: int, row: int, place: int, distances: NDArray, indices: NDArray) -> None:
    """Move a neighbour forward from `place` past those that are farther. Whatever is beyond the last place drops."""
    k = indices.shape[1]
    while place and (distances[row, place - 1], indices[row, place - 1]) > (distance, index):
        if place < k:
            distances[row, place] = distances[row, place - 1]
            indices[row, place] = indices[row, place - 1]
        place -= 1
    if place < k:
        distances[row, place] = distance
        indices[row, place] = index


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
