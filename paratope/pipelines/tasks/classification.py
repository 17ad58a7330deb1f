"""Telling classes apart, with probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paratope.errors import InputError
from paratope.pipelines.model.member import Member
from paratope.pipelines.tasks import probabilities
from paratope.pipelines.tasks.base import Folds, TestScores
from paratope.pipelines.tasks.decisions import DecisionRule
from paratope.pipelines.tasks.labelled import LabelledTask, class_code
from paratope.pipelines.tasks.metrics import LABEL_METRICS, METRICS, PROPER_SCORES, RANKING_METRICS, OutcomeMetric
from paratope.pipelines.tasks.outcomes import Outcomes
from paratope.pipelines.tasks.predictions import Codes, Predictions, Rows
from paratope.pipelines.tasks.probabilities import Values
from paratope.pipelines.tasks.table import SplitId, Splits, Table
from paratope.records import DataRecord

_IMBALANCED_SHARE = 0.75


class Classification(LabelledTask):
    name = "classification"
    metrics = METRICS
    always_scored = ("accuracy", "balanced_accuracy", "macro_f1", "kappa", "brier")
    has_probabilities = True
    scaling = "standard"

    def metric(self, name: str) -> OutcomeMetric | None:
        if name in self.metrics:
            return self.metrics[name]
        from paratope.pipelines.tasks.scorers import scorer_metric  # scikit-learn's metrics are slow to import

        return scorer_metric(name)

    def default_objective(self, records: Sequence[DataRecord]) -> tuple[str, str | None]:
        share = max(max(record.class_counts) / sum(record.class_counts) for record in records)
        if share <= _IMBALANCED_SHARE:
            return "accuracy", None
        return "balanced_accuracy", (
            f"The objective is balanced_accuracy, since the largest class has {share:.0%} of the rows; "
            "--objective names another."
        )

    def check_objective(self, table: Table, name: str) -> None:
        if name == "cost" and table.costs is None:
            raise InputError("The objective cost needs decision.costs, such as {sick: {healthy: 10}}.")
        folds = [split.scored for key, split in table.splits.items() if key.purpose == "validation"]
        if name in RANKING_METRICS and not any(np.ptp(table.truth[rows]) for rows in folds):
            raise InputError(f"The objective {name} needs a fold with two classes. Use fewer validation.folds.")
        if name in self.metrics:
            return
        rows = table.splits[SplitId("final")].train
        try:
            self.baseline(table, [Predictions(rows, table.truth[rows])], name)
        except Exception as error:  # the user's scorer may raise anything
            raise InputError(
                f"search.objectives: {name} does not work as a scikit-learn scorer of these classes' predictions "
                f"(see sklearn.metrics.make_scorer): {error}"
            ) from None

    def with_classes(self, table: Table, normal: object, positive: object) -> Table:
        if normal is not None:
            raise InputError(f"`normal` is for novelty studies, and this one's task is {self.name}")
        sizes = np.bincount(table.truth[: table.own_rows], minlength=len(table.classes))
        if not sizes.all():
            unseen = _some([repr(label) for label in table.classes[sizes == 0].tolist()])
            raise InputError(
                f"its test file has classes that it lacks: {unseen}. Correct them, or choose the others with --classes"
            )
        rarest = int(np.flatnonzero(sizes == sizes.min())[-1])
        return replace(table, positive=rarest if positive is None else class_code(table, positive, "positive"))

    def checked_splits(self, table: Table, splits: Splits) -> Splits:
        """Early in time there may be one class only, from which nothing can be learnt."""
        kept = {key: split for key, split in splits.items() if np.ptp(table.truth[split.train]) > 0}
        served = {(key.purpose, key.outer_fold) for key in kept}
        if any((key.purpose, key.outer_fold) not in served for key in splits if key.purpose != "sample"):
            raise InputError("its splits leave only one class to train on")
        return kept

    def notes(self, table: Table) -> list[str]:
        sizes = np.bincount(table.truth[: table.own_rows])
        folds = [table.splits[key] for key in table.split_ids("validation", None)]
        notes = []
        if rare := [f"{label} ({n})" for label, n in zip(table.classes, sizes, strict=True) if 1 < n < len(folds)]:
            notes.append(
                f"Rare classes have fewer rows than folds, so their rows are spread over the folds: {_some(rare)}."
            )
        scored = table.truth[np.concatenate([fold.scored for fold in folds])]
        if unscored := [str(label) for label in np.delete(table.classes, np.unique(scored))]:
            notes.append(f"The search trains on these classes, but has too few rows to score them: {_some(unscored)}.")
        return notes

    def labels(self, table: Table, rows: Rows) -> NDArray[Any]:
        return table.classes[table.truth[rows]]

    def predict(self, member: Member, scored: Any, table: Table, split: SplitId) -> Predictions:
        rows = table.splits[split].scored
        labels, class_probabilities = member.answers(scored)
        return Predictions(rows, _codes(labels.reshape(len(rows)), table), class_probabilities)

    def row_losses(self, table: Table, predictions: Predictions, proper: str) -> Values:
        outcomes = Outcomes.of(table, [predictions])
        mean_weight = 1 if table.weights is None else table.weights.mean()
        return PROPER_SCORES[proper].function(outcomes) * outcomes.weights / mean_weight

    def decision_rule(
        self, table: Table, objective: str, min_recall: float | None, is_asked: bool
    ) -> DecisionRule | None:
        metric = LABEL_METRICS.get(objective)
        if metric and metric.is_tuned:
            return DecisionRule(table, metric, min_recall)
        if table.costs is not None:
            return DecisionRule(table, LABEL_METRICS["cost"], min_recall)
        if is_asked and objective == "accuracy":
            return DecisionRule(table, metric, min_recall)
        return DecisionRule(table, None, min_recall) if min_recall else None

    def test(self, table: Table, folds: Folds, objective: str) -> TestScores:
        return replace(super().test(table, folds, objective), curves=probabilities.curves(Outcomes.of(table, folds)))


def _codes(predicted: NDArray[Any], table: Table) -> Codes:
    codes = np.searchsorted(table.classes, predicted).clip(max=len(table.classes) - 1)
    is_foreign = table.classes[codes] != predicted
    if is_foreign.any():
        raise ValueError(f"predict returned {predicted[is_foreign].tolist()[0]!r}, which is not one of the classes")
    return codes.astype(np.int32)


def _some(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
