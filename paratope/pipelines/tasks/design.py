"""Which splits a study has: its test's, each search's, a sample for racing, and the fit on all rows."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from paratope.errors import InputError
from paratope.pipelines.tasks.predictions import Rows
from paratope.pipelines.tasks.splits import PARTING_ADVICE, RandomSplitter, Split, Splitter, derived_seed
from paratope.pipelines.tasks.table import SplitId, Splits
from paratope.records import TestMethod

_TEST, _VALIDATION, _FINAL, _SAMPLE = range(4)
_MOST_SPLIT_ROWS = 1_000_000_000  # 4 GB of row numbers
_LEAST_SAMPLE = 2000
_SAMPLED_SHARE = 1 / 8


@dataclass(frozen=True, kw_only=True)
class Design:
    """The study file's `validation` and `test`, with nothing left open."""

    seed: int = 0
    validation: str = "kfold"
    """A `validation.method`, or `runs` to fit on all of a search's rows and score the same."""
    folds: int = 10
    repeats: int = 1
    fraction: float = 0.25
    test: TestMethod = "holdout"
    test_folds: int = 5
    test_fraction: float = 0.2
    reuses_outer_folds: bool = False
    """The searches of a nested test have no folds but the outer ones, so that they can share fits."""


@dataclass(frozen=True)
class Layout:
    design: Design
    splitter: Splitter
    random: RandomSplitter

    def splits(self, rows: Rows, file_rows: Rows) -> Splits:
        """`file_rows` are those of a test file."""
        design = self.design
        tests = self._tests(rows, file_rows)
        if design.test == "nested" and design.reuses_outer_folds:
            searches = self._reusing(tests)
        elif design.test == "nested":
            searches = {key.outer_fold: self._validation(test.train, key.outer_fold) for key, test in tests.items()}
            searches[None] = self._validation(rows, None)
        else:
            searches = {None: self._validation(tests[SplitId("test")].train if tests else rows, None)}

        splits = {SplitId("final"): Split(rows, rows[:0], derived_seed(design.seed, _FINAL))} | tests
        for outer_fold, validation in searches.items():
            splits |= {SplitId("validation", outer_fold, n): split for n, split in enumerate(validation)}
            if design.validation != "runs" and len(validation[0].train) >= 4 * _LEAST_SAMPLE:
                splits[SplitId("sample", outer_fold)] = self._sample(validation[0])
        return _with_shared_fits(splits)

    def _tests(self, rows: Rows, file_rows: Rows) -> Splits:
        design, seed = self.design, derived_seed(self.design.seed, _TEST)
        match design.test:
            case "file":
                return {SplitId("test"): Split(rows, file_rows, derived_seed(design.seed, _FINAL))}
            case "holdout":
                (test,) = _usable([self.splitter.holdout(rows, design.test_fraction, seed)])
                return {SplitId("test"): test}
            case "nested":
                outer = _usable(self.splitter.folds(rows, design.test_folds, seed))
                return {SplitId("test", outer_fold): test for outer_fold, test in enumerate(outer)}
            case "none":
                return {}

    def _validation(self, rows: Rows, outer_fold: int | None) -> list[Split]:
        design = self.design
        searches = 1 + design.test_folds * (design.test == "nested")
        per_repeat = 1 if design.validation in ("holdout", "runs") else design.folds
        if len(rows) * searches * per_repeat * design.repeats > _MOST_SPLIT_ROWS:
            raise InputError("rows × folds × repeats is over a billion; use fewer folds or repeats")
        search = 0 if outer_fold is None else outer_fold + 1
        seeds = [derived_seed(design.seed, _VALIDATION, search, repeat) for repeat in range(design.repeats)]
        return _usable([split for seed in seeds for split in self._repeat(rows, seed)])

    def _repeat(self, rows: Rows, seed: int) -> list[Split]:
        match self.design.validation:
            case "runs":
                return [Split(rows, rows, seed)]
            case "holdout":
                return [self.splitter.holdout(rows, self.design.fraction, seed)]
            case "bootstrap":
                return [self.random.bootstrap(rows, derived_seed(seed, n)) for n in range(self.design.folds)]
            case _:
                return self.splitter.folds(rows, self.design.folds, seed)

    def _reusing(self, tests: Splits) -> dict[int | None, list[Split]]:
        """The fit without folds i and j serves both the search of fold i, scored on j, and that of j, scored on i."""
        outer = list(tests.values())
        searches: dict[int | None, list[Split]] = {}
        for i, test in enumerate(outer):
            inner = []
            for j, other in enumerate(outer):
                seed = derived_seed(self.design.seed, _VALIDATION, min(i, j), max(i, j))
                inner.append(self.random.scoring(test.train, np.intersect1d(test.train, other.scored), seed))
            searches[i] = _usable(inner)
        return searches | {None: outer}

    def _sample(self, split: Split) -> Split:
        seed = derived_seed(self.design.seed, _SAMPLE)

        def some(rows: Rows) -> Rows:
            share = max(_SAMPLED_SHARE, _LEAST_SAMPLE / len(rows))
            return self.random.sample(rows, share, seed)

        return Split(some(split.train), some(split.scored), seed)


def _usable(splits: list[Split]) -> list[Split]:
    usable = [split for split in splits if len(split.train) and len(split.scored)]
    if not usable:
        raise InputError(f"once related rows are kept together, too few are left to split. {PARTING_ADVICE}")
    return usable


def _with_shared_fits(splits: Splits) -> Splits:
    fits = {key: (split.seed, hashlib.sha256(split.train.tobytes()).digest()) for key, split in splits.items()}
    shared = [fit for fit, uses in Counter(fits.values()).items() if uses > 1]
    numbers = {fit: number for number, fit in enumerate(shared)}
    return {key: replace(split, fit=numbers.get(fits[key])) for key, split in splits.items()}
