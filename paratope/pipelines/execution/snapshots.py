"""What is kept of a fit beside its scores: its detectors and rules and, after the fit on all rows, its files."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paratope.pipelines.model.abilities import HasColumns, HasHistory, Predicts, ShowsDetectors, ShowsRules
from paratope.pipelines.model.contributions import Reference
from paratope.pipelines.model.kept_rows import training_rows_kept
from paratope.pipelines.model.member import Member
from paratope.pipelines.model.member_files import member_files
from paratope.pipelines.tasks import TASKS
from paratope.pipelines.tasks.table import SplitId, Table
from paratope.values.categories import MOST_CATEGORIES

_MOST_TRIAL_COLUMNS = 256


@dataclass(frozen=True)
class Snapshot:
    """A fitted model, as it is shown beside its scores."""

    description: dict[str, Any]
    detectors: bytes | None
    member: dict[str, bytes]
    """Its files, after the fit on all rows. If it cannot be saved, the description says why under `unsaved`."""
    rules: bytes | None = None


def is_shown(split: SplitId) -> bool:
    return split.purpose in ("final", "sample") or (split.purpose == "validation" and split.position == 0)


def snapshot_of(member: Member, table: Table, task: str, split: SplitId, description: dict[str, Any]) -> Snapshot:
    estimator, is_final = member.estimator, split.purpose == "final"
    training_rows = len(table.splits[split].train)
    description = description | {"seed": table.splits[split].seed, "training_rows": training_rows}
    detectors, rules, files = None, None, {}
    if isinstance(estimator, ShowsDetectors):
        whole = estimator.detector_table()
        shown = whole if is_final else _narrowed(whole, table.features)
        if shown.shape != whole.shape:
            description["detector_columns_left_out"] = whole.shape[1] - shown.shape[1]
        detectors = _parquet(shown)
    if isinstance(estimator, ShowsRules) and len(rule_table := estimator.rule_table()):
        rules = _parquet(rule_table)
    if is_final:
        histories = estimator.fitness_history_ if isinstance(estimator, HasHistory) else []
        description["fitness_history"] = [np.asarray(history).tolist() for history in histories]
    if is_final and isinstance(estimator, Predicts):
        if kept := training_rows_kept(estimator, training_rows):
            description["training_rows_kept"] = kept
        try:
            files = _files(member, table, task, split)
        except Exception as error:  # Anything may be in a user's estimator, and its scores still stand.
            description["unsaved"] = f"{type(error).__name__}: {error}"[:500]
    return Snapshot(description, detectors, files, rules)


def _files(member: Member, table: Table, task: str, split: SplitId) -> dict[str, bytes]:
    from paratope.datasets import schema_of

    rows = table.splits[split].train
    features = table.features.take(rows)
    told_apart = member.estimator.columns_.categories if isinstance(member.estimator, HasColumns) else []
    most_categories = max([MOST_CATEGORIES, *(len(values) for values in told_apart if values)])
    schema = schema_of(features, table.reading, most_categories)
    return member_files(member, task, schema, Reference.of(features, TASKS[task].labels(table, rows)))


def _narrowed(detectors: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """Of a wide table, a trial keeps the columns in which its detectors differ most, as a share of the data's range."""
    if detectors.shape[1] <= _MOST_TRIAL_COLUMNS:
        return detectors
    names = detectors.select_dtypes("number").columns.intersection(features.select_dtypes("number").columns)
    values = features[names].to_numpy(float)
    ranges = np.fmax.reduce(values) - np.fmin.reduce(values)
    spreads = detectors[names].to_numpy(float).std(axis=0) / np.where(ranges > 0, ranges, np.inf)
    texts = detectors.columns.intersection(features.columns).difference(names, sort=False)
    ranked = names[np.argsort(-spreads, kind="stable")].append(texts)
    return detectors.drop(columns=ranked[_MOST_TRIAL_COLUMNS:])


def _parquet(frame: pd.DataFrame) -> bytes:
    """Without pandas's notes, statistics and dictionaries, which outweigh a few rows of many columns."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = io.BytesIO()
    columns = pa.table({str(name): pa.array(column) for name, column in frame.items()})
    pq.write_table(columns, file, write_statistics=False, use_dictionary=False, store_schema=False)
    return file.getvalue()
