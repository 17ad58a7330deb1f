"""Boxes in a fitted model: conditions on the columns' own values, which a person can read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.algorithms.genetic_airs.boxes.conditions import BLANK, Test
from paratope.algorithms.shared.columns import Columns
from paratope.algorithms.shared.compiled import Matrix, OutMatrix, kernel

_BLOCK = 128
_WORDS = dict(zip(Test, ["<=", ">", "is", "is not", "is missing", "is not missing"], strict=True))


@dataclass(frozen=True)
class Rules:
    """Each array but `biases` has a row for each rule. The first three have a column for each condition."""

    columns: NDArray[np.int32]
    """`BLANK` past a rule's last condition."""
    tests: NDArray[np.int8]
    bounds: NDArray[np.float64]
    """A number, or a category's code."""
    coverage: NDArray[np.float32]
    """The share of the training rows that meet the rule."""
    votes: NDArray[np.float32]
    """What it adds to their score for each class."""
    biases: NDArray[np.float64]
    """The scores of a row that meets no rule."""

    @classmethod
    def none(cls, n_classes: int) -> Self:
        shape, votes = (0, 1), np.empty((0, n_classes), np.float32)
        conditions = np.empty(shape, np.int32), np.empty(shape, np.int8), np.empty(shape)
        return cls(*conditions, np.empty(0, np.float32), votes, np.zeros(n_classes))

    def __len__(self) -> int:
        return len(self.votes)

    def part(self, chosen: Any) -> Self:
        conditions = self.columns[chosen], self.tests[chosen], self.bounds[chosen]
        return type(self)(*conditions, self.coverage[chosen], self.votes[chosen], self.biases)

    def scaled(self, weight: float) -> Self:
        return replace(self, votes=self.votes * np.float32(weight), biases=self.biases * weight)

    def matches(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """1 where a rule (row) is met by a row of `values` (column), and else 0."""
        met = np.empty((len(self), len(values)))
        _match(np.ascontiguousarray(values.T), self.columns, self.tests, self.bounds, met)
        return met

    def scores(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """A row for each class, and a column for each row."""
        votes = self.votes.T.astype(np.float64)
        return np.hstack([votes @ self.matches(block) for block in blocks(values)]) + self.biases[:, None]

    def importances(self) -> NDArray[np.floating]:
        """The variance that each rule alone gives the training rows' scores."""
        return self.coverage * (1 - self.coverage) * self.votes.var(axis=1)

    def column_importances(self, n_columns: int) -> NDArray[np.float64]:
        """Each rule's importance, shared among its conditions."""
        is_used = self.columns != BLANK
        lengths = is_used.sum(axis=1)
        parts = np.repeat(self.importances() / lengths, lengths)
        return np.bincount(self.columns[is_used], parts, n_columns).astype(np.float64)

    def texts(self, columns: Columns) -> list[str]:
        """Such as "TSH > 6.1 and on_thyroxine is f"."""
        return [
            " and ".join(_text(columns, *condition) for condition in zip(*rule, strict=True) if condition[0] != BLANK)
            for rule in zip(self.columns.tolist(), self.tests.tolist(), self.bounds.tolist(), strict=True)
        ]


def blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Few enough rows at a time for their matches to stay in the cache."""
    return (values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK))


def _text(columns: Columns, column: int, test: Test, bound: float) -> str:
    name, categories = columns.names[column], columns.categories[column]
    if test >= Test.MISSING:
        return f"{name} {_WORDS[test]}"
    if categories is not None:
        return f"{name} {_WORDS[test]} {categories[int(bound)]}"
    if name in columns.times:
        return f"{name} {_WORDS[test]} {pd.Index(columns.in_own_units(name, np.array([bound])))[0]}"
    return f"{name} {_WORDS[test]} {str(bound).removesuffix('.0')}"


@kernel()
def _match(
    cells: Matrix[np.float64],
    columns: Matrix[np.int32],
    tests: Matrix[np.int8],
    bounds: Matrix[np.float64],
    met: OutMatrix[np.float64],
) -> None:
    for rule in range(len(met)):
        for row in range(met.shape[1]):
            met[rule, row] = 1
        for place in range(columns.shape[1]):
            column, test, bound = columns[rule, place], tests[rule, place], bounds[rule, place]
            for row in range(0 if column == BLANK else met.shape[1]):
                cell = cells[column, row]
                if test <= Test.ABOVE.value:
                    holds = cell <= bound if test == Test.AT_MOST.value else cell > bound
                elif test <= Test.IS_NOT.value:
                    holds = (cell == bound) == (test == Test.IS.value)
                else:
                    holds = np.isnan(cell) == (test == Test.MISSING.value)
                met[rule, row] *= holds
