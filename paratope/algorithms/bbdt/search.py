"""The irredundant tests of a table in boxes: all of them, or a sample."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.bbdt.differences import DifferenceSets
from paratope.algorithms.bbdt.hitting_sets import first_hitting_set, minimal_hitting_sets
from paratope.algorithms.evolution.bits import Words

Progress = Callable[[str, int], None]
"""Called now and then with what is being counted, and the count."""


def quiet(what: str, count: int) -> None:
    """Report no progress."""


def all_tests(sets: DifferenceSets, limit: int, most_checks: float, progress: Progress) -> Words | None:
    """None if there are more than `limit`, or `most_checks` checks against the rows do not settle it.

    When every minimal hitting set of the known difference sets is a test of the table, these are its irredundant tests.
    """
    while sets.complete or sets.checks < most_checks:
        batches, count = [], 0
        for batch in minimal_hitting_sets(sets.known):
            if not (sets.complete or all(sets.checks < most_checks and sets.confirm(test) for test in batch)):
                progress("checks against all rows", sets.checks)
                break
            batches.append(batch)
            count += len(batch)
            progress("tests found", count)
            if count > limit:
                return None
        else:
            return np.vstack(batches)
    return None


def some_tests(
    sets: DifferenceSets, count: int, most_checks: float, preference: NDArray[np.float64], seed: int, progress: Progress
) -> Words:
    """Up to `count` distinct tests, each the first in a random order of the features, drawn by their `preference`."""
    rng = np.random.default_rng(seed)
    found: dict[bytes, Words] = {}
    repeats = 0
    while len(found) < count and repeats < 10 * count and (sets.complete or sets.checks < most_checks):
        # Repeats show that the preferred features are used up, so they flatten the preference.
        sharpness = count / (count + 4 * repeats)
        order = np.argsort(rng.exponential(size=sets.n_features) / preference**sharpness)
        test = np.empty(len(sets.known), np.uint64)
        sets.forget_largest()
        first_hitting_set(sets.known, order, test)
        while not sets.confirm(test):
            first_hitting_set(sets.known, order, test)
        repeats += test.tobytes() in found
        found[test.tobytes()] = test
        progress("tests sampled", len(found))
    return np.array(list(found.values()))
