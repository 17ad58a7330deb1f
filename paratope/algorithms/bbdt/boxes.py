"""A labelled table in the form that shows which features separate which rows.

Each cell becomes an interval of ranks: from its value's rank to that of the largest value within the tolerance, or
the whole line for a missing value. A row is then a box, and a feature separates two rows whose intervals are apart.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import Matrix, OutMatrix, Vector, kernel

Missing = Literal["ignore", "value"]

_LEAF_ROWS = 48
_ROW = 2**32 - 1


@dataclass(frozen=True)
class Boxes:
    """The distinct rows, in the order of their classes."""

    low: NDArray[np.int32]
    """A line per feature, as is `high`."""
    high: NDArray[np.int32]
    labels: NDArray[np.int64]
    copies: NDArray[np.int64]

    @classmethod
    def of(cls, values: NDArray[np.float64], labels: NDArray[np.int64], tolerances: NDArray, missing: Missing) -> Self:
        """`values` has a code for each category, and NaN where missing."""
        low, high = np.empty((2, *values.T.shape), np.int32)
        for feature, column in enumerate(values.T):
            levels, ranks = np.unique(column, return_inverse=True)  # NaN is one level, the last.
            # The slack keeps 0.3 and 0.4 within 0.1 of each other.
            reach = np.searchsorted(levels, levels + tolerances[feature] * (1 + 1e-9), side="right") - 1
            low[feature], high[feature] = ranks, reach[ranks]
            if missing == "ignore":
                low[feature, np.isnan(column)] = 0
        rows = np.ascontiguousarray(np.vstack([labels, low, high]).T, ">i4")  # Big-endian bytes sort as numbers do.
        _, first, copies = np.unique(rows.view(f"V{rows[0].nbytes}"), return_index=True, return_counts=True)
        return cls(low.take(first, axis=1), high.take(first, axis=1), labels[first].astype(np.int64), copies)

    def separating(self, pairs: NDArray[np.int64]) -> NDArray[np.bool_]:
        """For each pair of rows, the features that separate them."""
        a, b = pairs.T
        return ((self.low[:, a] > self.high[:, b]) | (self.low[:, b] > self.high[:, a])).T

    def confused_by(self, features: NDArray[np.int64], most: int) -> tuple[NDArray[np.int64], int]:
        """Some pairs of different classes that only other features separate, if there are any, and the work it took."""
        pairs = np.empty((most, 2), np.int64)
        count, _, work = _overlaps(self.low, self.high, self.labels, self.copies, features, pairs)
        return pairs[:count], work

    def inseparable_pairs(self) -> int:
        every = np.arange(len(self.low))
        return _overlaps(self.low, self.high, self.labels, self.copies, every, np.empty((1, 2), np.int64))[1]

    def separated_shares(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The share of the pairs from different classes that each feature separates, and of those from one class."""
        sizes = np.bincount(self.labels, self.copies)
        within_pairs = (sizes * (sizes - 1) / 2).sum()
        between_pairs = sizes.sum() * (sizes.sum() - 1) / 2 - within_pairs
        overall, within = self._separated(np.zeros_like(self.labels)), self._separated(self.labels)
        return (overall - within) / max(between_pairs, 1), within / max(within_pairs, 1)

    def _separated(self, groups: NDArray[np.int64]) -> NDArray[np.float64]:
        """How many pairs within a group each feature separates."""
        low, high = np.repeat(self.low, self.copies, axis=1), np.repeat(self.high, self.copies, axis=1)
        groups = np.repeat(groups, self.copies)
        offsets, ends = groups << 32, np.searchsorted(groups, groups, side="right")
        lines = zip(np.sort(low + offsets), np.sort(high + offsets), strict=True)
        return np.array([(ends - np.searchsorted(lows, highs, side="right")).sum() for lows, highs in lines], float)


@kernel()
def _overlaps(
    low: Matrix[np.int32],
    high: Matrix[np.int32],
    labels: Vector[np.int64],
    copies: Vector[np.int64],
    features: Vector[np.int64],
    pairs: OutMatrix[np.int64],
) -> tuple[int, int, int]:
    """Visit the pairs of different classes that `features` do not separate, by halving the rows as a k-d tree does.

    Those that another feature separates go to `pairs`, one from each leaf, until it is full. Returns their number,
    the number of inseparable pairs on the way, and the work done.

    A row that straddles a cut goes to both halves. In the second it gets a mark above its number, so that two rows
    that share a mark are known to have met before.
    """
    everyone = np.empty(len(labels), np.int64)
    for i in range(len(labels)):
        everyone[i] = i
    stack = [(everyone, 0, _ROW + 1)]
    count = inseparable = work = 0
    while stack and count < len(pairs):
        rows, turn, mark = stack.pop()
        size = len(rows)
        if labels[rows[0] & _ROW] == labels[rows[-1] & _ROW]:
            continue
        for attempt in range(turn, turn + (len(features) if size > _LEAF_ROWS and mark > 0 else 0)):
            feature = features[attempt % len(features)]
            left, right = _halves(low[feature], high[feature], rows, mark)
            work += 4 * size
            if size**2 - len(left) ** 2 - len(right) ** 2 >= size:
                stack.append((right, attempt + 1, mark << 1 if len(left) + len(right) > size else mark))
                stack.append((left, attempt + 1, mark))
                break
        else:
            work += size * len(features) * (2 + size // 32)
            a, b, met = _leaf(low, high, labels, copies, features, rows)
            inseparable += met
            if a >= 0:
                pairs[count, 0], pairs[count, 1] = a, b
                count += 1
    return count, inseparable, work


@njit
def _halves(low: NDArray, high: NDArray, rows: NDArray, mark: int) -> tuple[NDArray, NDArray]:
    first_end, last_start = _ROW, 0
    for entry in rows:
        first_end, last_start = min(first_end, high[entry & _ROW]), max(last_start, low[entry & _ROW])
    if last_start <= first_end:
        return rows, rows
    cut = (first_end + last_start) // 2
    left, right = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    n_left = n_right = 0
    for entry in rows:
        goes_left = low[entry & _ROW] <= cut
        left[np.uint64(n_left)], right[np.uint64(n_right)] = entry, entry | mark * goes_left
        n_left += goes_left
        n_right += high[entry & _ROW] > cut
    return left[:n_left], right[:n_right]


@njit
def _leaf(
    low: NDArray, high: NDArray, labels: NDArray, copies: NDArray, features: NDArray, rows: NDArray
) -> tuple[int, int, int]:
    """Of all pairs, the first that only other features separate or (-1, -1), and the inseparable ones before it."""
    size = len(rows)
    padded = size + 16  # Whole vectors need no scalar tail.
    lows, highs = np.empty((len(features), padded), np.int32), np.empty((len(features), padded), np.int32)
    for k, feature in enumerate(features):
        for i in range(size):
            lows[k, i], highs[k, i] = low[feature, rows[i] & _ROW], high[feature, rows[i] & _ROW]
    gaps = np.empty(padded, np.int32)
    inseparable = earlier = 0
    for i in range(size):
        a = rows[i] & _ROW
        if labels[a] != labels[rows[earlier] & _ROW]:
            earlier = i
        for j in range(earlier + 15 & ~15):
            gaps[j] = 0
        for k in range(len(features)):
            start, end = lows[k, i], highs[k, i]
            for j in range(earlier + 15 & ~15):
                gaps[j] |= (end - lows[k, j]) | (highs[k, j] - start)  # Negative once two intervals are apart.
        for j in range(earlier):
            if gaps[j] >= 0 and rows[i] & rows[j] <= _ROW:
                b = rows[j] & _ROW
                for feature in range(len(low)):
                    if low[feature, a] > high[feature, b] or low[feature, b] > high[feature, a]:
                        return a, b, inseparable
                inseparable += copies[a] * copies[b]
    return -1, -1, inseparable
