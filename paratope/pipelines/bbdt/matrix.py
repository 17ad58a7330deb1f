"""A matrix of tests with its features' names and coefficients, and the choice among them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.algorithms.bbdt import FoundTests, SelectedTests, select_tests
from paratope.datasets import write_table
from paratope.pipelines.bbdt.costs import Coefficients


@dataclass(frozen=True)
class Tests:
    matrix: pd.DataFrame
    """A row for each test, true under its features."""
    coefficients: Coefficients
    found: FoundTests | None = None
    """How they were found, unless they were read from a file."""

    def __len__(self) -> int:
        return len(self.matrix)

    def names(self, features: NDArray[Any]) -> list[str]:
        return list(self.matrix.columns[features])

    def features_used(self) -> list[str]:
        return self.names(self.matrix.any().to_numpy())

    def take(self, rows: NDArray[np.int64] | slice) -> Self:
        return replace(self, matrix=self.matrix.iloc[rows])

    def cheapest_first(self) -> Self:
        return self.take(np.argsort(self._sums("cost"), kind="stable"))

    def described(self) -> list[dict[str, Any]]:
        """Each test's `features`, and its sum of each coefficient."""
        sums = {kind: self._sums(kind).tolist() for kind in self.coefficients}
        return [
            {"features": self.names(test)} | {kind: sums[kind][row] for kind in sums}
            for row, test in enumerate(self.matrix.to_numpy())
        ]

    def select(self, count: int, **settings: Any) -> "Choice":
        """The settings are those of `select_tests`. Without given weights, those of the cases count."""
        coefficients = self.coefficients
        if self.found:
            coefficients = {"weight": self.found.weights} | coefficients
        selection = select_tests(self.matrix, count, **coefficients, **settings)
        return Choice(Tests(self.matrix.iloc[selection.rows], coefficients), selection)

    def write(self, file: Path) -> None:
        write_table(self.matrix.astype("int8"), file)

    def _sums(self, kind: str) -> NDArray[np.float64]:
        return np.einsum("ij,j->i", self.matrix.to_numpy(), self.coefficients[kind])  # `@` would copy it as floats.


@dataclass(frozen=True)
class Choice:
    tests: Tests
    selection: SelectedTests
