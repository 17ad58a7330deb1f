"""Everything that differs by task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from numpy.typing import NDArray

from paratope.errors import InputError
from paratope.pipelines.model.member import Member
from paratope.pipelines.tasks.decisions import DecisionRule
from paratope.pipelines.tasks.metrics import Metric
from paratope.pipelines.tasks.predictions import Codes, Predictions, Rows
from paratope.pipelines.tasks.probabilities import Curves, Values
from paratope.pipelines.tasks.table import SplitId, Splits, Table
from paratope.records import Confusion, DataRecord, Metrics

Folds = Sequence[Predictions]


@dataclass(frozen=True)
class TestScores:
    """Of all test rows together. Intervals are at 95%."""

    __test__ = False  # for pytest

    metrics: Metrics = field(default_factory=dict)
    interval: list[float] | None = None
    recall_interval: list[float] | None = None
    """Of the positive class."""
    curves: Curves = field(default_factory=dict)


class Task(ABC):
    name: ClassVar[str]
    metrics: ClassVar[Mapping[str, Metric]]
    """The first is the default objective."""
    needs_labels: ClassVar[bool] = False
    """Such a task is cross-validated. Any other is run `repeats` times on all of a search's rows."""
    has_probabilities: ClassVar[bool] = False
    test_methods: ClassVar[tuple[str, ...]] = ("holdout", "nested", "file", "none")
    scaling: ClassVar[str] = "range"
    """How estimators that are not ours get their numbers."""

    # Planning

    @property
    def has_test(self) -> bool:
        return self.test_methods != ("none",)

    @property
    def metric_names(self) -> list[str]:
        return list(self.metrics)

    def metric(self, name: str) -> Metric | None:
        return self.metrics.get(name)

    def default_objective(self, records: Sequence[DataRecord]) -> tuple[str, str | None]:
        """Its name, and a line for the user if it is not the usual one."""
        return self.metric_names[0], None

    def check_objective(self, table: Table, name: str) -> None:
        """Refuse one that cannot be computed on this table."""
        return

    def with_classes(self, table: Table, normal: object, positive: object) -> Table:
        """The table with the classes that this task tells apart, given the data set's `normal` and `positive`."""
        for key, value in {"normal": normal, "positive": positive}.items():
            if value is not None:
                raise InputError(f"`{key}` has no meaning in a {self.name} study")
        return table

    def checked_splits(self, table: Table, splits: Splits) -> Splits:
        """The splits, less what this task cannot use."""
        return splits

    def notes(self, table: Table) -> list[str]:
        """What the user should know of the table's classes."""
        return []

    # On a worker

    def labels(self, table: Table, rows: Rows) -> NDArray[Any] | None:
        """The `y` of `fit`."""
        return None

    @abstractmethod
    def predict(self, member: Member, scored: Any, table: Table, split: SplitId) -> Predictions:
        """The answers for the split's scored rows, whose inputs are `scored`."""

    def score(self, table: Table, split: SplitId, predictions: Predictions, objectives: Sequence[str]) -> Metrics:
        """One split's metrics, the objectives among them."""
        return {}

    # For each trial

    def pooled(self, table: Table, folds: Folds) -> Metrics:
        """Metrics that only make sense over all folds together."""
        return {}

    def confusion(self, table: Table, folds: Folds) -> Confusion | None:
        return None

    def details(self, folds: Folds) -> dict[str, Any]:
        return {}

    def triviality(self, folds: Folds) -> str | None:
        """Why these answers must not win, however they score."""
        return None

    def noise(self, table: Table, folds: Folds, objective: str) -> float:
        """The standard error of an objective that counts hits; 0 for any other."""
        return 0.0

    def row_losses(self, table: Table, predictions: Predictions, proper: str) -> Values:
        """Each row's `brier` or `log_loss`, times its weight."""
        raise NotImplementedError(f"{self.name} has no probabilities")

    def decision_rule(
        self, table: Table, objective: str, min_recall: float | None, is_asked: bool
    ) -> DecisionRule | None:
        """None if the estimator's own labels stand."""
        return None

    # For a winner

    def test(self, table: Table, folds: Folds, objective: str) -> TestScores:
        """Several folds are those of a nested test."""
        return TestScores()

    def baseline(self, table: Table, folds: Folds, objective: str) -> float | None:
        """What always guessing the largest class scores on the same rows."""
        return None

    def paired_test(self, table: Table, first: Folds, second: Folds, objective: str) -> float | None:
        """The p-value of the difference in the objective, on the test rows that both have."""
        return None

    def answer_names(self, table: Table, codes: Codes) -> NDArray[Any]:
        return codes
