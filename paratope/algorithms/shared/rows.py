"""What a caller says about its rows besides their values: their index, their groups and their order in time."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.errors import InputError


def row_labels(X: Any, positions: NDArray[np.integer]) -> pd.Index:
    """The labels of some rows in a DataFrame's index; for an array, their positions."""
    return X.index.take(positions) if isinstance(X, pd.DataFrame) else pd.Index(positions)


def group_codes(groups: Any, n_rows: int) -> NDArray[np.int64]:
    """Number the groups from 0. A row without a group stands alone, as all do when there is only one group."""
    if groups is None:
        return np.arange(n_rows)
    codes, found = pd.factorize(_one_for_each_row(groups, "groups", n_rows))
    is_alone = codes < 0
    codes[is_alone] = len(found) + np.arange(is_alone.sum())
    return codes if codes.any() else np.arange(n_rows)


def time_ranks(order: Any, n_rows: int) -> NDArray[np.float64]:
    """Each row's rank in time. Rows without a time come first."""
    return pd.Series(_one_for_each_row(order, "order", n_rows)).rank(na_option="top").to_numpy()


def places_within(kinds: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each row, how many of its kind come before it."""
    by_kind = np.argsort(kinds, kind="stable")
    ordered = kinds[by_kind]
    places = np.empty_like(by_kind)
    places[by_kind] = np.arange(len(kinds)) - np.searchsorted(ordered, ordered)
    return places


def _one_for_each_row(values: Any, name: str, n_rows: int) -> NDArray[Any]:
    array = np.asarray(values)
    if array.shape != (n_rows,):
        raise InputError(f"{name} must have one value for each of the {n_rows:,} rows; got the shape {array.shape}.")
    return array
