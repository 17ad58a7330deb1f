"""Scores of a confusion matrix. Each function also takes a stack of matrices.

scikit-learn's metrics cost more than many a fit, so these work on the counts; tests hold them equal to its own.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[Any]


def count_pairs(actual: Counts, predicted: Counts, shape: tuple[int, int], weights: Counts | None = None) -> Counts:
    cells = actual.astype(np.intp) * shape[1] + predicted
    return np.bincount(cells, weights, minlength=shape[0] * shape[1]).reshape(shape)


def accuracy(counts: Counts) -> Any:
    return ratio(_hits(counts).sum(-1), counts.sum((-2, -1)))


def recalls(counts: Counts) -> Any:
    return ratio(_hits(counts), counts.sum(-1))


def precisions(counts: Counts) -> Any:
    return ratio(_hits(counts), counts.sum(-2))


def f1_scores(counts: Counts) -> Any:
    return ratio(2 * _hits(counts), counts.sum(-1) + counts.sum(-2))


def false_alarm_rates(counts: Counts) -> Any:
    others = counts.sum((-2, -1))[..., None] - counts.sum(-1)
    return ratio(counts.sum(-2) - _hits(counts), others)


def balanced_accuracy(counts: Counts) -> Any:
    return ratio(recalls(counts).sum(-1), (counts.sum(-1) > 0).sum(-1))


def macro_f1(counts: Counts) -> Any:
    mentions = counts.sum(-1) + counts.sum(-2)
    return ratio(f1_scores(counts).sum(-1), (mentions > 0).sum(-1))


def kappa(counts: Counts) -> Any:
    actual, predicted = _shares(counts)
    chance = (actual * predicted).sum(-1)
    return ratio(accuracy(counts) - chance, 1 - chance)


def mcc(counts: Counts) -> Any:
    actual, predicted = _shares(counts)
    covariance = accuracy(counts) - (actual * predicted).sum(-1)
    variances = (1 - (actual**2).sum(-1)) * (1 - (predicted**2).sum(-1))
    return ratio(covariance, np.sqrt(variances))


def mean_cost(counts: Counts, costs: Any) -> Any:
    return ratio((counts * costs).sum((-2, -1)), counts.sum((-2, -1)))


def ratio(part: Any, whole: Any) -> Any:
    """0 where there is nothing to divide by."""
    return part / np.where(whole == 0, np.inf, whole)


def _hits(counts: Counts) -> Counts:
    return counts.diagonal(axis1=-2, axis2=-1)


def _shares(counts: Counts) -> tuple[Counts, Counts]:
    """Each class's share of the true labels, and of the predicted ones."""
    actual, predicted = counts.sum(-1), counts.sum(-2)
    return ratio(actual, actual.sum(-1, keepdims=True)), ratio(predicted, predicted.sum(-1, keepdims=True))
