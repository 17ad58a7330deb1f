"""From a configuration's results in a search's folds to its scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from paratope.pipelines.execution.evaluation import Result, Snapshot
from paratope.pipelines.search.evidence import evidence_of, means
from paratope.pipelines.spec.plan import Plan
from paratope.pipelines.tasks.predictions import Predictions
from paratope.records import Evidence, Metrics, SearchRecord

PROPER_SCORE = "brier"


@dataclass(frozen=True)
class Scores:
    folds: list[Predictions]
    """After the decision, if one is tuned."""
    fold_metrics: list[Metrics]
    metrics: Metrics


class Scorer:
    def __init__(self, plan: Plan, search: SearchRecord) -> None:
        self._task, self._table = plan.task, plan.tables[search.dataset]
        self._objectives = plan.record.objectives
        self._score_name = plan.record.score_name
        self.splits = self._table.split_ids("validation", search.outer_fold)
        self.rule = plan.decision_rule(search)
        metric = self._task.metric(self._score_name)
        counts_hits = self._task.has_probabilities and metric is not None and metric.needs == "labels"
        self._breaks_ties = counts_hits and plan.study.search.ties == "proper" and len(self._objectives) == 1

    def scores(self, predictions: Sequence[Predictions], metrics: Sequence[Metrics]) -> Scores:
        """Of all the search's folds. Each fold is decided by a threshold that was tuned on the others."""
        folds, fold_metrics = list(predictions), list(metrics)
        if self.rule:
            folds = self.rule.cross_fitted(folds)
            fold_metrics = [own | again for own, again in zip(metrics, self.fold_metrics(folds), strict=True)]
        return Scores(folds, fold_metrics, means(fold_metrics) | self._task.pooled(self._table, folds))

    def fold_metrics(self, folds: Sequence[Predictions]) -> list[Metrics]:
        objectives = list(self._objectives)
        return [self._task.score(self._table, *pair, objectives) for pair in zip(self.splits, folds, strict=True)]

    def losses(self, metrics: Metrics) -> list[float]:
        """The objectives, signed so that less is better."""
        signs = {name: -1 if direction == "maximize" else 1 for name, direction in self._objectives.items()}
        return [sign * metrics.get(name, math.nan) for name, sign in signs.items()]

    def proper(self, metrics: Metrics) -> float | None:
        return metrics.get(PROPER_SCORE) if self._breaks_ties else None

    def noise(self, scores: Scores) -> float:
        return self._task.noise(self._table, scores.folds, self._score_name) if self._breaks_ties else 0.0

    def race_loss(self, result: Result) -> float:
        """One fold's hits say little. The proper score says more, where better probabilities mean more hits."""
        is_foretold = self._breaks_ties and (self.rule is not None or self._score_name == "accuracy")
        return result.metrics[PROPER_SCORE] if is_foretold else self.losses(result.metrics)[0]

    def triviality(self, scores: Scores) -> str | None:
        return self._task.triviality(scores.folds)

    def evidence(self, scores: Scores, snapshot: Snapshot | None) -> Evidence:
        return evidence_of(self._task, self._table, scores.folds, scores.fold_metrics, snapshot)
