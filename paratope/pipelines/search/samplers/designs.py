"""Samplers whose points are laid out in advance."""

import random
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from paratope.pipelines.search.ranking import best_first
from paratope.pipelines.search.samplers.base import Sampler
from paratope.pipelines.spec import designs
from paratope.records import Params, Trial


class Random(Sampler):
    learns = False

    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        return self.space.at(self._shares(self.position(number)))

    def _shares(self, position: int) -> Sequence[float]:
        draw = random.Random(self.settings.seed << 32 | position).random
        return [draw() for _ in self.space.searched]


class QuasiRandom(Random):
    """A scrambled Sobol sequence, which covers the space more evenly than chance."""

    @cached_property
    def _sobol(self) -> Any:
        from scipy.stats.qmc import Sobol

        return Sobol(max(1, len(self.space.searched)), rng=self.settings.seed)

    def _shares(self, position: int) -> Sequence[float]:
        if skipped := position - self._sobol.num_generated:
            self._sobol.fast_forward(skipped)
        with warnings.catch_warnings(action="ignore"):  # SciPy would like them drawn in powers of two
            return list(self._sobol.random(1)[0].tolist())


class Grid(Sampler):
    learns = False

    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        return self._points[self.position(number) % len(self._points)]  # a revised grid can be the smaller

    @cached_property
    def _points(self) -> list[Params]:
        return designs.grid(self.algorithm, self.settings)


class OneAtATime(Sampler):
    """The thesis's protocol: sweep each parameter in turn, with the others at a base point.

    With `carry`, the base is the best point before the sweep.
    """

    learns = False

    def horizon(self, number: int) -> int:
        return self._sweep_start(number) if self.settings.carry else 0

    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        name, value = self._step(number)
        complete = [trial for trial in self.inside(history[: self.horizon(number)]) if trial.state == "complete"]
        base = best_first(complete)[0].params if complete else designs.sweep_base(self.algorithm, self.settings)
        return self.space.with_values(self.algorithm.base | base | {name: value})

    def swept(self, number: int) -> str | None:
        """The parameter that this trial varies."""
        return None if number in self._given else self._step(number)[0]

    def _step(self, number: int) -> tuple[str, Any]:
        return self._steps[self.position(number) % len(self._steps)]

    def _sweep_start(self, number: int) -> int:
        first = self._first_positions[self._step(number)[0]]
        return number - (self.position(number) % len(self._steps) - first)

    @cached_property
    def _steps(self) -> list[tuple[str, Any]]:
        return designs.sweeps(self.algorithm, self.settings)

    @cached_property
    def _first_positions(self) -> dict[str, int]:
        return {name: position for position, (name, _) in reversed(list(enumerate(self._steps)))}
