"""Greedy ensemble selection (Caruana et al., 2004), on out-of-fold probabilities."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.table import Table

MOST_MEMBERS = 8
_ROUNDS = 20

Losses = Callable[[NDArray[np.float64], int], NDArray[np.float64]]
"""From how often each candidate has been chosen, and their sum plus one, to the loss of adding each."""


def greedy_weights(
    table: Table, candidates: Sequence[Predictions], by_log_loss: bool, costs: Sequence[float], affordable: float
) -> NDArray[np.float64]:
    """Each round adds the candidate that lowers the Brier score or log loss most, which may be a member already.

    A new member must leave the members' `costs` within what is `affordable`.
    """
    losses_with = (_log_losses if by_log_loss else _brier_scores)(table, candidates)
    cost, counts = np.array(costs), np.zeros(len(candidates))
    best_loss, best_counts = np.inf, counts
    for size in range(1, _ROUNDS + 1):
        is_member = counts > 0
        has_room = (is_member.sum() < MOST_MEMBERS) & (cost <= max(affordable - cost[is_member].sum(), 0))
        is_open = is_member | has_room | (size == 1)
        losses = np.where(is_open, losses_with(counts, size), np.inf)
        counts = counts + (np.arange(len(counts)) == losses.argmin())
        if losses.min() < best_loss - 1e-9:
            best_loss, best_counts = losses.min(), counts
    return best_counts / best_counts.sum()


def blend(members: Sequence[Predictions], weights: Sequence[float]) -> Predictions:
    """The weighted mean of the members' probabilities. A lone member keeps its own labels."""
    if len(members) == 1:
        return members[0]
    probabilities = np.average([member.probabilities for member in members], axis=0, weights=weights)
    return Predictions(members[0].rows, probabilities.argmax(axis=1).astype(np.int32), probabilities.astype(np.float32))


def _brier_scores(table: Table, candidates: Sequence[Predictions]) -> Losses:
    """A blend's errors are the mean of its members', so their inner products give every blend's score."""
    rows = candidates[0].rows
    errors = np.stack([candidate.probabilities for candidate in candidates])  # type: ignore[misc]
    errors[:, np.arange(len(rows)), table.truth[rows]] -= 1
    errors *= np.sqrt(_shares(table, rows))[:, None].astype(np.float32)
    flat = errors.reshape(len(candidates), -1)
    products = np.einsum("ik,jk->ij", flat, flat, dtype=np.float64)  # not BLAS, whose sums depend on its threads
    return lambda counts, size: (counts @ products @ counts + 2 * products @ counts + products.diagonal()) / size**2


def _log_losses(table: Table, candidates: Sequence[Predictions]) -> Losses:
    rows = candidates[0].rows
    of_truth = np.array([c.probabilities[np.arange(len(rows)), table.truth[rows]] for c in candidates], np.float64)  # type: ignore[index]
    shares = _shares(table, rows)
    return lambda counts, size: -(np.log((counts @ of_truth + of_truth) / size + 1e-15) * shares).sum(axis=1)


def _shares(table: Table, rows: NDArray[np.int32]) -> NDArray[np.float64]:
    weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
    return weights / weights.sum()
