"""How tests vote: each splits its vote among the remembered rows that are nearest on its features."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from paratope.algorithms.bbdt.boxes import Missing
from paratope.algorithms.bbdt.nearest_voters import Arrangement, Sums, count_nearest

_FAR = 1e30
_VOTES_AT_ONCE = 2**20


class Votes(NamedTuple):
    """By row, test and class."""

    shares: NDArray[np.float32]
    examples: NDArray[np.int32]
    """Where a class has a share, one of the voters that gave it."""


@dataclass(frozen=True)
class Voters:
    """Training rows. The distance to one is a sum of gaps: a difference in `units`, but at most 1.

    A missing cell is a value like no other, or with "ignore" is halfway to everything.
    """

    points: NDArray[np.float32]
    """A line per feature, in `units` from `origin`."""
    labels: NDArray[np.int32]
    origin: NDArray[np.float64]
    units: NDArray[np.float64]
    missing: Missing

    @classmethod
    def of(cls, values: NDArray[np.float64], labels: NDArray[np.int64], units: NDArray, missing: Missing) -> Self:
        origin = np.nan_to_num(np.fmin.reduce(values))
        points = _points(values, origin, units, missing)
        return cls(points.T.copy(), labels.astype(np.int32), origin, units, missing)

    def votes(self, values: NDArray, tests: NDArray[np.bool_], n_classes: int) -> Iterator[Votes]:
        """The votes, for a batch of rows at a time."""
        voters, sums = Arrangement.of(self.points, self.labels), Sums.of(tests)
        batch = max(1, _VOTES_AT_ONCE // (len(tests) * n_classes))
        for start in range(0, len(values), batch):
            queries = _points(values[start : start + batch], self.origin, self.units, self.missing)
            counts = np.zeros((len(queries), len(tests), n_classes), np.float32)
            examples = np.empty(counts.shape, np.int32)
            count_nearest(queries, voters, sums, counts, examples)
            totals = np.einsum("rtc->rt", counts)  # `sum` is slow over a short last axis
            yield Votes(counts / totals[:, :, None], examples)

    def values(self) -> NDArray[np.float64]:
        """The remembered values, a line per feature, to the precision of float32."""
        values = self.points * self.units[:, None] + self.origin[:, None]
        return np.where(self.points < -_FAR, np.nan, values)


def _points(values: NDArray, origin: NDArray, units: NDArray, missing: Missing) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        points = ((values - origin) / units).clip(-_FAR, _FAR).astype(np.float32, order="C")
    return np.nan_to_num(points, nan=-2 * _FAR) if missing == "value" else points
