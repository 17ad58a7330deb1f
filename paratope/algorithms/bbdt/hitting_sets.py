"""Minimal hitting sets of a family of feature sets: all of them by MMCS (Murakami and Uno), or one at random.

A family is a matrix with a set per *column*, so that loops over sets run along memory. A hitting set is a row of words.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.evolution.bits import Words
from paratope.algorithms.shared.compiled import OutMatrix, OutVector, Vector, kernel
from paratope.algorithms.shared.words import ALL, NONE, bit_at, lowest_bit, popcount

_WORK_PER_BATCH = 50_000_000


def single_features(family: Words) -> Words:
    """The features that make up a set on their own, and so are in every hitting set."""
    return np.bitwise_or.reduce(family[:, np.bitwise_count(family).sum(axis=0) == 1], axis=1)


def minimal_hitting_sets(family: Words) -> Iterator[Words]:
    """Yield them in growing batches, each a fraction of a second's work and possibly empty."""
    obligatory = single_features(family)
    sets = np.ascontiguousarray(family[:, ~(family & obligatory[:, None]).any(axis=0)])
    words, n_sets = sets.shape
    if n_sets == 0:
        yield obligatory[None]
        return
    # Depth 0 chooses no feature, so that the root is examined like any other child.
    depths = min(n_sets, 64 * words) + 2
    chosen, candidates, branches = np.zeros((3, depths, words), np.uint64)
    ends = np.empty((depths, depths), np.int32)
    chosen[0], candidates[0], ends[0, 0] = obligatory, np.bitwise_or.reduce(sets, axis=1), n_sets
    depth, wanted = 0, 64
    while depth >= 0:
        found = np.empty((wanted + 64 * words, words), np.uint64)
        count, depth = _search(sets, chosen, candidates, branches, ends, depth, found, wanted)
        yield found[:count].copy()
        wanted = min(2 * wanted, 2**16)


@kernel()
def _search(
    sets: OutMatrix[np.uint64],
    chosen: OutMatrix[np.uint64],
    candidates: OutMatrix[np.uint64],
    branches: OutMatrix[np.uint64],
    ends: OutMatrix[np.int32],
    depth: int,
    found: OutMatrix[np.uint64],
    wanted: int,
) -> tuple[int, int]:
    """Go on from `depth` until about `wanted` are found. Returns their number, and the depth reached or -1 at the end.

    The sets are permuted in place. At depth d those not yet hit come first, up to `ends[d, d]`. The sets that only the
    k-th chosen feature hits, its critical sets, lie from `ends[k + 1, k + 1]` up to `ends[d, k]`. Most nodes are
    leaves, so a child is first examined in its parent's ranges, and gets its own only if it has children.
    """
    words = len(sets)
    sizes = np.empty(sets.shape[1], np.int64)
    count = work = 0
    while count < wanted and work < _WORK_PER_BATCH:
        word, child, unhit = 0, depth + 1, ends[depth, depth]
        while word < words - 1 and not branches[depth, word]:
            word += 1
        bit = lowest_bit(branches[depth, word])
        work += (unhit + depth) * words

        remaining = NONE
        for w in range(words):
            chosen[child, w] = chosen[depth, w] | (bit if w == word else NONE)
        for w in range(words):
            free = candidates[depth, w]
            # A feature that is in all the critical sets of a chosen one would make that one redundant.
            if depth and free:
                free &= ~_common(sets, w, 0, unhit, word, bit, bit)
            for k in range(1, depth if free else 0):
                free &= ~_common(sets, w, ends[k + 1, k + 1], ends[depth, k], word, bit, NONE)
            finishers = free & _common(sets, w, 0, unhit if free else 0, word, bit, NONE)
            candidates[child, w] = free ^ finishers
            remaining |= free ^ finishers
            while finishers:
                for v in range(words):
                    found[count, v] = chosen[child, v]
                found[count, w] |= lowest_bit(finishers)
                finishers ^= lowest_bit(finishers)
                count += 1
        branches[depth, word] ^= bit
        candidates[depth, word] |= bit

        narrowest = _narrowest(sets, unhit, candidates, child, word, bit, sizes) if remaining else -1
        if narrowest >= 0:
            for w in range(words):
                branches[child, w] = candidates[child, w] & sets[w, narrowest]
                candidates[child, w] ^= branches[child, w]  # Each comes back once its own branch is done.
            for k in range(1, depth):
                ends[child, k] = _missed_first(sets, ends[k + 1, k + 1], ends[depth, k], word, bit)
            ends[child, child], ends[child, depth] = _missed_first(sets, 0, unhit, word, bit), unhit
            depth = child
        while _is_empty(branches, depth):
            depth -= 1
            if depth < 0:
                return count, depth
    return count, depth


@kernel()
def first_hitting_set(sets: OutMatrix[np.uint64], order: Vector[np.int64], found: OutVector[np.uint64]) -> None:
    """Take features in `order` until all sets are hit, then drop the redundant ones, latest first. Permutes `sets`."""
    taken = np.empty(len(order), np.int64)
    ends = np.empty(len(order) + 1, np.int64)
    ends[0], count = sets.shape[1], 0
    for feature in order:
        if ends[count] == 0:
            break
        ends[count + 1] = _missed_first(sets, 0, ends[count], feature >> 6, bit_at(feature))
        if ends[count + 1] < ends[count]:
            taken[count] = feature
            count += 1
    for w in range(len(found)):
        found[w] = NONE
    for k in range(count - 1, -1, -1):
        for i in range(ends[k + 1], ends[k]):
            hit = NONE
            for w in range(len(found)):
                hit |= sets[w, i] & found[w]
            if not hit:
                found[taken[k] >> 6] |= bit_at(taken[k])
                break


@njit(forceinline=True)
def _common(sets: Words, w: int, start: int, stop: int, word: int, bit: np.uint64, state: np.uint64) -> np.uint64:
    """Word `w` of the intersection of those sets of a range whose `bit` has the given state."""
    common = ALL
    for i in range(np.uint64(start), np.uint64(stop)):
        common &= sets[w, i] | (NONE if sets[word, i] & bit == state else ALL)
    return common


@njit(forceinline=True)
def _narrowest(sets: Words, stop: int, candidates: Words, depth: int, word: int, bit: np.uint64, sizes: NDArray) -> int:
    """The set without `bit` that has fewest candidates, or -1 if one has none."""
    last = len(sets) - 1
    for w in range(last):
        free = candidates[depth, w]
        for i in range(stop):
            sizes[i] = popcount(sets[w, i] & free) + (sizes[i] if w else 0)
    free, least = candidates[depth, last], 1 << 62
    for i in range(stop):
        size = popcount(sets[last, i] & free) + (sizes[i] if last else 0)
        least = min(least, (1 << 30 if sets[word, i] & bit else size) << 32 | i)
    return least & 0xFFFFFFFF if least >> 32 else -1


@njit(forceinline=True)
def _is_empty(bitsets: Words, row: int) -> bool:
    members = NONE
    for w in range(bitsets.shape[1]):
        members |= bitsets[row, w]
    return members == NONE


@njit(forceinline=True)
def _missed_first(sets: Words, start: int, stop: int, word: int, bit: np.uint64) -> Any:
    """Move the sets of a range that lack a feature to its front, without branching, and return where they end."""
    front = np.uint64(start)
    for turn in range(len(sets)):
        w = word if turn == len(sets) - 1 else turn + (turn >= word)  # The word that decides must move last.
        front = np.uint64(start)
        for i in range(np.uint64(start), np.uint64(stop)):
            missed = np.uint64(sets[word, i] & bit == NONE)
            sets[w, front], sets[w, i] = sets[w, i], sets[w, front]
            front += missed
    return np.int64(front)
