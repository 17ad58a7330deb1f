"""Numbers that the user gives for each feature: weights, costs, risks and tolerances."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from paratope.errors import InputError, suggestion

PerFeature: TypeAlias = Mapping[Any, Any] | Sequence[Any] | np.ndarray | pd.Series | None
"""A number for each feature in order, or numbers by column name."""


def check_numbers(what: str, given: PerFeature) -> None:
    for feature, value in _entries(given):
        if not (isinstance(value, Real) and 0 <= float(value) < 1e100):
            raise InputError(f"The {what} of feature {feature!r} must be a number, at least 0; got {value}.")


def per_feature(what: str, given: PerFeature, names: Sequence[str], default: ArrayLike) -> NDArray[np.float64]:
    """A value for each of `names`. Those that a mapping leaves out keep the default."""
    check_numbers(what, given)
    values = np.full(len(names), default, float)
    if isinstance(given, Mapping | pd.Series):
        positions = {name: position for position, name in enumerate(names)}
        for name, value in _entries(given):
            if str(name) not in positions:
                raise InputError(f"There is a {what} for {name!r}, but no such feature. {suggestion(str(name), names)}")
            values[positions[str(name)]] = value
    elif given is not None:
        if len(given) != len(names):
            raise InputError(f"Give a {what} for each of the {len(names)} features, or by name; got {len(given)}.")
        values[:] = given
    return values


def _entries(given: PerFeature) -> Iterable[tuple[Any, Any]]:
    if given is None:
        return ()
    return given.items() if isinstance(given, Mapping | pd.Series) else enumerate(given)
