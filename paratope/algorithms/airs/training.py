"""AIRS's pass over the rows: match, breed a candidate, and store it."""

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.airs.pool import Rules, breed_candidate, new_pool
from paratope.algorithms.shared.clones import least, measure, new_noise
from paratope.algorithms.shared.compiled import Matrix, Vector, kernel
from paratope.algorithms.shared.neighbours import separation
from paratope.algorithms.shared.streams import Stream, random_below
from paratope.algorithms.shared.tile import Floats

MOST_PAIRS = 2000


@kernel(fastmath=True)
def mean_distance(rows: Matrix[np.float32], euclidean: bool, stream: Stream) -> float:
    """Over all pairs of rows, or over a sample of them when they are more than `MOST_PAIRS`."""
    n_rows, n_features = rows.shape
    all_pairs = n_rows * (n_rows - 1) // 2
    total, i, j = 0.0, 0, 0
    for _ in range(min(all_pairs, MOST_PAIRS)):
        if all_pairs <= MOST_PAIRS:
            i, j = (i, j + 1) if j + 1 < i else (i + 1, 0)
        else:
            i, j = random_below(stream, n_rows), random_below(stream, n_rows - 1)
            j += j >= i
        distance = separation(rows, i, rows, j, euclidean) / n_features
        total += np.sqrt(distance) if euclidean else distance
    return total / max(min(all_pairs, MOST_PAIRS), 1)


@kernel(fastmath=True)
def train(
    rows: Matrix[np.float32], classes: Vector[np.int64], quotas: Vector[np.int64], rules: Rules, stream: Stream
) -> tuple[Floats, NDArray[np.int64], int]:
    """The memory cells, their classes, and the rounds of competition that they took."""
    n_features, firsts = rows.shape[1], np.cumsum(quotas) - quotas
    memory = np.empty((n_features, quotas.sum()), np.float32)
    merged = np.zeros(quotas.sum(), np.float32)  # how many cells each stands for; 0 for a free place
    counts, distances = np.zeros(len(quotas), np.int64), np.empty(quotas.max(), np.float32)
    pool = new_pool(n_features, len(quotas), rules)
    noise = new_noise(len(pool.classes), stream)
    candidate, rounds = np.empty(n_features, np.float32), 0

    for i in range(len(rows)):
        row, label = rows[i], classes[i]
        first, count = firsts[label], counts[label]
        place, has_room = first + count, count < quotas[label]
        if count == 0 or (i < rules.seed_cells and has_room):
            for feature in range(n_features):
                candidate[feature] = row[feature]
        else:
            measure(memory, first, count, row, rules.euclidean, distances)
            match = first + least(distances, count)
            distance, taken = breed_candidate(pool, memory[:, match], row, label, rules, noise, stream, candidate)
            rounds += taken
            if distance >= distances[match - first] * np.float32(1 - 1e-5):  # rounding must not clone the match
                continue
            measure(memory, match, 1, candidate, rules.euclidean, distances)
            if not has_room or distances[0] < rules.too_close:
                place = match
            if has_room:
                merged[place] = 0
        counts[label] += place == first + count
        merged[place] += 1
        for feature in range(n_features):
            kept = memory[feature, place] * (merged[place] - 1) if merged[place] > 1 else 0
            memory[feature, place] = (kept + candidate[feature]) / merged[place]

    places = np.flatnonzero(merged)
    cells, cell_classes = np.empty((len(places), n_features), np.float32), np.empty(len(places), np.int64)
    for cell, place in enumerate(places):
        cell_classes[cell] = np.searchsorted(firsts, place, side="right") - 1
        for feature in range(n_features):
            cells[cell, feature] = memory[feature, place]
    return cells, cell_classes, rounds
