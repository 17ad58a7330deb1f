"""Search spaces: for each parameter a range or a list of choices, perhaps under a condition."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StrictFloat, StrictInt, model_validator

from paratope.errors import InputError
from paratope.records import Params

Number = StrictInt | StrictFloat

_LARGEST_BOUND = 1e150
_MOST_STEPS = 1e18


class Section(BaseModel):
    """A part of the study file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Above(Section):
    above: float


class Conditional(Section):
    when: dict[str, list[JsonValue] | Above] = Field(default_factory=dict)

    def applies(self, params: Params) -> bool:
        return all(name in params and _meets(params[name], wanted) for name, wanted in self.when.items())


def _meets(value: Any, wanted: list[JsonValue] | Above) -> bool:
    return isinstance(value, int | float) and value > wanted.above if isinstance(wanted, Above) else value in wanted


class Range(Conditional):
    low: Number
    high: Number
    log: bool = False
    step: Number | None = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low}) is above high ({self.high})")
        if self.log and self.low <= 0:
            raise ValueError("a log range needs low above 0")
        if self.step is not None and (self.log or self.step <= 0):
            raise ValueError("step must be above 0, and cannot go with log")
        if max(abs(self.low), abs(self.high)) > _LARGEST_BOUND:
            raise ValueError(f"low and high must lie within ±{_LARGEST_BOUND:g}")
        if (self.step or self.is_integer) and self.high - self.low > _MOST_STEPS * (self.step or 1):
            raise ValueError(f"the range has more than {_MOST_STEPS:g} steps")
        return self

    @property
    def is_integer(self) -> bool:
        return all(isinstance(bound, int) for bound in (self.low, self.high, self.step or 1))

    @property
    def size(self) -> float:
        if self.step is None and not self.is_integer and self.low < self.high:
            return math.inf
        return math.floor((self.high - self.low) / (self.step or 1) + 1e-9) + 1

    def __contains__(self, value: Any) -> bool:
        kinds = (int,) if self.is_integer else (int, float)
        if type(value) not in kinds or not self.low <= value <= self.high:
            return False
        return self.step is None or math.isclose(value, self._nth(round((value - self.low) / self.step)))

    def at(self, share: float) -> float:
        """The value that lies `share` of the way from low to high."""
        if self.log:
            margin = 0.5 if self.is_integer else 0  # so that the ends are as likely as their neighbours
            value = (self.low - margin) * ((self.high + margin) / (self.low - margin)) ** share
            return self.tidy(min(max(value, self.low), self.high))
        if self.size == math.inf:
            return self.tidy(self.low + share * (self.high - self.low))
        return self._nth(min(int(share * self.size), int(self.size) - 1))

    def share(self, value: float) -> float:
        """About the inverse of `at`."""
        if self.low == self.high:
            return 0.5
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def levels(self, count: int) -> list[Any]:
        """Every step, or else `count` values from end to end."""
        if self.step or self.size <= count:
            return [self._nth(n) for n in range(int(self.size))]
        return list(dict.fromkeys(self.at(n / (count - 1)) for n in range(count)))

    def tidy(self, value: float) -> float:
        """Without the noise of float arithmetic, so that 0.3 is never 0.30000000000000004."""
        return round(value) if self.is_integer else float(min(max(float(f"{value:.12g}"), self.low), self.high))

    def _nth(self, n: int) -> float:
        return self.tidy(self.low + n * (self.step or 1))


class Choice(Conditional):
    choices: list[JsonValue] = Field(min_length=1)

    @property
    def size(self) -> float:
        return len(self.choices)

    def __contains__(self, value: Any) -> bool:
        return self.position(value) is not None

    def position(self, value: Any) -> int | None:
        """Unlike `list.index`, this tells 1 from 1.0 and True, which can mean different things to an estimator."""
        return next(
            (n for n, choice in enumerate(self.choices) if type(choice) is type(value) and choice == value), None
        )

    def at(self, share: float) -> Any:
        return self.choices[min(int(share * len(self.choices)), len(self.choices) - 1)]

    def share(self, value: Any) -> float:
        return ((self.position(value) or 0) + 0.5) / len(self.choices)

    def levels(self, count: int) -> list[Any]:
        return self.choices


Dimension = Range | Choice


def parse_dimension(written: Any) -> Dimension:
    """Read a parameter as a study file has it. A fixed value is a choice of one."""
    if isinstance(written, list):
        return Choice(choices=written)
    if isinstance(written, dict) and "choices" in written:
        return Choice.model_validate(written)
    if isinstance(written, dict) and written.keys() & {"low", "high"}:
        return Range.model_validate(written)
    return Choice(choices=[written])


def write_dimension(dimension: Dimension) -> Any:
    """The shortest form that `parse_dimension` reads back."""
    if isinstance(dimension, Range) or dimension.when:
        return dimension.model_dump(exclude_defaults=True)
    is_plain = dimension.size == 1 and not isinstance(dimension.choices[0], list | dict)
    return dimension.choices[0] if is_plain else dimension.choices


def configuration_key(params: Params) -> str:
    return json.dumps(params, sort_keys=True)


@dataclass(frozen=True)
class Space:
    dimensions: dict[str, Dimension]
    defaults: Params
    """The estimator's own, which conditions see for the parameters that are not in the space."""

    @cached_property
    def order(self) -> list[str]:
        """The parameters as written, but each after those that its condition names."""
        sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(self.dimensions, ()))
        for name, dimension in self.dimensions.items():
            sorter.add(name, *(dimension.when.keys() & self.dimensions.keys()))
        try:
            return list(sorter.static_order())
        except CycleError as error:
            raise InputError(f"The conditions of {' and '.join(error.args[1][1:])} depend on each other.") from None

    @cached_property
    def searched(self) -> list[str]:
        """The parameters with several values, but not those whose condition the fixed ones rule out."""
        first, varying = self.point(lambda _, dimension: dimension.at(0)), list[str]()
        for name in self.order:
            dimension = self.dimensions[name]
            if dimension.when.keys() & varying or (dimension.size > 1 and name in first):
                varying.append(name)
        return [name for name in varying if self.dimensions[name].size > 1]

    def point(self, pick: Callable[[str, Dimension], Any]) -> Params:
        """Ask `pick` for the value of each searched parameter whose condition holds."""
        params: Params = {}
        seen = {name: value for name, value in self.defaults.items() if name not in self.dimensions}
        for name in self.order:
            if (dimension := self.dimensions[name]).applies(seen):
                seen[name] = params[name] = pick(name, dimension) if dimension.size > 1 else dimension.at(0)
        return params

    def with_values(self, values: Params) -> Params:
        """The point that has these values, wherever they apply."""
        return self.point(lambda name, _: values[name])

    def at(self, shares: Sequence[float]) -> Params:
        """The point that lies so far along each searched parameter, from 0 to 1."""
        by_name = dict(zip(self.searched, shares, strict=False))
        return self.point(lambda name, dimension: dimension.at(by_name[name]))
