"""Choosing parents. Fitness is scaled by rank: an individual's expected parenthood is proportional to 1/√rank."""

from typing import get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.evolution.settings import Selection, Settings
from paratope.algorithms.shared.compiled import OutVector, Vector, kernel
from paratope.algorithms.shared.streams import Stream, random_below, random_share, shuffle

_METHODS = get_args(Selection)
_ROULETTE, _STOCHASTIC_UNIFORM, _REMAINDER, _UNIFORM, _TOURNAMENT = range(len(_METHODS))


class Selector:
    """Chooses the parents of each generation: two for each crossover child, and one for each mutant."""

    def __init__(self, settings: Settings) -> None:
        children = settings.population_size - settings.elite_count
        self.n_pairs = int(settings.crossover_fraction * children + 0.5)
        self._parents = np.empty(children + self.n_pairs, np.int64)
        self._chosen = self._parents[: 2 * self.n_pairs].reshape(-1, 2), self._parents[2 * self.n_pairs :]
        self._method, self._tournament_size = _METHODS.index(settings.selection), settings.tournament_size

        expected = np.arange(1, settings.population_size + 1) ** -0.5
        expected *= len(self._parents) / expected.sum()
        wholes = expected.astype(np.int64) * (self._method == _REMAINDER)
        self._certain = np.repeat(np.arange(len(wholes)), wholes)
        self._wheel = np.cumsum(expected - wholes)

    def choose(self, order: NDArray[np.int64], stream: Stream) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Pairs, each with its better parent first, and single parents, from `order`, which lists the best first.

        They are valid until the next call.
        """
        _choose(
            order, self._method, self._tournament_size, self._certain, self._wheel, self.n_pairs, self._parents, stream
        )
        return self._chosen


@kernel()
def _choose(
    order: Vector[np.int64],
    method: int,
    tournament_size: int,
    certain: Vector[np.int64],
    wheel: Vector[np.float64],
    n_pairs: int,
    parents: OutVector[np.int64],
    stream: Stream,
) -> None:
    offset = random_share(stream)
    for i in range(len(parents)):
        if i < len(certain):
            rank = certain[i]
        elif method == _STOCHASTIC_UNIFORM:
            rank = _slot(wheel, i + offset)
        elif method in (_ROULETTE, _REMAINDER):
            rank = _slot(wheel, random_share(stream) * wheel[-1])
        else:
            rank = len(order)
            for _ in range(tournament_size if method == _TOURNAMENT else 1):
                rank = min(rank, random_below(stream, len(order)))
        parents[i] = rank
    if method in (_STOCHASTIC_UNIFORM, _REMAINDER):
        shuffle(stream, parents)
    for i in range(0, 2 * n_pairs, 2):
        parents[i], parents[i + 1] = min(parents[i], parents[i + 1]), max(parents[i], parents[i + 1])
    for i in range(len(parents)):
        parents[i] = order[parents[i]]


@njit
def _slot(wheel: NDArray[np.float64], pointer: float) -> int:
    """The first slot that ends past the pointer, by a bisection without branches to mispredict."""
    first, count = 0, len(wheel)
    while count > 1:
        half = count // 2
        first += half * (wheel[first + half - 1] <= pointer)
        count -= half
    return first
