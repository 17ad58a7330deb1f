"""Scores and curves of class probabilities. Tests hold them equal to scikit-learn's, which are slower."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paratope.pipelines.tasks.counts import ratio
from paratope.pipelines.tasks.outcomes import Outcomes

Values = NDArray[np.float64]
Curves = dict[str, dict[str, list[list[float]]]]

_LEAST_PROBABILITY = float(np.finfo(np.float32).eps)
_MOST_POINTS = 100
_MOST_CURVES = 12
_CALIBRATION_BINS = 10


def log_losses(outcomes: Outcomes) -> Values:
    of_truth = outcomes.probabilities[np.arange(len(outcomes.truth)), outcomes.truth].astype(float)
    return -np.log(of_truth.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))


def brier_losses(outcomes: Outcomes) -> Values:
    """Each row's squared errors, summed over the classes. Two classes have the same error, which counts once."""
    errors = outcomes.probabilities.astype(float)
    errors[np.arange(len(errors)), outcomes.truth] -= 1
    return np.einsum("rc,rc->r", errors, errors) / (2 if errors.shape[1] == 2 else 1)


def roc_auc(outcomes: Outcomes) -> float:
    return _mean_over_classes(outcomes, _roc, lambda x, y: np.diff(x) @ (y[1:] + y[:-1]) / 2)


def average_precision(outcomes: Outcomes) -> float:
    return _mean_over_classes(outcomes, _precision_recall, lambda x, y: np.diff(x) @ y[1:])


def curves(outcomes: Outcomes) -> Curves:
    """For each kind of curve and each class, x values and y values."""
    kinds = {"roc": _roc, "precision_recall": _precision_recall, "calibration": _calibration}
    names = {code: str(outcomes.table.classes[code]) for code in _ranked_classes(outcomes)[:_MOST_CURVES]}
    return {
        kind: {name: _thinned(*curve(outcomes, code)) for code, name in names.items()} for kind, curve in kinds.items()
    }


def _mean_over_classes(
    outcomes: Outcomes,
    curve: Callable[[Outcomes, int], tuple[Values, Values]],
    area: Callable[[Values, Values], Any],
) -> float:
    """Rows of a single class cannot be ranked."""
    areas = [area(*curve(outcomes, code)) for code in _ranked_classes(outcomes)]
    return float(np.mean(areas)) if areas else np.nan


def _ranked_classes(outcomes: Outcomes) -> list[int]:
    """The classes that are each ranked against the rest: of two the positive one, else all that have rows."""
    present = np.flatnonzero(np.bincount(outcomes.truth, outcomes.weights)).tolist()
    if len(present) < 2:
        return []
    return [outcomes.table.positive] if len(outcomes.table.classes) == 2 else present


def _flagged(outcomes: Outcomes, code: int) -> tuple[Values, Values]:
    """As the threshold falls from above all rows past each probability: the weight of the cases and of the others."""
    scores = outcomes.probabilities[:, code]
    order = np.argsort(-scores)
    is_case, weights = outcomes.truth[order] == code, outcomes.weights[order]
    is_last_of_tie = np.append(np.diff(scores[order]) != 0, True)
    cases, others = np.cumsum(weights * is_case)[is_last_of_tie], np.cumsum(weights * ~is_case)[is_last_of_tie]
    return np.append(0.0, cases), np.append(0.0, others)


def _roc(outcomes: Outcomes, code: int) -> tuple[Values, Values]:
    cases, others = _flagged(outcomes, code)
    return others / others[-1], cases / cases[-1]


def _precision_recall(outcomes: Outcomes, code: int) -> tuple[Values, Values]:
    cases, others = _flagged(outcomes, code)
    return cases / cases[-1], 1 - ratio(others, cases + others)


def _calibration(outcomes: Outcomes, code: int) -> tuple[Values, Values]:
    """The mean probability and the class's true share, in bins of about equally many rows."""
    scores, weights = outcomes.probabilities[:, code], outcomes.weights
    edges = np.quantile(scores, np.arange(1, _CALIBRATION_BINS) / _CALIBRATION_BINS)
    bins = np.searchsorted(edges, scores)
    sizes = np.bincount(bins, weights)
    predicted, actual = np.bincount(bins, weights * scores), np.bincount(bins, weights * (outcomes.truth == code))
    return ratio(predicted, sizes)[sizes > 0], ratio(actual, sizes)[sizes > 0]


def _thinned(x: Values, y: Values) -> list[list[float]]:
    """Points at equal distances along the curve."""
    if len(x) > _MOST_POINTS:
        travelled = np.append(0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y))))
        kept = np.unique(np.searchsorted(travelled, np.linspace(0, travelled[-1], _MOST_POINTS)))
        x, y = x[kept], y[kept]
    return [x.round(4).tolist(), y.round(4).tolist()]
