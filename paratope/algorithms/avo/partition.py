"""The three-threshold model: from a feature, an object and a class threshold to a partition of the objects."""

import functools

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.avo.estimates import estimates
from paratope.algorithms.shared.compiled import Matrix, OutMatrix, OutVector, Vector, kernel
from paratope.algorithms.shared.tile import pack

MOST_SWEEPS = 8  # sweeps can cycle, and nearly all that settle do so by then
_ROUNDING = 1e-6  # a sum of float32 weights may fall just short of a threshold that it equals
_CACHED_BYTES = 2**26


class Objects:
    """Rows to be partitioned, whose features have weights that sum to 1."""

    def __init__(self, rows: NDArray[np.float64], weights: NDArray[np.float64]) -> None:
        at_threshold = functools.partial(estimates, rows.astype(np.float32), pack(rows), weights.astype(np.float32))
        # The search comes back to its 256 feature thresholds again and again.
        self._estimates = functools.lru_cache(_CACHED_BYTES // (4 * len(rows) ** 2))(at_threshold)

    def partition(self, thresholds: NDArray[np.float64]) -> NDArray[np.intp]:
        """Each row's class, numbered from 0 without gaps, for a feature, an object and a class threshold."""
        feature_threshold, object_threshold, class_threshold = thresholds
        gamma = self._estimates(feature_threshold)
        labels = np.empty(len(gamma), np.int32)
        classes = _gather(gamma, object_threshold - _ROUNDING, labels)
        _refine(gamma, class_threshold - _ROUNDING, classes, labels)
        numbers = np.cumsum(np.bincount(labels) > 0) - 1
        return numbers[labels]


@kernel()
def _gather(estimates: Matrix[np.float32], threshold: np.float32, labels: OutVector[np.int32]) -> int:
    """Make a class of the free object with most free close neighbours, and of those, until none is free."""
    objects = len(labels)
    neighbours = np.zeros(objects, np.int32)
    for p in range(objects):
        labels[p] = -1
        for q in range(objects):
            neighbours[q] += estimates[p, q] >= threshold
    classes, free = 0, objects
    while free:
        founder, most = 0, -1
        for p in range(objects):
            if labels[p] < 0 and neighbours[p] > most:
                founder, most = p, neighbours[p]
        for p in range(objects):
            if labels[p] < 0 and (p == founder or estimates[founder, p] >= threshold):
                labels[p] = classes
                free -= 1
                for q in range(objects):
                    neighbours[q] -= estimates[p, q] >= threshold
        classes += 1
    return classes


@kernel()
def _refine(estimates: Matrix[np.float32], threshold: np.float32, classes: int, labels: OutVector[np.int32]) -> None:
    """Move each object in turn to the class whose other members it is closest to on average, or set it apart."""
    objects = len(labels)
    sums = np.empty((objects, objects), np.float32)  # of Γ, by class and object
    sizes = np.zeros(objects, np.int32)
    for p in range(objects):
        _join(estimates[p], labels[p], sums, sizes)
    for _ in range(MOST_SWEEPS):
        settled = True
        for p in range(objects):
            own = labels[p]
            best, highest = own, np.float32(-1)
            if sizes[own] > 1:
                highest = (sums[own, p] - estimates[p, p]) / np.float32(sizes[own] - 1)
            for other in range(classes):
                if other != own and sizes[other] and sums[other, p] > (highest + _ROUNDING) * sizes[other]:
                    best, highest = other, sums[other, p] / np.float32(sizes[other])
            if highest < threshold:
                best = own if sizes[own] == 1 else np.argmin(sizes)
                classes = max(classes, int(best) + 1)
            if best != own:
                sizes[own] -= 1
                for q in range(objects):
                    sums[own, q] -= estimates[p, q]
                _join(estimates[p], best, sums, sizes)
                labels[p], settled = best, False
        if settled:
            break


@njit
def _join(gamma: Vector[np.float32], label: int, sums: OutMatrix[np.float32], sizes: OutVector[np.int32]) -> None:
    for q in range(len(gamma)):
        sums[label, q] = gamma[q] + (sums[label, q] if sizes[label] else np.float32(0))
    sizes[label] += 1
