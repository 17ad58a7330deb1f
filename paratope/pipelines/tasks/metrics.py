"""The metrics of class labels and probabilities. Adding one is a line in `METRICS`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np

from paratope.pipelines.tasks import counts, probabilities
from paratope.pipelines.tasks.counts import Counts
from paratope.pipelines.tasks.outcomes import Outcomes
from paratope.pipelines.tasks.predictions import Codes
from paratope.pipelines.tasks.probabilities import Values
from paratope.pipelines.tasks.table import Table
from paratope.records import Direction

AnyMetric = TypeVar("AnyMetric", bound="Metric")


@dataclass(frozen=True)
class Metric:
    name: str
    _: KW_ONLY
    direction: Direction = "maximize"
    range: tuple[float, float] = (0, 1)
    needs: ClassVar[Literal["labels", "probabilities"]] = "labels"


@dataclass(frozen=True)
class OutcomeMetric(Metric, ABC):
    """One that compares predictions with the truth, and so has an interval and a paired test."""

    @abstractmethod
    def __call__(self, outcomes: Outcomes) -> float: ...

    def affordable_blocks(self, outcomes: Outcomes) -> int:
        """For how many `without_each` takes about a second at most."""
        return min(200, 10_000_000 // outcomes.probabilities.size)

    def without_each(self, outcomes: Outcomes, blocks: Codes) -> Values:
        """Its value as each block of rows is left out in turn."""
        return np.array([self(outcomes.take(blocks != block)) for block in range(blocks.max() + 1)])


@dataclass(frozen=True)
class LabelMetric(OutcomeMetric):
    function: Callable[[Counts, Table], Any]
    """Of a confusion matrix, or a stack of them."""
    is_tuned: bool = False
    """Whether the likeliest class is the wrong answer for it, so that a decision is tuned."""
    is_of_positive: bool = False
    """Whether it only tells the positive class from the rest."""

    def __call__(self, outcomes: Outcomes) -> float:
        return float(self.function(outcomes.counts, outcomes.table))

    def affordable_blocks(self, outcomes: Outcomes) -> int:
        return 2_000_000 // outcomes.counts.size

    def without_each(self, outcomes: Outcomes, blocks: Codes) -> Values:
        size, count = len(outcomes.table.classes), blocks.max() + 1
        stacked = counts.count_pairs(
            blocks * size + outcomes.truth, outcomes.labels, (count * size, size), outcomes.weights
        )
        by_block = stacked.reshape(count, size, size)
        return np.asarray(self.function(by_block.sum(0) - by_block, outcomes.table))


@dataclass(frozen=True)
class ProbabilityMetric(OutcomeMetric):
    function: Callable[[Outcomes], float]
    needs = "probabilities"

    def __call__(self, outcomes: Outcomes) -> float:
        return self.function(outcomes)


@dataclass(frozen=True)
class MeanLoss(OutcomeMetric):
    function: Callable[[Outcomes], Values]
    """Each row's loss."""
    needs = "probabilities"

    def __call__(self, outcomes: Outcomes) -> float:
        return float(counts.ratio(self.function(outcomes) @ outcomes.weights, outcomes.weights.sum()))

    def affordable_blocks(self, outcomes: Outcomes) -> int:
        return len(outcomes.truth)

    def without_each(self, outcomes: Outcomes, blocks: Codes) -> Values:
        losses = np.bincount(blocks, self.function(outcomes) * outcomes.weights)
        weights = np.bincount(blocks, outcomes.weights)
        return np.asarray(counts.ratio(losses.sum() - losses, weights.sum() - weights))


def of_all(name: str, score: Callable[[Counts], Any], **traits: Any) -> LabelMetric:
    return LabelMetric(name, lambda matrix, _: score(matrix), **traits)


def of_positive(name: str, scores: Callable[[Counts], Any], **traits: Any) -> LabelMetric:
    return LabelMetric(name, lambda matrix, table: scores(matrix)[..., table.positive], is_of_positive=True, **traits)


def by_name(*metrics: AnyMetric) -> dict[str, AnyMetric]:
    return {metric.name: metric for metric in metrics}


LABEL_METRICS = by_name(
    of_all("accuracy", counts.accuracy),
    of_all("balanced_accuracy", counts.balanced_accuracy, is_tuned=True),
    of_all("macro_f1", counts.macro_f1, is_tuned=True),
    of_all("kappa", counts.kappa, is_tuned=True, range=(-1, 1)),
    of_all("mcc", counts.mcc, is_tuned=True, range=(-1, 1)),
    of_positive("f1", counts.f1_scores, is_tuned=True),
    of_positive("recall", counts.recalls),
    of_positive("precision", counts.precisions),
    of_positive("specificity", lambda matrix: 1 - counts.false_alarm_rates(matrix)),
    LabelMetric(
        "cost",
        lambda matrix, table: counts.mean_cost(matrix, table.costs),
        is_tuned=True,
        direction="minimize",
        range=(0, math.inf),
    ),
)
PROPER_SCORES = by_name(
    MeanLoss("log_loss", probabilities.log_losses, direction="minimize", range=(0, math.inf)),
    MeanLoss("brier", probabilities.brier_losses, direction="minimize", range=(0, 2)),
)
RANKING_METRICS = by_name(
    ProbabilityMetric("roc_auc", probabilities.roc_auc),
    ProbabilityMetric("average_precision", probabilities.average_precision),
)
METRICS: dict[str, OutcomeMetric] = {**LABEL_METRICS, **RANKING_METRICS, **PROPER_SCORES}
