"""The conditions that a box can have, and the training rows that meet each, as sets of bits.

A feature is a column's numbers, its categories or its gaps, with each row at one of its levels. A condition is an
integer: a feature, a level and whether it is negated. It says "at most this level" of numbers, and else "this level".
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from paratope.algorithms.shared.compiled import Cube, Matrix, OutCube, Vector, kernel

BLANK = -1
"""No condition, in a box that has fewer than it could."""

# A level is two digits in this base, so that a set for each value of each digit serves every threshold.
_BASE = 32
_MOST_LEVELS = _BASE * _BASE
_DOMAIN = 2 * _BASE
"""The last of a feature's sets: the rows of which a condition or its negation holds."""


class Test(IntEnum):
    """Each is followed by its negation. A missing number is neither at most nor above a bound."""

    AT_MOST = 0
    ABOVE = 1
    IS = 2
    IS_NOT = 3
    MISSING = 4
    PRESENT = 5


class RowSets(NamedTuple):
    """What kernels need of the features."""

    sets: Cube[np.uint64]
    levels: Matrix[np.int16]
    """Of each feature and row; negative where the row has none."""
    choices: Vector[np.int64]
    """How many levels of each feature make a condition."""
    is_ordered: Vector[np.bool_]


class _Feature(NamedTuple):
    column: int
    test: Test
    levels: NDArray[np.integer]
    below: NDArray[np.float64]
    above: NDArray[np.float64]
    """For each level, the two values that its bound lies between; or twice its category's code."""


@dataclass(frozen=True)
class Meanings:
    """What conditions say about the columns."""

    columns: NDArray[np.int64]
    tests: NDArray[np.int64]
    starts: NDArray[np.int64]
    """Each feature's first place in `below` and `above`."""
    below: NDArray[np.float64]
    above: NDArray[np.float64]

    @classmethod
    def of(cls, features: list[_Feature]) -> Self:
        columns, tests, _, below, above = zip(*features, strict=True)
        starts = np.cumsum([0, *map(len, below)])
        return cls(np.array(columns), np.array(tests), starts, np.concatenate(below), np.concatenate(above))

    def read(self, conditions: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
        """Each one's column, test and bound."""
        rest, negated = np.divmod(conditions, 2)
        features, levels = np.divmod(rest, _MOST_LEVELS)
        places = self.starts[features] + levels
        bounds = roundest_between(self.below[places], self.above[places])
        return self.columns[features], self.tests[features] + negated, bounds


def learn_conditions(
    values: NDArray[np.float64], is_text: list[bool], usable: NDArray[np.int64]
) -> tuple[RowSets, Meanings] | None:
    """Those on the `usable` columns, or None if no column tells any two rows apart."""
    features = [feature for column in usable for feature in _features(values[:, column], column, is_text[column])]
    if not features:
        return None
    levels = np.array([feature.levels for feature in features], np.int16)
    choices = np.array([len(feature.below) for feature in features])
    is_ordered = np.array([feature.test == Test.AT_MOST for feature in features])
    sets = np.zeros((len(features), _DOMAIN + 1, -(-len(values) // 64)), np.uint64)
    _fill_sets(levels, is_ordered, sets)
    return RowSets(sets, levels, choices, is_ordered), Meanings.of(features)


def roundest_between(below: NDArray[np.float64], above: NDArray[np.float64]) -> NDArray[np.float64]:
    """The number of fewest digits in the middle half of each gap, so that a rule is exactly what it says."""
    bounds, middles, leeway = below.copy(), below / 2 + above / 2, (above - below) / 4
    with np.errstate(all="ignore"):  # A gap of nothing, or next to nothing, keeps its lower end.
        finest = np.floor(np.log10(leeway))
        for exponent in finest, finest + 1, finest + 2:
            unit = 10.0 ** np.abs(exponent)
            rounded = np.where(exponent < 0, np.round(middles * unit) / unit, np.round(middles / unit) * unit)
            fits = (np.abs(rounded - middles) <= leeway) & (below <= rounded) & (rounded < above)
            bounds[fits] = rounded[fits] + 0.0  # not -0
    return bounds


def _features(cells: NDArray[np.float64], column: int, is_text: bool) -> list[_Feature]:
    is_missing, features = np.isnan(cells), []
    levels = np.full(len(cells), -1, np.int16)
    distinct, ranks = np.unique(cells[~is_missing], return_inverse=True)
    if len(distinct) > 1 and is_text:
        codes = np.arange(min(distinct[-1] + 1, _DOMAIN), dtype=np.float64)
        np.copyto(levels, cells, casting="unsafe", where=cells < len(codes))
        features.append(_Feature(column, Test.IS, levels, codes, codes))
    elif len(distinct) > 1:
        count = min(len(distinct), _MOST_LEVELS)
        levels[~is_missing] = ranks * count // len(distinct)
        first_above = -(-np.arange(1, count) * len(distinct) // count)
        features.append(_Feature(column, Test.AT_MOST, levels, distinct[first_above - 1], distinct[first_above]))
    if 0 < is_missing.sum() < len(cells):
        features.append(_Feature(column, Test.MISSING, is_missing.astype(np.int16) - 1, np.zeros(1), np.zeros(1)))
    return features


@kernel()
def _fill_sets(levels: Matrix[np.int16], is_ordered: Vector[np.bool_], sets: OutCube[np.uint64]) -> None:
    """Numbers get the rows whose low digit is at most each value, and then those whose high digit is below each."""
    for feature in range(len(levels)):
        own = sets[feature]
        for row in range(levels.shape[1]):
            level, word, bit = levels[feature, row], row // 64, np.uint64(1) << np.uint64(row % 64)
            if not is_ordered[feature]:
                own[_DOMAIN, word] |= bit
                if level >= 0:
                    own[level, word] |= bit
            elif level >= 0:
                own[level % _BASE, word] |= bit
                own[_BASE + level // _BASE + 1, word] |= bit
        for digit in range(1, _DOMAIN + 1 if is_ordered[feature] else 0):
            for word in range(own.shape[1] if digit != _BASE else 0):
                own[digit, word] |= own[digit - 1, word]


@njit
def condition_of(feature: int, level: int, negated: int) -> int:
    return (feature * _MOST_LEVELS + level) * 2 + negated


@njit
def parts_of(condition: int) -> tuple[int, int, int]:
    """The inverse of `condition_of`."""
    return condition // 2 // _MOST_LEVELS, condition // 2 % _MOST_LEVELS, condition % 2


@njit
def shifted(condition: int, step: int, choices: NDArray[np.int64]) -> int:
    feature, level, negated = parts_of(condition)
    return condition_of(feature, min(max(level + step, 0), choices[feature] - 1), negated)


@njit(forceinline=True, error_model="numpy")
def cover(
    sets: NDArray[np.uint64],
    is_ordered: NDArray[np.bool_],
    box: NDArray[np.int64],
    start: int,
    inside: NDArray[np.uint64],
) -> None:
    """Set `inside` to the rows in a box, from the word `start` on. Bits past the last row may be set."""
    for word in range(len(inside)):
        inside[word] = ~np.uint64(0)
    for condition in box:
        if condition == BLANK:
            continue
        feature, level, negated = parts_of(condition)
        lower = upper = fine = level
        if is_ordered[feature]:
            lower, upper, fine = _BASE + level // _BASE, _BASE + level // _BASE + 1, level % _BASE
        flip = np.uint64(-negated)
        for word in range(len(inside)):
            w = np.uint64(start + word)  # An unsigned index needs no check for wrapping, so the loop is vectorised.
            met = sets[feature, lower, w] | sets[feature, upper, w] & sets[feature, fine, w]
            inside[word] &= met ^ sets[feature, _DOMAIN, w] & flip
