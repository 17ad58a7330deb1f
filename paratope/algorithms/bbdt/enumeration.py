"""From a labelled table to its irredundant tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.bbdt.boxes import Boxes, Missing
from paratope.algorithms.bbdt.coefficients import PerFeature, per_feature
from paratope.algorithms.bbdt.differences import DifferenceSets
from paratope.algorithms.bbdt.search import Progress, all_tests, quiet, some_tests
from paratope.algorithms.evolution.bits import Words, unpack
from paratope.algorithms.shared.columns import Columns, learn_classes
from paratope.algorithms.shared.parameters import (
    CheckedEstimator,
    NonNegative,
    PositiveCount,
    RandomState,
    seed_from,
)
from paratope.errors import InputError

_MOST_TESTS = 1_000_000
_MOST_CELLS = 100_000_000
_SAMPLE_SIZE = 1000
_LEAST_CHECKS = 300
_MOST_CHECKED_ROWS = 2e7


@dataclass(frozen=True)
class FoundTests:
    tests: NDArray[np.bool_]
    """A row per test and a column per feature, shortest test first."""
    complete: bool
    """These are all the irredundant tests, not a sample."""
    obligatory: NDArray[np.int64]
    """The features that are in every irredundant test, whether or not all were listed."""
    inseparable_pairs: int
    """Pairs of rows of different classes that no feature separates. They were skipped."""
    weights: NDArray[np.float64]
    """For each feature, the share of the pairs of different classes that it separates."""


@dataclass(kw_only=True)
class _Options(CheckedEstimator):
    tolerance: NonNegative = 0.0
    within: PerFeature = None
    missing: Missing = "ignore"
    limit: PositiveCount | None = None
    sample_size: PositiveCount | None = None
    random_state: RandomState = 0


def find_tests(X: Any, y: Any, *, progress: Progress = quiet, **options: Any) -> FoundTests:
    """The irredundant tests of a table, or past a limit a sample of them.

    Parameters
    ----------
    X, y
        An array or a DataFrame, which may have text and missing values, and the class of each row.
    progress : callable
        Called now and then with what is being counted, and the count.
    tolerance : float, default=0.0
        Numbers differ when further apart than this many of their column's standard deviations.
    within : mapping, sequence or None, default=None
        Tolerances in the columns' own units, by name or in order. They take the place of `tolerance`.
    missing : {"ignore", "value"}, default="ignore"
        Whether a missing cell separates nothing, or is a value of its own.
    limit : int or None, default=None
        The most tests to list. By default a million, or 10⁸ cells; and on a table with too many pairs of rows to
        list, as many as 2·10⁷ / rows checks against all rows can confirm, with at least 300 checks.
    sample_size : int or None, default=None
        The size of a sample, at most `limit`. By default 1,000, or as many as that number of checks gives.
    random_state : int, RandomState or None, default=0
        Decides the sample.
    """
    settings = _Options(**options)
    sets, limit, most_checks = _start(X, y, settings)
    tests = all_tests(sets, limit, most_checks, progress)
    complete = tests is not None
    if tests is None:
        most_checks = np.inf if settings.sample_size else sets.checks + most_checks
        size, seed = min(settings.sample_size or _SAMPLE_SIZE, limit), seed_from(settings.random_state)
        tests = some_tests(sets, size, most_checks, np.ones(sets.n_features), seed, progress)
    obligatory = sets.obligatory(suspects=unpack(np.bitwise_and.reduce(tests), sets.n_features))
    return FoundTests(
        shortest_first(tests, sets.n_features),
        complete,
        np.flatnonzero(obligatory),
        sets.boxes.inseparable_pairs(),
        sets.boxes.separated_shares()[0],
    )


def irredundant_tests(X: Any, y: Any, **options: Any) -> NDArray[np.bool_]:
    """All the irredundant tests, a row each. It takes the options of `find_tests`, but raises past the limit."""
    sets, limit, most_checks = _start(X, y, _Options(**options))
    tests = all_tests(sets, limit, most_checks, quiet)
    if tests is None:
        gave_up = not sets.complete and sets.checks >= most_checks
        reason = "is too large to list its" if gave_up else f"has more than {limit:,}"
        raise InputError(f"The table {reason} irredundant tests. Give a higher limit, or let find_tests sample them.")
    return shortest_first(tests, sets.n_features)


def tolerances(columns: Columns, deviations: NDArray[np.float64], tolerance: float, within: PerFeature) -> NDArray:
    """How far apart two values of each column may be without differing."""
    is_text = np.array([kept is not None for kept in columns.categories])
    result = per_feature("tolerance", within, columns.names, np.where(is_text, 0, tolerance * deviations))
    is_wrong = is_text & (result > 0)
    if is_wrong.any():
        raise InputError(f"Column {columns.names[is_wrong.argmax()]!r} holds text, so it can have no tolerance.")
    return result


def deviations_of(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each column's standard deviation over the cells that are present, without overflow."""
    scale = np.fmax.reduce(np.abs(values), initial=np.finfo(float).tiny)
    present = ~np.isnan(values)
    is_empty = ~present.any(axis=0)
    return scale * np.nan_to_num(values / scale).std(axis=0, where=present | is_empty)


def shortest_first(tests: Words, n_features: int) -> NDArray[np.bool_]:
    """Unpacked, in an order that does not depend on how they were found."""
    lengths = np.bitwise_count(tests).sum(axis=1, dtype=np.uint16)
    order = np.lexsort((*tests.T, lengths))
    return unpack(tests[order], n_features)


def _start(X: Any, y: Any, options: _Options) -> tuple[DifferenceSets, int, float]:
    """The table's difference sets, the most tests to list, and the most checks to spend on that."""
    options.check_params()
    columns, values = Columns.learn(X)
    reach = tolerances(columns, deviations_of(values), options.tolerance, options.within)
    _, labels = learn_classes(y, len(values))
    sets = DifferenceSets(Boxes.of(values, labels, reach, options.missing))
    if options.limit:
        return sets, options.limit, np.inf
    most_tests = min(_MOST_TESTS, _MOST_CELLS // sets.n_features)
    most_checks = max(_LEAST_CHECKS, _MOST_CHECKED_ROWS / len(sets.boxes.labels))
    return sets, most_tests, most_checks
