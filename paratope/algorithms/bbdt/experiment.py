"""The paper's experiment: random matrices of tests, and how far independent runs agree."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paratope.algorithms.evolution.bits import pack
from paratope.algorithms.shared.compiled import Matrix, OutVector, kernel
from paratope.algorithms.shared.words import NONE
from paratope.errors import InputError

_MOST_TESTS = 20_000
_MOST_CELLS = 50_000_000
_ROUNDS = 10
_PERCENTAGES = (100, 95, 90, 80, 70, 60, 50)


def random_tests(n_tests: int, n_features: int, density: float = 1 / 3, seed: int = 0) -> NDArray[np.bool_]:
    """A random boolean matrix in which no row is empty or contains another, as with irredundant tests.

    Each cell is true with probability `density`. A row that contains an earlier one, or lies in one, is drawn again.
    """
    if not (1 <= n_tests <= _MOST_TESTS and 1 <= n_features <= _MOST_CELLS // n_tests):
        raise InputError(f"A random matrix has 1 to {_MOST_TESTS:,} tests and at most {_MOST_CELLS:,} cells.")
    if not 0 < density < 1 or seed < 0:
        raise InputError(f"density must be between 0 and 1, and seed at least 0; got {density} and {seed}.")
    rng = np.random.default_rng(seed)
    tests = np.empty((0, n_features), bool)
    for _ in range(_ROUNDS):
        tests = np.vstack([tests, rng.random((n_tests + 100, n_features), np.float32) < density])
        tests = tests[tests.any(axis=1)]
        kept = np.zeros(len(tests), bool)
        _mark_incomparable(pack(tests), n_tests, kept)
        tests = tests[kept]
        if len(tests) == n_tests:
            return tests
    raise InputError(
        f"Found only {len(tests):,} random tests of {n_features:,} features such that none contains another, "
        f"not {n_tests:,}. Ask for fewer tests, more features or a density nearer 0.5."
    )


def stability(selections: Sequence[ArrayLike], n_tests: int) -> tuple[NDArray[np.float64], dict[str, float]]:
    """The share of the runs that chose each test, and the paper's summary of it.

    `chosen_in_95` is the number of tests that at least 95% of the runs chose, and so on. `omega` is the number that
    none chose. The higher they are, the better the runs agree.
    """
    counts = np.bincount(np.concatenate(selections), minlength=n_tests)
    figures = {f"chosen_in_{p}": float((100 * counts >= p * len(selections)).sum()) for p in _PERCENTAGES}
    return counts / len(selections), figures | {"omega": float((counts == 0).sum())}


@kernel()
def _mark_incomparable(rows: Matrix[np.uint64], wanted: int, kept: OutVector[np.bool_]) -> None:
    """Mark the first `wanted` rows that neither contain a marked row nor lie in one."""
    for i in range(len(rows)):
        kept[i] = wanted > 0
        for j in range(i if wanted else 0):
            more = fewer = NONE
            for w in range(rows.shape[1]):
                more, fewer = more | rows[i, w] & ~rows[j, w], fewer | rows[j, w] & ~rows[i, w]
                if more and fewer:
                    break
            if kept[j] and not (more and fewer):
                kept[i] = False
                break
        wanted -= kept[i]
