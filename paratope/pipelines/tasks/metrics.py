"""Scores of confusion matrices, and their intervals. Each function also takes a stack of matrices.

scikit-learn's metrics cost more than many a fit, so these work on the counts; tests hold them equal to its own.
"""

from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[Any]
Score = Callable[[Counts], Any]

Z_95 = NormalDist().inv_cdf(0.975)
_MOST_RESAMPLED_CELLS = 20_000_000


def count_pairs(actual: Counts, predicted: Counts, shape: tuple[int, int]) -> Counts:
    return np.bincount(actual.astype(np.intp) * shape[1] + predicted, minlength=shape[0] * shape[1]).reshape(shape)


def accuracy(counts: Counts) -> Any:
    return _hits(counts).sum(-1) / counts.sum((-2, -1))


def recalls(counts: Counts) -> Any:
    return _ratio(_hits(counts), counts.sum(-1))


def precisions(counts: Counts) -> Any:
    return _ratio(_hits(counts), counts.sum(-2))


def balanced_accuracy(counts: Counts) -> Any:
    return recalls(counts).sum(-1) / (counts.sum(-1) > 0).sum(-1)


def macro_f1(counts: Counts) -> Any:
    mentions = counts.sum(-1) + counts.sum(-2)
    return _ratio(2 * _hits(counts), mentions).sum(-1) / (mentions > 0).sum(-1)


def kappa(counts: Counts) -> Any:
    chance = (counts.sum(-1) * counts.sum(-2)).sum(-1) / counts.sum((-2, -1)) ** 2
    return _ratio(accuracy(counts) - chance, 1 - chance)


def interval(score: Score, counts: Counts, design_effect: float = 1) -> list[float]:
    """A 95% interval: Wilson's for accuracy, else a Bayesian bootstrap of the matrix.

    `design_effect` says how many rows are worth one independent row.
    """
    point, effective = float(score(counts)), counts / design_effect
    if score is accuracy:
        rows, spread = effective.sum(), Z_95**2 / effective.sum()
        half = Z_95 * np.sqrt(point * (1 - point) / rows + spread / (4 * rows))
        low, high = (point + spread / 2 - half) / (1 + spread), (point + spread / 2 + half) / (1 + spread)
    else:
        # Half a hit and half a miss for each class keep a perfect matrix from claiming certainty.
        is_seen, is_hit = counts.sum(-1) > 0, np.eye(len(counts), dtype=bool)
        misses = is_seen[:, None] & ~is_hit & (is_seen | (is_seen.sum() == 1))
        prior = 0.5 * (is_hit & is_seen) + 0.5 * _ratio(misses, misses.sum(-1, keepdims=True))
        draws = int(np.clip(_MOST_RESAMPLED_CELLS // counts.size, 40, 4000))
        resampled = np.random.default_rng(0).gamma(effective + prior, size=(draws, *counts.shape))
        low, high = np.quantile(score(resampled), [0.025, 0.975])
    return [min(max(float(low), -1), point), max(min(float(high), 1), point)]


def design_effect(values: Counts, groups: Counts) -> float:
    """How much the variance of the mean of `values` grows because rows of one group go together."""
    residuals = values - values.mean()
    sizes = np.bincount(groups)
    if not residuals.any() or np.count_nonzero(sizes) < 2:  # nothing to estimate it from, so assume the worst
        return float((sizes**2).sum() / len(values))
    return max(1.0, float((np.bincount(groups, residuals) ** 2).sum() / (residuals**2).sum()))


def _hits(counts: Counts) -> Counts:
    return counts.diagonal(axis1=-2, axis2=-1)


def _ratio(part: Any, whole: Any) -> Any:
    """0 where there is nothing to divide by."""
    return part / np.where(whole == 0, np.inf, whole)
