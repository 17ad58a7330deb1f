"""Mutated clones of a cell, which AIRS, CLONALG and aiNet breed by the million."""

import numpy as np
from numba import njit

from paratope.algorithms.shared.streams import Stream, fill_words, random_word
from paratope.algorithms.shared.tile import Floats

_OFFSETS = 4096


@njit
def new_noise(longest_run: int, stream: Stream) -> Floats:
    """Uniform numbers in [-1, 1). Taking a run of them from a random offset is cheaper than drawing anew."""
    words = np.empty((_OFFSETS + longest_run) // 4 + 1, np.uint64)
    fill_words(stream, words)
    return words.view(np.int16) * np.float32(2**-15)


@njit(inline="always")
def random_offset(stream: Stream) -> np.uint64:
    return random_word(stream) % np.uint64(_OFFSETS)


@njit(fastmath=True, inline="always")
def mutant_gene(gene: np.float32, target: np.float32, pull: np.float32, shift: np.float32) -> np.float32:
    """A gene that has gone the share `pull` of the way to its target and then shifted, within [0, 1]."""
    return min(max(gene + pull * (target - gene) + shift, np.float32(0)), np.float32(1))


@njit(fastmath=True)
def measure(cells: Floats, first: int, count: int, row: Floats, euclidean: bool, distances: Floats) -> None:
    """The distance from `row` to each of `count` cells from `first` on, as a share of the greatest in the unit cube.

    `cells` has a column for each cell, so that many are measured at once.
    """
    start, span = np.uint64(first), np.uint64(count)  # unsigned indices need no check for wrapping around
    for i in range(span):
        distances[i] = 0
    for feature in range(len(row)):
        value = row[feature]
        for i in range(span):
            gap = cells[feature, start + i] - value
            distances[i] += gap * gap if euclidean else abs(gap)
    scale = np.float32(1 / len(row))
    for i in range(span):
        distances[i] = np.sqrt(distances[i] * scale) if euclidean else distances[i] * scale


@njit
def least(distances: Floats, count: int) -> int:
    """The position of the first of the smallest. Non-negative floats order as their bits do, which vectorises."""
    bits, smallest = distances.view(np.int32), np.int32(2**31 - 1)
    for i in range(count):
        smallest = min(smallest, bits[i])
    for i in range(count):
        if bits[i] == smallest:
            return i
    return -1
