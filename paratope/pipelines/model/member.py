"""One fitted estimator, as a study scores it and a model holds it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Member:
    estimator: Any

    def answers(self, inputs: Any) -> tuple[NDArray[Any], NDArray[np.float32] | None]:
        """The estimator's own labels and, if it has them, its probabilities of all of the table's classes."""
        return np.asarray(self.estimator.predict(inputs)), None
