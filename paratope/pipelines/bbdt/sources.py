"""Where tests come from: a table of labelled cases, or a file that lists them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from paratope.algorithms.bbdt import as_tests, find_tests
from paratope.algorithms.bbdt.search import Progress
from paratope.datasets import DatasetStore, read_table
from paratope.datasets.raw import TARGET_NAMES
from paratope.errors import InputError
from paratope.pipelines.bbdt.costs import Coefficients, read_costs
from paratope.pipelines.bbdt.matrix import Tests
from paratope.read_options import ReadOptions
from paratope.workspace import Workspace

_QUIET_SECONDS = 2


@dataclass(frozen=True)
class Source:
    name: str
    """A file, or a stored or built-in data set."""
    options: ReadOptions
    workspace: Path
    costs: Path | None
    say: Callable[[str], None]
    """Takes notes on the files, and on progress."""

    def find(self, **settings: Any) -> Tests:
        """The irredundant tests of the cases. The settings are those of `find_tests`."""
        cases, labels = self._cases()
        coefficients = self._coefficients(cases)
        found = find_tests(cases, labels, progress=self._progress(), **settings)
        if not found.tests.any():
            raise InputError("No feature separates any two cases of different classes, so there is no test.")
        return Tests(pd.DataFrame(found.tests, columns=cases.columns), coefficients, found)

    def read_or_find(self, **settings: Any) -> Tests:
        """The tests that a file without labels lists; otherwise as `find`."""
        if self.options.target is not None or not Path(self.name).is_file():
            return self.find(**settings)
        table = read_table(self.name, self.options)
        if any(title.casefold() in TARGET_NAMES for title in table.columns):
            return self.find(**settings)
        try:
            matrix = pd.DataFrame(as_tests(table), columns=table.columns)
        except InputError as error:
            advice = "If it is a table of cases, name its labels with --target."
            raise InputError(f"{self.name}: {error} {advice}") from None
        return Tests(matrix, self._coefficients(matrix))

    def _cases(self) -> tuple[pd.DataFrame, pd.Series]:
        with TemporaryDirectory() as scratch:  # Reading a file should leave no workspace behind.
            folder = scratch if Path(self.name).is_file() else Workspace(self.workspace).datasets
            dataset = DatasetStore(folder).add(self.name, self.options)
            table = dataset.load()
        self.say(f"{dataset.rows:,} cases, {len(dataset.features):,} features, classes from {dataset.target!r}.")
        for note in dataset.notes:
            self.say(note)
        return table[dataset.features], table[dataset.target]

    def _coefficients(self, table: pd.DataFrame) -> Coefficients:
        return read_costs(self.costs, list(table.columns), self.say) if self.costs else {}

    def _progress(self) -> Progress:
        """A line every few seconds, which suits a log as well as a terminal."""
        last = time.monotonic()

        def report(what: str, count: int) -> None:
            nonlocal last
            if time.monotonic() > last + _QUIET_SECONDS:
                self.say(f"{count:,} {what} so far")
                last = time.monotonic()

        return report
