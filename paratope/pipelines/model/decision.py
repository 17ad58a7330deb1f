"""From class probabilities to a class."""

import numpy as np
from numpy.typing import NDArray

Gains = NDArray[np.float64]
"""What each answer is worth: for each class, a right one; or as a matrix, each answer (across) by true class (down)."""


def decide(probabilities: NDArray[np.floating], gains: Gains) -> NDArray[np.int32]:
    """The class with the highest expected gain."""
    expected = probabilities * gains if gains.ndim == 1 else probabilities @ gains
    return expected.argmax(axis=1).astype(np.int32)
