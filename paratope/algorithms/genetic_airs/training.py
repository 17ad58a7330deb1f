"""The arguments of `fit`, checked and shuffled."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight

from paratope.algorithms.shared.folds import Relations
from paratope.algorithms.shared.rows import group_codes, time_ranks
from paratope.errors import InputError

_RARE = 0.01


class Training(NamedTuple):
    """The training rows that have any weight, in a random order."""

    chosen: NDArray[np.int64]
    """Their places in the caller's table."""
    rows: NDArray[np.float64]
    classes: NDArray[np.int64]
    weights: NDArray[np.float64]
    """With a mean of 1."""
    relations: Relations
    seed: int

    def shares(self) -> NDArray[np.float64]:
        """Of the weight, for each class. None is 0."""
        totals = np.bincount(self.classes, self.weights) + 0.5
        return totals / totals.sum()


def row_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight)
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight must have one value for each of the {n_rows:,} rows; got {weights.shape}.")
    weights = pd.to_numeric(weights, errors="coerce").astype(np.float64)
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("sample_weight must hold finite numbers that are not negative.")
    if not weights.any():
        raise InputError("Every sample_weight is zero.")
    return weights / weights.max()


def class_weights(
    class_weight: Any, labels: NDArray[Any], classes: NDArray[np.int64], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Those after which the rows' `weights` still have a mean of 1."""
    if class_weight is None:
        return np.ones(len(labels))
    by_class = compute_class_weight(class_weight, classes=labels, y=labels[classes], sample_weight=weights)
    if not by_class.any():
        raise InputError("class_weight is 0 for every class.")
    return by_class / np.mean(by_class[classes] * weights)


def relations_of(groups: Any, order: Any, n_rows: int, chosen: NDArray[np.int64]) -> Relations:
    """Of the `chosen` rows."""
    return Relations(
        None if groups is None else group_codes(group_codes(groups, n_rows)[chosen], len(chosen)),
        None if order is None else time_ranks(order, n_rows)[chosen],
    )


def copies(values: NDArray[np.float64]) -> NDArray[np.int64] | None:
    """A code for each distinct row, if some rows are equal although the columns are too fine for chance."""
    hashes = pd.util.hash_array(values.ravel()).reshape(values.shape)
    multipliers = np.random.default_rng(0).integers(2**64, size=values.shape[1], dtype=np.uint64)
    codes, distinct = pd.factorize(hashes @ multipliers)
    if len(distinct) == len(values):
        return None
    agreement = [np.square(np.unique(column, return_counts=True)[1] / len(column)).sum() for column in values.T]
    twins_by_chance = len(values) * np.prod(agreement)
    return codes if twins_by_chance < _RARE else None
