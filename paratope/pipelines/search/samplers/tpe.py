"""Optuna's tree-structured Parzen estimator."""

import heapq
import math
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from paratope.pipelines.search.ranking import partial_losses, tie_limit, tied_losses
from paratope.pipelines.search.samplers.base import Sampler, windowed_horizon
from paratope.pipelines.search.samplers.distributions import distributions, encoded, quietly, suggested
from paratope.pipelines.tasks.splits import derived_seed
from paratope.records import Params, Trial


class TPE(Sampler):
    """Its cost grows with the trials that it sees, so in a long study it sees the best and the latest only."""

    best_kept, latest_kept, refresh_every = 60, 225, 100
    _study: optuna.Study
    _anchor, _seen, _limit = -1, 0, math.inf
    _best: Sequence[Trial] = ()

    def horizon(self, number: int) -> int:
        return windowed_horizon(number, self.settings.window)

    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        horizon = self.horizon(number)
        # The good ones are a tenth of all trials, seen or not. The more they are, the finer Optuna's steps.
        good = min(math.ceil(0.1 * horizon), self.best_kept)
        with quietly():
            self._catch_up(history, horizon)
            # A new sampler each time: one that kept its random state would propose other points after a resume.
            self._study.sampler = optuna.samplers.TPESampler(
                seed=derived_seed(self.settings.seed, number),
                gamma=(lambda _: good) if self.objectives == 1 else None,
                multivariate=True,
                group=any(dimension.when for dimension in self.space.dimensions.values()),
                constant_liar=False,
            )
            trial = self._study.ask()
            params = suggested(self.space, self._distributions, trial)
            self._study.tell(trial, state=TrialState.FAIL)  # TPE ignores it; it comes back with its result
        return params

    @cached_property
    def _distributions(self) -> dict[str, BaseDistribution]:
        return distributions(self.space)

    def _catch_up(self, history: Sequence[Trial], horizon: int) -> None:
        anchor = max(0, horizon - horizon % self.refresh_every - self.latest_kept)
        if anchor != self._anchor:
            self._best = self._best_of([*self._best, *self.inside(history[max(0, self._anchor) : anchor])])
        shown = [*self._best, *self.inside(history[anchor:horizon])]
        limit = tie_limit(shown)
        if (anchor, limit) != (self._anchor, self._limit):
            self._study = optuna.create_study(directions=["minimize"] * self.objectives)
            self._anchor, self._limit, self._seen = anchor, limit, 0
        for trial in shown[self._seen :]:
            self._show(trial)
        self._seen = len(shown)

    def _show(self, trial: Trial) -> None:
        """Not one with a value out of range: without it, TPE would stop modelling that parameter with the others."""
        point = self.point_of(trial)
        params = encoded(self.space, point)
        if len(params) == len(point.keys() & self._distributions.keys()):
            self._study.add_trial(self._frozen(trial, params))

    def _best_of(self, trials: list[Trial]) -> list[Trial]:
        """The best by each objective, in order of number."""
        complete = [trial for trial in trials if trial.state == "complete" and trial.duplicate_of is None]
        best: dict[int, Trial] = {}
        for objective in range(self.objectives):
            ranked = ((trial.losses[objective], trial.number, trial) for trial in complete)
            best |= {number: trial for _, number, trial in heapq.nsmallest(self.best_kept, ranked)}
        return [best[number] for number in sorted(best)]

    def _frozen(self, trial: Trial, params: Params) -> FrozenTrial:
        """Failures go in as pruned, which ranks them last, so that the search moves away from them."""
        is_complete, steps = trial.state == "complete", partial_losses(trial)
        return optuna.trial.create_trial(
            state=TrialState.COMPLETE if is_complete else TrialState.PRUNED,
            values=tied_losses(trial, self._limit) if is_complete else None,
            intermediate_values={len(steps): fmean(steps)} if steps and not is_complete else None,
            params=params,
            distributions={name: self._distributions[name] for name in params},
        )
