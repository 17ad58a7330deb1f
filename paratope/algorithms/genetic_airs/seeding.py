"""Where a class's detectors start, and how they settle among its rows."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import Matrix, OutMatrix, Vector, kernel
from paratope.algorithms.shared.neighbours import nearest
from paratope.algorithms.shared.tile import Floats

Init = Literal["rows", "uniform", "mean"]


class Seeding(NamedTuple):
    init: Init
    spread: float

    @property
    def width(self) -> float:
        """Of the range that a gene starts in, which scales the Gaussian mutation."""
        return 1.0 if self.init == "uniform" else 2 * self.spread

    def draw(self, rows: NDArray[np.floating], individuals: int, count: int, rng: np.random.Generator) -> Floats:
        """`count` detectors in the unit cube for each individual."""
        if self.init == "rows":
            chosen = [np.resize(rng.permutation(len(rows)), count) for _ in range(individuals)]
            return rows[np.array(chosen)].astype(np.float32)
        genes = rng.random((individuals, count, rows.shape[1]), np.float32)
        if self.init == "mean":
            genes *= self.width
            genes += (rows.mean(axis=0) - self.spread).astype(np.float32)
            genes.clip(0, 1, out=genes)
        return genes


def move_to_centres(detectors: Floats, rows: NDArray[np.float64], median: bool) -> None:
    """One step of k-means or, by Weiszfeld's rule, of k-medians."""
    distances, matches = nearest(rows, detectors)
    # The floor lets a detector leave a row that it lies on.
    weights = 1 / np.maximum(distances[:, 0], distances.mean() / 4 + 1e-9) if median else np.ones(len(rows))
    _average(rows, matches[:, 0], weights, detectors)


@kernel(fastmath=True)
def _average(
    rows: Matrix[np.float64], matches: Vector[np.int64], weights: Vector[np.float64], detectors: OutMatrix[np.float32]
) -> None:
    totals = np.zeros(len(detectors))
    for row, match in enumerate(matches):
        totals[match] += weights[row]
        share = weights[row] / totals[match]
        for feature in range(rows.shape[1]):
            detectors[match, feature] += share * (rows[row, feature] - detectors[match, feature])
