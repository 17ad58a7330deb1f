"""Three ways to divide rows into those that train and those that are scored: at random, in time, and by a column.

None ever divides a unit: a subject's rows, the copies of a record, or else a single row.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.errors import InputError
from paratope.pipelines.tasks.predictions import Codes, Rows

Keys = NDArray[np.uint64]

PARTING_ADVICE = "--group none (validation.group) lets them part"

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_POISSON_CDF = np.cumsum(np.exp(-1) / np.cumprod([1, *range(1, 16)]))


@dataclass(frozen=True)
class Split:
    train: Rows
    scored: Rows
    seed: int
    fit: int | None = None
    """The same for splits that have the same training rows and seed, so that one fit can serve them all."""


class Splitter(Protocol):
    def folds(self, rows: Rows, count: int, seed: int) -> list[Split]: ...

    def holdout(self, rows: Rows, fraction: float, seed: int) -> Split: ...


def derived_seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0] >> 1)


class RandomSplitter:
    """Ranks each class's units by a hash of what they hold, so that a small edit or another row order moves few."""

    def __init__(self, truth: Codes, groups: Codes | None, keys: Keys) -> None:
        """`keys` has a hash for each row: of its subject, or else of its features."""
        self.is_grouped = groups is not None
        self._truth = truth
        self.unit_of_row = np.arange(len(truth), dtype=np.int32) if groups is None else groups
        self._strata = _typical_classes(self.unit_of_row, truth) if self.is_grouped else truth
        self._keys = np.zeros(len(self._strata), np.uint64)
        np.maximum.at(self._keys, self.unit_of_row, keys)
        # Rows that coincide are told apart by how many came before.
        occurrence = pd.Series(self._keys).groupby([self._keys, self._strata]).cumcount()
        self._keys += occurrence.to_numpy(np.uint64)

    def folds(self, rows: Rows, count: int, seed: int) -> list[Split]:
        units = self._interleaved(rows, seed, 2 if self.is_grouped else count, f"{count} folds")
        count = min(count, len(units))
        ends = np.arange(1, count) * len(units) // count
        return [self._holding(rows, held, derived_seed(seed, n)) for n, held in enumerate(np.split(units, ends))]

    def holdout(self, rows: Rows, fraction: float, seed: int) -> Split:
        units = self._interleaved(rows, seed, 2, "a holdout")
        count = np.clip(round(fraction * len(units)), 1, len(units) - 1)
        return self._holding(rows, units[:count], seed)

    def bootstrap(self, rows: Rows, seed: int) -> Split:
        """Train on each unit as often as a draw with replacement would, and score those that it would miss."""
        units = self._interleaved(rows, seed, 2, "a bootstrap")
        draws = np.ones(len(self._strata), int)
        draws[units] = np.searchsorted(_POISSON_CDF, (np.arange(len(units)) + 0.5) / len(units))
        repeats = draws[self.unit_of_row[rows]]
        return Split(np.repeat(rows, repeats), rows[repeats == 0], seed)

    def sample(self, rows: Rows, share: float, seed: int) -> Rows:
        """A share of each class's rows, and one at least."""
        units = self.unit_of_row[rows]
        places = pd.Series(self.hashes(units, seed)).groupby(self._strata[units]).rank(method="min", pct=True)
        firsts = places.groupby(self._strata[units]).transform("min")
        return rows[places <= np.maximum(share, firsts)]

    def scoring(self, rows: Rows, scored: Rows, seed: int) -> Split:
        return self._holding(rows, np.unique(self.unit_of_row[scored]), seed)

    def hashes(self, units: Codes, seed: int) -> Keys:
        return np.asarray(pd.util.hash_array(self._keys[units] ^ np.uint64(seed << 32)))

    def _holding(self, rows: Rows, held: Codes, seed: int) -> Split:
        """A class that would be left without training rows keeps one unit: no model could have learnt it otherwise."""
        units, truth = self.unit_of_row[rows], self._truth[rows]
        is_scored = np.isin(units, held)
        for untrained in np.setdiff1d(truth[is_scored], truth[~is_scored]):
            is_scored &= units != units[truth == untrained][0]
        return Split(rows[~is_scored], rows[is_scored], seed)

    def _interleaved(self, rows: Rows, seed: int, needed: int, purpose: str) -> Codes:
        """The units that can be scored, in an order of which every stretch has its share of each class."""
        units = self._scorable(rows)
        if len(units) < needed and self.is_grouped:
            raise InputError(f"it has too few groups of related rows for {purpose}. {PARTING_ADVICE}")
        if len(units) < needed:
            raise InputError(f"{len(units)} rows can be scored, which is too few for {purpose}")
        units = units[np.lexsort((self.hashes(units, seed), self._strata[units]))]
        strata = self._strata[units]
        ranks = np.arange(len(units)) - np.searchsorted(strata, strata)
        offsets = (float(seed) + strata) * _GOLDEN_RATIO % 1  # or rare classes would all meet in the same folds
        return units[np.argsort((ranks + offsets) / np.bincount(strata)[strata], kind="stable")]

    def _scorable(self, rows: Rows) -> Codes:
        """All units but those that are alone in having some class."""
        units, classes, _ = _holdings(self.unit_of_row[rows], self._truth[rows])
        return np.setdiff1d(units, units[np.bincount(classes)[classes] == 1])


@dataclass(frozen=True)
class TimeSplitter:
    """Always trains on the past. Rows of the same moment stay together."""

    order: Codes
    random: RandomSplitter

    def folds(self, rows: Rows, count: int, seed: int) -> list[Split]:
        starts = self._moments(rows, np.arange(1, count + 1) / (count + 1))
        periods = zip(starts, [*starts[1:], self.order.max() + 1], strict=True)
        return [self._scoring(rows, start, end, derived_seed(seed, n)) for n, (start, end) in enumerate(periods)]

    def holdout(self, rows: Rows, fraction: float, seed: int) -> Split:
        (start,) = self._moments(rows, np.array([1 - fraction]))
        return self._scoring(rows, start, self.order.max() + 1, seed)

    def _moments(self, rows: Rows, shares: NDArray[np.float64]) -> Codes:
        """The distinct moments, other than the first, that come closest to having those shares of the rows before."""
        moments, before = np.unique(np.sort(self.order[rows]), return_index=True)
        if len(moments) < 2:
            raise InputError("validation.order has too few different times to train on the past")
        nearest = np.interp(shares * len(rows), before, np.arange(len(moments))).round().astype(int)
        return np.asarray(moments[np.unique(nearest.clip(min=1))])

    def _scoring(self, rows: Rows, start: int, end: int, seed: int) -> Split:
        """A unit with rows both before and in the period serves only one side, which its hash chooses."""
        past, period = rows[self.order[rows] < start], rows[(start <= self.order[rows]) & (self.order[rows] < end)]
        unit_of_row = self.random.unit_of_row
        on_both = np.intersect1d(unit_of_row[past], unit_of_row[period])
        is_scored = self.random.hashes(on_both, seed) % 2 == 0
        train = past[~np.isin(unit_of_row[past], on_both[is_scored])]
        scored = period[~np.isin(unit_of_row[period], on_both[~is_scored])]
        return Split(train, scored, seed)


@dataclass(frozen=True)
class ColumnSplitter:
    """Has a fold for each value of a column. A row without one always trains."""

    fold_of_row: Codes
    random: RandomSplitter

    def folds(self, rows: Rows, count: int, seed: int) -> list[Split]:
        folds = self._folds_of(rows)
        if len(folds) < 2 and (self.fold_of_row[rows] >= 0).all():
            raise InputError("validation.column has too few different values to leave one out")
        return [self._scoring(rows, folds[n : n + 1], derived_seed(seed, n)) for n in range(len(folds))]

    def holdout(self, rows: Rows, fraction: float, seed: int) -> Split:
        """The last folds, if that leaves two for the search."""
        folds = self._folds_of(rows)
        count = min(max(1, round(fraction * len(folds))), len(folds) - 2)
        return self._scoring(rows, folds[-count:], seed) if count > 0 else self.random.holdout(rows, fraction, seed)

    def _folds_of(self, rows: Rows) -> Codes:
        return np.setdiff1d(self.fold_of_row[rows], [-1])

    def _scoring(self, rows: Rows, folds: Codes, seed: int) -> Split:
        """Relatives of the scored rows in other folds do not train."""
        scored = rows[np.isin(self.fold_of_row[rows], folds)]
        unit_of_row = self.random.unit_of_row
        return Split(rows[~np.isin(unit_of_row[rows], unit_of_row[scored])], scored, seed)


def _typical_classes(unit_of_row: Codes, truth: Codes) -> Codes:
    """For each unit, the class of which it has the largest share."""
    units, classes, counts = _holdings(unit_of_row, truth)
    largest_first = np.lexsort((-counts / np.bincount(truth)[classes], units))
    return classes[largest_first][np.unique(units, return_index=True)[1]]


def _holdings(unit_of_row: Codes, truth: Codes) -> tuple[Codes, Codes, NDArray[np.intp]]:
    """Each pair of a unit and a class that has rows, and how many."""
    size = truth.max() + 1
    pairs, counts = np.unique(unit_of_row.astype(np.int64) * size + truth, return_counts=True)
    return (pairs // size).astype(np.int32), (pairs % size).astype(np.int32), counts
