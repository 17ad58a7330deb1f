"""Samplers that learn from results. Optuna lives here, in memory only, and is rebuilt from the stored trials."""

import heapq
import math
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from paratope.pipelines.search.samplers.base import Sampler, windowed_horizon
from paratope.pipelines.spec.space import Choice, Dimension, Space
from paratope.pipelines.tasks.splits import derived_seed
from paratope.records import Params, Trial

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)
warnings.filterwarnings("ignore", "`gamma` has been deprecated", FutureWarning)  # it lasts until Optuna 6


def distribution(dimension: Dimension) -> BaseDistribution:
    """Choices go to Optuna as their positions: it confuses 1 with True, and takes no lists."""
    if isinstance(dimension, Choice):
        return CategoricalDistribution(range(len(dimension.choices)))
    if dimension.is_integer:
        return IntDistribution(int(dimension.low), int(dimension.at(1)), dimension.log, int(dimension.step or 1))
    return FloatDistribution(dimension.low, dimension.at(1), dimension.log, dimension.step)


def encoded(space: Space, params: Params) -> Params:
    """The searched parameters as Optuna has them. A default or a queued value can lie outside the space."""
    inside = (
        (name, space.dimensions[name]) for name in space.searched if params.get(name, ...) in space.dimensions[name]
    )
    return {name: d.position(params[name]) if isinstance(d, Choice) else params[name] for name, d in inside}


class Adaptive(Sampler):
    def horizon(self, number: int) -> int:
        return windowed_horizon(number, self.search.window)

    @cached_property
    def _distributions(self) -> dict[str, BaseDistribution]:
        return {name: distribution(self.space.dimensions[name]) for name in self.space.searched}

    def _new_study(self, sampler: optuna.samplers.BaseSampler | None = None) -> optuna.Study:
        return optuna.create_study(directions=["minimize"] * self.objectives, sampler=sampler)

    def _suggested(self, trial: optuna.Trial) -> Params:
        def suggest(name: str, dimension: Dimension) -> Any:
            d: Any = self._distributions[name]
            if isinstance(dimension, Choice):
                return dimension.choices[trial.suggest_categorical(name, d.choices)]
            suggest_number = trial.suggest_int if dimension.is_integer else trial.suggest_float
            return dimension.tidy(suggest_number(name, d.low, d.high, step=d.step, log=d.log))

        return self.space.point(suggest)


class TPE(Adaptive):
    """Its cost grows with the trials that it sees, so in a long study it sees the best and the latest only."""

    best_kept, latest_kept, refresh_every = 60, 225, 100
    _study: optuna.Study
    _anchor, _seen = -1, 0
    _best: Sequence[Trial] = ()

    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        if number < len(self.first):
            return self.first[number]
        self._catch_up(history, horizon := self.horizon(number))
        # The good ones are a tenth of all trials, seen or not. The more they are, the finer Optuna's steps.
        good = min(math.ceil(0.1 * horizon), self.best_kept)
        # A new sampler each time: one that kept its random state would propose other points after a resume.
        self._study.sampler = optuna.samplers.TPESampler(
            seed=derived_seed(self.search.seed, number),
            gamma=(lambda _: good) if self.objectives == 1 else None,
            multivariate=True,
            group=any(dimension.when for dimension in self.space.dimensions.values()),
            constant_liar=False,
        )
        trial = self._study.ask()
        params = self._suggested(trial)
        self._study.tell(trial, state=TrialState.FAIL)  # TPE ignores it; it comes back with its result
        return params

    def _catch_up(self, history: Sequence[Trial], horizon: int) -> None:
        anchor = max(0, horizon - horizon % self.refresh_every - self.latest_kept)
        if anchor != self._anchor:
            self._best = self._best_of([*self._best, *history[max(0, self._anchor) : anchor]])
            self._study, self._anchor, self._seen = self._new_study(), anchor, anchor
            self._show(self._best)
        self._show(history[self._seen : horizon])
        self._seen = horizon

    def _show(self, trials: Sequence[Trial]) -> None:
        """Not those outside the space: one without a parameter would stop TPE from modelling it with the others."""
        for trial in trials:
            params = encoded(self.space, trial.params)
            if len(params) == len(trial.params.keys() & self._distributions.keys()):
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
        is_complete, folds = trial.state == "complete", len(trial.fold_losses)
        return optuna.trial.create_trial(
            state=TrialState.COMPLETE if is_complete else TrialState.PRUNED,
            values=trial.losses if is_complete else None,
            intermediate_values={folds: sum(trial.fold_losses) / folds} if folds and not is_complete else None,
            params=params,
            distributions={name: self._distributions[name] for name in params},
        )


class Evolving(Adaptive):
    """These keep a population in their Optuna study. A resume rebuilds it by asking and telling in the same order."""

    replays = True
    _told = 0

    @abstractmethod
    def _sampler(self) -> optuna.samplers.BaseSampler: ...

    @cached_property
    def _study(self) -> optuna.Study:
        return self._new_study(self._sampler())

    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        for trial in history[self._told : self.horizon(number)]:
            # The worst value rather than a failure, so that every member of a generation counts.
            self._study.tell(trial.number, trial.losses if trial.state == "complete" else [1e30] * self.objectives)
        self._told = self.horizon(number)
        is_given = number < len(self.first)
        if is_given:
            self._study.enqueue_trial(encoded(self.space, self.first[number]))
        params = self._suggested(self._study.ask())
        return self.first[number] if is_given else params


class CMAES(Evolving):
    def _sampler(self) -> optuna.samplers.BaseSampler:
        return optuna.samplers.CmaEsSampler(seed=self.search.seed, warn_independent_sampling=False)


class NSGA2(Evolving):
    def _sampler(self) -> optuna.samplers.BaseSampler:
        return optuna.samplers.NSGAIISampler(population_size=20, seed=self.search.seed)
