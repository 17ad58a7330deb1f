"""The arguments of `fit`, checked and shuffled."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.algorithms.shared.folds import Relations
from paratope.errors import InputError


def row_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights = _one_for_each_row(sample_weight, "sample_weight", n_rows).astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"sample_weight must be a number for each row: {error}") from None
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise InputError("Every sample_weight is zero.")
    return weights / weights.max()


def relations(groups: Any, order: Any, n_rows: int, chosen: NDArray[np.int64]) -> Relations:
    """Of the `chosen` rows. A row without a group stands alone."""
    if groups is not None:
        codes = pd.factorize(_one_for_each_row(groups, "groups", n_rows)[chosen])[0]
        groups = pd.factorize(np.where(codes < 0, -1 - chosen, codes))[0]
    if order is not None:
        order = pd.Series(_one_for_each_row(order, "order", n_rows)[chosen]).rank(na_option="top").to_numpy()
    return Relations(groups, order)


def _one_for_each_row(given: Any, name: str, n_rows: int) -> NDArray[Any]:
    values = np.asarray(given)
    if values.shape != (n_rows,):
        raise InputError(f"There are {n_rows} rows, but {name} has the shape {values.shape}.")
    return values
