"""Counts what new rows have that the training rows had not."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from paratope.datasets.schema import Feature, Schema
from paratope.values import Column, as_numbers
from paratope.values.times import from_numbers

_EXAMPLES = 3
_USUAL_MARGIN = 0.1


class Surprises:
    def __init__(self, schema: Schema) -> None:
        self._features = schema["columns"]
        self._rows = 0
        self._present: Counter[str] = Counter()
        self._unknown: Counter[str] = Counter()
        self._far: Counter[str] = Counter()
        self._unusual: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = defaultdict(list)

    def count(self, columns: Mapping[str, Column], rows: int) -> None:
        self._rows += rows
        for feature in self._features:
            column = columns[feature["name"]]
            self._present[feature["name"]] += int(pd.notna(column).sum())
            if isinstance(column, pd.Categorical):
                self._count_categories(feature, column)
            elif "usual" in feature:
                self._count_quantities(feature, as_numbers(column))

    def notes(self) -> list[str]:
        return [f"Column {feature['name']!r} {note}" for feature in self._features if (note := self._note(feature))]

    def _count_categories(self, feature: Feature, column: pd.Categorical) -> None:
        name, unknown = feature["name"], column.categories.difference(feature["categories"])
        self._unknown[name] += int(column.isin(unknown).sum())
        self._examples[name] = sorted({*self._examples[name], *unknown[:_EXAMPLES]})[:_EXAMPLES]

    def _count_quantities(self, feature: Feature, numbers: np.ndarray) -> None:
        self._far[feature["name"]] += _count_outside(numbers, feature["low"], feature["high"], margin=1)
        # Values in another unit can lie inside a range that a few stray ones have stretched.
        low, high = feature["usual"]
        if low < high:
            self._unusual[feature["name"]] += _count_outside(numbers, low, high, _USUAL_MARGIN)

    def _note(self, feature: Feature) -> str | None:
        name = feature["name"]
        if not self._present[name]:
            return f"is empty in all {self._rows:,} rows."
        if count := self._unknown[name]:
            examples = ", ".join(repr(value[:40]) for value in self._examples[name])
            return f"has new categories, which the model does not know, in {self._share(count)}: {examples}."
        count, ends = self._far[name], [feature.get("low", 0), feature.get("high", 0)]
        if 2 * self._unusual[name] > max(self._present[name], 2 * count):
            count, ends = self._unusual[name], feature["usual"]
        if count:
            low, high = (_shown(end, feature["type"]) for end in ends)
            return f"is far outside the training range, {low} to {high}, in {self._share(count)}. Check its unit."
        return None

    def _share(self, count: int) -> str:
        return f"{count:,} of {self._rows:,} rows"


def _count_outside(numbers: np.ndarray, low: float, high: float, margin: float) -> int:
    """The margin is a share of the range."""
    reach = margin * (high - low)
    return int(np.count_nonzero((numbers < low - reach) | (numbers > high + reach)))


def _shown(number: float, kind: str) -> str:
    return f"{number:.6g}" if kind == "numbers" else str(pd.Index(from_numbers(np.array([number]), kind))[0])
