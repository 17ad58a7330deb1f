"""From an unfitted estimator to a member: what its `fit` is given, and probabilities for a classifier that has none."""

import copy
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from sklearn.pipeline import Pipeline

from paratope.algorithms.shared.folds import inner_folds
from paratope.pipelines.model.abilities import HasClasses, Parameterised, offered
from paratope.pipelines.model.inputs import domain_of, takes_only_codes
from paratope.pipelines.model.member import Classes, Member, within

_CALIBRATION_FOLDS = 3
_CALIBRATION_ROWS = 100  # for the spread of scores; the share of right labels takes a single fold


@dataclass(frozen=True)
class Examples:
    """Training rows."""

    inputs: Any
    labels: NDArray[Any] | None
    weights: NDArray[np.float64] | None = None
    groups: NDArray[np.integer] | None = None
    order: NDArray[np.integer] | None = None

    def take(self, rows: NDArray[np.integer]) -> Self:
        inputs = self.inputs.take(rows) if isinstance(self.inputs, pd.DataFrame) else self.inputs[rows]
        others = (self.labels, self.weights, self.groups, self.order)
        return type(self)(inputs, *(None if values is None else values[rows] for values in others))

    def keywords(self, fit: Callable[..., Any]) -> dict[str, Any]:
        """Those of the rows' weights, groups and order that `fit` names."""
        given = {"sample_weight": self.weights, "groups": self.groups, "order": self.order}
        present = {name: values for name, values in given.items() if values is not None}
        return {name: values for name, values in present.items() if name in inspect.signature(fit).parameters}


def train(estimator: Any, examples: Examples, classes: NDArray[Any], preprocessor: Any = None, seed: int = 0) -> Member:
    """Fit the estimator. `classes` are all of the table's."""
    sharpness = calibrate(estimator, examples, classes, seed)  # first, as an estimator may write to its input
    return replace(fit(estimator, examples, classes), preprocessor=preprocessor, sharpness=sharpness)


def lacks_probabilities(estimator: Any, examples: Examples) -> bool:
    return examples.labels is not None and offered(estimator, "predict_proba") is None


def member_of(estimator: Any, labels: NDArray[Any] | None, classes: NDArray[Any]) -> Member:
    """An estimator that has been fitted on rows with these labels."""
    if labels is None:
        return Member(estimator, domain=domain_of(estimator))
    coded = takes_only_codes(estimator)
    known = np.asarray(estimator.classes_) if isinstance(estimator, HasClasses) and not coded else np.unique(labels)
    return Member(estimator, domain=domain_of(estimator), classes=Classes(classes, known, coded))


def with_class_weights(estimator: Any, labels: NDArray[Any] | None) -> Any:
    """A study file's keys are text: match those of `class_weight` to the labels, as they are written."""
    if labels is None or not isinstance(estimator, Parameterised):
        return estimator
    for name, weights in estimator.get_params().items():
        if name.rpartition("__")[2] == "class_weight" and isinstance(weights, dict):
            by_text = {str(label).lower(): label for label in np.unique(labels).tolist()}
            by_text |= {str(label): label for label in by_text.values()}
            estimator.set_params(**{name: {by_text.get(str(key), key): weight for key, weight in weights.items()}})
    return estimator


def fit(estimator: Any, examples: Examples, classes: NDArray[Any]) -> Member:
    """Like `train`, but the member has neither its preprocessor nor its calibration yet."""
    taught = examples.labels
    if taught is not None and takes_only_codes(estimator):
        taught = np.unique(taught, return_inverse=True)[1]
    inputs = within(domain_of(estimator), examples.inputs)
    estimator.fit(inputs, taught, **_keywords(estimator, examples))
    return member_of(estimator, examples.labels, classes)


def _keywords(estimator: Any, examples: Examples) -> dict[str, Any]:
    if not isinstance(estimator, Pipeline):
        return examples.keywords(estimator.fit)
    step, last = estimator.steps[-1]
    return {f"{step}__{name}": values for name, values in _keywords(last, examples).items()}


class _Judged(NamedTuple):
    """Left-out rows, with a column for each class that the pilot knew."""

    scores: NDArray[np.float64]
    is_true: NDArray[np.bool_]
    weights: NDArray[np.float64]


def calibrate(estimator: Any, examples: Examples, classes: NDArray[Any], seed: int) -> float:
    """Temperature scaling on rows that a copy of the estimator did not see. It leaves the best class the best."""
    if not lacks_probabilities(estimator, examples):
        return 1.0
    assert examples.labels is not None
    codes = np.unique(examples.labels, return_inverse=True)[1]
    enough = _CALIBRATION_ROWS if offered(estimator, "decision_function") else 1
    folds: list[_Judged] = []
    for left_out in inner_folds(codes, _CALIBRATION_FOLDS, seed, examples.groups, examples.order):
        kept = np.delete(np.arange(len(codes)), left_out)
        # The part may lack a class, or rows that the parameters need. Any other fault will show in the whole fit.
        with suppress(ValueError):
            pilot = fit(copy.deepcopy(estimator), examples.take(kept), classes)
            folds.append(_judge(pilot, examples.take(left_out)))
        if sum(len(fold.scores) for fold in folds) >= enough:
            break
    return _best_sharpness([fold for fold in folds if fold.weights.any()])


def _judge(pilot: Member, rows: Examples) -> _Judged:
    assert pilot.classes is not None and rows.labels is not None
    is_true = rows.labels[:, None] == pilot.classes.known
    weights = np.ones(len(is_true)) if rows.weights is None else rows.weights
    is_known = is_true.any(axis=1)
    return _Judged(pilot.scores(rows.inputs)[is_known], is_true[is_known], weights[is_known])


def _best_sharpness(folds: list[_Judged]) -> float:
    """That with the least log loss. As in Platt's method, a little doubt of each label keeps it finite."""
    if not folds:
        return 1.0
    doubt = 1 / (sum(len(fold.scores) for fold in folds) + 2)
    spread = max(np.ptp(fold.scores, axis=1).mean() for fold in folds) or 1.0
    gaps = [(fold.scores.max(axis=1, keepdims=True) - fold.scores) / spread for fold in folds]
    targets = [(1 - doubt) * fold.is_true + doubt / fold.is_true.shape[1] for fold in folds]

    def loss(log_sharpness: float) -> float:
        total = 0.0
        for fold, gap, target in zip(folds, gaps, targets, strict=True):
            scaled = gap * np.exp(log_sharpness)
            total += fold.weights @ ((target * scaled).sum(axis=1) + np.log(np.exp(-scaled).sum(axis=1)))
        return total

    best = minimize_scalar(loss, bounds=(-4, 7), options={"xatol": 0.01})
    return float(np.exp(best.x) / spread)
