"""Which parameters matter, from an additive model of the trials' ranks.

Each parameter has a curve, or a level for each choice. Its importance is how much worse the model predicts a trial
that is left out, once it must do without that parameter. So noise earns nothing, and neither does a parameter that
the sampler only happened to move along with another. A conditional parameter's terms are centred on the trials that
have it, and 0 elsewhere: it gets no credit for the choice that switches it on.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from paratope.records import Params

Matrix = NDArray[np.float64]

_FEWEST_TRIALS = 20
_TRIALS_A_PARAMETER = 4
_TRIALS_A_KNOT = 15
_FEWEST_KNOTS, _MOST_KNOTS = 3, 8
_RIDGE = 1.0
_LEAST_EXPLAINED = 0.15


def importances(names: Sequence[str], points: Sequence[Params], scores: Sequence[float]) -> dict[str, float]:
    """For each parameter, the share of the ranks' variance that it alone explains.

    Empty if the trials are too few, or the model cannot predict them.
    """
    ranks = rankdata(scores)
    if len(points) < max(_FEWEST_TRIALS, _TRIALS_A_PARAMETER * len(names)) or not np.ptp(ranks):
        return {}
    ranks = (ranks - ranks.mean()) / ranks.std()
    terms = {name: _terms(name, points) for name in names}
    error = _left_out_error(list(terms.values()), ranks)
    if 1 - error < _LEAST_EXPLAINED:
        return {}
    without = {name: _left_out_error([terms[other] for other in names if other != name], ranks) for name in names}
    return {name: max(0.0, min(1.0, without[name]) - error) for name in names}


def _terms(name: str, points: Sequence[Params]) -> Matrix:
    """A row for each trial."""
    active = [position for position, point in enumerate(points) if name in point]
    if not active:
        return np.zeros((len(points), 0))
    basis = _basis([points[position][name] for position in active])
    terms = np.zeros((len(points), basis.shape[1]))
    terms[active] = basis - basis.mean(axis=0)
    return terms


def _basis(values: list[Any]) -> Matrix:
    """Numbers get a broken line along their ranks, so that its knots lie where the trials do. Others get indicators."""
    is_number = np.array([type(value) in (int, float) for value in values])
    words = np.array([repr(value) for value in values])
    indicators = words[:, None] == np.unique(words[~is_number])
    knots = min(max(is_number.sum() // _TRIALS_A_KNOT, _FEWEST_KNOTS), _MOST_KNOTS)
    hats = np.zeros((len(values), knots))
    if is_number.any():
        ranks = rankdata([value for value, wanted in zip(values, is_number, strict=True) if wanted])
        places = (ranks - ranks.min()) / (np.ptp(ranks) or 1) * (knots - 1)
        hats[is_number] = (1 - np.abs(places[:, None] - np.arange(knots))).clip(min=0)
    return np.hstack([hats, indicators])


def _left_out_error(terms: list[Matrix], ranks: Matrix) -> float:
    """Ridge regression's mean squared error when each trial is left out in turn, which has a closed form."""
    design = np.hstack([np.ones((len(ranks), 1)), *terms])
    solver = np.linalg.solve(design.T @ design + _RIDGE * np.eye(design.shape[1]), design.T)
    leverages = np.einsum("ij,ji->i", design, solver)
    residuals = ranks - design @ (solver @ ranks)
    return float(np.mean((residuals / (1 - leverages)) ** 2))
