"""What a model must remember of its training table, to read new rows alike. All of it is JSON."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, cast

import numpy as np
import pandas as pd

from paratope.values import ColumnType, as_numbers, type_of
from paratope.values.categories import MOST_CATEGORIES, commonest

_USUAL_QUANTILES = (0.02, 0.98)


class Reading(TypedDict, total=False):
    """How a table was written. What is not known is absent."""

    missing: list[str]
    """What the user declared to mean a missing cell."""
    decimal: str
    date_order: str
    target: str
    classes: list[str]
    identifiers: list[str]
    """The columns that tell rows or subjects apart."""
    layout: list[str]
    """All of the source's columns, in order."""


class Feature(ColumnType):
    name: str
    complete: NotRequired[bool]
    """Of text: no training row lacked a value."""
    usual: NotRequired[list[float]]
    """The range of all but the most extreme training values."""


class Schema(Reading):
    columns: list[Feature]


def schema_of(
    features: pd.DataFrame, reading: Mapping[str, Any], most_categories: int | None = MOST_CATEGORIES
) -> Schema:
    """`reading` is the data set's. Of a text column, only the values that preprocessing keeps are listed."""
    columns = [_feature(str(name), column, most_categories) for name, column in features.items()]
    return cast(Schema, dict(reading, columns=columns))


def names_of(schema: Schema) -> list[str]:
    return [feature["name"] for feature in schema["columns"]]


def _feature(name: str, column: pd.Series, most_categories: int | None) -> Feature:
    kind = type_of(column)
    if kind == "text":
        counts = column.value_counts()
        categories = commonest([str(value) for value in counts.index], counts.tolist(), most_categories)
        return Feature(name=name, type=kind, categories=sorted(categories), complete=not column.hasnans)
    numbers = as_numbers(column)
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers):
        return Feature(name=name, type=kind)
    low, *usual, high = np.quantile(numbers, [0, *_USUAL_QUANTILES, 1]).tolist()
    return Feature(name=name, type=kind, low=low, high=high, usual=usual)
