"""Greedy ensemble selection (Caruana et al., 2004), on out-of-fold probabilities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.table import Table

MOST_MEMBERS = 8
_ROUNDS = 20
_LEAST_PROBABILITY = 1e-4  # or a voter's one certain mistake would outweigh many rows
_CONCENTRATION_COST = 2.0  # in log likelihood, times the sum of squared weights: few rows cannot justify a favourite


def greedy_weights(
    table: Table, candidates: Sequence[Predictions], costs: Sequence[float], affordable: float
) -> NDArray[np.float64]:
    """Each round adds the candidate that lowers the penalised log loss most, which may be a member already.

    A new member must leave the members' `costs` within what is `affordable`.
    """
    rows = candidates[0].rows
    truth = np.arange(len(rows)), table.truth[rows]
    of_truth = np.array([candidate.probabilities[truth] for candidate in candidates], np.float64)  # type: ignore[index]
    row_weights = np.ones(len(rows)) if table.weights is None else table.weights[rows] / table.weights[rows].mean()
    cost, counts = np.array(costs), np.zeros(len(candidates))
    best_loss, best_counts = np.inf, counts
    for size in range(1, _ROUNDS + 1):
        is_member = counts > 0
        has_room = (is_member.sum() < MOST_MEMBERS) & (cost <= max(affordable - cost[is_member].sum(), 0))
        is_open = is_member | has_room | (size == 1)
        losses = np.where(is_open, _losses_with_each(counts, of_truth, row_weights), np.inf)
        counts = counts + (np.arange(len(counts)) == losses.argmin())
        if losses.min() < best_loss - 1e-6:
            best_loss, best_counts = losses.min(), counts
    return best_counts / best_counts.sum()


def blend(members: Sequence[Predictions], weights: Sequence[float]) -> Predictions:
    """The weighted mean of the members' probabilities. A lone member keeps its own labels."""
    if len(members) == 1:
        return members[0]
    probabilities = np.average([member.probabilities for member in members], axis=0, weights=weights)
    return Predictions(members[0].rows, probabilities.argmax(axis=1).astype(np.int32), probabilities.astype(np.float32))


def _losses_with_each(
    counts: NDArray[np.float64], of_truth: NDArray[np.float64], row_weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The loss if each candidate in turn were chosen once more. `of_truth`: their probabilities of the true class."""
    size = counts.sum() + 1
    chosen = np.einsum("c,cr->r", counts, of_truth)  # not BLAS, whose sums depend on its threads
    likelihoods = (chosen + of_truth) / size + _LEAST_PROBABILITY
    concentration = (np.square(counts).sum() + 2 * counts + 1) / size**2
    return _CONCENTRATION_COST * concentration - (np.log(likelihoods) * row_weights).sum(axis=1)
