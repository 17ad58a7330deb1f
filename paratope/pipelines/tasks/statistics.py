"""Tests of whether algorithms differ. Each returns two-sided p-values."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats


def corrected_t(differences: ArrayLike, scored_over_trained: float) -> float:
    """Nadeau and Bengio's paired t-test over folds, whose variance allows for their overlapping training rows."""
    values = np.asarray(differences, float)
    variance = values.var(ddof=1) * (1 / len(values) + scored_over_trained)
    if variance < 1e-24:
        return 1.0 if abs(values.mean()) < 1e-12 else 0.0
    return float(2 * stats.t.sf(abs(values.mean()) / np.sqrt(variance), len(values) - 1))


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's step-down correction for making all these tests at once."""
    values = np.asarray(p_values, float)
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1)).clip(max=1)
    return adjusted


def friedman(losses: ArrayLike) -> tuple[NDArray[np.float64], float, NDArray[np.float64]]:
    """From a data sets × algorithms table: mean ranks, Friedman's p, and each one's p against the best, after Holm.

    SciPy's own needs three algorithms; this one also takes two.
    """
    ranks = stats.rankdata(losses, axis=1)
    sets, algorithms = ranks.shape
    mean_ranks, middle = ranks.mean(0), (algorithms + 1) / 2
    spread = ((ranks - middle) ** 2).sum() / (sets * (algorithms - 1))  # less where there are ties
    p = stats.chi2.sf(sets * ((mean_ranks - middle) ** 2).sum() / spread, algorithms - 1) if spread else 1.0
    z = (mean_ranks - mean_ranks.min()) / np.sqrt(algorithms * (algorithms + 1) / (6 * sets))
    others = np.arange(algorithms) != mean_ranks.argmin()
    against_best = np.ones(algorithms)
    against_best[others] = holm(2 * stats.norm.sf(z[others]))
    return mean_ranks, float(p), against_best
