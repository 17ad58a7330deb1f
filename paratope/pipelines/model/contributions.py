"""How much each column adds to an answer: Shapley values, sampled along paths from made-up rows to the real one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.values import as_numbers

_REFERENCE_ROWS = 8
_FEWEST_HOLDERS = 5  # a reference value is the mean of so many rows, or shared by as many, so that it tells of none
_STEPS_PER_ROW = 256
_MOST_COLUMNS_ALONE = 127
_CELLS_AT_ONCE = 2_000_000

Support = Callable[[pd.DataFrame, NDArray[np.intp]], NDArray[np.floating]]
"""Given variants of some rows, and the position of each one's row: how strongly each gets that row's answer."""


@dataclass(frozen=True)
class Reference:
    """Made-up rows whose columns are each spread as in training, but paired at random."""

    columns: list[NDArray[Any]]
    relevance: NDArray[np.float32]
    """How much each column differs between the classes. In a wide table, only the first few are weighed one by one."""

    @classmethod
    def of(cls, features: pd.DataFrame, labels: NDArray[Any] | None) -> Self:
        rng = np.random.default_rng(0)
        is_text = np.array([dtype.kind == "O" for dtype in features.dtypes])
        numbers = _numbers(features.loc[:, ~is_text])
        typical = iter(rng.permuted(_slice_means(numbers), axis=0).T)
        columns = [
            rng.permutation(_common_values(features.iloc[:, position])) if text else next(typical)
            for position, text in enumerate(is_text)
        ]
        relevance = np.ones(len(columns), np.float32)
        if labels is not None:
            relevance[~is_text] = _between_classes(numbers, labels)
        return cls(columns, relevance)

    @classmethod
    def of_gaps(cls, width: int) -> Self:
        """For a model that was stored without one: estimators take a gap for a typical value."""
        return cls([np.full(1, np.nan)] * width, np.ones(width, np.float32))


def contributions(support: Support, features: pd.DataFrame, reference: Reference) -> NDArray[np.float64]:
    """Rows × columns. A row's sum is the support for its answer, less that which the reference rows give it."""
    moves = _paths(reference)
    paths, steps = len(moves), moves.max() + 2
    has_moved = moves[:, None, :] < np.arange(steps)[:, None]
    starts = np.arange(paths) // 2 % len(reference.columns[0])
    sharers = np.array([np.bincount(path)[path] for path in moves])

    amounts = np.empty(features.shape)
    batch = max(1, _CELLS_AT_ONCE // has_moved.size)
    for first in range(0, len(features), batch):
        rows = np.arange(first, min(first + batch, len(features)))
        variants = _variants(features.take(rows), reference, has_moved, starts)
        supports = support(variants, rows.repeat(paths * steps)).reshape(len(rows), paths, steps)
        gains = np.take_along_axis(np.diff(supports.astype(float)), moves[None], axis=2)
        amounts[rows] = (gains / sharers).mean(axis=1)
    return amounts


def _paths(reference: Reference) -> NDArray[np.intp]:
    """For each path, the step at which each column takes the real row's value. Each is followed by its reverse."""
    ranks = np.argsort(-reference.relevance, kind="stable").argsort()
    players = np.minimum(ranks, _MOST_COLUMNS_ALONE)
    count = players.max() + 1
    pairs = np.clip(_STEPS_PER_ROW // count, 2, _REFERENCE_ROWS)
    rng = np.random.default_rng(0)
    orders = [rng.permutation(count) for _ in range(pairs)]
    return np.array([path[players] for order in orders for path in (order, count - 1 - order)])


def _variants(
    rows: pd.DataFrame, reference: Reference, has_moved: NDArray[np.bool_], starts: NDArray[np.intp]
) -> pd.DataFrame:
    """Each row at each step of each path."""
    own = np.arange(len(rows))[:, None, None]
    made_up = len(rows) + starts[:, None]
    variants = {}
    for position, (name, column) in enumerate(rows.items()):
        values = _extended(column, reference.columns[position])
        variants[name] = values.take(np.where(has_moved[:, :, position], own, made_up).ravel())
    return pd.DataFrame(variants)


def _extended(column: pd.Series, made_up: NDArray[Any]) -> Any:
    if column.dtype.kind == "O":
        return pd.Categorical([*column, *made_up])
    if column.dtype.kind in "mM":
        return np.concatenate([column.to_numpy(), made_up.astype(f"{column.dtype.kind}8[s]")])
    return np.concatenate([column.to_numpy(float, na_value=np.nan), made_up])


def _numbers(features: pd.DataFrame) -> NDArray[np.float64]:
    """Dates and durations as seconds."""
    times = {name: as_numbers(features[name]) for name, dtype in features.dtypes.items() if dtype.kind in "mM"}
    return features.assign(**times).to_numpy(float, na_value=np.nan)


def _slice_means(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each column, the means of equal slices of its sorted values. A slice that is mostly gaps is a gap."""
    count = np.clip(len(numbers) // _FEWEST_HOLDERS, 1, _REFERENCE_ROWS)
    slices = np.array_split(np.sort(numbers, axis=0), count)
    means = np.array([np.where(np.isnan(part[len(part) // 2]), np.nan, _means(part)) for part in slices])
    return means[np.arange(_REFERENCE_ROWS) * count // _REFERENCE_ROWS]


def _common_values(column: pd.Series) -> NDArray[np.object_]:
    """A text column's values in their proportions, with gaps for the rare ones."""
    counts = column.value_counts()
    common = counts[counts >= _FEWEST_HOLDERS]
    places = (np.arange(_REFERENCE_ROWS) + 0.5) * len(column) / _REFERENCE_ROWS
    return np.array([*common.index, None], object)[np.searchsorted(common.cumsum(), places)]


def _between_classes(numbers: NDArray[np.float64], labels: NDArray[Any]) -> NDArray[np.float64]:
    """The share of each column's variance that lies between the classes."""
    centred = np.nan_to_num(numbers - _means(numbers))
    centred /= np.abs(centred).max(axis=0, initial=1e-300)
    parts = [centred[labels == label] for label in np.unique(labels)]
    between = sum(len(part) * part.mean(axis=0) ** 2 for part in parts)
    return between / np.maximum((centred**2).sum(axis=0), 1e-300)


def _means(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.nansum(numbers / np.maximum((~np.isnan(numbers)).sum(axis=0), 1), axis=0)
