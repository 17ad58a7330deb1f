"""Whether a fitted estimator is made of training rows, so that whoever gets the model gets those too."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from paratope.pipelines.model.abilities import KeepsRows
from paratope.pipelines.model.foreign import UNUSED

_FEWEST_TELLING_ROWS = 20  # below this, a matrix may well have the height of the table by chance


def training_rows_kept(estimator: Any, training_rows: int) -> str | None:
    """A phrase such as "41 of its 150 training rows"."""
    count = max(_rows_in(part, training_rows) for part in _parts(estimator, set()))
    if count == 0:
        return None
    share = "all" if count >= training_rows else f"{count:,} of its"
    return f"{share} {training_rows:,} training rows"


def _rows_in(part: Any, training_rows: int) -> int:
    if isinstance(part, KeepsRows):
        return part.training_rows_kept()
    if isinstance(part, np.ndarray | pd.DataFrame):
        return training_rows if part.ndim == 2 and len(part) == training_rows >= _FEWEST_TELLING_ROWS else 0
    match _attributes(part):
        case {"support_vectors_": rows}:
            return int(rows.shape[0])
        case {"cluster_centers_indices_": rows}:
            return len(rows)
        case {"n_samples_fit_": count}:
            return int(count)
    return 0


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    """The value, and the estimators and arrays in it at any depth."""
    if id(value) in seen:
        return
    seen.add(id(value))
    yield value
    if isinstance(value, KeepsRows | np.ndarray | pd.DataFrame):
        return
    attributes = value if isinstance(value, dict) else _attributes(value)
    inner = value if isinstance(value, list | tuple) else [v for name, v in attributes.items() if name not in UNUSED]
    for part in inner:
        if not isinstance(part, str | int | float | None):
            yield from _parts(part, seen)


def _attributes(value: Any) -> dict[str, Any]:
    return {} if callable(value) else getattr(value, "__dict__", {})
