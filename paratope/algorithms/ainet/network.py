"""One generation of the immune network. Cells are columns, and distances are those of `measure`."""

from typing import NamedTuple

import numpy as np
from numba import njit

from paratope.algorithms.shared.clones import least, measure, mutant_gene
from paratope.algorithms.shared.compiled import Matrix, kernel
from paratope.algorithms.shared.streams import Stream, random_share
from paratope.algorithms.shared.tile import Floats


class Rules(NamedTuple):
    selected: int
    clones: int
    kept_share: float
    pruning: float
    suppression: float


@kernel(fastmath=True)
def next_memory(antibodies: Matrix[np.float32], antigens: Matrix[np.float32], rules: Rules, stream: Stream) -> Floats:
    """Present each antigen to the antibodies, and collect the best of their clones that nothing suppresses."""
    n_features, count = antibodies.shape
    most_clones = 2 * rules.clones * rules.selected
    memory, size = np.empty((n_features, 2 * len(antigens) + most_clones), np.float32), 0
    brood, cell = np.empty((n_features, most_clones), np.float32), np.empty(n_features, np.float32)
    distances, gaps = np.empty(count, np.float32), np.empty(memory.shape[1], np.float32)
    parents = np.empty(most_clones, np.int64)
    shares, remaining = np.empty(most_clones, np.float32), np.empty(most_clones, np.float32)

    for antigen in antigens:
        measure(antibodies, 0, count, antigen, True, distances)
        nearest, farthest, n_clones = distances[least(distances, count)], np.float32(0), 0
        for distance in distances:
            farthest = max(farthest, distance)
        # A clone lies on the line from its parent to the antigen, so it is ranked before it is made.
        for _ in range(min(rules.selected, count)):
            parent = least(distances, count)
            distance, distances[parent] = distances[parent], 2
            for _ in range(clone_count(distance, nearest, farthest, rules.clones)):
                share = random_share(stream) * distance / (distance + rules.suppression / 2)
                parents[n_clones], shares[n_clones], remaining[n_clones] = parent, share, (1 - share) * distance
                n_clones += 1

        kept = 0
        for rank in range(max(1, int(rules.kept_share * n_clones + 0.5))):
            clone = least(remaining, n_clones)
            if rank and remaining[clone] > rules.pruning:  # the best always stays, or the network could die out
                break
            remaining[clone] = 2
            for feature in range(n_features):
                gene = antibodies[feature, parents[clone]]
                cell[feature] = mutant_gene(gene, antigen[feature], shares[clone], np.float32(0))
            if _admit(cell, brood, kept, rules.suppression, gaps):
                kept += 1
                size += _admit(cell, memory, size, rules.suppression, gaps)
    return memory[:, :size].copy()


@njit
def clone_count(distance: float, nearest: float, farthest: float, clones: int) -> int:
    """floor(N − N × the distance, rescaled to [−1, 1])."""
    rescaled = 2 * (distance - nearest) / (farthest - nearest) - 1 if farthest > nearest else -1.0
    return max(int(clones - clones * rescaled), 0)


@njit
def _admit(cell: Floats, cells: Floats, size: int, suppression: float, gaps: Floats) -> bool:
    """Add a cell, unless one of the first `size` is close enough to suppress it."""
    measure(cells, 0, size, cell, True, gaps)
    if size == cells.shape[1] or (size and gaps[least(gaps, size)] < suppression):
        return False
    for feature in range(len(cell)):
        cells[feature, size] = cell[feature]
    return True
