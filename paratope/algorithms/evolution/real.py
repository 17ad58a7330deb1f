"""Genomes of real genes in [0, 1], with the operators of MATLAB's `ga`, which the Genetic AIRS thesis used."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import ndtri

from paratope.algorithms.evolution.search import Pace
from paratope.algorithms.evolution.settings import Crossover, Mutation
from paratope.algorithms.shared.compiled import Matrix, OutMatrix, Single, Vector, kernel
from paratope.algorithms.shared.streams import Stream, fill_words, random_below, random_share

Genes = NDArray[np.float32]

_CROSSOVERS, _MUTATIONS = get_args(Crossover), get_args(Mutation)
_SCATTERED, _SINGLE_POINT, _TWO_POINT, _INTERMEDIATE, _ARITHMETIC, _HEURISTIC = range(len(_CROSSOVERS))
_GAUSSIAN, _UNIFORM, _ADAPTIVE_FEASIBLE = range(len(_MUTATIONS))
_HEURISTIC_RATIO = 1.2
# Each gene gets 16 random bits. Looking a normal deviate up is several times faster than computing one.
_UNIT = np.float32(2**-16)
_NORMAL_QUANTILES = ndtri((np.arange(4096) + 0.5) / 4096).astype(np.float32)


@dataclass(frozen=True)
class RealEncoding:
    """`length` float32 genes. Every operator keeps them in [0, 1]."""

    length: int
    crossover: Crossover = "scattered"
    mutation: Mutation = "gaussian"
    mutation_scale: float = 1.0
    """The first σ of `gaussian`, which shrinks linearly to 0."""
    mutation_rate: float = 0.01
    """The chance that `uniform` redraws a gene."""

    @property
    def genome_bytes(self) -> int:
        return 4 * self.length

    def sample(self, count: int, rng: np.random.Generator) -> Genes:
        return rng.random((count, self.length), np.float32)

    def cross(self, genomes: Genes, pairs: NDArray[np.int64], children: Genes, stream: Stream) -> None:
        _cross(genomes, pairs, _CROSSOVERS.index(self.crossover), children, stream)

    def mutate(self, genomes: Genes, parents: NDArray[np.int64], children: Genes, pace: Pace, stream: Stream) -> None:
        method = _MUTATIONS.index(self.mutation)
        strength = (self.mutation_scale * (1 - pace.progress), self.mutation_rate, pace.step)[method]
        _mutate(genomes, parents, method, strength, children, stream)


@kernel(fastmath=True)
def _cross(
    genomes: Matrix[np.float32], pairs: Matrix[np.int64], method: int, children: OutMatrix[np.float32], stream: Stream
) -> None:
    length = genomes.shape[1]
    words = np.empty(length // 4 + 1, np.uint64)
    noise = words.view(np.uint16)
    for c in range(len(children)):
        better, worse, child = genomes[pairs[c, 0]], genomes[pairs[c, 1]], children[c]
        if method == _SCATTERED:
            fill_words(stream, words)
            for j in range(length):
                heads, tails = better[j], worse[j]
                child[j] = heads if noise[j] & 1 else tails
        elif method == _INTERMEDIATE:
            fill_words(stream, words)
            for j in range(length):
                child[j] = _bounded(worse[j] + np.float32(noise[j]) * _UNIT * (better[j] - worse[j]))
        elif method in (_ARITHMETIC, _HEURISTIC):
            ratio = np.float32(random_share(stream) if method == _ARITHMETIC else _HEURISTIC_RATIO)
            for j in range(length):
                child[j] = _bounded(worse[j] + ratio * (better[j] - worse[j]))
        else:
            start, stop = cut_points(length, method == _TWO_POINT, stream)
            if random_below(stream, 2):
                better, worse = worse, better
            for j in range(length):
                inside, outside = better[j], worse[j]
                child[j] = inside if start <= j < stop else outside


@njit
def cut_points(length: int, two: bool, stream: Stream) -> tuple[int, int]:
    """The span of genes that a child takes from one parent: between two distinct cuts, or from one cut to the end."""
    first = 1 + random_below(stream, length - 1)
    if not two or length < 3:
        return first, length
    second = 1 + (first + random_below(stream, length - 2)) % (length - 1)
    return min(first, second), max(first, second)


@kernel(fastmath=True)
def _mutate(
    genomes: Matrix[np.float32],
    parents: Vector[np.int64],
    method: int,
    strength: Single,
    children: OutMatrix[np.float32],
    stream: Stream,
) -> None:
    length = genomes.shape[1]
    words = np.empty(length // 4 + 1, np.uint64)
    noise = words.view(np.uint16)
    for c in range(len(children)):
        parent, child = genomes[parents[c]], children[c]
        fill_words(stream, words)
        if method == _UNIFORM:
            for j in range(length):
                child[j] = random_share(stream) if np.float32(noise[j]) * _UNIT < strength else parent[j]
            continue
        for j in range(length):
            child[j] = _NORMAL_QUANTILES[noise[j] >> 4]
        scale = strength / _aim_within_bounds(child, parent) if method == _ADAPTIVE_FEASIBLE else strength
        for j in range(length):
            child[j] = _bounded(parent[j] + scale * child[j])


@njit(fastmath=True)
def _aim_within_bounds(direction: Genes, origin: Genes) -> np.float32:
    """Turn back the components that point out of a bound which the origin lies on. Returns the direction's length."""
    squares = np.float32(0)
    for j in range(len(direction)):
        leaves = origin[j] <= 0 if direction[j] < 0 else origin[j] >= 1
        direction[j] = -direction[j] if leaves else direction[j]
        squares += direction[j] * direction[j]
    return np.sqrt(squares)


@njit(fastmath=True)
def _bounded(gene: np.float32) -> np.float32:
    return min(max(gene, np.float32(0)), np.float32(1))
