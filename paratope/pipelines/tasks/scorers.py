"""A scikit-learn scorer as a metric."""

import math
import pkgutil
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names

from paratope.errors import InputError
from paratope.pipelines.tasks.metrics import ProbabilityMetric
from paratope.pipelines.tasks.outcomes import Outcomes


def scorer_metric(name: str) -> ProbabilityMetric | None:
    """`name` is `module.scorer`, or one of scikit-learn's own names."""
    if "." not in name and name not in get_scorer_names():
        return None
    try:
        scorer = pkgutil.resolve_name(name) if "." in name else get_scorer(name)
    except Exception as error:  # the user's module may raise anything
        raise InputError(f"search.objectives: cannot import the scorer {name}: {error}.") from None
    return ProbabilityMetric(name, partial(_score, scorer), range=(-math.inf, math.inf))


class _Replay(ClassifierMixin, BaseEstimator):
    """Stands in for a fitted classifier whose predictions are already made. Its input is their positions."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes
        self.classes_ = outcomes.table.classes

    def predict(self, positions: NDArray[np.intp]) -> NDArray[Any]:
        return self.classes_[self.outcomes.labels[positions]]

    def predict_proba(self, positions: NDArray[np.intp]) -> NDArray[np.floating]:
        return self.outcomes.probabilities[positions]

    def decision_function(self, positions: NDArray[np.intp]) -> NDArray[np.floating]:
        probabilities = self.predict_proba(positions).astype(float)
        if len(self.classes_) > 2:
            return probabilities
        logs = np.log(probabilities + 1e-300)
        return logs[:, 1] - logs[:, 0]


def _score(scorer: Callable[..., float], outcomes: Outcomes) -> float:
    table = outcomes.table
    weights = {} if table.weights is None else {"sample_weight": outcomes.weights}
    with warnings.catch_warnings(action="ignore"):  # of a class that some fold lacks, for every trial
        return float(
            scorer(_Replay(outcomes), np.arange(len(outcomes.truth)), table.classes[outcomes.truth], **weights)
        )
