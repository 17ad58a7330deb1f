"""Grouping rows without their labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paratope.pipelines.model.member import Member
from paratope.pipelines.tasks import counts, inference
from paratope.pipelines.tasks.base import Folds, Task, TestScores
from paratope.pipelines.tasks.metrics import Metric, by_name
from paratope.pipelines.tasks.predictions import Predictions, Rows
from paratope.pipelines.tasks.probabilities import Values
from paratope.pipelines.tasks.table import SplitId, Table
from paratope.records import Confusion, Metrics

_MOST_SILHOUETTE_ROWS = 2000  # it is quadratic


class Clustering(Task):
    name = "clustering"
    metrics = by_name(Metric("silhouette", range=(-1, 1)), Metric("clusters", direction="minimize", range=(1, np.inf)))
    test_methods = ("holdout", "file", "none")  # the clusters of different outer folds could not be pooled

    def predict(self, member: Member, scored: Any, table: Table, split: SplitId) -> Predictions:
        clusters = np.unique(member.answers(scored)[0], return_inverse=True)[1]
        return Predictions(table.splits[split].scored, clusters.astype(np.int32))

    def score(self, table: Table, split: SplitId, predictions: Predictions, objectives: Sequence[str]) -> Metrics:
        from sklearn.metrics import adjusted_rand_score

        _, silhouettes = self._silhouettes(table, split, predictions)
        found = {"silhouette": float(silhouettes.mean()), "clusters": float(predictions.labels.max() + 1)}
        if len(table.classes):
            found["ari"] = adjusted_rand_score(table.truth[predictions.rows], predictions.labels)
        return found

    def confusion(self, table: Table, folds: Folds) -> Confusion | None:
        if not len(table.classes):
            return None
        run = folds[0]  # each run numbers its clusters in its own way
        clusters = [f"cluster {number}" for number in range(run.labels.max() + 1)]
        matrix = counts.count_pairs(table.truth[run.rows], run.labels, (len(table.classes), len(clusters)))
        return Confusion([str(label) for label in table.classes], clusters, matrix.tolist())

    def triviality(self, folds: Folds) -> str | None:
        for run in folds:
            sizes, rows = np.bincount(run.labels), len(run.rows)
            if (sizes == 1).sum() > rows / 2:
                return "most rows are alone in their clusters"
            if rows - sizes.max() <= max(1, rows / 100):
                return "all rows but stray ones are in one cluster"
        return None

    def test(self, table: Table, folds: Folds, objective: str) -> TestScores:
        metrics = self.score(table, SplitId("test"), folds[0], [objective])
        if objective != "silhouette":
            return TestScores(metrics)
        rows, silhouettes = self._silhouettes(table, SplitId("test"), folds[0])
        units = rows if table.groups is None else table.groups[rows]
        return TestScores(metrics, inference.mean_interval(silhouettes, units))

    def _silhouettes(self, table: Table, split: SplitId, predictions: Predictions) -> tuple[Rows, Values]:
        """Of a sample of the rows, in the same space for every algorithm, whatever weights it gives to features."""
        from sklearn.metrics import silhouette_samples

        sample = np.random.RandomState(0).permutation(len(predictions.rows))[:_MOST_SILHOUETTE_ROWS]
        rows, clusters = predictions.rows[sample], predictions.labels[sample]
        if not 1 < len(np.unique(clusters)) < len(sample):
            return rows, np.zeros(len(sample))
        return rows, np.asarray(silhouette_samples(table.inputs(split, self.scaling).scored[sample], clusters))
