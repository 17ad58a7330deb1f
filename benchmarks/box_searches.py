"""Genetic AIRS with another search for each box in place of the GA: random, or greedy.

All else is shared: the fitness and its kernel, the winner's polish, the votes, the islands and their stopping. Each
search may evaluate as many boxes as the GA would.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from paratope.algorithms import GeneticAIRS
from paratope.algorithms.genetic_airs.boxes.conditions import BLANK, condition_of
from paratope.algorithms.genetic_airs.boxes.gain import polish
from paratope.algorithms.genetic_airs.boxes.growth import adopt, has_stalled, pose
from paratope.algorithms.genetic_airs.boxes.island import BoxIsland
from paratope.algorithms.shared.streams import random_below, random_share


@njit
def _condition(row_sets, stream):
    """At the level of a random row, as the GA draws its new ones."""
    feature = random_below(stream, len(row_sets.levels))
    level = np.int64(row_sets.levels[feature, random_below(stream, row_sets.levels.shape[1])])
    if not 0 <= level < row_sets.choices[feature]:
        level = random_below(stream, row_sets.choices[feature])
    return condition_of(feature, level, int(random_share(stream) < 0.5))


@njit
def _at_random(gain, row_sets, evaluations, length, stream):
    """Short boxes are drawn more often, since long random ones are mostly empty."""
    boxes = np.full((evaluations, length), BLANK)
    for box in boxes:
        for place in range(1 + int(length * random_share(stream) ** 2)):
            box[place] = _condition(row_sets, stream)
    best = gain.evaluate(boxes).argmin()
    return boxes[best : best + 1]


@njit
def _greedily(gain, row_sets, evaluations, length, stream):
    """Add the best of a third as many conditions, until none gains. A box has about three."""
    winner, fitness = np.full((1, length), BLANK), 0.0
    boxes = np.full((evaluations // 3, length), BLANK)
    for place in range(length):
        for box in boxes:
            box[place] = _condition(row_sets, stream)
        found = gain.evaluate(boxes)
        best = found.argmin()
        if found[best] >= fitness:
            break
        winner[0, place] = boxes[best, place]
        boxes[:, place], fitness = winner[0, place], found[best]
    return winner


@njit
def _grow(search, row_sets, lesson, habits, population, probabilities, record, stream):
    evaluations, best = len(population) * (habits.generations + 1), 0
    for number in range(len(record.boxes)):
        gain = pose(row_sets, lesson, habits, probabilities, stream)
        winner = search(gain, row_sets, evaluations, population.shape[1], stream)
        polish(gain, winner, row_sets.choices)
        adopt(winner[0], row_sets, lesson, habits, probabilities, record, number)
        best = number if record.losses[number] <= record.losses[best] else best
        if has_stalled(number, best):
            return number + 1
    return len(record.boxes)


@dataclass(frozen=True)
class _Island(BoxIsland):
    search: object

    def _grow(self, row_sets, lesson, population, probabilities, record, stream):
        return _grow(self.search, row_sets, lesson, self.settings.habits, population, probabilities, record, stream)


class RandomBoxes(GeneticAIRS):
    search = staticmethod(_at_random)

    def prepare(self, *arguments):
        return [_Island(**vars(island), search=self.search) for island in super().prepare(*arguments)]


class GreedyBoxes(RandomBoxes):
    search = staticmethod(_greedily)
