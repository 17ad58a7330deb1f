"""The pool of recognition balls, which compete for resources and breed until they recognise a row."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.shared.clones import measure, mutant_gene, random_offset
from paratope.algorithms.shared.streams import Stream, random_below, random_share
from paratope.algorithms.shared.tile import Floats

_BISECTIONS = 12


class Rules(NamedTuple):
    version: int
    clonal_rate: float
    hypermutation_rate: float
    resources: float
    stimulation_threshold: float
    max_rounds: int
    attraction: float
    mutation_rate: float
    seed_cells: int
    too_close: float
    euclidean: bool


class Pool(NamedTuple):
    """A column of `cells`, and an element of each vector, for each member."""

    cells: Floats
    classes: NDArray[np.int32]
    distances: Floats
    stimulation: Floats
    parents: NDArray[np.uint32]
    size: NDArray[np.int64]
    n_classes: int


@njit
def new_pool(n_features: int, n_classes: int, rules: Rules) -> Pool:
    room = int(4 * (rules.resources + rules.clonal_rate * (rules.hypermutation_rate + n_classes))) + 64
    cells, classes = np.empty((n_features, room), np.float32), np.empty(room, np.int32)
    distances, stimulation = np.empty(room, np.float32), np.empty(room, np.float32)
    return Pool(cells, classes, distances, stimulation, np.empty(room, np.uint32), np.zeros(1, np.int64), n_classes)


@njit(fastmath=True)
def breed_candidate(
    pool: Pool, match: Floats, row: Floats, label: int, rules: Rules, noise: Floats, stream: Stream, candidate: Floats
) -> tuple[np.float32, int]:
    """Set `candidate` to the best member of the row's class. Returns its distance, and the rounds that were run."""
    last = min(pool.size[0], len(pool.classes) // 2) if rules.version == 1 else 0
    for feature in range(len(row)):
        pool.cells[feature, last] = match[feature]
    pool.classes[last], pool.size[0] = label, last + 1
    measure(pool.cells, 0, last + 1, row, rules.euclidean, pool.distances)
    pool.stimulation[last] = 1 - pool.distances[last]
    _clone(pool, last, rules.clonal_rate * rules.hypermutation_rate, row, label, rules, noise, stream)

    rounds = 1
    while not _compete(pool, label, rules) and rounds < rules.max_rounds:
        _clone(pool, 0, rules.clonal_rate, row, label, rules, noise, stream)
        rounds += 1

    best, distance = 0, np.float32(2)
    for member in range(pool.size[0]):
        if pool.classes[member] == label and pool.distances[member] < distance:
            best, distance = member, pool.distances[member]
    for feature in range(len(row)):
        candidate[feature] = pool.cells[feature, best]
    return distance, rounds


@njit(fastmath=True)
def _clone(
    pool: Pool, first: int, rate: float, row: Floats, label: int, rules: Rules, noise: Floats, stream: Stream
) -> None:
    """Each member from `first` on adds mutants in proportion to its stimulation."""
    cells, classes, distances, stimulation, parents, size, n_classes = pool
    start = end = size[0]
    for parent in range(first, start):
        for _ in range(min(int(stimulation[parent] * rate + 0.5), len(classes) - end)):
            parents[end], classes[end] = parent, classes[parent]
            stimulation[end] = (1 - stimulation[parent]) / 2  # for now, how far its features may shift
            if rules.version == 1 and random_share(stream) < rules.mutation_rate:
                classes[end] = random_below(stream, n_classes)
            end += 1
    pull, chance = np.float32(rules.attraction), np.float32(2 * rules.mutation_rate - 1)
    at, count = np.uint64(start), np.uint64(end - start)
    for feature in range(len(row)):
        genes, target, offset = cells[feature], row[feature], random_offset(stream)
        for i in range(count):
            distances[at + i] = genes[parents[at + i]]
        if rules.version == 2:
            for i in range(count):
                genes[at + i] = mutant_gene(distances[at + i], target, pull, stimulation[at + i] * noise[offset + i])
        else:
            other = random_offset(stream)
            for i in range(count):
                kept = mutant_gene(distances[at + i], target, pull * (classes[at + i] == label), np.float32(0))
                genes[at + i] = abs(noise[other + i]) if noise[offset + i] < chance else kept
    measure(cells, start, end - start, row, rules.euclidean, distances[start:])
    size[0] = end


@njit(fastmath=True)
def _compete(pool: Pool, label: int, rules: Rules) -> bool:
    """Drop the members that get no resources. Returns whether every class is stimulated enough."""
    cells, classes, distances, stimulation, parents, size, n_classes = pool
    count, bits = size[0], distances.view(np.int32)
    low = high = bits[0]
    for i in range(count):
        low, high = min(low, bits[i]), max(high, bits[i])
    nearest, farthest = np.int32(low).view(np.float32), np.int32(high).view(np.float32)
    scale = np.float32(1) / (farthest - nearest) if high > low else np.float32(0)
    for i in range(count):
        remoteness = min((distances[i] - nearest) * scale, np.float32(1))
        stimulation[i] = np.float32(1) - remoteness if classes[i] == label else remoteness

    is_shared = rules.version == 1 and n_classes > 1
    survivors, is_enough = 0, True
    for rival in range(n_classes) if is_shared else range(label, label + 1):
        part = 1.0 if not is_shared else 0.5 if rival == label else 0.5 / (n_classes - 1)
        budget = part * rules.resources / rules.clonal_rate
        floor = _weakest_fed(stimulation, classes, count, rival, budget)
        members, total = 0, 0.0
        for i in range(count):
            if classes[i] == rival and stimulation[i] >= floor and total < budget:
                parents[survivors + members] = i
                members, total = members + 1, total + stimulation[i]
        survivors += members
        is_enough &= total >= rules.stimulation_threshold * members

    if is_shared:
        parents[:survivors].sort()
    for i in range(survivors):
        member = parents[i]
        classes[i], distances[i], stimulation[i] = classes[member], distances[member], stimulation[member]
    for feature in range(len(cells)):
        for i in range(survivors):
            cells[feature, i] = cells[feature, parents[i]]
    size[0] = survivors
    return is_enough


@njit(fastmath=True)
def _weakest_fed(stimulation: Floats, classes: NDArray[np.int32], count: int, label: int, budget: float) -> np.float32:
    """The stimulation down to which a class's members use up `budget`. Bisection is faster than a sort."""
    floor, step = np.float32(0), np.float32(1)
    for _ in range(_BISECTIONS):
        step *= np.float32(0.5)
        total = np.float32(0)
        for i in range(count):
            total += stimulation[i] if (classes[i] == label) & (stimulation[i] >= floor + step) else np.float32(0)
        if total >= budget:
            floor += step
    return floor
