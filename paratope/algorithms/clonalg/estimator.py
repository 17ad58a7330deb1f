"""CLONALG, by de Castro and Von Zuben, as the Genetic AIRS thesis gives it on p. 41."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from paratope.algorithms.clonalg.maturation import Rules, mature
from paratope.algorithms.shared.detectors import DetectorClassifier, KeepsCells, class_quotas
from paratope.algorithms.shared.neighbours import Weights
from paratope.algorithms.shared.parameters import (
    Amount,
    Count,
    NonNegative,
    PositiveCount,
    RandomState,
    Share,
    numbers_of,
    parameters,
    seed_from,
)
from paratope.algorithms.shared.streams import new_stream

MOST_MEMORY_CELLS = 4000


@parameters
class Clonalg(KeepsCells, DetectorClassifier):
    """Mature a memory of antibodies for each class by cloning and mutation, and let the nearest of them vote.

    Parameters
    ----------
    memory : int or float, default=0.5
        Memory cells: a count, or a share of the rows, which is capped at 4,000. They start as training rows.
    reserve : int, default=10
        Further antibodies of each class, which start at random.
    selected : int, default=3
        How many of the antibodies nearest to a row are cloned.
    clones : int, default=20
        The clones of a perfect match. Others get fewer, in proportion to their affinity.
    mutation_scale : float, default=0.2
        A clone's features shift by up to this many times its parent's distance from the row.
    attraction : float, default=0
        The share of the way to the row that a clone goes as it mutates, which is not in the published method.
    replaced : int, default=1
        How many of the reserve, the farthest from the row, are then drawn anew.
    generations : int, default=5
        Passes over the rows.
    k : int, default=3
    weights : {"uniform", "distance"}, default="uniform"
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    detectors_, detector_labels_ : ndarray
        The memory cells, encoded, and their classes.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> Clonalg(random_state=0).fit(X, y).score(X, y) > 0.9
    True
    """

    memory: Amount = 0.5
    reserve: Annotated[int, Field(ge=0, le=10_000)] = 10
    selected: PositiveCount = 3
    clones: Annotated[int, Field(ge=1, le=1000)] = 20
    mutation_scale: NonNegative = 0.2
    attraction: Share = 0.0
    replaced: Count = 1
    generations: PositiveCount = 5
    k: PositiveCount = 3
    weights: Weights = "uniform"
    random_state: RandomState = None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows `X` and their labels `y`."""
        rows, classes = self._learn_examples(X, y)
        rng = np.random.default_rng(seed_from(self.random_state))
        is_capped = isinstance(self.memory, float) and self.memory * len(rows) > MOST_MEMORY_CELLS
        quotas = class_quotas(classes, MOST_MEMORY_CELLS if is_capped else self.memory)
        memories = []
        for label, size in enumerate(quotas):
            antigens = rng.permutation(rows[classes == label]).astype(np.float32)
            reserve = rng.random((self.reserve, rows.shape[1]), np.float32)
            antibodies = np.vstack([antigens[:size], reserve]).T.copy()
            mature(antibodies, size, antigens, numbers_of(self, Rules), new_stream(rng))
            memories.append(antibodies.T[:size])
        self.detectors_ = np.vstack(memories).astype(np.float64)
        self.detector_classes_ = np.repeat(np.arange(len(quotas)), quotas)
        self._count_copies(rows)
        return self
