"""Settles what the study file's `validation` and `test` leave open, for one table."""

import numpy as np
import pandas as pd

from paratope.errors import InputError
from paratope.pipelines.spec.relatives import Relatives
from paratope.pipelines.spec.study_file import StudyFile, ValidationSection
from paratope.pipelines.spec.tables import column_of
from paratope.pipelines.tasks import Task
from paratope.pipelines.tasks.design import Design, Layout
from paratope.pipelines.tasks.predictions import Codes
from paratope.pipelines.tasks.splits import ColumnSplitter, RandomSplitter, Splitter, TimeSplitter
from paratope.pipelines.tasks.table import Splits, Table
from paratope.records import TestMethod

_SMALL_ROWS = 2000
_FEW_GROUPS = 25  # a holdout would have under five
_MOST_OUTER_FOLDS = 10
_AUTO_FOLDS, _NAMED_FOLDS = 5, 10


def check_validation(section: ValidationSection, task: Task) -> None:
    for method, key, column in (("time", "order", section.order), ("column", "column", section.column)):
        if section.method == method and column is None:
            raise InputError(f"validation.method {method} needs validation.{key}, the name of a column.")
        if section.method != method and column is not None:
            raise InputError(f"validation.{key} is for validation.method {method}; got {section.method}.")
        if section.method == method and not task.has_test:
            raise InputError(f"A {task.name} study has no folds, so validation.method cannot be {method}.")


def design_of(study: StudyFile, task: Task, table: Table, frame: pd.DataFrame, is_hurried: bool) -> Design:
    validation, is_auto = study.validation, study.test.method == "auto"
    parts = None if validation.column is None else int(_fold_codes(validation.column, table, frame).max()) + 1
    test = _test_method(study, task, table, parts, is_hurried)
    if test not in task.test_methods:
        asked = "a test file" if test == "file" else f"test.method {test}"
        raise InputError(f"a {task.name} study cannot have {asked}")
    has_plain_folds = validation.method == "kfold" and validation.folds is None and validation.repeats == 1
    return Design(
        seed=study.search.seed,
        validation=validation.method if task.needs_labels else "runs",
        folds=parts or validation.folds or (_AUTO_FOLDS if is_auto else _NAMED_FOLDS),
        repeats=validation.repeats,
        fraction=validation.fraction,
        test=test,
        test_folds=parts or study.test.folds,
        test_fraction=study.test.fraction,
        reuses_outer_folds=is_auto and has_plain_folds and study.test.folds > 2,
    )


def make_splits(
    design: Design, section: ValidationSection, task: Task, table: Table, frame: pd.DataFrame, relatives: Relatives
) -> Splits:
    strata = table.truth if task.needs_labels else np.zeros_like(table.truth)
    random = RandomSplitter(strata, relatives.groups, relatives.keys)
    splitter: Splitter = random
    if table.order is not None:
        splitter = TimeSplitter(table.order, random)
    elif section.column is not None:
        splitter = ColumnSplitter(_fold_codes(section.column, table, frame), random)
    return Layout(design, splitter, random).splits(np.arange(table.own_rows, dtype=np.int32), relatives.test_rows)


def _test_method(study: StudyFile, task: Task, table: Table, parts: int | None, is_hurried: bool) -> TestMethod:
    """`parts` counts the values of a fold column."""
    if table.test_file_rows:
        return "file"
    if study.test.method != "auto":
        return study.test.method
    if not task.has_test:
        return "none"
    has_few_groups = table.groups is not None and 3 <= table.groups.max() + 1 < _FEW_GROUPS
    is_small = table.own_rows <= _SMALL_ROWS or has_few_groups
    can_nest = "nested" in task.test_methods and table.order is None and 3 <= (parts or 3) <= _MOST_OUTER_FOLDS
    return "nested" if is_small and can_nest and not is_hurried else "holdout"


def _fold_codes(name: str, table: Table, frame: pd.DataFrame) -> Codes:
    """-1 for a row whose fold is missing or, as in scikit-learn, -1."""
    column = column_of(frame, name).iloc[: table.own_rows]
    return np.asarray(pd.factorize(column.mask(column == -1), sort=True)[0], np.int32)
