"""The points of the samplers that have an end: a grid, and a sweep of each parameter in turn."""

import itertools
import math
import random
from typing import Any

from paratope.errors import InputError
from paratope.pipelines.spec.algorithm import Algorithm
from paratope.pipelines.spec.space import Range, configuration_key
from paratope.pipelines.spec.study_file import SearchSection
from paratope.records import Params

MOST_POINTS = 200_000


def design(algorithm: Algorithm, search: SearchSection) -> list[Params] | None:
    """The points that come beside the given ones. None if the sampler has no end."""
    if search.sampler == "grid":
        return grid(algorithm, search)
    if search.sampler == "one_at_a_time":
        base = algorithm.base | sweep_base(algorithm, search)
        return [algorithm.space.with_values(base | {name: value}) for name, value in sweeps(algorithm, search)]
    return None


def queued(algorithm: Algorithm, search: SearchSection) -> list[Params]:
    return [algorithm.queued(values) for values in search.queue.get(algorithm.name, [])]


def grid(algorithm: Algorithm, search: SearchSection) -> list[Params]:
    """Every combination, from the one nearest the defaults; shuffled, so that a grid cut short is a fair sample."""
    space = algorithm.space
    _check_grid_size(algorithm, search.levels)
    levels = {name: _nearest_first(algorithm, name, search.levels) for name in space.searched}
    by_fit: dict[str, dict[str, Params]] = {}  # points that can share their fits stay together
    for values in itertools.product(*levels.values()):
        point = space.with_values(dict(zip(levels, values, strict=True)))
        by_fit.setdefault(algorithm.fit_key(point), {})[configuration_key(point)] = point
    nearest, *others = by_fit.values()
    random.Random(search.seed).shuffle(others)
    head, *rest = (point for points in (nearest, *others) for point in points.values())
    in_queue = set(map(configuration_key, queued(algorithm, search)))
    return [head, *(point for point in rest if configuration_key(point) not in in_queue)]


def sweeps(algorithm: Algorithm, search: SearchSection) -> list[tuple[str, Any]]:
    """For each trial, the parameter that it varies and the value that it tries."""
    steps = []
    for name in algorithm.space.searched:
        dimension = algorithm.space.dimensions[name]
        if isinstance(dimension, Range) and dimension.step and dimension.size > MOST_POINTS:
            raise InputError(f"{name} has {dimension.size:,} steps, and a sweep may have {MOST_POINTS:,}.")
        steps += [(name, level) for level in dimension.levels(search.levels)]
    return steps


def sweep_base(algorithm: Algorithm, search: SearchSection) -> Params:
    """The last queued point, or else the defaults."""
    return [algorithm.queued({}), *queued(algorithm, search)][-1]


def _check_grid_size(algorithm: Algorithm, levels: int) -> None:
    dimensions = [algorithm.space.dimensions[name] for name in algorithm.space.searched]
    count = math.prod(int(min(d.size, levels) if isinstance(d, Range) and not d.step else d.size) for d in dimensions)
    if count > MOST_POINTS:
        raise InputError(
            f"A grid over {', '.join(algorithm.space.searched)} has {count:,} points, and the limit is "
            f"{MOST_POINTS:,}. Fix some parameters, or use the qmc sampler."
        )


def _nearest_first(algorithm: Algorithm, name: str, levels: int) -> list[Any]:
    dimension, default = algorithm.space.dimensions[name], algorithm.base[name]
    is_ordered = isinstance(dimension, Range) and isinstance(default, int | float)
    return sorted(dimension.levels(levels), key=lambda value: abs(value - default) if is_ordered else value != default)
