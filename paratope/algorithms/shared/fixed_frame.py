"""A table that never changes, such as a study's fold, so that all trials can share one conversion of it."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd

T = TypeVar("T")


class FixedFrame(pd.DataFrame):
    """A copy or a part of it is a plain DataFrame."""

    @functools.cached_property
    def _conversions(self) -> list[tuple[Any, Any]]:
        return []


def converted_once(table: Any, how: Any, convert: Callable[[], T]) -> T:
    """What `convert` returns. A `FixedFrame` keeps it for later calls with an equal `how`: never write to it."""
    if not isinstance(table, FixedFrame):
        return convert()
    for known, result in table._conversions:
        if known == how:
            return result
    result = convert()
    table._conversions.append((how, result))
    return result
