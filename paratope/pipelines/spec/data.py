"""From a study's `datasets` entry to a table with its splits."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import pandas as pd

from paratope.datasets import Dataset, DatasetStore
from paratope.errors import InputError, suggestion
from paratope.pipelines.spec.study_file import DataSection, StudyFile
from paratope.pipelines.tasks import TASKS
from paratope.pipelines.tasks.splits import Rows, Split, Splitter, derived_seed
from paratope.pipelines.tasks.table import SplitId, Table

_MOST_SPLIT_ROWS = 1_000_000_000  # 4 GB of row numbers
_TEST, _VALIDATION, _FINAL = range(3)


def add_dataset(store: DatasetStore, section: DataSection, study: StudyFile, task: str, folder: Path) -> Dataset:
    source, options, name = section.source, section.options, section.name
    if isinstance(source, str) and source.startswith("random-tests:"):
        source, name = _random_tests(source, study.search.seed), name or source.partition(":")[2]
    elif not isinstance(source, str | Path | pd.DataFrame):
        raise InputError(f"datasets: a source is a name, a path or a DataFrame; got {source!r:.60}.")
    if group := study.validation.group:
        options = dataclasses.replace(options, keep=(*options.keep, group))
    return store.add(source, options, name=name, base=folder, need_target=TASKS[task].needs_labels)


def build_table(frame: pd.DataFrame, target: str | None, normal: object, study: StudyFile, task: str) -> Table:
    group = study.validation.group and _column(study.validation.group, frame)
    if group and (group == target or frame[group].isna().any()):
        raise InputError(f"validation.group needs a column other than the target, with no empty cell; {group!r} is not")
    features = frame.drop(columns=[name for name in (target, group) if name])
    classes, truth = np.empty(0), np.zeros(len(frame), np.int32)
    if target:
        codes, labels = pd.factorize(frame[target])
        classes, ranks = np.unique(labels.tolist(), return_inverse=True)
        truth = ranks[codes].astype(np.int32)
    table = Table(features, classes, truth, pd.factorize(frame[group])[0].astype(np.int32) if group else None)
    if TASKS[task].needs_labels and len(classes) < 2:
        raise InputError(f"every row has the class {classes.tolist()[0]!r}, and a study needs two or more")
    table.splits = _splits(table, study, TASKS[task].needs_labels)
    if task == "novelty":
        return _normal_against_the_rest(table, normal)
    if normal is not None:
        raise InputError(f"`normal` is for novelty studies, and this one's task is {task}")
    return table


def rare_class_notes(table: Table, study: StudyFile) -> list[str]:
    sizes = dict(zip(table.classes.tolist(), np.bincount(table.truth).tolist(), strict=False))
    folds = study.validation.folds if study.validation.method == "kfold" else 0
    notes = []
    if rare := [f"{label} ({size})" for label, size in sizes.items() if 1 < size < folds]:
        notes.append(
            f"Rare classes have fewer rows than folds, so their rows are spread over the folds: {_some(rare)}."
        )
    searched = np.concatenate([table.splits[key].scored for key in table.split_ids("validation", None)])
    if folds and (unscored := np.setdiff1d(np.arange(len(sizes)), table.truth[searched])).size:
        lone = _some([str(label) for label in table.classes[unscored]])
        notes.append(f"The search has a lone row of these classes, which stays in training and is not scored: {lone}.")
    return notes


def _splits(table: Table, study: StudyFile, needs_labels: bool) -> dict[SplitId, Split]:
    seed, everything = study.search.seed, np.arange(len(table.truth), dtype=np.int32)
    strata = table.truth if needs_labels else np.zeros_like(table.truth)
    searches = 1 + study.test.folds * (study.test.method == "nested")
    per_repeat = study.validation.folds if needs_labels and study.validation.method != "holdout" else 1
    if len(everything) * searches * per_repeat * study.validation.repeats > _MOST_SPLIT_ROWS:
        raise InputError("rows × folds × repeats is over a billion; use fewer folds or repeats")

    def validation(rows: Rows, outer_fold: int | None) -> dict[SplitId, Split]:
        own_seed = derived_seed(seed, _VALIDATION, 0 if outer_fold is None else outer_fold + 1)
        if needs_labels:
            splits = Splitter(rows, strata, table.groups, own_seed).validation(study.validation)
        else:
            splits = [Split(rows, rows, derived_seed(own_seed, run)) for run in range(study.validation.repeats)]
        return {SplitId("validation", outer_fold, position): split for position, split in enumerate(splits)}

    tests = Splitter(everything, strata, table.groups, derived_seed(seed, _TEST)).test(study.test)
    splits = {SplitId("final"): Split(everything, everything[:0], derived_seed(seed, _FINAL))}
    if study.test.method == "holdout":
        return splits | {SplitId("test"): tests[0]} | validation(tests[0].train, None)
    for outer_fold, test in enumerate(tests):
        splits |= {SplitId("test", outer_fold): test} | validation(test.train, outer_fold)
    return splits | validation(everything, None)


def _normal_against_the_rest(table: Table, normal: object) -> Table:
    names = [str(label) for label in table.classes]
    matches = [n for n, name in enumerate(names) if name == str(normal)] or [
        n for n, name in enumerate(names) if name.casefold() == str(normal).casefold()
    ]
    if normal is None or not matches:
        hint = suggestion("" if normal is None else str(normal), names)
        raise InputError(f"a novelty study needs one of its classes as `normal` (--normal). {hint.rstrip('.')}")
    truth, name = (table.truth != matches[0]).astype(np.int32), names[matches[0]]
    for key in table.split_ids("validation", None):
        if np.ptp(truth[table.splits[key].scored]) == 0:
            raise InputError(f"{np.bincount(truth).min()} rows on one side are too few to have both in every fold")
    splits = {key: dataclasses.replace(s, train=s.train[truth[s.train] == 0]) for key, s in table.splits.items()}
    return Table(table.features, np.array([name, f"not {name}"]), truth, table.groups, splits)


def _random_tests(source: str, seed: int) -> pd.DataFrame:
    from paratope.algorithms.bbdt import random_tests

    if not (shape := re.fullmatch(r"random-tests:(\d+)x(\d+)", source)):
        raise InputError(f"A generated matrix is written random-tests:TESTSxFEATURES, such as 1000x50; got {source!r}.")
    matrix = random_tests(int(shape[1]), int(shape[2]), seed=seed)
    return pd.DataFrame(matrix.astype(np.int8), columns=[f"z{n + 1}" for n in range(matrix.shape[1])])


def _column(name: str, frame: pd.DataFrame) -> str:
    if name in frame.columns:
        return name
    if found := [column for column in frame.columns if column.casefold() == name.casefold()]:
        return str(found[0])
    raise InputError(f"validation.group names no column. {suggestion(name, frame.columns)}")


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
