"""What the tasks whose answers are right or wrong have in common."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paratope.errors import InputError, suggestion
from paratope.pipelines.tasks import counts, inference
from paratope.pipelines.tasks.base import Folds, Task, TestScores
from paratope.pipelines.tasks.metrics import LABEL_METRICS, LabelMetric, OutcomeMetric
from paratope.pipelines.tasks.outcomes import Outcomes
from paratope.pipelines.tasks.predictions import Codes, Predictions
from paratope.pipelines.tasks.table import SplitId, Table
from paratope.records import Confusion, Metrics


class LabelledTask(Task):
    metrics: ClassVar[Mapping[str, OutcomeMetric]]
    always_scored: ClassVar[tuple[str, ...]]
    """The metrics of every fold of every trial."""
    needs_labels = True

    def metric(self, name: str) -> OutcomeMetric | None:
        return self.metrics.get(name)

    def score(self, table: Table, split: SplitId, predictions: Predictions, objectives: Sequence[str]) -> Metrics:
        return self._scores(Outcomes.of(table, [predictions]), [*self.always_scored, *objectives])

    def pooled(self, table: Table, folds: Folds) -> Metrics:
        matrix = Outcomes.of(table, folds).counts
        per_class = {"precision": counts.precisions(matrix), "recall": counts.recalls(matrix)}
        return {
            f"{name}.{label}": float(value)
            for name, values in per_class.items()
            for label, value, rows in zip(table.classes, values, matrix.sum(1), strict=True)
            if rows
        }

    def confusion(self, table: Table, folds: Folds) -> Confusion:
        """It counts rows, whatever their weights."""
        names, predictions = [str(label) for label in table.classes], Predictions.join(folds)
        matrix = counts.count_pairs(table.truth[predictions.rows], predictions.labels, (len(names), len(names)))
        return Confusion(names, names, matrix.tolist())

    def noise(self, table: Table, folds: Folds, objective: str) -> float:
        metric = self.metrics.get(objective)
        return inference.standard_error(metric, Outcomes.of(table, folds)) if isinstance(metric, LabelMetric) else 0.0

    def test(self, table: Table, folds: Folds, objective: str) -> TestScores:
        outcomes, metric = Outcomes.of(table, folds), self.metric(objective)
        names = [name for name in self.metrics if name != "cost" or table.costs is not None]
        scores = self._scores(outcomes, [*names, objective]) | self.pooled(table, folds)
        # The recall rests on the cases alone.
        cases = outcomes.take(outcomes.truth == table.positive)
        return TestScores(
            metrics={name: score for name, score in scores.items() if np.isfinite(score)},
            interval=inference.interval(metric, outcomes, _widening(folds)) if metric else None,
            recall_interval=inference.interval(LABEL_METRICS["recall"], cases, _widening(folds)),
        )

    def baseline(self, table: Table, folds: Folds, objective: str) -> float | None:
        """Its probabilities are the classes' shares."""
        if (metric := self.metric(objective)) is None:
            return None
        shares, rows = self.class_shares(table), Predictions.join(folds).rows
        guess = Predictions(rows, np.full(len(rows), shares.argmax()), np.tile(np.float32(shares), (len(rows), 1)))
        score = metric(Outcomes.of(table, [guess]))
        return score if np.isfinite(score) else None

    def paired_test(self, table: Table, first: Folds, second: Folds, objective: str) -> float | None:
        if (metric := self.metric(objective)) is None:
            return None
        rows = Predictions.join(first).rows, Predictions.join(second).rows
        _, in_first, in_second = np.intersect1d(*rows, return_indices=True)
        ours, theirs = Outcomes.of(table, first).take(in_first), Outcomes.of(table, second).take(in_second)
        return inference.paired_test(metric, ours, theirs, max(_widening(first), _widening(second)))

    def answer_names(self, table: Table, codes: Codes) -> NDArray[Any]:
        return table.classes[codes]

    def class_shares(self, table: Table) -> NDArray[np.float64]:
        """Among the rows that train the final model."""
        rows = table.splits[SplitId("final")].train
        weights = None if table.weights is None else table.weights[rows]
        sizes = np.bincount(table.truth[rows], weights, len(table.classes))
        return np.asarray(sizes / sizes.sum())

    def _scores(self, outcomes: Outcomes, names: Sequence[str]) -> Metrics:
        metrics = {name: self.metric(name) for name in names}
        return {name: metric(outcomes) for name, metric in metrics.items() if metric}


def class_code(table: Table, label: object, key: str) -> int:
    """The position of the class that the user wrote as the value of `key`."""
    names = [str(name) for name in table.classes]
    written = str(int(label) if isinstance(label, float) and label.is_integer() else label)
    alike = [code for code, name in enumerate(names) if name.casefold() == written.casefold()]
    if not alike:
        raise InputError(f"{key}: there is no class {written!r}. {suggestion(written, names)}")
    return names.index(written) if written in names else alike[0]


def _widening(folds: Folds) -> float:
    return inference.NESTED_WIDENING if len(folds) > 1 else 1
