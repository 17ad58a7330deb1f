"""A table's difference sets: for each pair of rows of different classes, the features that separate them.

A test is a set of features that hits them all, so only the minimal ones matter.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.bbdt.boxes import Boxes
from paratope.algorithms.bbdt.hitting_sets import single_features
from paratope.algorithms.evolution.bits import Words, pack, unpack
from paratope.algorithms.shared.compiled import Matrix, OutMatrix, Vector, kernel
from paratope.algorithms.shared.words import NONE

_MOST_LISTED_WORDS = 2**16
_PAIRS_PER_CHECK = 64
_CALL_WORK = 200_000
_BLOCK = 256


class DifferenceSets:
    """The minimal difference sets that are known so far, learned in two ways.

    Checking a supposed test against all rows takes near-linear time and reveals some sets that it misses. Listing all
    pairs is quadratic, but ends the need for checks. Which is cheaper is not known beforehand, so the listing starts
    once the checks have cost as much as it must, and then gets as much work as they do.
    """

    def __init__(self, boxes: Boxes) -> None:
        self.boxes = boxes
        self.n_features = len(boxes.low)
        self.known = pack(np.empty((0, self.n_features), bool)).T.copy()
        self.checks = 0
        self._confirmed: set[bytes] = set()
        self._listed = self.known
        self._listed_rows = 0
        pairs = int(np.searchsorted(boxes.labels, boxes.labels).sum())
        self._listing_starts = pairs * (1 + self.n_features // 16)
        self._credit = 0

    @property
    def complete(self) -> bool:
        return self._listed_rows == len(self.boxes.labels)

    def confirm(self, test: Words) -> bool:
        """Whether a hitting set of the known sets is a test of the table. False also when `known` has changed."""
        if self.complete or test.tobytes() in self._confirmed:
            return True
        pairs, work = self.boxes.confused_by(np.flatnonzero(unpack(test, self.n_features)), _PAIRS_PER_CHECK)
        self.checks += 1
        if len(pairs):
            self._learn(pack(self.boxes.separating(pairs)))
        else:
            self._confirmed.add(test.tobytes())
        self._credit += 3 * work + _CALL_WORK + 2 * len(pairs) * self.known.shape[1]
        if self._credit > self._listing_starts and self._listed.size < _MOST_LISTED_WORDS:
            self._list_more()
        return not (len(pairs) or self.complete)

    def obligatory(self, suspects: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Those of `suspects` that alone separate some pair."""
        found = unpack(single_features(self.known), self.n_features)
        if not self.complete:
            for feature in np.flatnonzero(suspects & ~found):
                found[feature] = len(self.boxes.confused_by(np.delete(np.arange(self.n_features), feature), 1)[0])
        return found

    def forget_largest(self) -> None:
        """Keep memory and time per test bounded, at the price of learning some sets twice."""
        most = 1024 + len(self.boxes.labels) // 2
        if not self.complete and self.known.shape[1] > most:
            order = np.argsort(np.bitwise_count(self.known).sum(axis=0), kind="stable")
            self.known = self.known.take(order[: most // 2], axis=1)

    def _learn(self, sets: Words) -> None:
        family = _with_room(self.known, len(sets))
        self.known = family[:, : _absorb_all(family, self.known.shape[1], sets)].copy()

    def _list_more(self) -> None:
        boxes, family = self.boxes, _with_room(self._listed, len(self.boxes.labels) + 1024)
        size, self._listed_rows, work = _list_pairs(
            boxes.low, boxes.high, boxes.labels, family, self._listed.shape[1], self._listed_rows, self._credit
        )
        self._listed, self._listing_starts = family[:, :size].copy(), 0
        self._credit -= work
        if self.complete:
            self.known = self._listed


def _with_room(family: Words, room: int) -> Words:
    return np.hstack([family, np.empty((len(family), room), np.uint64)])


@kernel()
def _list_pairs(
    low: Matrix[np.int32],
    high: Matrix[np.int32],
    labels: Vector[np.int64],
    family: OutMatrix[np.uint64],
    size: int,
    row: int,
    allowed: int,
) -> tuple[int, int, int]:
    """Pair rows with those of earlier classes while work and room last. Returns the size, next row and work done."""
    block = np.empty((len(family), _BLOCK), np.uint64)
    earlier = work = 0
    while row < len(labels) and work < allowed and size + row <= family.shape[1]:
        while labels[earlier] != labels[row]:
            earlier += 1
        for first in range(0, earlier, _BLOCK):
            count = min(_BLOCK, earlier - first)
            for feature in range(len(low)):
                start, end, shift = low[feature, row], high[feature, row], np.uint64(feature & 63)
                lows, highs, words = low[feature, first:], high[feature, first:], block[feature >> 6]
                for j in range(count):
                    apart = np.uint64((lows[j] > end) | (highs[j] < start))
                    words[j] = (words[j] if shift else NONE) | apart << shift
            for j in range(count):
                size, steps = _absorb(family, size, block, j)
                work += steps + 4 + len(low) // 4
        row += 1
    return size, row, work


@kernel()
def _absorb_all(family: OutMatrix[np.uint64], size: int, sets: Matrix[np.uint64]) -> int:
    for j in range(len(sets)):
        size, _ = _absorb(family, size, sets.T, j)
    return size


@njit(inline="always")
def _absorb(family: Words, size: int, sets: NDArray, j: int) -> tuple[int, int]:
    """Add set `j` unless it is empty or has a subset there, and drop its supersets. Returns the size and the work."""
    words, head = len(family), sets[0, j]
    for i in range(size):
        if not family[0, i] & ~head:
            w = 1
            while w < words and not family[w, i] & ~sets[w, j]:
                w += 1
            if w == words:
                for w in range(words if i else 0):  # Sets that absorb often drift to the front.
                    family[w, i], family[w, i >> 1] = family[w, i >> 1], family[w, i]
                return size, i
    members = NONE
    for w in range(words):
        members |= sets[w, j]
    if not members:
        return size, size
    for i in range(size - 1, -1, -1):
        if not head & ~family[0, np.uint64(i)]:
            w = 1
            while w < words and not sets[w, j] & ~family[w, i]:
                w += 1
            if w == words:
                size -= 1
                for w in range(words):
                    family[w, i] = family[w, size]
    for w in range(words):
        family[w, size] = sets[w, j]
    return size + 1, 2 * size
