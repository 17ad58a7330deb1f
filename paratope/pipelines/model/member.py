"""One fitted estimator, as a study scores it and a model holds it."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from paratope.pipelines.model.abilities import offered
from paratope.pipelines.model.sources import package_of

Probabilities = NDArray[np.float32]
Domain = Literal["any", "positive", "levels"]
"""The numbers that an estimator takes: any, none below 0, or small whole ones."""

_HIGHEST_LEVEL = 4
# Their `predict` is the most probable class, so asking for it would only repeat the work.
_MOST_PROBABLE = {
    "ForestClassifier.predict",
    "HistGradientBoostingClassifier.predict",
    "KNeighborsClassifier.predict",
    "MLPClassifier.predict",
}


@dataclass(frozen=True)
class Classes:
    """How a classifier's answers relate to the classes of the table, some of which its training rows may lack."""

    of_table: NDArray[Any]
    known: NDArray[Any]
    """The estimator's, in the order of its probabilities."""
    coded: bool = False
    """It was taught positions in `known`, as it takes no other labels."""


@dataclass(frozen=True)
class Member:
    estimator: Any
    preprocessor: Any = None
    """For an estimator that takes numbers, not a table."""
    domain: Domain = "any"
    classes: Classes | None = None
    """For a classifier."""
    sharpness: float | None = 1.0
    """For a classifier without probabilities of its own: they are the softmax of its scores times this."""

    def inputs(self, features: Any) -> Any:
        """A table's rows as `answers` takes them."""
        return features if self.preprocessor is None else self.preprocessor.transform(features)

    def answers(self, inputs: Any) -> tuple[NDArray[Any], Probabilities | None]:
        """The estimator's own labels and, if it is a classifier, its probabilities of all of the table's classes."""
        if self.classes is None:
            return self.labels(inputs), None
        predict_proba = offered(self.estimator, "predict_proba")
        if predict_proba is None:
            labels = self.labels(inputs)
            if self.sharpness is None:  # as version 1 stored it
                return labels, None
            return labels, self._aligned(softmax(self.sharpness * self.scores(inputs, labels), axis=1), labels)
        own = np.asarray(predict_proba(within(self.domain, inputs)))
        labels = self.classes.known[own.argmax(axis=1)] if self._takes_most_probable else self.labels(inputs)
        return labels, self._aligned(own, labels)

    def labels(self, inputs: Any) -> NDArray[Any]:
        predicted = np.asarray(self.estimator.predict(within(self.domain, inputs))).reshape(len(inputs))
        return self.classes.known[predicted.astype(int)] if self.classes and self.classes.coded else predicted

    def scores(self, inputs: Any, labels: NDArray[Any] | None = None) -> NDArray[np.float64]:
        """For each class that a classifier knows: its decision score, or 1 for its answer, which `labels` may have."""
        assert self.classes is not None
        known = self.classes.known
        if decision_function := offered(self.estimator, "decision_function"):
            scores = np.asarray(decision_function(within(self.domain, inputs)), float).reshape(len(inputs), -1)
            if scores.shape[1] == 1 and len(known) == 2:
                return np.hstack([-scores, scores]) / 2
            if scores.shape[1] == len(known) and not self._scores_pairs:
                return scores
        answers = self.labels(inputs) if labels is None else labels
        return np.asarray(answers[:, None] == known, float)

    @property
    def _takes_most_probable(self) -> bool:
        predict = type(self.estimator).predict
        package = package_of(predict.__module__)
        return package == "paratope" or (package == "sklearn" and predict.__qualname__ in _MOST_PROBABLE)

    @property
    def _scores_pairs(self) -> bool:
        """Three classes have three pairs, so the number of scores does not tell."""
        return vars(self.estimator).get("decision_function_shape") == "ovo"

    def _aligned(self, own: NDArray[np.floating], labels: NDArray[Any]) -> Probabilities:
        assert self.classes is not None
        known, of_table = self.classes.known, self.classes.of_table
        totals = own.sum(axis=1, keepdims=True)
        is_sound = np.isfinite(totals) & (totals > 0)
        if not is_sound.all():  # as naive Bayes answers where a column had no variance
            own = np.where(is_sound, own, labels[:, None] == known)
            totals = np.maximum(own.sum(axis=1, keepdims=True), 1e-300)
        aligned = np.zeros((len(own), len(of_table)), np.float32)
        positions = {label: position for position, label in enumerate(of_table.tolist())}
        aligned[:, [positions[label] for label in known.tolist()]] = own / totals
        return aligned


def within(domain: Domain, inputs: Any) -> Any:
    """Numbers that were scaled to the training range, in an estimator's domain."""
    if domain == "any":
        return inputs
    shares = inputs.clip(0, 1)
    return shares if domain == "positive" else np.rint(shares * _HIGHEST_LEVEL)
