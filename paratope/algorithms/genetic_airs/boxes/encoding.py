"""A genome is a box: a row of conditions, some of them blank."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.evolution import Pace
from paratope.algorithms.genetic_airs.boxes.conditions import BLANK, condition_of, parts_of, shifted
from paratope.algorithms.shared.compiled import Matrix, OutVector, Vector
from paratope.algorithms.shared.streams import Stream, random_below, random_share

Boxes = NDArray[np.int64]

# Of the mutants, and then of those that are no newcomers. The others gain or change a condition.
_NEWCOMERS = 0.2
_NUDGED = 0.3
_DROPPED = 0.12
_RECALLED = 0.4
"""The share of new conditions that come from the memory."""


class BoxEncoding(NamedTuple):
    levels: Matrix[np.int16]
    choices: Vector[np.int64]
    memory: OutVector[np.int64]
    """Conditions of the latest boxes that were adopted. They are likely to be of use again."""

    def cross(self, genomes: Boxes, pairs: NDArray[np.int64], children: Boxes, stream: Stream) -> None:
        """A parent, with one condition from its mate."""
        for c in range(len(children)):
            own = _toss(stream)
            parent, mate = pairs[c, own], pairs[c, 1 - own]
            for place in range(genomes.shape[1]):
                children[c, place] = genomes[parent, place]
            children[c, random_below(stream, genomes.shape[1])] = genomes[mate, _used_place(genomes, mate, stream)]

    def mutate(self, genomes: Boxes, parents: NDArray[np.int64], children: Boxes, pace: Pace, stream: Stream) -> None:
        """A parent with one condition nudged, dropped or new; or a newcomer with one or two conditions."""
        levels, choices, memory = self
        length = genomes.shape[1]
        for c in range(len(children)):
            is_newcomer = random_share(stream) < _NEWCOMERS
            for place in range(length):
                children[c, place] = BLANK if is_newcomer else genomes[parents[c], place]
            used, chance = _used_place(children, c, stream), random_share(stream)
            condition = children[c, used]
            if condition != BLANK and chance < _NUDGED:
                children[c, used] = _nudged(condition, choices, stream)
            elif condition != BLANK and chance < _NUDGED + _DROPPED:
                children[c, used] = BLANK
            else:
                for _ in range(2 if is_newcomer and chance < 0.5 else 1):
                    children[c, random_below(stream, length)] = _new_condition(levels, choices, memory, stream)


@njit
def remember(box: Boxes, memory: NDArray[np.int64], stream: Stream) -> None:
    for condition in box:
        if condition != BLANK:
            memory[random_below(stream, len(memory))] = condition


@njit(forceinline=True, error_model="numpy")
def _used_place(boxes: Boxes, box: int, stream: Stream) -> int:
    """That of a random condition, or any if the box is blank."""
    place = random_below(stream, boxes.shape[1])
    for _ in range(boxes.shape[1]):
        if boxes[box, place] != BLANK:
            break
        place = place - 1 if place else boxes.shape[1] - 1
    return place


@njit(forceinline=True, error_model="numpy")
def _new_condition(
    levels: NDArray[np.int16], choices: NDArray[np.int64], memory: NDArray[np.int64], stream: Stream
) -> int:
    """A recalled one or its negation; or one at the level of a random row, so that they fall where the rows are."""
    negated, recalled = _toss(stream), memory[random_below(stream, len(memory))]
    if recalled != BLANK and random_share(stream) < _RECALLED:
        return recalled ^ negated
    feature = random_below(stream, len(levels))
    level = np.int64(levels[feature, random_below(stream, levels.shape[1])])
    if not 0 <= level < choices[feature]:
        level = random_below(stream, choices[feature])
    return condition_of(feature, level, negated)


@njit(forceinline=True, error_model="numpy")
def _nudged(condition: int, choices: NDArray[np.int64], stream: Stream) -> int:
    """Mostly by a little, and at most by a quarter of the levels."""
    step = 1 + int(choices[parts_of(condition)[0]] * random_share(stream) ** 2 / 4)
    return shifted(condition, step if _toss(stream) else -step, choices)


@njit(forceinline=True)
def _toss(stream: Stream) -> int:
    return int(random_share(stream) < 0.5)
