"""The splits of study store 1, which were not stored but drawn from the seed. The migration draws them a last time."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.errors import InputError
from paratope.pipelines.spec.data import load_table
from paratope.pipelines.spec.relatives import leak_in_splits
from paratope.pipelines.spec.study_file import parse_study
from paratope.pipelines.tasks.packing import pack_splits
from paratope.pipelines.tasks.predictions import Rows
from paratope.pipelines.tasks.splits import Split, derived_seed
from paratope.pipelines.tasks.table import SplitId
from paratope.records import DataRecord
from paratope.workspace import Workspace

_TEST, _VALIDATION, _FINAL = range(3)


def released_data(workspace: Workspace, study: dict[str, Any], section: dict[str, Any]) -> tuple[dict[str, Any], bytes]:
    """A data set's record in the present format, and its packed splits."""
    spec, record = study["spec"], DataRecord(**study["datasets"][section["name"]])
    try:
        frame = pd.read_parquet(workspace.datasets / record.file)
    except (OSError, ValueError):
        raise InputError(
            f"The study {study['name']!r} needs its data set {workspace.datasets / record.file}, which is gone or "
            "damaged. `paratope data add` the original file to store it again."
        ) from None
    truth = np.zeros(len(frame), np.int32)
    if record.target:
        truth = np.unique(frame[record.target].tolist(), return_inverse=True)[1].astype(np.int32)
    group = next((name for name in frame.columns if name not in (*record.features, record.target)), None)
    groups = pd.factorize(frame[group])[0].astype(np.int32) if group else None
    splits = _splits(spec, truth, groups, is_labelled=study["task"] in ("classification", "novelty"))
    if study["task"] == "novelty":
        is_normal = frame[record.target].astype(str).to_numpy() == record.classes[0]
        splits = {key: replace(split, train=split.train[is_normal[split.train]]) for key, split in splits.items()}

    record = replace(
        record,
        reading={"missing": record.missing_values},
        group=group,
        normal=section["normal"],
        test=spec["test"]["method"],
    )
    packed = pack_splits(splits, groups)
    table = load_table(workspace, record, packed, parse_study(spec), study["task"])
    if table.classes.size:
        record = replace(record, class_counts=np.bincount(table.truth).tolist())
    if leak := leak_in_splits(workspace, record, table):
        rerun = "Run the study's file again under another --name for true scores."
        record = replace(record, caveat=f"These scores are too good: {leak}. {rerun}")
    return asdict(record), packed


def _splits(spec: dict[str, Any], truth: Rows, groups: Rows | None, is_labelled: bool) -> dict[SplitId, Split]:
    seed, everything = spec["search"]["seed"], np.arange(len(truth), dtype=np.int32)
    strata = truth if is_labelled else np.zeros_like(truth)

    def validation(rows: Rows, outer_fold: int | None) -> dict[SplitId, Split]:
        own_seed = derived_seed(seed, _VALIDATION, 0 if outer_fold is None else outer_fold + 1)
        if is_labelled:
            splits = _Splitter(rows, strata, groups, own_seed).splits(spec["validation"])
        else:
            splits = [Split(rows, rows, derived_seed(own_seed, run)) for run in range(spec["validation"]["repeats"])]
        return {SplitId("validation", outer_fold, position): split for position, split in enumerate(splits)}

    tests = _Splitter(everything, strata, groups, derived_seed(seed, _TEST)).splits(spec["test"])
    splits = {SplitId("final"): Split(everything, everything[:0], derived_seed(seed, _FINAL))}
    if spec["test"]["method"] == "holdout":
        return splits | {SplitId("test"): tests[0]} | validation(tests[0].train, None)
    for outer_fold, test in enumerate(tests):
        splits |= {SplitId("test", outer_fold): test} | validation(test.train, outer_fold)
    return splits | validation(everything, None)


class _Splitter:
    """Deals out units (rows, or groups of rows) class by class, in an order that NumPy's frozen RandomState gives."""

    def __init__(self, rows: Rows, strata: Rows, groups: Rows | None, seed: int) -> None:
        self._rows, self._seed = rows, seed
        self._unit_of_row = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
        pairs, counts = np.unique(np.stack([self._unit_of_row, strata[rows]], axis=1), axis=0, return_counts=True)
        commonest_first = pairs[np.lexsort((-counts, pairs[:, 0]))]
        self._strata = commonest_first[np.unique(commonest_first[:, 0], return_index=True)[1], 1]
        self._is_lone = np.bincount(self._strata)[self._strata] == 1

    def splits(self, section: dict[str, Any]) -> list[Split]:
        repeats, folds = range(section.get("repeats", 1)), section["folds"]
        match section["method"]:
            case "kfold" | "nested":
                return [split for repeat in repeats for split in self._kfold(folds, repeat)]
            case "holdout":
                return [self._holdout(section["fraction"], repeat) for repeat in repeats]
            case "bootstrap":
                return [self._bootstrap(repeat, fold) for repeat in repeats for fold in range(folds)]
        return []

    def _kfold(self, folds: int, repeat: int) -> list[Split]:
        units = self._shuffled_by_class(self._random(repeat))
        return [self._scoring(units[fold::folds], repeat, fold) for fold in range(folds)]

    def _holdout(self, fraction: float, repeat: int) -> Split:
        units = self._shuffled_by_class(self._random(repeat))
        count = max(1, round(fraction * len(units)))
        held = ((np.arange(count) + 0.5) * len(units) / count).astype(int)
        is_first_of_class = np.diff(self._strata[units], prepend=-1) != 0
        sizes = np.bincount(self._strata)
        is_emptied = np.bincount(self._strata[units[held]], minlength=len(sizes)) == sizes
        stays = is_first_of_class[held] & is_emptied[self._strata[units[held]]]
        return self._scoring(units[held[~stays]], repeat, 0)

    def _bootstrap(self, repeat: int, fold: int) -> Split:
        random = self._random(repeat, fold)
        units = self._shuffled_by_class(random)
        _, starts, sizes = np.unique(self._strata[units], return_index=True, return_counts=True)
        draws = np.ones(len(self._strata), int)
        while draws.all():
            drawn = units[np.repeat(starts, sizes) + random.randint(np.repeat(sizes, sizes))]
            draws = np.bincount(drawn, minlength=len(self._strata)) + self._is_lone
        copies = draws[self._unit_of_row]
        return Split(np.repeat(self._rows, copies), self._rows[copies == 0], derived_seed(self._seed, repeat, fold))

    def _shuffled_by_class(self, random: np.random.RandomState) -> NDArray[np.intp]:
        units = random.permutation(np.flatnonzero(~self._is_lone))
        return units[np.argsort(self._strata[units], kind="stable")]

    def _scoring(self, units: NDArray[np.intp], repeat: int, fold: int) -> Split:
        is_scored = np.isin(self._unit_of_row, units, kind="table")
        return Split(self._rows[~is_scored], self._rows[is_scored], derived_seed(self._seed, repeat, fold))

    def _random(self, *parts: int) -> np.random.RandomState:
        return np.random.RandomState(derived_seed(self._seed, *parts))
