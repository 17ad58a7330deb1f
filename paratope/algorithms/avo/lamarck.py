"""The paper's Lamarckian search: individuals change in place and children replace their parents, without selection."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.evolution import Pace
from paratope.algorithms.evolution.bits import BitEncoding
from paratope.algorithms.shared.streams import new_stream

Mating = Literal["inbreeding", "outbreeding"]

_BITS = 24  # a byte for each threshold


def proposals(
    population_size: int, mutants: int, flips: float, mating: Mating, rng: np.random.Generator
) -> Iterator[NDArray[np.float64]]:
    """Without end, the thresholds of each generation's new individuals, starting with the whole first population."""
    mutation, crossover = BitEncoding(_BITS, flips=flips), BitEncoding(_BITS, "two_point", flips=0)
    stream = new_stream(rng)
    genomes = mutation.sample(population_size, rng)
    changed, child = np.empty_like(genomes[:mutants]), np.empty_like(genomes[:1])
    yield _thresholds(genomes)
    while True:
        chosen = rng.permutation(population_size)[:mutants]
        mutation.mutate(genomes, chosen, changed, Pace(0.0, 1.0), stream)
        genomes[chosen] = changed

        pair = _mates(genomes[:, 0], mating, rng)
        crossover.cross(genomes, pair[None], child, stream)
        sibling = child ^ genomes[pair[0]] ^ genomes[pair[1]]
        genomes[pair] = np.concatenate([child, sibling])
        yield _thresholds(genomes[np.union1d(chosen, pair)])


def _mates(genomes: NDArray[np.uint64], mating: Mating, rng: np.random.Generator) -> NDArray[np.int64]:
    """A random individual and the one nearest to it, or the two farthest apart, by Hamming distance."""
    if mating == "outbreeding":
        distances = np.bitwise_count(genomes[:, None] ^ genomes)
        return np.array(divmod(distances.argmax(), len(genomes)))
    first = rng.integers(len(genomes))
    distances = np.bitwise_count(genomes ^ genomes[first])
    distances[first] = _BITS + 1
    return np.array([first, distances.argmin()])


def _thresholds(genomes: NDArray[np.uint64]) -> NDArray[np.float64]:
    return genomes.view(np.uint8)[:, :3] / 256
