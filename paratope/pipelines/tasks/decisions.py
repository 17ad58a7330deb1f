"""Tunes the step from probabilities to a class, on out-of-fold predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from paratope.pipelines.model.decision import Gains, decide
from paratope.pipelines.tasks.counts import count_pairs
from paratope.pipelines.tasks.metrics import LabelMetric
from paratope.pipelines.tasks.outcomes import Outcomes
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.probabilities import Values
from paratope.pipelines.tasks.table import Table

_TINY = 1e-30
_TILTS = np.array([0, 0.25, 0.5, 0.75, 1, 1.25])
_PARTS = 5


@dataclass(frozen=True)
class DecisionRule:
    table: Table
    metric: LabelMetric | None
    """What the decision is to be best at. Without one, it only meets `min_recall`."""
    min_recall: float | None = None

    def fit(self, predictions: Predictions) -> Gains:
        return self._fit(Outcomes.of(self.table, [predictions]))

    def cross_fitted(self, folds: Sequence[Predictions]) -> list[Predictions]:
        """Each fold with the labels of a decision that was tuned without its rows and their relatives."""
        outcomes = Outcomes.of(self.table, folds)
        ends = np.cumsum([len(fold.rows) for fold in folds])
        parts = np.searchsorted(ends, np.arange(ends[-1]), "right") if len(folds) > 1 else outcomes.units % _PARTS
        labels = outcomes.labels.copy()
        for part in np.unique(parts):
            is_inside = parts == part
            is_apart = ~np.isin(outcomes.units, outcomes.units[is_inside])
            if is_apart.any():
                labels[is_inside] = decide(outcomes.probabilities[is_inside], self._fit(outcomes.take(is_apart)))
        by_fold = zip(folds, np.split(labels, ends[:-1]), strict=True)
        return [Predictions(fold.rows, own_labels, fold.probabilities) for fold, own_labels in by_fold]

    def _fit(self, outcomes: Outcomes) -> Gains:
        size, metric = len(self.table.classes), self.metric
        has_threshold = metric is None or size == 2 or metric.is_of_positive
        gains = np.ones(size) if metric is None or has_threshold else self._tilted(outcomes, metric)
        cases = outcomes.weights * (outcomes.truth == self.table.positive)
        if not (has_threshold or self.min_recall) or not 0 < cases.sum() < outcomes.weights.sum():
            return gains
        if not outcomes.probabilities.all():  # only a matrix can favour a class whose probability is 0
            gains = (np.diag(gains) if gains.ndim == 1 else gains) + _TINY

        margins, level = np.unique(self._margins(outcomes, gains), return_inverse=True)
        thresholds = _between(margins)
        missed = np.append(0, np.bincount(level, cases).cumsum())
        cleared = np.append(0, np.bincount(level, outcomes.weights - cases).cumsum())
        threshold = np.inf if has_threshold else 0.0
        if metric and has_threshold:
            threshold = self._best_threshold(metric, thresholds, missed, cleared)
        if self.min_recall:
            # A new case is as likely to fall below the lowest known one as between any two.
            aim = min(1, self.min_recall * (1 + 1 / np.count_nonzero(cases)))
            threshold = min(threshold, thresholds[missed / missed[-1] <= 1 - aim + 1e-12].max())
        gains[..., self.table.positive] *= np.exp(-threshold)
        return gains

    def _tilted(self, outcomes: Outcomes, metric: LabelMetric) -> Gains:
        """For many classes, one number is tuned: how far to favour the rare ones. Costs need no tuning."""
        size, costs = len(self.table.classes), self.table.costs
        if metric.name == "cost" and costs is not None:
            return costs.max() - costs
        rarity = 1 / (outcomes.counts.sum(1) / outcomes.weights.mean() + 1)
        candidates = (rarity / rarity.min()) ** _TILTS[:, None]
        matrices = [
            count_pairs(outcomes.truth, decide(outcomes.probabilities, gains), (size, size), outcomes.weights)
            for gains in candidates
        ]
        return np.asarray(candidates[metric.function(np.array(matrices), self.table).argmax()])

    def _margins(self, outcomes: Outcomes, gains: Gains) -> Values:
        """The logarithm of how many times the positive class's expected gain exceeds the best other's."""
        expected = outcomes.probabilities * gains if gains.ndim == 1 else outcomes.probabilities @ gains
        logs = np.log(expected.clip(min=_TINY))
        return np.asarray(logs[:, self.table.positive] - np.delete(logs, self.table.positive, axis=1).max(1))

    def _best_threshold(self, metric: LabelMetric, thresholds: Values, missed: Values, cleared: Values) -> float:
        """`missed` and `cleared` are the weights of the cases and of the other rows below each threshold."""
        matrices = np.column_stack([cleared, cleared[-1] - cleared, missed, missed[-1] - missed]).reshape(-1, 2, 2)
        scores = metric.function(matrices, self._rest_and_positive) * (1 if metric.direction == "maximize" else -1)
        best = thresholds[scores >= scores.max() - 1e-12]
        return float(best[np.abs(best).argmin()])

    @cached_property
    def _rest_and_positive(self) -> Table:
        """The table as one of two classes, the positive one second."""
        costs = self.table.costs
        return replace(self.table, positive=1, costs=costs if costs is None or self.table.positive else np.flip(costs))


def _between(margins: Values) -> Values:
    """A threshold below each of the sorted margins and one above all, halfway as probabilities go."""
    ends = np.concatenate([margins[:1] - 1, margins, margins[-1:] + 1])
    positive, negative = expit(ends), expit(-ends)
    return np.asarray(np.log(positive[:-1] + positive[1:]) - np.log(negative[:-1] + negative[1:]))
