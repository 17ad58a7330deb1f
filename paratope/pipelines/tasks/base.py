"""What a study can ask of an algorithm, and how each is scored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paratope.pipelines.model.member import Member
from paratope.pipelines.tasks import metrics
from paratope.pipelines.tasks.predictions import Codes, Predictions
from paratope.pipelines.tasks.splits import Rows
from paratope.pipelines.tasks.table import SplitId, Table
from paratope.records import Confusion, Direction, Metrics

Folds = Sequence[Predictions]

_MOST_SILHOUETTE_ROWS = 2000  # it is quadratic


class Task(ABC):
    objectives: ClassVar[dict[str, Direction]]
    """The first is the default."""
    needs_labels: ClassVar[bool] = True
    """Such a task is cross-validated. Any other is run `repeats` times on all of a search's rows."""
    test_methods: ClassVar[tuple[str, ...]] = ("holdout", "nested", "none")
    scaling: ClassVar[str] = "range"
    """How estimators that are not ours get their numbers."""

    def labels(self, table: Table, rows: Rows) -> NDArray[Any] | None:
        """The `y` of `fit`."""
        return None

    @abstractmethod
    def predict(self, member: Member, scored: Any, table: Table, split: SplitId) -> Predictions:
        """The answers for the split's scored rows, whose inputs are `scored`."""

    def score(self, table: Table, split: SplitId, predictions: Predictions, objectives: Sequence[str]) -> Metrics:
        """One split's metrics, the objectives among them."""
        return {}

    def confusion(self, table: Table, folds: Folds) -> Confusion | None:
        return None

    def pooled(self, table: Table, folds: Folds) -> Metrics:
        """Metrics that only make sense over all folds together."""
        return {}

    def details(self, folds: Folds) -> dict[str, Any]:
        return {}

    def triviality(self, folds: Folds) -> str | None:
        """Why these answers must not win, however they score."""
        return None

    def test(self, table: Table, folds: Folds, objective: str) -> tuple[Metrics, list[float] | None]:
        """The metrics of all test rows together, and the objective's 95% interval."""
        return {}, None

    def answer_names(self, table: Table, codes: Codes) -> NDArray[Any]:
        return codes


class Classification(Task):
    scores: ClassVar[dict[str, metrics.Score]] = {
        "accuracy": metrics.accuracy,
        "balanced_accuracy": metrics.balanced_accuracy,
        "macro_f1": metrics.macro_f1,
        "kappa": metrics.kappa,
    }
    objectives: ClassVar[dict[str, Direction]] = dict.fromkeys(scores, "maximize")
    scaling = "standard"

    def labels(self, table: Table, rows: Rows) -> NDArray[Any] | None:
        return table.classes[table.truth[rows]]

    def predict(self, member: Member, scored: Any, table: Table, split: SplitId) -> Predictions:
        rows = table.splits[split].scored
        labels, probabilities = member.answers(scored)
        return Predictions(rows, self._codes(labels.reshape(len(rows)), table), probabilities)

    def score(self, table: Table, split: SplitId, predictions: Predictions, objectives: Sequence[str]) -> Metrics:
        return self._scores(self._counts(table, predictions.rows, predictions.labels))

    def confusion(self, table: Table, folds: Folds) -> Confusion:
        names = [str(label) for label in table.classes]
        return Confusion(
            names, names, self._counts(table, Predictions.join(folds).rows, Predictions.join(folds).labels).tolist()
        )

    def pooled(self, table: Table, folds: Folds) -> Metrics:
        counts = self._counts(table, Predictions.join(folds).rows, Predictions.join(folds).labels)
        per_class = {"precision": metrics.precisions(counts), "recall": metrics.recalls(counts)}
        return {
            f"{name}.{label}": float(value)
            for name, values in per_class.items()
            for label, value, rows in zip(table.classes, values, counts.sum(1), strict=True)
            if rows
        }

    def test(self, table: Table, folds: Folds, objective: str) -> tuple[Metrics, list[float] | None]:
        rows, codes = Predictions.join(folds).rows, Predictions.join(folds).labels
        counts = self._counts(table, rows, codes)
        found = self._scores(counts) | self.pooled(table, folds)
        if objective not in self.scores:
            return found, None
        effect = 1 if table.groups is None else metrics.design_effect(table.truth[rows] == codes, table.groups[rows])
        return found, metrics.interval(self.scores[objective], counts, effect)

    def answer_names(self, table: Table, codes: Codes) -> NDArray[Any]:
        return table.classes[codes]

    def _codes(self, predicted: NDArray[Any], table: Table) -> Codes:
        codes = np.searchsorted(table.classes, predicted).clip(max=len(table.classes) - 1)
        if (is_foreign := table.classes[codes] != predicted).any():
            raise ValueError(f"predict returned {predicted[is_foreign].tolist()[0]!r}, which is not one of the classes")
        return codes.astype(np.int32)

    def _counts(self, table: Table, rows: Rows, codes: Codes) -> metrics.Counts:
        return metrics.count_pairs(table.truth[rows], codes, (len(table.classes),) * 2)

    def _scores(self, counts: metrics.Counts) -> Metrics:
        return {name: float(score(counts)) for name, score in self.scores.items()}


class Novelty(Classification):
    """Its table has two classes, the normal one first, and its splits train on that one alone."""

    scores: ClassVar[dict[str, metrics.Score]] = {
        "balanced_accuracy": metrics.balanced_accuracy,
        "accuracy": metrics.accuracy,
        "detection_rate": lambda counts: metrics.recalls(counts)[..., 1],
        "false_alarm_rate": lambda counts: metrics.recalls(counts[..., ::-1])[..., 0],
    }
    objectives: ClassVar[dict[str, Direction]] = {
        name: "minimize" if name == "false_alarm_rate" else "maximize" for name in scores
    }
    scaling = "range"

    def labels(self, table: Table, rows: Rows) -> None:
        return None

    def triviality(self, folds: Folds) -> str | None:
        flagged = Predictions.join(folds).labels.mean()
        return "nothing was flagged" if flagged == 0 else "every row was flagged" if flagged == 1 else None

    def _codes(self, predicted: NDArray[Any], table: Table) -> Codes:
        return (predicted == -1).astype(np.int32)


class Clustering(Task):
    objectives: ClassVar[dict[str, Direction]] = {"silhouette": "maximize", "clusters": "minimize"}
    needs_labels = False
    test_methods = ("holdout", "none")  # the clusters of different outer folds could not be pooled

    def predict(self, member: Member, scored: Any, table: Table, split: SplitId) -> Predictions:
        clusters = np.unique(member.answers(scored)[0], return_inverse=True)[1]
        return Predictions(table.splits[split].scored, clusters.astype(np.int32))

    def score(self, table: Table, split: SplitId, predictions: Predictions, objectives: Sequence[str]) -> Metrics:
        from sklearn.metrics import adjusted_rand_score

        codes = predictions.labels
        found = {"silhouette": float(self._silhouettes(table, split, codes).mean()), "clusters": codes.max() + 1.0}
        if len(table.classes):
            found["ari"] = adjusted_rand_score(table.truth[table.splits[split].scored], codes)
        return found

    def confusion(self, table: Table, folds: Folds) -> Confusion | None:
        if not len(table.classes):
            return None
        rows, codes = folds[0].rows, folds[0].labels  # each run numbers its clusters in its own way
        counts = metrics.count_pairs(table.truth[rows], codes, (len(table.classes), codes.max() + 1))
        return Confusion(
            [str(c) for c in table.classes], [f"cluster {n}" for n in range(codes.max() + 1)], counts.tolist()
        )

    def triviality(self, folds: Folds) -> str | None:
        for codes in [fold.labels for fold in folds]:
            sizes = np.bincount(codes)
            if (sizes == 1).sum() > len(codes) / 2:
                return "most rows are alone in their clusters"
            if len(codes) - sizes.max() <= max(1, len(codes) / 100):
                return "all rows but stray ones are in one cluster"
        return None

    def test(self, table: Table, folds: Folds, objective: str) -> tuple[Metrics, list[float] | None]:
        if objective != "silhouette":
            return {}, None
        values = self._silhouettes(table, SplitId("test"), folds[0].labels)
        half = metrics.Z_95 * values.std() / np.sqrt(len(values))
        return {}, [float(values.mean() - half), float(values.mean() + half)]

    def _silhouettes(self, table: Table, split: SplitId, codes: Codes) -> NDArray[np.float64]:
        """In the same space for every algorithm, whatever weights it gives to features."""
        from sklearn.metrics import silhouette_samples

        sample = np.random.RandomState(0).permutation(len(codes))[:_MOST_SILHOUETTE_ROWS]
        if not 1 < len(np.unique(codes[sample])) < len(sample):
            return np.zeros(len(sample))
        return np.asarray(silhouette_samples(table.inputs(split, self.scaling).scored[sample], codes[sample]))


class Selection(Task):
    """The table is a matrix of diagnostic tests, and each split is an independent run on all of it."""

    objectives: ClassVar[dict[str, Direction]] = {"fitness": "minimize"}
    needs_labels = False
    test_methods = ("none",)

    def predict(self, member: Member, scored: Any, table: Table, split: SplitId) -> Predictions:
        chosen = np.bincount(member.estimator.rows_, minlength=len(scored))
        return Predictions(table.splits[split].scored, chosen.astype(np.int32))

    def pooled(self, table: Table, folds: Folds) -> Metrics:
        return self._stability(folds)[1]

    def details(self, folds: Folds) -> dict[str, Any]:
        return {"test_frequencies": self._stability(folds)[0].tolist()}

    def _stability(self, folds: Folds) -> tuple[NDArray[np.float64], Metrics]:
        from paratope.algorithms.bbdt import stability

        return stability([np.flatnonzero(chosen) for chosen in [fold.labels for fold in folds]], len(folds[0].labels))


TASKS: dict[str, Task] = {
    "classification": Classification(),
    "clustering": Clustering(),
    "novelty": Novelty(),
    "selection": Selection(),
}
