"""CLONALG's loop over the rows of one class."""

from typing import NamedTuple

import numpy as np

from paratope.algorithms.shared.clones import least, measure, mutant_gene, new_noise, random_offset
from paratope.algorithms.shared.compiled import Matrix, OutMatrix, kernel
from paratope.algorithms.shared.streams import Stream, random_share


class Rules(NamedTuple):
    selected: int
    clones: int
    mutation_scale: float
    attraction: float
    replaced: int
    generations: int


@kernel(fastmath=True)
def mature(
    antibodies: OutMatrix[np.float32], n_memory: int, antigens: Matrix[np.float32], rules: Rules, stream: Stream
) -> None:
    """`antibodies` has a column for each; the first `n_memory` are the memory."""
    n_features, count = antibodies.shape
    distances, clone_distances = np.empty(count, np.float32), np.empty(rules.clones, np.float32)
    clones, champion = np.empty((n_features, rules.clones), np.float32), np.empty(n_features, np.float32)
    noise, pull = new_noise(rules.clones, stream), np.float32(rules.attraction)

    for step in range(rules.generations * len(antigens)):
        antigen = antigens[step % len(antigens)]
        measure(antibodies, 0, count, antigen, True, distances)
        match = least(distances, n_memory)
        best = matched = distances[match]

        for _ in range(min(rules.selected, count)):
            parent = least(distances, count)
            n_clones = max(1, int(rules.clones * (1 - distances[parent]) + 0.5))
            width = np.float32(rules.mutation_scale * distances[parent])
            for feature in range(n_features):
                gene, target, offset = antibodies[feature, parent], antigen[feature], random_offset(stream)
                for i in range(np.uint64(n_clones)):
                    clones[feature, i] = mutant_gene(gene, target, pull, width * noise[offset + i])
            measure(clones, 0, n_clones, antigen, True, clone_distances)
            winner = least(clone_distances, n_clones)
            if clone_distances[winner] < best:
                best = clone_distances[winner]
                for feature in range(n_features):
                    champion[feature] = clones[feature, winner]
            distances[parent] += 2  # beyond all others, so that it is not selected again

        for feature in range(n_features if best < matched else 0):
            antibodies[feature, match] = champion[feature]

        for _ in range(min(rules.replaced, count - n_memory)):
            worst = n_memory
            for other in range(n_memory, count):
                worst = other if distances[other] % 2 > distances[worst] % 2 else worst
            distances[worst] = 0
            for feature in range(n_features):
                antibodies[feature, worst] = random_share(stream)
