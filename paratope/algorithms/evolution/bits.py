"""Genomes of bits, packed 64 to a word, with the operators of the classic GA."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.evolution.real import cut_points
from paratope.algorithms.evolution.search import Pace
from paratope.algorithms.shared.compiled import Matrix, OutMatrix, Vector, kernel
from paratope.algorithms.shared.streams import Stream, random_below, random_share, random_word

Words = NDArray[np.uint64]
BitCrossover = Literal["scattered", "single_point", "two_point"]

_CROSSOVERS = get_args(BitCrossover)
_SCATTERED, _SINGLE_POINT, _TWO_POINT = range(len(_CROSSOVERS))
_ONE = np.uint64(1)


def pack(bits: NDArray[np.bool_]) -> Words:
    """Pack the last axis: bit i goes to bit `i % 64` of word `i // 64`. Unused bits are zero."""
    length = bits.shape[-1]
    octets = np.zeros((*bits.shape[:-1], -(-length // 64) * 8), np.uint8)
    octets[..., : -(-length // 8)] = np.packbits(bits, axis=-1, bitorder="little")
    return octets.view(np.uint64)


def unpack(words: Words, length: int) -> NDArray[np.bool_]:
    """The inverse of `pack`."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=length, bitorder="little").view(bool)


@dataclass(frozen=True)
class BitEncoding:
    """`length` bits, laid out as `pack` does. Unlike real genes, they also mutate in the children of a crossover."""

    length: int
    crossover: BitCrossover = "two_point"
    flips: float = 1.0
    """How many of a child's bits flip on average, each independently."""

    @property
    def genome_bytes(self) -> int:
        return self.length // 8

    def sample(self, count: int, rng: np.random.Generator) -> Words:
        return pack(rng.integers(2, size=(count, self.length), dtype=bool))

    def cross(self, genomes: Words, pairs: NDArray[np.int64], children: Words, stream: Stream) -> None:
        _cross(genomes, pairs, _CROSSOVERS.index(self.crossover), self.length, self.flips, children, stream)

    def mutate(self, genomes: Words, parents: NDArray[np.int64], children: Words, pace: Pace, stream: Stream) -> None:
        _mutate(genomes, parents, self.length, self.flips, children, stream)


@kernel()
def _cross(
    genomes: Matrix[np.uint64],
    pairs: Matrix[np.int64],
    method: int,
    length: int,
    flips: float,
    children: OutMatrix[np.uint64],
    stream: Stream,
) -> None:
    for c in range(len(children)):
        swap = random_below(stream, 2)
        inside, outside = pairs[c, swap], pairs[c, 1 - swap]
        start, stop = cut_points(length, method == _TWO_POINT, stream)
        for w in range(genomes.shape[1]):
            mask = random_word(stream) if method == _SCATTERED else _below(stop - 64 * w) ^ _below(start - 64 * w)
            children[c, w] = genomes[inside, w] & mask | genomes[outside, w] & ~mask
    _flip(children, length, flips, stream)


@kernel()
def _mutate(
    genomes: Matrix[np.uint64],
    parents: Vector[np.int64],
    length: int,
    flips: float,
    children: OutMatrix[np.uint64],
    stream: Stream,
) -> None:
    for c in range(len(children)):
        for w in range(genomes.shape[1]):
            children[c, w] = genomes[parents[c], w]
    _flip(children, length, flips, stream)


@njit
def _below(count: int) -> np.uint64:
    """A word with its lowest `count` bits set."""
    return ~np.uint64(0) if count >= 64 else (_ONE << np.uint64(max(count, 0))) - _ONE


@njit
def _flip(children: Words, length: int, flips: float, stream: Stream) -> None:
    """Jump from one flipped bit to the next by geometric gaps, which costs one random number for each."""
    if flips <= 0:
        return
    scale, position = 1 / np.log1p(-min(flips / length, 1.0)), -1.0
    while True:
        position += 1 + np.floor(np.log(1 - random_share(stream)) * scale)
        if position >= len(children) * length:
            return
        child, bit = divmod(int(position), length)
        children[child, bit >> 6] ^= _ONE << np.uint64(bit & 63)
