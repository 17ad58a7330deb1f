"""A box's fitness: how much its vote would lower the log loss, by Newton's estimate.

Each row's slope and curvature are rounded at random to four bits each, and stored as eight planes of bits. A sum over
a box's rows then takes a few counts of bits for each 64 rows, and the rounding's noise works as sampling rows would.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.evolution import Pace
from paratope.algorithms.genetic_airs.boxes.conditions import BLANK, cover, parts_of, shifted
from paratope.algorithms.genetic_airs.boxes.encoding import Boxes
from paratope.algorithms.shared.streams import Stream, fill_words
from paratope.algorithms.shared.tile import Floats
from paratope.algorithms.shared.words import popcount

_LOW_BITS = np.uint64(0x0101010101010101)
_GATHER = np.uint64(0x0102040810204080)


class Gain(NamedTuple):
    """The problem of finding the next box, on the rows from the word `start` on, and for some of the classes."""

    sets: NDArray[np.uint64]
    is_ordered: NDArray[np.bool_]
    start: int
    planes: NDArray[np.uint64]
    """For each class, four planes of slopes in two's complement, and four of curvatures."""
    units: NDArray[np.float64]
    totals: NDArray[np.float64]
    """For each class, what 1 stands for, and the sum of all rows: of the slopes, and of the curvatures."""
    damping: float
    tax: float
    """The share of its gain that each condition costs a box."""

    def improve(self, genomes: Boxes, pace: Pace, stream: Stream) -> None:
        """Only the winner is worth it: see `polish`."""

    def evaluate(self, genomes: Boxes) -> NDArray[np.float64]:
        sets, is_ordered, start, planes, units, totals, damping, tax = self
        fitness, inside = np.empty(len(genomes)), np.empty(planes.shape[2], np.uint64)
        for i in range(len(genomes)):
            cover(sets, is_ordered, genomes[i], start, inside)
            gain = 0.0
            for k in range(len(planes)):
                slope, curvature = _sums(planes, k, inside)
                gain += split_gain(slope * units[k, 0], curvature * units[k, 1], totals[k, 0], totals[k, 1], damping)
            for place in range(genomes.shape[1]):
                gain *= 1.0 if genomes[i, place] == BLANK else 1 - tax
            fitness[i] = -gain
        return fitness


@njit
def polish(gain: Gain, winner: Boxes, choices: NDArray[np.int64]) -> None:
    """Drop the needless conditions of a population of one, and move each bound to its best place by halving steps."""
    best = gain.evaluate(winner)[0]
    for place in range(winner.shape[1]):
        kept = winner[0, place]
        if kept == BLANK:
            continue
        winner[0, place] = BLANK
        fitness = gain.evaluate(winner)[0]
        if fitness <= best:
            best = fitness
            continue
        feature = parts_of(kept)[0]
        step = (choices[feature] + 3) // 4 if gain.is_ordered[feature] else 0
        while step:
            for candidate in shifted(kept, -step, choices), shifted(kept, step, choices):
                winner[0, place] = candidate
                fitness = gain.evaluate(winner)[0]
                if fitness < best:
                    best, kept = fitness, candidate
            step //= 2
        winner[0, place] = kept


@njit(forceinline=True, error_model="numpy")
def split_gain(slope: float, curvature: float, all_slopes: float, all_curvatures: float, damping: float) -> float:
    """Twice the loss that is saved by one step for the rows inside and one for the others, over a step for all."""
    inside = slope**2 / (curvature + damping)
    outside = (all_slopes - slope) ** 2 / (all_curvatures - curvature + damping)
    return inside + outside - all_slopes**2 / (all_curvatures + damping)


@njit(fastmath=True, error_model="numpy")
def to_planes(amounts: Floats, top: float, planes: NDArray[np.uint64], stream: Stream) -> tuple[float, float]:
    """Round to whole units, of which the largest amount has `top`, as four planes. Returns the unit and the sum."""
    magnitudes, largest = amounts.view(np.int32), np.int32(0)
    for row in range(len(amounts)):  # Floats without a sign are in the order of their bits, whose maximum vectorises.
        largest = max(largest, np.int32(magnitudes[row] & 0x7FFFFFFF))
    unit = (float(np.int32(largest).view(np.float32)) + 1e-20) * 1.0001 / top

    words = np.empty(len(amounts) // 8, np.uint64)
    fill_words(stream, words)
    octets, scale, total = words.view(np.uint8), np.float32(1 / unit), np.int32(0)
    for row in range(len(amounts)):
        noise = np.float32(octets[row]) * np.float32(1 / 256)
        whole = np.int32(np.floor(amounts[row] * scale + noise))
        octets[row] = whole & 15
        total = np.int32(total + whole)
    for bit in range(4):
        plane = planes[bit].view(np.uint8)
        for i in range(len(words)):  # The product gathers one bit of each of eight bytes in its top byte.
            plane[i] = (words[i] >> np.uint64(bit) & _LOW_BITS) * _GATHER >> np.uint64(56)
    return unit, float(total) * unit


@njit(forceinline=True, error_model="numpy")
def _sums(planes: NDArray[np.uint64], k: int, inside: NDArray[np.uint64]) -> tuple[int, int]:
    slope = curvature = 0
    for w in range(len(inside)):
        rows = inside[w]
        slope += popcount(rows & planes[k, 0, w]) + 2 * popcount(rows & planes[k, 1, w])
        slope += 4 * popcount(rows & planes[k, 2, w]) - 8 * popcount(rows & planes[k, 3, w])
        curvature += popcount(rows & planes[k, 4, w]) + 2 * popcount(rows & planes[k, 5, w])
        curvature += 4 * popcount(rows & planes[k, 6, w]) + 8 * popcount(rows & planes[k, 7, w])
    return slope, curvature
