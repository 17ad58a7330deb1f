"""What a metric is a function of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from paratope.pipelines.tasks.counts import Counts, count_pairs
from paratope.pipelines.tasks.predictions import Codes, Predictions
from paratope.pipelines.tasks.table import Table


@dataclass(frozen=True)
class Outcomes:
    """Predictions beside the truth."""

    table: Table
    """For its classes, its positive class and its costs."""
    truth: Codes
    labels: Codes
    probabilities: NDArray[np.floating]
    """A model that gives none is taken to be certain."""
    weights: NDArray[np.float64]
    units: Codes
    """Rows with the same code are not independent."""

    @classmethod
    def of(cls, table: Table, folds: Sequence[Predictions]) -> Self:
        predictions = Predictions.join(folds)
        rows, labels, probabilities = predictions.rows, predictions.labels, predictions.probabilities
        if probabilities is None:
            probabilities = (labels[:, None] == np.arange(len(table.classes))).astype(np.float32)
        weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
        units = rows if table.groups is None else table.groups[rows]
        return cls(table, table.truth[rows], labels, probabilities, weights, units)

    @cached_property
    def counts(self) -> Counts:
        return count_pairs(self.truth, self.labels, (len(self.table.classes),) * 2, self.weights)

    def take(self, positions: NDArray[Any]) -> Self:
        return replace(self, **{name: getattr(self, name)[positions] for name in _BY_ROW})

    def followed_by(self, other: Self) -> Self:
        joined: dict[str, Any] = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in _BY_ROW}
        return replace(self, **joined)


_BY_ROW = ("truth", "labels", "probabilities", "weights", "units")
