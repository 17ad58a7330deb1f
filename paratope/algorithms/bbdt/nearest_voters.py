"""The exact search for each test's nearest voters.

Gaps rounded down to bytes give lower bounds, which rule out nearly all groups of voters. The rest are measured.
"""

from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.bbdt.sums import BLOCK, GROUP_SIZE, GROUPS, UNKNOWN_GAP, bound_groups, measure_group
from paratope.algorithms.shared.compiled import Matrix, OutCube, OutMatrix, OutVector, kernel

_TIE = np.float32(1e-5)
_FULL_BYTE = 255
_FINEST_SCALE = np.float32(240)
_MOST_PAIRS = 32
_LEAST_USES = 4  # of a pair, for its sum to save more than it costs
_CACHE_LINE = 64


class Arrangement(NamedTuple):
    """The voters in the two orders in which they are read. Copies of the last one fill the last block."""

    blocks: OutCube[np.float32]
    """By block, feature and voter, as `bound_groups` takes them."""
    groups: OutCube[np.float32]
    """By group, feature and voter."""
    labels: OutVector[np.int32]

    @classmethod
    def of(cls, points: NDArray[np.float32], labels: NDArray[np.int32]) -> Self:
        n_features, n_blocks = len(points), -(-len(labels) // BLOCK)
        padded = points.take(np.arange(n_blocks * BLOCK), axis=1, mode="clip")
        grouped = padded.reshape(n_features, n_blocks, GROUPS, GROUP_SIZE)
        blocks = grouped.transpose(1, 0, 3, 2).reshape(n_blocks, n_features, BLOCK)
        groups = grouped.transpose(1, 2, 0, 3).reshape(n_blocks * GROUPS, n_features, GROUP_SIZE)
        return cls(np.ascontiguousarray(blocks), np.ascontiguousarray(groups), labels.copy())


class Sums(NamedTuple):
    """What each test adds up. Tests overlap, so a pair of terms that many have is added once and becomes a term."""

    features: OutMatrix[np.int64]
    """Test t has the first `n_features[t]` of its line."""
    n_features: OutVector[np.int64]
    terms: OutMatrix[np.int64]
    """The same with pairs, which are numbered on from the features."""
    n_terms: OutVector[np.int64]
    pairs: OutMatrix[np.int64]

    @classmethod
    def of(cls, tests: NDArray[np.bool_]) -> Self:
        uses = tests.astype(np.float32)
        pairs: list[list[np.intp]] = []
        while len(pairs) < _MOST_PAIRS:
            together = np.triu(uses.T @ uses, 1)
            if together.max(initial=0) < _LEAST_USES:
                break
            pair = list(np.unravel_index(together.argmax(), together.shape))
            has_both = uses[:, pair].all(axis=1)
            uses[np.ix_(has_both, pair)] = 0
            uses = np.column_stack([uses, has_both])
            pairs.append(pair)
        return cls(*_listed(tests), *_listed(uses > 0), np.array(pairs, np.int64).reshape(-1, 2))


def _listed(marks: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each line, its columns with the marked ones first, and how many those are."""
    return np.argsort(np.ascontiguousarray(~marks), axis=1, kind="stable"), marks.sum(axis=1)


@kernel()
def count_nearest(
    queries: Matrix[np.float32],
    voters: Arrangement,
    sums: Sums,
    counts: OutCube[np.float32],
    examples: OutCube[np.int32],
) -> None:
    """By query, test and class: count the nearest voters, and name one of them as an example."""
    n_tests, n_blocks, n_groups = len(sums.terms), len(voters.blocks), len(voters.groups)
    gaps = _aligned_bytes(sums.terms.shape[1] * BLOCK).reshape(sums.terms.shape[1], BLOCK)
    block_bounds = np.empty((n_tests, n_blocks), np.uint8)
    group_bounds = np.empty((n_tests, n_blocks, GROUPS), np.uint8)
    candidates, least = np.empty(n_groups, np.uint64), np.empty(n_groups, np.float32)
    distances = np.empty((n_groups, GROUP_SIZE), np.float32)
    for q in range(len(queries)):
        _bound(queries[q], voters.blocks, sums, gaps, block_bounds, group_bounds)
        for t in range(n_tests):
            features = sums.features[t, : sums.n_features[t]]
            n_candidates = _shortlist(block_bounds[t], group_bounds[t], len(features), candidates)
            nearest = np.float32(np.inf)
            for i in range(n_candidates):
                least[i] = measure_group(queries[q], voters.groups[candidates[i]], features, distances[i])
                nearest = min(nearest, least[i])
            for i in range(n_candidates):
                if least[i] <= nearest + _TIE:
                    first = int(candidates[i]) * GROUP_SIZE
                    for j in range(min(GROUP_SIZE, len(voters.labels) - first)):
                        if distances[i, j] <= nearest + _TIE:
                            label = voters.labels[first + j]
                            counts[q, t, label] += 1
                            examples[q, t, label] = first + j


@njit
def _bound(
    query: NDArray, blocks: NDArray, sums: Sums, gaps: NDArray, block_bounds: NDArray, group_bounds: NDArray
) -> None:
    """Bound each test's distances, on the finest scale at which the first block's nearest voters fit in a byte."""
    block, scale = 0, _FINEST_SCALE
    while block < len(blocks):
        _round_gaps(query, blocks[block], scale, sums.pairs, gaps)
        for t in range(len(sums.terms)):
            block_bounds[t, block] = bound_groups(gaps, sums.terms[t, : sums.n_terms[t]], group_bounds[t, block])
        if block == 0 and block_bounds[:, 0].max() == _FULL_BYTE:
            scale /= np.float32(2)
        else:
            block += 1


@njit
def _round_gaps(query: NDArray, block: NDArray, scale: np.float32, pairs: NDArray, gaps: NDArray) -> None:
    """Give `gaps` a line for each feature, then one for each pair."""
    for feature, value in enumerate(query):
        for j in range(BLOCK):
            gap = abs(block[feature, j] - value)
            gap = gap if gap == gap else np.float32(UNKNOWN_GAP)
            gap = gap if gap < 1 else np.float32(1)
            gaps[feature, j] = np.int32(gap * scale)
    for pair in range(len(pairs)):
        first, second, both = gaps[pairs[pair, 0]], gaps[pairs[pair, 1]], gaps[len(query) + pair]
        for j in range(BLOCK):
            both[j] = first[j] + min(second[j], np.uint8(~first[j]))  # LLVM knows this as a saturating sum.


@njit(inline="always")
def _shortlist(block_bounds: NDArray, group_bounds: NDArray, n_features: int, candidates: NDArray) -> int:
    """List the groups that may hold a nearest voter, and return their number."""
    limit = _FULL_BYTE
    for bound in block_bounds:
        limit = min(limit, bound + n_features)  # Rounding takes less than 1 from each gap.
    count = 0
    for block in range(len(block_bounds)):
        if block_bounds[block] <= limit:
            for group in range(GROUPS):
                candidates[np.uint64(count)] = block * GROUPS + group
                count += group_bounds[block, group] <= limit
    return count


@njit
def _aligned_bytes(count: int) -> NDArray[np.uint8]:
    """So that no vector straddles two cache lines."""
    room = np.empty(count + _CACHE_LINE, np.uint8)
    skipped = -np.int64(room.ctypes.data) % _CACHE_LINE
    return room[skipped : skipped + count]
