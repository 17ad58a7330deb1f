"""Samplers that breed a whole generation from the results of the one before.

A generation's trials run at once, and none starts before the last generation has ended: results that came later would
be wasted. From trial 1,000 on, each doubling of the study starts anew from the best trials with a population of a tenth
of its length, so that a long one can fill a cluster.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import optuna
from cmaes import CMA

from paratope.pipelines.search.ranking import best_first
from paratope.pipelines.search.samplers.base import Sampler
from paratope.pipelines.search.samplers.distributions import distributions, encoded, quietly, suggested
from paratope.pipelines.tasks.splits import derived_seed
from paratope.records import Params, Trial
from paratope.tracking.pareto import pareto_front

_FIRST_RESTART = 1000


class Generational(Sampler):
    replays = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._start = self.search.revisions[-1].start
        self._points: list[Params] = []
        self._numbers: list[int] = []
        """The trials that have taken the generation's points so far."""
        self._restart_at = 0

    def horizon(self, number: int) -> int:
        if number < self._start:
            return 0
        return self._numbers[0] if len(self._numbers) < len(self._points) else number

    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        if number < self._start:  # the space has changed since
            return self.algorithm.queued({})
        if len(self._numbers) == len(self._points):
            self._breed(number, history)
        self._numbers.append(number)
        return self._points[len(self._numbers) - 1]

    def _breed(self, number: int, history: Sequence[Trial]) -> None:
        if number >= self._restart_at or not self._tell([history[n] for n in self._numbers]):
            for_cluster = number // 10 if number >= _FIRST_RESTART else 0
            least = for_cluster if self.settings.window is None else self.settings.window + 1
            complete = [trial for trial in self.inside(history[:number]) if trial.state == "complete"]
            self._restart(best_first(complete), least, derived_seed(self.settings.seed, number))
            self._restart_at = max(_FIRST_RESTART, 2 * number)
        self._points, self._numbers = self._ask(), []

    @abstractmethod
    def _restart(self, ranked: list[Trial], least_population: int, seed: int) -> None:
        """Begin a population from the trials so far, which come best first."""

    @abstractmethod
    def _ask(self) -> list[Params]:
        """The next generation."""

    @abstractmethod
    def _tell(self, generation: list[Trial]) -> bool:
        """Learn its results, and say whether the population can go on."""


class CMAES(Generational):
    """In the unit cube, where a choice is a stretch of its parameter's axis."""

    def _restart(self, ranked: list[Trial], least_population: int, seed: int) -> None:
        mean = np.full(max(2, len(self.space.searched)), 0.5)
        best = self.point_of(ranked[0]) if ranked else {}
        for axis, name in enumerate(self.space.searched):
            if name in best and best[name] in self.space.dimensions[name]:
                mean[axis] = np.clip(self.space.dimensions[name].share(best[name]), 0.05, 0.95)
        population = max(4 + int(3 * math.log(len(mean))), least_population)
        bounds = np.tile([0.0, 1.0], (len(mean), 1))
        self._strategy = CMA(mean, sigma=0.2, bounds=bounds, seed=seed, population_size=population)

    def _ask(self) -> list[Params]:
        self._shares = [self._strategy.ask() for _ in range(self._strategy.population_size)]
        return [self.space.at(shares.tolist()) for shares in self._shares]

    def _tell(self, generation: list[Trial]) -> bool:
        places = {trial.number: place for place, trial in enumerate(best_first(generation))}
        self._strategy.tell([(x, places[trial.number]) for x, trial in zip(self._shares, generation, strict=True)])
        return any(point != self._points[0] for point in self._points)


class NSGA2(Generational):
    """Optuna's."""

    def _restart(self, ranked: list[Trial], least_population: int, seed: int) -> None:
        self._population, self._distributions = max(20, least_population), distributions(self.space)
        front = {trial.number: trial for trial in (*pareto_front(ranked), *ranked)}
        founders = list(front.values())[: self._population // 2]
        with quietly():
            sampler = optuna.samplers.NSGAIISampler(population_size=self._population, seed=seed)
            self._study = optuna.create_study(directions=["minimize"] * self.objectives, sampler=sampler)
            for founder in founders:
                self._study.enqueue_trial(encoded(self.space, self.point_of(founder)))
        self._draw(len(founders))
        self._tell(founders)
        self._vacancies = self._population - len(founders)

    def _ask(self) -> list[Params]:
        count, self._vacancies = self._vacancies, self._population
        return self._draw(count)

    def _draw(self, count: int) -> list[Params]:
        with quietly():
            self._asked = [self._study.ask() for _ in range(count)]
            return [suggested(self.space, self._distributions, trial) for trial in self._asked]

    def _tell(self, generation: list[Trial]) -> bool:
        with quietly():
            for asked, trial in zip(self._asked, generation, strict=True):
                # The worst value rather than a failure, so that every member of a generation counts.
                self._study.tell(asked, trial.losses or [1e30] * self.objectives)
        return True
