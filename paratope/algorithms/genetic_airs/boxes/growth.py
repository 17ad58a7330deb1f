"""An island's boxes are added one at a time, each evolved against what those before it still get wrong."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.evolution import Pace
from paratope.algorithms.evolution.compiled import compiled_breed
from paratope.algorithms.evolution.engine import best_first, fill
from paratope.algorithms.evolution.search import Brood
from paratope.algorithms.evolution.selection import Selector
from paratope.algorithms.genetic_airs.boxes.conditions import BLANK, RowSets, cover
from paratope.algorithms.genetic_airs.boxes.encoding import BoxEncoding, Boxes, remember
from paratope.algorithms.genetic_airs.boxes.gain import Gain, polish, to_planes
from paratope.algorithms.shared.compiled import OutMatrix, OutVector, Vector, kernel
from paratope.algorithms.shared.streams import Stream, random_below
from paratope.algorithms.shared.tile import Floats
from paratope.algorithms.shared.words import popcount

_MOST_WORDS = 256
"""Fitness is measured on this many words of 64 rows, from another place for each box. Votes come from all rows."""
_MOST_CLASSES = 8
"""And for this many classes, likewise."""
_LONGEST_STEP = 4.0
_PATIENCE = 40
_RETIRED = 8
"""One in so many of the population, the best, make way after each box. They are near copies of the winner."""
_LEAST_PROBABILITY = np.float32(1e-12)


class Habits(NamedTuple):
    generations: int
    learning_rate: float
    damping: float
    tax: float


class Lesson(NamedTuple):
    """An island's view of the rows, which are padded to whole words."""

    classes: Vector[np.int32]
    weights: Vector[np.float32]
    """0 for the rows that it leaves out."""
    left_out: Vector[np.int64]
    left_out_weights: Vector[np.float32]


class Record(NamedTuple):
    """A row for each box that an island may adopt."""

    boxes: OutMatrix[np.int64]
    votes: OutMatrix[np.float32]
    shifts: OutMatrix[np.float32]
    """Of every row's scores, whether or not it is in the box."""
    sizes: OutVector[np.int64]
    losses: OutVector[np.float64]
    """Of the left-out rows, once the box is added."""


@kernel()
def grow(
    row_sets: RowSets,
    lesson: Lesson,
    habits: Habits,
    encoding: BoxEncoding,
    selector: Selector,
    population: OutMatrix[np.int64],
    probabilities: OutMatrix[np.float32],
    record: Record,
    stream: Stream,
) -> int:
    """Fill the record, until the left-out rows have long ceased to gain. Returns the number of boxes."""
    offspring, pace, best = population.copy(), Pace(0.0, 1.0), 0
    for number in range(len(record.boxes)):
        gain = pose(row_sets, lesson, habits, probabilities, stream)
        fitness = gain.evaluate(population)
        order = best_first(fitness)
        for _ in range(habits.generations):
            order = compiled_breed(gain, encoding, selector, Brood(population, offspring, fitness), order, pace, stream)
            population, offspring = offspring, population

        winner = population[order[0] : order[0] + 1]
        polish(gain, winner, row_sets.choices)
        remember(winner[0], encoding.memory, stream)
        adopt(winner[0], row_sets, lesson, habits, probabilities, record, number)
        for retired in order[: len(order) // _RETIRED]:
            population[retired] = BLANK

        best = number if record.losses[number] <= record.losses[best] else best
        if has_stalled(number, best):
            return number + 1
    return len(record.boxes)


@njit
def has_stalled(number: int, best: int) -> bool:
    return number > best + best // 2 + _PATIENCE


@njit(fastmath=True, error_model="numpy")
def pose(row_sets: RowSets, lesson: Lesson, habits: Habits, probabilities: Floats, stream: Stream) -> Gain:
    """The problem of the next box."""
    n_classes, all_words = len(probabilities), row_sets.sets.shape[2]
    n_judged = 1 if n_classes == 2 else min(n_classes, _MOST_CLASSES)  # Two classes mirror each other.
    n_words = min(all_words, _MOST_WORDS)
    first_class, start = random_below(stream, n_classes), random_below(stream, all_words - n_words + 1)
    rows = slice(64 * start, 64 * (start + n_words))
    classes, weights = lesson.classes[rows], lesson.weights[rows]

    planes = np.empty((n_judged, 8, n_words), np.uint64)
    units, totals = np.empty((n_judged, 2)), np.empty((n_judged, 2))
    slopes, curvatures = np.empty(len(classes), np.float32), np.empty(len(classes), np.float32)
    for k in range(n_judged):
        label = (first_class + k) % n_classes
        own, total = probabilities[label][rows], np.float32(0)
        for row in range(len(classes)):
            slopes[row], curvatures[row] = _derivatives(own[row], classes[row] == label, weights[row])
            total += curvatures[row]
        mean = total / np.float32(len(classes))
        for row in range(len(classes)):  # or a box would be free to take in any rows that are already certain
            curvatures[row] += mean * weights[row]
        units[k, 0], totals[k, 0] = to_planes(slopes, 7.0, planes[k][:4], stream)
        units[k, 1], totals[k, 1] = to_planes(curvatures, 15.0, planes[k][4:], stream)
    return Gain(row_sets.sets, row_sets.is_ordered, start, planes, units, totals, habits.damping, habits.tax)


@njit
def adopt(
    box: Boxes, row_sets: RowSets, lesson: Lesson, habits: Habits, probabilities: Floats, record: Record, number: int
) -> None:
    """Give a box its vote, and enter it in the record."""
    inside = np.empty(row_sets.sets.shape[2], np.uint64)
    cover(row_sets.sets, row_sets.is_ordered, box, np.int64(0), inside)
    mask, votes, shifts = _unpacked(inside), record.votes[number], record.shifts[number]
    _vote(mask, lesson, habits, probabilities, votes, shifts)
    _apply(mask, votes, shifts, probabilities)
    fill(record.boxes[number], box)
    for word in inside:
        record.sizes[number] += popcount(word)
    record.losses[number] = _left_out_loss(lesson, probabilities)


@njit(forceinline=True, error_model="numpy")
def _derivatives(probability: np.float32, is_own: bool, weight: np.float32) -> tuple[np.float32, np.float32]:
    """How fast a row's log loss falls with its score for a class, and how fast that slows."""
    return weight * (np.float32(is_own) - probability), weight * probability * (np.float32(1) - probability)


@njit
def _unpacked(words: NDArray[np.uint64]) -> Floats:
    mask = np.empty(64 * len(words), np.float32)
    for w in range(len(words)):
        word, part = words[w], mask[64 * w : 64 * w + 64]
        for bit in range(len(part)):
            part[bit] = np.float32(np.int32(word >> np.uint64(bit) & np.uint64(1)))
    return mask


@njit(fastmath=True, error_model="numpy")
def _vote(mask: Floats, lesson: Lesson, habits: Habits, probabilities: Floats, votes: Floats, shifts: Floats) -> None:
    """A share of Newton's step for the rows outside the box is the shift. The vote makes up that for those inside."""
    classes, weights, damping = lesson.classes, lesson.weights, habits.damping
    rate = habits.learning_rate * (1 - 1 / len(probabilities))  # since all classes step at once
    for label in range(len(probabilities)):
        own = probabilities[label]
        slope_in = curvature_in = slope_out = curvature_out = np.float32(0)
        for row in range(len(mask)):
            slope, curvature = _derivatives(own[row], classes[row] == label, weights[row])
            inside, outside = mask[row], np.float32(1) - mask[row]
            slope_in, curvature_in = slope_in + slope * inside, curvature_in + curvature * inside
            slope_out, curvature_out = slope_out + slope * outside, curvature_out + curvature * outside
        shifts[label] = rate * _step(slope_out, curvature_out + damping)
        votes[label] = rate * _step(slope_in, curvature_in + damping) - shifts[label]


@njit(forceinline=True, error_model="numpy")
def _step(slope: float, curvature: float) -> float:
    return min(max(slope / curvature, -_LONGEST_STEP), _LONGEST_STEP)


@njit(fastmath=True, error_model="numpy")
def _apply(mask: Floats, votes: Floats, shifts: Floats, probabilities: Floats) -> None:
    """Adding to a score multiplies a probability, which spares an exponential for each row."""
    totals = np.zeros(len(mask), np.float32)
    for label in range(len(probabilities)):
        own, outside = probabilities[label], np.exp(shifts[label])
        more = np.exp(shifts[label] + votes[label]) - outside
        for row in range(len(mask)):
            own[row] = own[row] * (outside + more * mask[row]) + _LEAST_PROBABILITY
            totals[row] += own[row]
    for label in range(len(probabilities)):
        own = probabilities[label]
        for row in range(len(mask)):
            own[row] /= totals[row]


@njit(fastmath=True)
def _left_out_loss(lesson: Lesson, probabilities: Floats) -> float:
    loss = 0.0
    for i, row in enumerate(lesson.left_out):
        loss -= lesson.left_out_weights[i] * np.log(probabilities[lesson.classes[row], row])
    return loss
