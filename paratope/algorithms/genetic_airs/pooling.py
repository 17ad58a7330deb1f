"""How far each shape is trusted: the weights of their scores that best predict the rows that they left out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from paratope.algorithms.genetic_airs.discriminative import softmax
from paratope.algorithms.genetic_airs.training import Training
from paratope.algorithms.shared.folds import Rows

_USUAL_TOGETHER = (0.5, 0.65)
_USUAL_ALONE = (1.0,)
_PULL = 1.5
"""Towards the usual weights, which is all that a few rows have to go by."""


class Trust(NamedTuple):
    boxes: float
    spheres: float = 0.0


def pool(
    boxes: NDArray[np.floating], spheres: NDArray[np.floating] | None, training: Training, folds: list[Rows]
) -> Trust:
    """Scores have a row for each class, and a column for each row of the folds. The spheres' include the priors."""
    rows = np.concatenate([np.empty(0, np.int64), *folds])
    priors, weights = np.log(training.shares())[:, None], training.weights[rows]
    evidence = np.array([boxes] if spheres is None else [boxes, spheres - priors])
    usual = np.array(_USUAL_ALONE if spheres is None else _USUAL_TOGETHER)
    truth = training.classes[rows] == np.arange(len(priors))[:, None]

    def loss(trust: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        probabilities = softmax(priors + np.tensordot(trust, evidence, 1))
        log_loss = -np.log((probabilities * truth).sum(axis=0)) @ weights
        slopes = np.tensordot(evidence, (probabilities - truth) * weights, 2)
        return log_loss + _PULL * np.square(trust - usual).sum(), slopes + 2 * _PULL * (trust - usual)

    return Trust(*minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=[(0.01, None)] * len(usual)).x.tolist())
