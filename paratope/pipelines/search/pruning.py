"""Stopping a trial before it has run all its folds. A rule sees only trials before the horizon, so it always decides
alike; Optuna's pruners read whatever has finished, in whatever order.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paratope.pipelines.search.samplers import windowed_horizon
from paratope.pipelines.spec.plan import Plan
from paratope.records import SearchRecord, Trial

_FEWEST_RIVALS, _MOST_RIVALS = 5, 100
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Lap:
    """How far a trial has come."""

    race: list[float]
    fold_losses: list[float]


Rule = Callable[[Lap], str | None]
"""Gives the reason for stopping a trial, if there is one."""


class Pruner(ABC):
    def __init__(self, folds: int, window: int | None, outside: Iterable[int] = (), has_sample: bool = False) -> None:
        """Trials that are `outside` the space cannot win, so they stop no other."""
        self._folds, self._window, self._outside, self._has_sample = folds, window, set(outside), has_sample
        self._seen = 0
        self._complete: list[Trial] = []
        """The latest."""
        self._leader: Trial | None = None

    def stops(self) -> list[int]:
        """The numbers of folds after which a trial is judged, and last, all of them."""
        return sorted({math.ceil(self._folds * tenths / 10) for tenths in (2, 3, 4, 5, 7, 10)})

    def horizon(self, number: int) -> int:
        return windowed_horizon(number, self._window)

    @abstractmethod
    def rule(self, history: Sequence[Trial], horizon: int) -> Rule | None:
        """Called with a horizon that never falls."""

    def _catch_up(self, history: Sequence[Trial], horizon: int, loss: Callable[[Trial], Any]) -> None:
        complete = [t for t in history[self._seen : horizon] if t.state == "complete" and t.duplicate_of is None]
        new = [trial for trial in complete if trial.number not in self._outside]
        self._seen = horizon
        self._complete = [*self._complete, *new][-_MOST_RIVALS:]
        self._leader = min([self._leader, *new] if self._leader else new, key=loss, default=None)


class Racing(Pruner):
    """A trial gets further folds only while it is ahead of the best complete one, on the same folds.

    At first it may lag a little, which gives an ensemble its variety. Later it must lead by a margin: a sampler that
    has converged proposes near copies of the leader, and those add nothing. On a large table, a trial must first be in
    the better half on a sample of the rows.
    """

    # In units of how far the other trials typically are from the leader.
    first_lag, margin = 2.0, 0.2

    def stops(self) -> list[int]:
        doublings = (math.ceil(self._folds * tenths / 10) for tenths in (1, 2, 4, 6))
        return sorted({*([0] if self._has_sample else []), *doublings, self._folds})

    def horizon(self, number: int) -> int:
        """Sooner than the sampler's at first, or a short study would have no rivals for most of its trials."""
        return max(super().horizon(number), (number + 1) // 2 if self._window is None else 0)

    def rule(self, history: Sequence[Trial], horizon: int) -> Rule | None:
        self._catch_up(history, horizon, lambda trial: np.nanmean(trial.race[-self._folds :]))
        latest = history[max(0, horizon - _MOST_RIVALS) : horizon]
        rivals = [trial for trial in latest if trial.race and trial.duplicate_of is None]
        leader, lag = self._leader, self.first_lag / (horizon + 1) - self.margin
        if leader is None or not rivals:
            return None
        return lambda lap: _behind(lap, leader, rivals, lag) if lap.fold_losses else _poor_on_sample(lap, rivals)


def _poor_on_sample(lap: Lap, rivals: list[Trial]) -> str | None:
    is_poor = lap.race[0] > np.median([trial.race[0] for trial in rivals]) + _ROUNDING
    return "on a sample of the rows it was in the worse half of the trials" if is_poor else None


def _behind(lap: Lap, leader: Trial, rivals: list[Trial], lag: float) -> str | None:
    folds, steps = len(lap.fold_losses), len(lap.race)
    rivals = [trial for trial in rivals if len(trial.race) >= steps]
    if all(sum(lap.fold_losses) < sum(trial.fold_losses[:folds]) - _ROUNDING for trial in (leader, *rivals)):
        return None  # it has the best objective so far, whatever it races by

    def behind_leader(race: list[float]) -> float:
        return sum(race[steps - folds : steps]) - sum(leader.race[steps - folds : steps])

    distances = [abs(behind_leader(trial.race)) for trial in rivals if trial is not leader]
    if behind_leader(lap.race) > lag * float(np.median(distances or [0])) + _ROUNDING:
        return f"after {folds} {'fold' if folds == 1 else 'folds'} it showed no gain on trial {leader.number}"
    return None


class Median(Pruner):
    def rule(self, history: Sequence[Trial], horizon: int) -> Rule | None:
        self._catch_up(history, horizon, lambda trial: trial.losses[0])
        if len(self._complete) < _FEWEST_RIVALS:
            return None
        medians = np.median(np.cumsum([trial.fold_losses for trial in self._complete], axis=1), axis=0)

        def rule(lap: Lap) -> str | None:
            folds = len(lap.fold_losses)
            is_worse = sum(lap.fold_losses) > medians[folds - 1] + _ROUNDING
            return f"after {folds} folds it was below the median of complete trials" if is_worse else None

        return rule


class Wilcoxon(Pruner):
    level = 0.15

    def rule(self, history: Sequence[Trial], horizon: int) -> Rule | None:
        from scipy.stats import wilcoxon

        self._catch_up(history, horizon, lambda trial: trial.losses[0])
        leader = self._leader
        if leader is None or len(self._complete) < _FEWEST_RIVALS:
            return None

        def rule(lap: Lap) -> str | None:
            folds = len(lap.fold_losses)
            differences = np.subtract(lap.fold_losses, leader.fold_losses[:folds])
            if not differences.sum() > _ROUNDING:
                return None
            p = wilcoxon(differences, alternative="greater", zero_method="zsplit", method="asymptotic").pvalue
            reason = f"after {folds} folds it was worse than trial {leader.number} (p = {p:.2f})"
            return reason if p < self.level else None

        return rule


def make_pruner(plan: Plan, search: SearchRecord, folds: int, has_sample: bool) -> Pruner | None:
    settings = plan.study.search
    if settings.pruner in ("median", "wilcoxon"):
        return (Median if settings.pruner == "median" else Wilcoxon)(folds, settings.window, search.outside)
    can_race = plan.task.has_probabilities and len(plan.record.objectives) == 1 and not settings.is_design
    return (
        Racing(folds, settings.window, search.outside, has_sample) if settings.pruner == "auto" and can_race else None
    )
