"""Which of two trials is the better, when the objective cannot always tell."""

import math
from collections.abc import Iterable
from statistics import fmean

from paratope.records import Trial

_BEYOND_PROPER = 10.0  # a Brier score is at most 2


def tie_limit(trials: Iterable[Trial]) -> float:
    """The worst first objective that cannot be told from the best one."""
    leader = min((trial for trial in trials if trial.losses), key=lambda trial: trial.losses[0], default=None)
    return leader.losses[0] + leader.noise if leader and leader.proper is not None else math.inf


def tied_losses(trial: Trial, limit: float) -> list[float]:
    """A complete trial's objectives, with the proper score in place of a first one that is within the limit."""
    if trial.proper is None:
        return trial.losses
    return [trial.proper if trial.losses[0] <= limit else _BEYOND_PROPER + trial.losses[0] - limit]


def partial_losses(trial: Trial) -> list[float]:
    """What a pruned trial was judged by, at each step that it ran."""
    return trial.race or trial.fold_losses


def best_first(trials: list[Trial]) -> list[Trial]:
    """Complete trials, then pruned ones by how far they came, then failed ones."""
    limit = tie_limit(trials)

    def rank(trial: Trial) -> list[float]:
        if trial.state == "complete":
            return [-math.inf, *tied_losses(trial, limit)]
        steps = partial_losses(trial)
        return [-len(steps), fmean(steps) if steps else 0]

    return sorted(trials, key=rank)
