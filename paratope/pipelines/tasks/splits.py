"""Which rows train and which are scored.

scikit-learn's splitters refuse or warn about rare classes, and none is at once stratified, grouped and bootstrapped.
Here every method deals out units (rows, or groups of rows) class by class, so one rule covers them all.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paratope.errors import InputError
from paratope.pipelines.spec.study_file import TestSection, ValidationSection

Rows = NDArray[np.int32]


@dataclass(frozen=True)
class Split:
    train: Rows
    scored: Rows
    seed: int
    fit: int | None = None
    """The same for splits that have the same training rows and seed, so that one fit can serve them all."""


def derived_seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0] >> 1)


class Splitter:
    """Splits some of a table's rows. `strata` and `groups` have a code for each row of the whole table."""

    def __init__(self, rows: Rows, strata: Rows, groups: Rows | None, seed: int) -> None:
        self._rows, self._seed = rows, seed
        self._unit_name = "rows" if groups is None else "groups"
        if groups is None:
            self._unit_of_row, self._strata = np.arange(len(rows)), strata[rows]
        else:
            self._unit_of_row = np.unique(groups[rows], return_inverse=True)[1]
            self._strata = _majorities(self._unit_of_row, strata[rows])
        # The only unit of its class is never scored: no model could have learnt it.
        self._is_lone = np.bincount(self._strata)[self._strata] == 1

    def validation(self, section: ValidationSection) -> list[Split]:
        repeats = range(section.repeats)
        match section.method:
            case "kfold":
                return [split for repeat in repeats for split in self._kfold(section.folds, repeat)]
            case "holdout":
                return [self._holdout(section.fraction, repeat) for repeat in repeats]
            case "bootstrap":
                return [self._bootstrap(repeat, fold) for repeat in repeats for fold in range(section.folds)]

    def test(self, section: TestSection) -> list[Split]:
        match section.method:
            case "holdout":
                return [self._holdout(section.fraction, 0)]
            case "nested":
                return self._kfold(section.folds, 0)
            case "none":
                return []

    def _kfold(self, folds: int, repeat: int) -> list[Split]:
        units = self._shuffled_by_class(self._random(repeat), needed=folds, purpose=f"{folds} folds")
        return [self._scoring(units[fold::folds], repeat, fold) for fold in range(folds)]

    def _holdout(self, fraction: float, repeat: int) -> Split:
        units = self._shuffled_by_class(self._random(repeat), needed=2, purpose="a holdout")
        count = max(1, round(fraction * len(units)))
        held = ((np.arange(count) + 0.5) * len(units) / count).astype(int)
        is_first_of_class = np.diff(self._strata[units], prepend=-1) != 0
        is_emptied = np.bincount(self._strata[units[held]], minlength=self._strata.max() + 1) == np.bincount(
            self._strata
        )
        stays = is_first_of_class[held] & is_emptied[self._strata[units[held]]]
        return self._scoring(units[held[~stays]], repeat, 0)

    def _bootstrap(self, repeat: int, fold: int) -> Split:
        """Train on a draw with replacement from each class, and score the units that it missed."""
        random = self._random(repeat, fold)
        units = self._shuffled_by_class(random, needed=2, purpose="a bootstrap")
        _, starts, sizes = np.unique(self._strata[units], return_index=True, return_counts=True)
        draws = np.ones(len(self._strata), int)
        while draws.all():
            drawn = units[np.repeat(starts, sizes) + random.randint(np.repeat(sizes, sizes))]
            draws = np.bincount(drawn, minlength=len(self._strata)) + self._is_lone
        copies = draws[self._unit_of_row]
        return Split(np.repeat(self._rows, copies), self._rows[copies == 0], derived_seed(self._seed, repeat, fold))

    def _shuffled_by_class(self, random: np.random.RandomState, needed: int, purpose: str) -> NDArray[np.intp]:
        units = random.permutation(np.flatnonzero(~self._is_lone))
        if len(units) < needed:
            raise InputError(f"{len(units)} {self._unit_name} can be scored, which is too few for {purpose}")
        return units[np.argsort(self._strata[units], kind="stable")]

    def _scoring(self, units: NDArray[np.intp], repeat: int, fold: int) -> Split:
        is_scored = np.isin(self._unit_of_row, units, kind="table")
        return Split(self._rows[~is_scored], self._rows[is_scored], derived_seed(self._seed, repeat, fold))

    def _random(self, *parts: int) -> np.random.RandomState:
        # NumPy promises RandomState's stream for ever, and Generator's not; a resumed study needs the same folds.
        return np.random.RandomState(derived_seed(self._seed, *parts))


def _majorities(unit_of_row: NDArray[np.intp], strata: Rows) -> Rows:
    pairs, counts = np.unique(np.stack([unit_of_row, strata], axis=1), axis=0, return_counts=True)
    commonest_first = pairs[np.lexsort((-counts, pairs[:, 0]))]
    return commonest_first[np.unique(commonest_first[:, 0], return_index=True)[1], 1].astype(np.int32)
