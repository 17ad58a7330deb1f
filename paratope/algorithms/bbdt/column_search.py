"""The best set of tests, found by deciding which columns are to be constant.

Apart from its constant columns, the fitness is a sum of one term per row, so the rows are sorted by that term.
A *literal*, "this column is all ones" or "all zeros", has a gain and a bitset of the rows that satisfy it. Literals go
together when enough rows satisfy them all, their *support*, and the first of those rows are then the best.
"""

from dataclasses import replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.bbdt.fitness import SelectionProblem
from paratope.algorithms.evolution.bits import Words, pack, unpack
from paratope.algorithms.shared.compiled import Matrix, OutMatrix, OutVector, Vector, kernel
from paratope.algorithms.shared.words import NONE, lowest_bit, lowest_position, popcount

_BEAM_WIDTH = 64
_ROUNDING = 1e-12


def column_search(problem: SelectionProblem, effort: int) -> tuple[NDArray[np.int64], bool]:
    """The rows, and whether they are proven the best. `effort` caps each phase's steps, about a nanosecond each."""
    n_tests = len(problem.tests)
    order = np.argsort(problem.row_terms[:n_tests], kind="stable")
    row_terms = np.concatenate([problem.row_terms[order], problem.row_terms[n_tests:]])
    problem = replace(problem, tests=problem.tests[order], row_terms=row_terms)

    everything = pack(np.ones(n_tests, bool))
    columns = pack(unpack(problem.tests, problem.n_features).T)
    literals, gains = np.vstack([columns, ~columns & everything]), np.repeat(problem.gains, problem.n_features)
    useful = (gains > 0) & (np.bitwise_count(literals).sum(axis=1) >= problem.n_select)
    literals, twin_of = np.unique(literals[useful], axis=0, return_inverse=True)
    gains = np.bincount(twin_of, gains[useful]).astype(float)

    best, fitness = _beam(problem, everything, literals, gains, effort)
    to_beat = fitness - problem.base - _ROUNDING * sum(problem.priorities)
    proven = _branch_and_bound(everything, literals, gains, row_terms, problem.n_select, effort, to_beat, best)
    first_rows = np.flatnonzero(unpack(best, n_tests))[: problem.n_select]
    return np.sort(order[first_rows]), proven


def _beam(
    problem: SelectionProblem, everything: Words, literals: Words, gains: NDArray[np.float64], effort: int
) -> tuple[Words, float]:
    """Add a literal at a time to the supports that are fittest, and to those that have most rows left."""
    supports, best, best_fitness = everything[None], everything, np.inf
    while len(supports):
        sizes, values = np.empty((2, len(supports), len(literals)))
        firsts = np.empty_like(supports)
        effort -= _extend(supports, literals, gains, problem.row_terms, problem.n_select, firsts, sizes, values)
        fitness = problem.evaluate(firsts)
        if fitness.min() < best_fitness:
            best, best_fitness = firsts[fitness.argmin()], fitness.min()

        feasible = np.flatnonzero(sizes)
        half = _BEAM_WIDTH // 2 if effort > 0 else 1
        children: dict[bytes, Words] = {}
        for rank, width in (values, half), (-sizes, 2 * half):
            for child in feasible[_smallest(rank.ravel()[feasible], 8 * half)]:
                if len(children) < width:
                    support = supports[child // len(literals)] & literals[child % len(literals)]
                    children[support.tobytes()] = support
        supports = np.array(list(children.values()))
    return best, best_fitness


def _smallest(values: NDArray[np.float64], count: int) -> NDArray[np.int64]:
    limit = np.partition(values, count)[count] if len(values) > count else np.inf
    some = np.flatnonzero(values <= limit)
    return some[np.argsort(values[some], kind="stable")[:count]]


@kernel()
def _extend(
    supports: Matrix[np.uint64],
    literals: Matrix[np.uint64],
    gains: Vector[np.float64],
    row_terms: Vector[np.float64],
    n_select: int,
    firsts: OutMatrix[np.uint64],
    sizes: OutMatrix[np.float64],
    values: OutMatrix[np.float64],
) -> int:
    """Each support's first rows, and its size and value after each literal. The size is 0 where that leads nowhere."""
    work = 0
    for s, support in enumerate(supports):
        size, gained = _shared(support, support), 0.0
        for k in range(len(literals)):
            sizes[s, k] = _shared(support, literals[k])
            gained += gains[k] if sizes[s, k] == size else 0.0
        for k in range(len(literals)):
            if n_select <= sizes[s, k] < size:
                values[s, k] = _first_terms(support, literals[k], row_terms, n_select) - gained - gains[k]
                work += 2 * n_select + 20
            else:
                sizes[s, k] = 0
        wanted = n_select
        for w, word in enumerate(support):
            firsts[s, w] = NONE
            while wanted and firsts[s, w] != word:
                firsts[s, w] |= lowest_bit(word ^ firsts[s, w])
                wanted -= 1
    return work + len(supports) * len(literals) * (10 + supports.shape[1] // 2)


@kernel()
def _branch_and_bound(
    everything: Vector[np.uint64],
    literals: Matrix[np.uint64],
    gains: Vector[np.float64],
    row_terms: Vector[np.float64],
    n_select: int,
    effort: int,
    to_beat: float,
    best: OutVector[np.uint64],
) -> bool:
    """Put the support of any better value than `to_beat` in `best`. Returns whether the search came to its end."""
    words, support, gained = len(everything), everything.copy(), 0.0
    left, still_open = np.arange(len(literals)), np.empty(len(literals), np.int64)
    # A frame is a support, its gain, the literals that may still narrow it, and a bound on where they lead.
    stack = [(support, gained, left, np.inf)]
    while effort > 0:
        size, n_open, open_gain = _shared(support, support), 0, 0.0
        for k in left:
            kept = _shared(support, literals[k])
            if kept == size:
                gained += gains[k]
            elif kept >= n_select:
                still_open[n_open] = kept << 32 | k
                n_open, open_gain = n_open + 1, open_gain + gains[k]
        terms = _first_terms(support, support, row_terms, n_select)
        effort -= len(left) * (4 + words // 4) + 2 * n_select + 50
        if terms - gained < to_beat:
            to_beat = terms - gained
            for w in range(words):
                best[w] = support[w]
        if terms - gained - open_gain < to_beat:
            stack.append((support.copy(), gained, _widest_first(still_open, n_open), terms - gained - open_gain))
            effort -= 100 + n_open**2 // 4

        while stack and (stack[-1][3] >= to_beat or not len(stack[-1][2])):
            stack.pop()
        if not stack:
            return True
        parent, gained, options, bound = stack.pop()
        literal, left = options[-1], options[:-1]
        stack.append((parent, gained, left, bound + gains[literal]))
        gained += gains[literal]
        for w in range(words):
            support[w] = parent[w] & literals[literal, w]
    return False


@njit
def _widest_first(entries: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    """The literals in the low halves of `entries`, by falling high halves. They come nearly sorted."""
    for i in range(1, count):
        while i and entries[i - 1] < entries[i]:
            entries[i - 1], entries[i] = entries[i], entries[i - 1]
            i -= 1
    literals = np.empty(count, np.int64)
    for i in range(count):
        literals[i] = entries[i] & 0xFFFFFFFF
    return literals


@njit(inline="always")
def _shared(a: Words, b: Words) -> int:
    count = 0
    for w in range(len(a)):
        count += popcount(a[w] & b[w])
    return count


@njit
def _first_terms(a: Words, b: Words, row_terms: NDArray[np.float64], wanted: int) -> float:
    """The sum of the terms of the first rows that are in both bitsets."""
    total = 0.0
    for w in range(len(a)):
        word = a[w] & b[w]
        while word:
            total += row_terms[np.uint64(64 * w + lowest_position(word))]
            word, wanted = word ^ lowest_bit(word), wanted - 1
            if not wanted:
                return total
    return total
