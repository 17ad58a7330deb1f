"""Which training rows are left out, so that a fit can judge itself on rows that are new to it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]


class Relations(NamedTuple):
    """What ties rows to each other. The rows are in a random order."""

    groups: NDArray[np.int64] | None
    """Rows with one code, from 0 up, stay together."""
    order: NDArray[np.float64] | None
    """Each row's place in time."""

    def folds(self, classes: NDArray[np.int64], count: int) -> list[Rows]:
        """Up to `count` stratified folds or, where order matters, one fold of the latest rows. None holds all rows."""
        if self.order is not None:
            folds = [self._latest(self.order, 1 / count)]
        elif self.groups is not None:
            folds = _deal_groups(self.groups, classes, count)
        else:
            by_class = np.argsort(classes, kind="stable")
            folds = [by_class[fold::count] for fold in range(count)]
        return [fold for fold in folds if 0 < len(fold) < len(classes)]

    def _latest(self, times: NDArray[np.float64], share: float) -> Rows:
        if self.groups is not None:
            times = (np.bincount(self.groups, times) / np.bincount(self.groups))[self.groups]
        return np.flatnonzero(times > np.quantile(times, 1 - share))


def inner_folds(
    classes: NDArray[np.int64], count: int, seed: int, groups: NDArray[Any] | None, order: NDArray[Any] | None
) -> list[Rows]:
    """`Relations.folds` for rows in any order, with groups and an order as `fit` is given them."""
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    codes = None if groups is None else np.unique(np.asarray(groups)[shuffled], return_inverse=True)[1]
    times = None if order is None else np.asarray(order, float)[shuffled]
    return [np.sort(shuffled[fold]) for fold in Relations(codes, times).folds(classes[shuffled], count)]


def _deal_groups(groups: NDArray[np.int64], classes: NDArray[np.int64], count: int) -> list[Rows]:
    """Deal the groups out in turn, by the class of their first row and then by size."""
    _, first_rows, sizes = np.unique(groups, return_index=True, return_counts=True)
    turns = np.lexsort((first_rows, -sizes, classes[first_rows])).argsort()
    return [np.flatnonzero(turns[groups] % count == fold) for fold in range(count)]
