"""Samplers whose points are laid out in advance."""

import itertools
import random
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from paratope.errors import InputError
from paratope.pipelines.search.samplers.base import Sampler
from paratope.pipelines.spec.space import Range, configuration_key
from paratope.records import Params, Trial

MOST_GRID_POINTS = 200_000


class Random(Sampler):
    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        if number < len(self.first):
            return self.first[number]
        shares = dict(zip(self.space.searched, self._shares(number - len(self.first)), strict=False))
        return self.space.point(lambda name, dimension: dimension.at(shares[name]))

    def _shares(self, position: int) -> Sequence[float]:
        draw = random.Random(self.search.seed << 32 | position).random
        return [draw() for _ in self.space.searched]


class QuasiRandom(Random):
    """A scrambled Sobol sequence, which covers the space more evenly than chance."""

    @cached_property
    def _sobol(self) -> Any:
        from scipy.stats.qmc import Sobol

        return Sobol(max(1, len(self.space.searched)), rng=self.search.seed)

    def _shares(self, position: int) -> Sequence[float]:
        if skipped := position - self._sobol.num_generated:
            self._sobol.fast_forward(skipped)
        with warnings.catch_warnings(action="ignore"):  # SciPy would like them drawn in powers of two
            return list(self._sobol.random(1)[0].tolist())


class Grid(Sampler):
    """Every combination, from the one nearest the defaults; shuffled, so that a grid cut short is a fair sample."""

    @property
    def size(self) -> int:
        return len(self._points)

    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        return self._points[number]

    @cached_property
    def _points(self) -> list[Params]:
        levels = {name: self._levels(name) for name in self.space.searched}
        by_fit: dict[str, dict[str, Params]] = {}  # points that can share their fits stay together
        for values in itertools.product(*levels.values()):
            point = self.space.with_values(dict(zip(levels, values, strict=True)))
            by_fit.setdefault(self.algorithm.fit_key(point), {})[configuration_key(point)] = point
        nearest, *others = by_fit.values()
        random.Random(self.search.seed).shuffle(others)
        head, *rest = (point for points in (nearest, *others) for point in points.values())
        return list({configuration_key(point): point for point in (head, *self.first[1:], *rest)}.values())

    def _levels(self, name: str) -> list[Any]:
        if self._combinations > MOST_GRID_POINTS:
            raise InputError(
                f"A grid over {', '.join(self.space.searched)} has {self._combinations:,} points, and the limit is "
                f"{MOST_GRID_POINTS:,}. Fix some parameters, or use the qmc sampler."
            )
        dimension, default = self.space.dimensions[name], self.algorithm.base[name]
        is_ordered = isinstance(dimension, Range) and isinstance(default, int | float)
        return sorted(
            dimension.levels(self.search.levels), key=lambda v: abs(v - default) if is_ordered else v != default
        )

    @cached_property
    def _combinations(self) -> int:
        count = 1
        for name in self.space.searched:
            dimension = self.space.dimensions[name]
            is_thinned = isinstance(dimension, Range) and not dimension.step
            count *= int(min(dimension.size, self.search.levels) if is_thinned else dimension.size)
        return count


class OneAtATime(Sampler):
    """The thesis's protocol: sweep each parameter in turn, with the others at a base point.

    The base is the last queued point, or else the defaults. With `carry`, it is the best point so far.
    """

    @cached_property
    def _sweeps(self) -> list[tuple[int, str, Any]]:
        """For each trial after the opening ones: the number at which its sweep starts, the parameter and its value."""
        steps: list[tuple[int, str, Any]] = []
        for name in self.space.searched:
            dimension, start = self.space.dimensions[name], len(self.first) + len(steps)
            if isinstance(dimension, Range) and dimension.step and dimension.size > MOST_GRID_POINTS:
                raise InputError(f"{name} has {dimension.size:,} steps, and a sweep may have {MOST_GRID_POINTS:,}.")
            steps += [(start, name, level) for level in dimension.levels(self.search.levels)]
        return steps

    @property
    def size(self) -> int:
        return len(self.first) + len(self._sweeps)

    def swept(self, number: int) -> str | None:
        """The parameter that this trial varies."""
        return self._sweeps[number - len(self.first)][1] if number >= len(self.first) else None

    def horizon(self, number: int) -> int:
        return self._sweeps[number - len(self.first)][0] if self.search.carry and number >= len(self.first) else 0

    def propose(self, number: int, history: Sequence[Trial]) -> Params:
        if number < len(self.first):
            return self.first[number]
        _, name, value = self._sweeps[number - len(self.first)]
        complete = [trial for trial in history[: self.horizon(number)] if trial.state == "complete"]
        base = min(complete, key=lambda trial: trial.losses).params if complete else self.first[-1]
        return self.space.with_values(self.algorithm.base | base | {name: value})
