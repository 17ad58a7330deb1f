"""Predictions as the store keeps them: little-endian int32 codes and float32 probabilities, through zlib."""

import zlib
from collections.abc import Sequence

import numpy as np

from paratope.pipelines.execution.evaluation import Snapshot
from paratope.pipelines.tasks import Task
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.table import SplitId, Table
from paratope.records import Evidence, Metrics

_DIGITS = 14  # so that equal scores tie whatever order their folds came in


def evidence_of(
    task: Task, table: Table, folds: Sequence[Predictions], metrics: Sequence[Metrics], snapshot: Snapshot | None
) -> Evidence:
    """`metrics` has those of each fold."""
    joined = Predictions.join(folds) if folds else None
    probabilities = joined.probabilities if joined else None
    return Evidence(
        fold_metrics=by_metric(metrics),
        confusion=task.confusion(table, folds) if folds else None,
        predictions=_packed(joined.labels, "<i4") if joined else b"",
        probabilities=None if probabilities is None else _packed(probabilities, "<f4"),
        detectors=snapshot.detectors if snapshot else None,
        rules=snapshot.rules if snapshot else None,
        description=(snapshot.description if snapshot else {}) | (task.details(folds) if folds else {}),
    )


def folds_of(evidence: Evidence, table: Table, splits: Sequence[SplitId]) -> list[Predictions]:
    """The predictions that the evidence holds, which are those of `splits`."""
    rows = [table.splits[split].scored for split in splits]
    ends = np.cumsum([len(part) for part in rows])[:-1]
    labels = np.frombuffer(zlib.decompress(evidence.predictions), "<i4")
    if evidence.probabilities is None:
        return list(map(Predictions, rows, np.split(labels, ends)))
    probabilities = np.frombuffer(zlib.decompress(evidence.probabilities), "<f4").reshape(len(labels), -1)
    return list(map(Predictions, rows, np.split(labels, ends), np.split(probabilities, ends)))


def by_metric(folds: Sequence[Metrics]) -> dict[str, list[float]]:
    shared = [name for name in folds[0] if all(name in fold for fold in folds)] if folds else []
    return {name: [fold[name] for fold in folds] for name in shared}


def means(folds: Sequence[Metrics]) -> Metrics:
    """Each metric's mean over the folds in which it is defined; a fold without a case has no AUC."""
    defined = {name: [value for value in values if value == value] for name, values in by_metric(folds).items()}
    return {name: round(sum(values) / len(values), _DIGITS) for name, values in defined.items() if values}


def _packed(values: np.ndarray, kind: str) -> bytes:
    return zlib.compress(values.astype(kind).tobytes(), 1)
