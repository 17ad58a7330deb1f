"""Choosing parents. Fitness is scaled by rank: an individual's expected parenthood is proportional to 1/√rank."""

from typing import NamedTuple, get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.evolution.settings import Selection, Settings
from paratope.algorithms.shared.compiled import OutVector, Vector, kernel
from paratope.algorithms.shared.streams import Stream, random_below, random_share, shuffle

_METHODS = get_args(Selection)
_ROULETTE, _STOCHASTIC_UNIFORM, _REMAINDER, _UNIFORM, _TOURNAMENT = range(len(_METHODS))


class Selector(NamedTuple):
    """Chooses the parents of each generation: two for each crossover child, and one for each mutant."""

    method: int
    tournament_size: int
    certain: Vector[np.int64]
    """The ranks that are parents for sure."""
    wheel: Vector[np.float64]
    n_pairs: int
    n_parents: int

    @classmethod
    def of(cls, settings: Settings) -> "Selector":
        children = settings.population_size - settings.elite_count
        n_pairs = int(settings.crossover_fraction * children + 0.5)
        method = _METHODS.index(settings.selection)

        expected = np.arange(1, settings.population_size + 1) ** -0.5
        expected *= (children + n_pairs) / expected.sum()
        wholes = expected.astype(np.int64) * (method == _REMAINDER)
        certain = np.repeat(np.arange(len(wholes)), wholes)
        return cls(method, settings.tournament_size, certain, np.cumsum(expected - wholes), n_pairs, children + n_pairs)

    def choose(self, order: NDArray[np.int64], stream: Stream) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Pairs, each with its better parent first, and single parents, from `order`, which lists the best first."""
        parents = np.empty(self.n_parents, np.int64)
        choose_parents(
            order, self.method, self.tournament_size, self.certain, self.wheel, self.n_pairs, parents, stream
        )
        return parents[: 2 * self.n_pairs].reshape(self.n_pairs, 2), parents[2 * self.n_pairs :]


@kernel()
def choose_parents(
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
