"""From a data set's stored rows to the table that a study fits and scores: its classes, weights, order and costs."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.datasets import load_stored
from paratope.datasets.raw import match_name
from paratope.errors import InputError
from paratope.pipelines.spec.study_file import DecisionSection, StudyFile
from paratope.pipelines.tasks import Task
from paratope.pipelines.tasks.labelled import class_code
from paratope.pipelines.tasks.predictions import Codes
from paratope.pipelines.tasks.table import Table
from paratope.records import DataRecord
from paratope.values import TEXT, as_numbers
from paratope.workspace import Workspace

_SORTABLE_TIME = r"\d{4}[-/ _]?[QWMHS]?\d+"  # 2024-03, 2024Q1, 2024-W07


def stored_rows(workspace: Workspace, record: DataRecord) -> tuple[pd.DataFrame, int]:
    """The data set's rows, then its test file's, each numbered as in its own file; and how many the latter are."""
    frame = load_stored(workspace.datasets / record.file)
    if record.test_file is None:
        return frame, 0
    test = load_stored(workspace.datasets / record.test_file)
    if record.target:
        test = test.dropna(subset=record.target)
    if test.empty:
        raise InputError("its test file has no labelled rows")
    if record.weight:  # a test file without weights counts each row alike
        test = test if record.weight in test else test.assign(**{record.weight: frame[record.weight].mean()})
    text = frame.select_dtypes("category").columns
    return pd.concat([frame, test]).astype(dict.fromkeys(text, "category")), len(test)


def table_of(frame: pd.DataFrame, test_file_rows: int, record: DataRecord, study: StudyFile, task: Task) -> Table:
    """Without its groups and splits."""
    own_rows = len(frame) - test_file_rows
    classes: NDArray[np.generic] = np.empty(0)
    truth = np.zeros(len(frame), np.int32)
    if record.target:
        classes, truth = _classes(frame[record.target], own_rows)
    if task.needs_labels and np.ptp(truth[:own_rows]) == 0:
        raise InputError(f"every row has the class {classes.tolist()[truth[0]]!r}, and a study needs two or more")
    order = study.validation.order
    table = Table(
        frame[record.features],
        classes,
        truth,
        groups=None,
        reading=record.reading,
        weights=_weights(frame[record.weight]) if record.weight else None,
        order=_ranks_in_time(column_of(frame, order), own_rows) if order else None,
        test_file_rows=test_file_rows,
    )
    table = task.with_classes(table, record.normal, record.positive)
    if isinstance(study.decision, DecisionSection) and study.decision.costs and task.has_probabilities:
        table.costs = _costs(table, study.decision.costs)
    return table


def column_of(frame: pd.DataFrame, written: str) -> pd.Series:
    return frame[match_name(written, list(frame.columns))]


def _classes(labels: pd.Series, own_rows: int) -> tuple[NDArray[np.generic], Codes]:
    """The sorted labels, and each row's position among them. A test file's labels are text."""
    known = {str(label): label for label in labels.iloc[:own_rows].unique().tolist()}
    codes, distinct = pd.factorize(labels)
    classes, positions = np.unique([known.get(str(label), label) for label in distinct.tolist()], return_inverse=True)
    return classes, positions[codes].astype(np.int32)


def _weights(column: pd.Series) -> NDArray[np.float64]:
    if column.dtype.kind not in "iuf" or not (column >= 0).all() or not column.any():
        raise InputError(
            f"the weights in {column.name!r} must be numbers, with none negative or missing, and not all 0"
        )
    return column.to_numpy(float)


def _ranks_in_time(column: pd.Series, own_rows: int) -> Codes:
    """A test file's rows need no time: they come after all others."""
    own = column.iloc[:own_rows]
    if own.hasnans:
        raise InputError(f"validation.order: {own.isna().sum():,} of the rows have no {column.name!r}")
    if own.dtype != "category":
        moments = as_numbers(own)
    else:
        moments = own.astype(TEXT)
        if not moments.str.fullmatch(_SORTABLE_TIME).all() or moments.str.len().nunique() > 1:
            raise InputError(
                f"validation.order needs numbers or dates, and {column.name!r} has {moments.iloc[0]!r:.40}"
            )
    ranks = pd.factorize(moments, sort=True)[0]
    return np.append(ranks, np.full(len(column) - own_rows, ranks.max() + 1)).astype(np.int32)


def _costs(table: Table, written: dict[str, dict[str, float]]) -> NDArray[np.float64]:
    """Unless it is written, a wrong answer costs 1 and a right one nothing."""
    costs = 1 - np.eye(len(table.classes))
    for actual, by_answer in written.items():
        for answer, cost in by_answer.items():
            costs[class_code(table, actual, "decision.costs"), class_code(table, answer, "decision.costs")] = cost
    if not np.isfinite(costs).all():
        raise InputError("decision.costs must be finite")
    return costs
