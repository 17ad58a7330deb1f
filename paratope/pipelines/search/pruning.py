"""Stopping a trial before it has run all its folds. A rule sees only trials before the horizon, so it always decides
alike; Optuna's pruners read whatever has finished, in whatever order.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from paratope.pipelines.search.samplers import windowed_horizon
from paratope.pipelines.spec.plan import Plan
from paratope.records import Trial

_MOST_RIVALS = 100


@dataclass(frozen=True)
class Lap:
    """How far a trial has come."""

    race: list[float]
    fold_losses: list[float]


Rule = Callable[[Lap], str | None]
"""Gives the reason for stopping a trial, if there is one."""


class Pruner(ABC):
    def __init__(self, folds: int, window: int | None) -> None:
        self._folds, self._window = folds, window

    def stops(self) -> list[int]:
        """The numbers of folds after which a trial is judged, and last, all of them."""
        return sorted({math.ceil(self._folds * tenths / 10) for tenths in (2, 3, 4, 5, 7, 10)})

    def horizon(self, number: int) -> int:
        return windowed_horizon(number, self._window)

    @abstractmethod
    def rule(self, history: Sequence[Trial], horizon: int) -> Rule | None:
        """Called with a horizon that never falls."""


class Racing(Pruner):
    """Successive halving over folds: at each stop, a trial goes on if it is among the best of those that came so far.

    On a large table the first stop is a fit on a sample of the rows.
    """

    first_share, later_share = 0.2, 0.5

    def __init__(self, folds: int, window: int | None, has_sample: bool) -> None:
        super().__init__(folds, window)
        self._has_sample = has_sample

    def stops(self) -> list[int]:
        doublings = (math.ceil(self._folds * tenths / 10) for tenths in (1, 2, 4))
        return sorted({*([0] if self._has_sample else []), *doublings, min(2, self._folds), self._folds})

    def horizon(self, number: int) -> int:
        """Sooner than the sampler's at first, or a short study would have no rivals for most of its trials."""
        return max(super().horizon(number), (number + 1) // 2 if self._window is None else 0)

    def rule(self, history: Sequence[Trial], horizon: int) -> Rule | None:
        latest = history[max(0, horizon - _MOST_RIVALS) : horizon]
        rivals = [trial for trial in latest if trial.race and trial.duplicate_of is None]
        return (lambda lap: self._verdict(lap, rivals)) if rivals else None

    def _verdict(self, lap: Lap, rivals: list[Trial]) -> str | None:
        steps, folds = len(lap.race), len(lap.fold_losses)
        rivals = [trial for trial in rivals if len(trial.race) >= steps]
        if not rivals or (folds and all(sum(lap.fold_losses) < sum(t.fold_losses[:folds]) - 1e-9 for t in rivals)):
            return None
        counted = slice(steps - max(folds, 1), steps)  # the sample counts only while there is nothing else
        share = self.first_share if folds == self.stops()[0] else self.later_share
        limit = np.quantile([sum(trial.race[counted]) for trial in rivals], share)
        if not sum(lap.race[counted]) > limit + 1e-9:
            return None
        place = f"after {folds} of {self._folds} folds" if folds else "on a sample of the rows"
        return f"{place} it was not among the best {share:.0%} of the trials that came so far"


class _AgainstComplete(Pruner):
    fewest_rivals = 5

    def __init__(self, folds: int, window: int | None) -> None:
        super().__init__(folds, window)
        self._seen = 0
        self._latest: list[Trial] = []
        self._best: list[Trial] = []

    def rule(self, history: Sequence[Trial], horizon: int) -> Rule | None:
        rivals = [t for t in history[self._seen : horizon] if t.state == "complete" and t.duplicate_of is None]
        self._seen = horizon
        self._latest = [*self._latest, *rivals][-_MOST_RIVALS:]
        self._best = sorted([*self._best, *rivals], key=lambda trial: trial.losses)[:1]
        return self._rule() if len(self._latest) >= self.fewest_rivals else None

    @abstractmethod
    def _rule(self) -> Rule: ...


class Median(_AgainstComplete):
    def _rule(self) -> Rule:
        medians = np.median(np.cumsum([trial.fold_losses for trial in self._latest], axis=1), axis=0)

        def rule(lap: Lap) -> str | None:
            folds = len(lap.fold_losses)
            is_worse = sum(lap.fold_losses) > medians[folds - 1] + 1e-9
            return f"after {folds} folds it was below the median of complete trials" if is_worse else None

        return rule


class Wilcoxon(_AgainstComplete):
    level = 0.15

    def _rule(self) -> Rule:
        from scipy.stats import wilcoxon

        (best,) = self._best

        def rule(lap: Lap) -> str | None:
            folds = len(lap.fold_losses)
            differences = np.subtract(lap.fold_losses, best.fold_losses[:folds])
            if not differences.sum() > 1e-9:
                return None
            p = wilcoxon(differences, alternative="greater", zero_method="zsplit", method="asymptotic").pvalue
            return (
                f"after {folds} folds it was worse than trial {best.number} (p = {p:.2f})" if p < self.level else None
            )

        return rule


def make_pruner(plan: Plan, folds: int, has_sample: bool) -> Pruner | None:
    settings = plan.study.search
    if settings.pruner in ("median", "wilcoxon"):
        return (Median if settings.pruner == "median" else Wilcoxon)(folds, settings.window)
    can_race = plan.task.has_probabilities and len(plan.record.objectives) == 1 and not settings.is_design
    return Racing(folds, settings.window, has_sample) if settings.pruner == "auto" and can_race else None
