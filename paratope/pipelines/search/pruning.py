"""Stopping a trial after some of its folds. A rule sees only trials before the horizon, so it always decides alike.

Optuna's pruners read whatever has finished, in whatever order; these two follow their definitions without that.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from paratope.records import Trial

Rule = Callable[[list[float]], str | None]
"""From a trial's losses in its first folds to the reason for stopping it, if there is one."""

_FEWEST_RIVALS, _MOST_RIVALS = 5, 100
_WILCOXON_P = 0.15


def checkpoints(folds: int) -> list[int]:
    """The numbers of folds after which a trial is judged, and last, all of them."""
    return sorted({math.ceil(folds * tenths / 10) for tenths in (2, 3, 4, 5, 7, 10)})


class Pruner:
    def __init__(self, method: str) -> None:
        self._method = method
        self._seen = 0
        self._latest: list[list[float]] = []
        self._best: Trial | None = None

    def rule(self, history: Sequence[Trial], horizon: int) -> Rule | None:
        """Called with a horizon that never falls."""
        rivals = [t for t in history[self._seen : horizon] if t.state == "complete" and t.duplicate_of is None]
        self._seen = horizon
        self._latest = [*self._latest, *(trial.fold_losses for trial in rivals)][-_MOST_RIVALS:]
        self._best = min([*filter(None, [self._best]), *rivals], key=lambda trial: trial.losses, default=None)
        if self._best is None or len(self._latest) < _FEWEST_RIVALS:
            return None
        return _below_median(self._latest) if self._method == "median" else _beaten_by(self._best)


def _below_median(rivals: list[list[float]]) -> Rule:
    medians = np.median(np.cumsum(rivals, axis=1), axis=0)

    def rule(losses: list[float]) -> str | None:
        is_worse = sum(losses) > medians[len(losses) - 1] + 1e-9
        return f"after {len(losses)} folds it was below the median of complete trials" if is_worse else None

    return rule


def _beaten_by(best: Trial) -> Rule:
    from scipy.stats import wilcoxon

    def rule(losses: list[float]) -> str | None:
        differences = np.subtract(losses, best.fold_losses[: len(losses)])
        if differences.sum() <= 1e-9:
            return None
        p = wilcoxon(differences, alternative="greater", zero_method="zsplit", method="asymptotic").pvalue
        return (
            f"after {len(losses)} folds it was worse than trial {best.number} (p = {p:.2f})"
            if p < _WILCOXON_P
            else None
        )

    return rule
