"""Parameter checks. The annotations of an estimator's parameters say which values are valid."""

import functools
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, dataclass_transform, get_type_hints

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from paratope.errors import InputError

Count = Annotated[int, Field(ge=0)]
PositiveCount = Annotated[int, Field(ge=1)]
NonNegative = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
PositiveShare = Annotated[float, Field(gt=0, le=1)]
Amount = PositiveCount | PositiveShare
"""A count, or as a float a share of the rows."""
RandomState = Annotated[int, Field(ge=0, lt=2**32)] | np.random.RandomState | None

T = TypeVar("T")

_STRICT = ConfigDict(strict=True, allow_inf_nan=False, arbitrary_types_allowed=True)


@dataclass_transform(kw_only_default=True, eq_default=False)
def parameters(estimator: type[T]) -> type[T]:
    """Make a class's annotated attributes, and those of bases so marked, the keyword parameters of its `__init__`."""
    return dataclass(kw_only=True, eq=False, repr=False)(estimator)


class CheckedEstimator(BaseEstimator):
    """An estimator that can refuse invalid parameters without data, so that a study can before it starts."""

    def check_params(self) -> None:
        """Raise `InputError` for an invalid parameter. Extend it for rules that span several."""
        self._check_annotated(*self._adapters())

    def _adapters(self) -> dict[str, TypeAdapter[Any]]:
        return _adapters(self.__init__.__func__)  # type: ignore[misc]

    def _check_annotated(self, *names: str) -> None:
        """Check those of `names` that are parameters."""
        for name, adapter in self._adapters().items():
            if name not in names:
                continue
            value = getattr(self, name)
            try:
                adapter.validate_python(value.item() if isinstance(value, np.generic) else value)
            except ValidationError as error:
                conditions = (failure["msg"].removeprefix("Input should be ") for failure in error.errors())
                wanted = " or ".join(dict.fromkeys(conditions))
                raise InputError(f"{name} must be {wanted}; got {value!r}.") from None


def numbers_of(estimator: object, kind: type[T], **given: float) -> T:
    """The named tuple `kind` for a kernel, filled with what is `given` and otherwise the estimator's attributes."""
    values = vars(estimator) | given
    return kind(*(number(values[name]) for name, number in kind.__annotations__.items()))


def seed_from(random_state: RandomState) -> int:
    """The one integer from which all of a fit's randomness derives."""
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


@functools.cache
def _adapters(init: Any) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(init, include_extras=True)
    return {name: TypeAdapter(hint, config=_STRICT) for name, hint in hints.items() if name != "return"}
