"""An island grows boxes on most of the rows, and notes how well they predict those that it leaves out."""

import math
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.evolution import LoneIsland, Outcome, Settings
from paratope.algorithms.evolution.selection import Selector
from paratope.algorithms.genetic_airs.boxes.conditions import BLANK, RowSets
from paratope.algorithms.genetic_airs.boxes.encoding import BoxEncoding, Boxes
from paratope.algorithms.genetic_airs.boxes.growth import Habits, Lesson, Record, grow
from paratope.algorithms.genetic_airs.training import Training
from paratope.algorithms.shared.folds import Rows
from paratope.algorithms.shared.streams import Stream, new_stream

Inputs = TypeVar("Inputs", bound=NamedTuple)

_MOST_BOXES = 3000
_BOXES_PER_ROOT_OF_ROWS = 15
_MEMORY = 256
_CROSSOVER_FRACTION = 0.25
_ELITE = 2
_TOURNAMENT = 2


@dataclass(frozen=True)
class BoxSettings:
    """The parameters of `GeneticAIRS` that concern the growth of boxes."""

    max_conditions: int
    learning_rate: float
    damping: float
    condition_cost: float
    box_islands: int
    box_population: int
    box_generations: int

    @classmethod
    def of(cls, estimator: Any) -> Self:
        return cls(**{field.name: getattr(estimator, field.name) for field in fields(cls)})

    @property
    def habits(self) -> Habits:
        return Habits(
            int(self.box_generations), float(self.learning_rate), float(self.damping), float(self.condition_cost)
        )

    @property
    def selector(self) -> Selector:
        settings = Settings(
            population_size=int(self.box_population),
            elite_count=_ELITE,
            crossover_fraction=_CROSSOVER_FRACTION,
            selection="tournament",
            tournament_size=_TOURNAMENT,
        )
        return Selector.of(settings)


@dataclass(frozen=True)
class Harvest(Outcome):
    """Its `genome` has a row for each box, and its `history` the left-out rows' log loss after each."""

    votes: NDArray[np.float32]
    shifts: NDArray[np.float32]
    coverage: NDArray[np.float64]


@dataclass(frozen=True)
class BoxIsland(LoneIsland):
    row_sets: RowSets
    lesson: Lesson
    shares: NDArray[np.float64]
    """Of the classes: the probabilities before any box."""
    settings: BoxSettings
    seed: int
    number: int

    def evolve(self) -> Harvest:
        settings, row_sets, lesson = self.settings, _read_only(self.row_sets), _read_only(self.lesson)
        population = np.full((settings.box_population, settings.max_conditions), BLANK)
        probabilities = np.repeat(self.shares.astype(np.float32)[:, None], len(lesson.classes), axis=1)
        stream = new_stream(np.random.default_rng([self.seed, self.number]))
        record = self._blank_record()
        count = self._grow(row_sets, lesson, population, probabilities, record, stream)

        boxes, votes, shifts, sizes, losses = Record._make(array[:count] for array in record)
        evaluations = count * (len(population) + settings.box_generations * (len(population) - _ELITE))
        coverage = sizes / row_sets.levels.shape[1]
        return Harvest(boxes, float(losses.min()), losses[:, None], evaluations, votes, shifts, coverage)

    def _grow(
        self,
        row_sets: RowSets,
        lesson: Lesson,
        population: Boxes,
        probabilities: NDArray[np.float32],
        record: Record,
        stream: Stream,
    ) -> int:
        encoding = BoxEncoding(row_sets.levels, row_sets.choices, np.full(_MEMORY, BLANK))
        habits, selector = self.settings.habits, _read_only(self.settings.selector)
        return grow(row_sets, lesson, habits, encoding, selector, population, probabilities, record, stream)

    def _blank_record(self) -> Record:
        most = min(int(_BOXES_PER_ROOT_OF_ROWS * math.sqrt(len(self.lesson.classes))), _MOST_BOXES)
        boxes = np.zeros((most, self.settings.max_conditions), np.int64)
        votes, shifts = np.zeros((2, most, len(self.shares)), np.float32)
        return Record(boxes, votes, shifts, np.zeros(most, np.int64), np.zeros(most))


def lesson_of(training: Training, left_out: Rows) -> Lesson:
    padding = (0, -len(training.classes) % 64)
    weights = np.pad(training.weights, padding).astype(np.float32)
    left_out = np.sort(left_out)
    left_out_weights = weights[left_out]
    weights[left_out] = 0
    return Lesson(np.pad(training.classes, padding).astype(np.int32), weights, left_out, left_out_weights)


def _read_only(inputs: Inputs) -> Inputs:
    """numba converts a writable array that is an argument, but not one within a tuple."""
    parts = [part.view() if isinstance(part, np.ndarray) else part for part in inputs]
    for part in parts:
        if isinstance(part, np.ndarray):
            part.flags.writeable = False
    return inputs._make(parts)
