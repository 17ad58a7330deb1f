"""Choosing diagnostic tests. The table is a matrix of them, and each split is an independent run on all of it."""

from typing import Any

import numpy as np

from paratope.pipelines.model.member import Member
from paratope.pipelines.tasks.base import Folds, Task
from paratope.pipelines.tasks.metrics import Metric, by_name
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.probabilities import Values
from paratope.pipelines.tasks.table import SplitId, Table
from paratope.records import Metrics


class Selection(Task):
    name = "selection"
    metrics = by_name(Metric("fitness", direction="minimize", range=(0, np.inf)))
    test_methods = ("none",)

    def predict(self, member: Member, scored: Any, table: Table, split: SplitId) -> Predictions:
        is_chosen = np.bincount(member.estimator.rows_, minlength=len(scored))
        return Predictions(table.splits[split].scored, is_chosen.astype(np.int32))

    def pooled(self, table: Table, folds: Folds) -> Metrics:
        return _stability(folds)[1]

    def details(self, folds: Folds) -> dict[str, Any]:
        return {"test_frequencies": _stability(folds)[0].tolist()}


def _stability(runs: Folds) -> tuple[Values, Metrics]:
    from paratope.algorithms.bbdt import stability

    return stability([np.flatnonzero(run.labels) for run in runs], len(runs[0].labels))
