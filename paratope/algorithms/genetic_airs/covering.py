"""The thesis's objectives: each class's detectors are evolved alone, to lie near its rows."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.evolution import Encoding, Genomes, Pace, Problem
from paratope.algorithms.genetic_airs.seeding import Seeding, move_to_centres
from paratope.algorithms.shared.compiled import Cube, OutVector, Single, Vector, kernel
from paratope.algorithms.shared.simd import BLOCK
from paratope.algorithms.shared.streams import Stream
from paratope.algorithms.shared.tile import Floats, nearest_squared

CoveringObjective = Literal["hinge", "threshold", "count"]

_OBJECTIVES = get_args(CoveringObjective)
_HINGE, _THRESHOLD, _COUNT = range(len(_OBJECTIVES))


@dataclass(frozen=True)
class Covering(Problem):
    """A genome is the coordinates of one class's detectors."""

    rows: NDArray[np.float64]
    weights: NDArray[np.float64]
    blocks: Floats
    count: int
    objective: CoveringObjective
    emax: float
    seeding: Seeding
    steps: int

    def first_genomes(self, encoding: Encoding, count: int, rng: np.random.Generator) -> Genomes:
        return self.seeding.draw(self.rows, count, self.count, rng).reshape(count, -1)

    def improve(self, genomes: Genomes, pace: Pace, stream: Stream) -> None:
        for _ in range(self.steps):
            for detectors in self._detectors(genomes):
                move_to_centres(detectors, self.rows, median=True)

    def evaluate(self, genomes: Genomes) -> NDArray[np.float64]:
        fitness, objective = np.empty(len(genomes)), _OBJECTIVES.index(self.objective)
        _sum_errors(self.blocks, self.weights, self._detectors(genomes), objective, self.emax, fitness)
        return fitness

    def _detectors(self, genomes: Genomes) -> Floats:
        return genomes.reshape(len(genomes), self.count, self.rows.shape[1])


@kernel(fastmath=True)
def _sum_errors(
    blocks: Cube[np.float32],
    weights: Vector[np.float64],
    genomes: Cube[np.float32],
    objective: int,
    emax: Single,
    fitness: OutVector[np.float64],
) -> None:
    halves, squared = np.empty(genomes.shape[1], np.float32), np.empty(len(blocks) * BLOCK, np.float32)
    n_rows = len(weights)
    scale, zero = np.float32(1 / genomes.shape[2]), np.float32(0)
    for i in range(len(genomes)):
        nearest_squared(blocks, n_rows, genomes[i], halves, squared)
        total = np.float64(0)
        for row in range(n_rows):
            distance = np.sqrt(squared[row] * scale)
            if objective == _HINGE:
                total += weights[row] * max(distance - emax, zero)
            elif objective == _THRESHOLD:
                total += weights[row] * (zero if distance < emax else distance)
            else:
                total += weights[row] * (distance > emax)
        fitness[i] = total
