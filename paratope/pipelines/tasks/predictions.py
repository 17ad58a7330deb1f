"""What a fit returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from paratope.pipelines.model.decision import Gains, decide

Rows = NDArray[np.int32]
Codes = NDArray[np.int32]


@dataclass(frozen=True)
class Predictions:
    """A model's answers for some rows of a table."""

    rows: Rows
    labels: Codes
    """For each row a class, a cluster, or whether it was chosen."""
    probabilities: NDArray[np.float32] | None = None
    """Rows × all of the table's classes."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        rows = np.concatenate([part.rows for part in parts])
        labels = np.concatenate([part.labels for part in parts])
        probabilities = [part.probabilities for part in parts if part.probabilities is not None]
        return cls(rows, labels, np.concatenate(probabilities) if probabilities else None)

    def decided(self, gains: Gains | None) -> Self:
        """With the labels of a tuned decision in place of the estimator's own."""
        if gains is None or self.probabilities is None:
            return self
        return replace(self, labels=decide(self.probabilities, gains))
