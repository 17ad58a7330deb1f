"""A table of the features' costs, risks and weights."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.bbdt.coefficients import per_feature
from paratope.algorithms.bbdt.selection import COEFFICIENTS
from paratope.datasets import read_table
from paratope.datasets.raw import match_name
from paratope.errors import InputError, suggestion
from paratope.pipelines.bbdt.wording import listing
from paratope.read_options import ReadOptions

Coefficients = dict[str, NDArray[np.float64]]
"""For `weight`, `cost` or `risk`, a value for each feature."""


def read_costs(path: Path, features: list[str], say: Callable[[str], None]) -> Coefficients:
    """The coefficients that the table has. `say` is told what it holds besides."""
    titles = list(read_table(path, ReadOptions(header=True)).columns)
    key = next((title for title in titles if not _kind_of(title)), titles[0])
    coefficient_titles = [title for title in titles if title != key and _kind_of(title)]
    by_kind = {_kind_of(title): title for title in coefficient_titles}
    if not by_kind or len(by_kind) < len(coefficient_titles):
        raise InputError(
            f"{path} needs a column of the features' names, and at most one column each for cost, risk "
            f"and weight. Its columns are: {listing(titles)}."
        )

    table = read_table(path, ReadOptions(header=True, text=(key,), numbers=tuple(coefficient_titles)))
    written = [" ".join(str(name).split()) for name in table[key]]
    names = [match_name(name, features) or name for name in written]
    other_names = [name for name in names if name not in features]
    _require_one_row_each(path, features, names, other_names)
    other_titles = [title for title in titles if title not in (key, *coefficient_titles)]
    for what, unused in ("rows", other_names), ("columns", other_titles):
        if unused:
            say(f"These {what} of {path} are not used: {listing(unused)}.")

    rows = table.set_axis(names).loc[features]
    return {kind: per_feature(kind, rows[title], features, 0) for kind, title in by_kind.items()}


def _kind_of(title: str) -> str:
    """The coefficient that a column's title starts with, or nothing."""
    return next((kind for kind in COEFFICIENTS if title.casefold().startswith(kind)), "")


def _require_one_row_each(path: Path, features: list[str], names: list[str], other_names: list[str]) -> None:
    counts = Counter(names)
    for feature in features:
        if counts[feature] > 1:
            raise InputError(f"{path} has two rows for {feature!r}.")
    absent = [feature for feature in features if not counts[feature]]
    if absent:
        message = f"{path} has no row for: {listing(absent)}."
        if other_names:
            message += f" It has {other_names[0]!r}, which is no feature. {suggestion(other_names[0], absent)}"
        raise InputError(message)
