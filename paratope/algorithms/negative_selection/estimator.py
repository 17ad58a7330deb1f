"""Negative selection, by Forrest and others, as the Genetic AIRS thesis gives it on pp. 39–42."""

from itertools import product
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field
from sklearn.base import OutlierMixin

from paratope.algorithms.negative_selection.matching import Floats, Spheres, Strings
from paratope.algorithms.shared.detectors import EncodingEstimator
from paratope.algorithms.shared.parameters import (
    NonNegative,
    Positive,
    PositiveCount,
    RandomState,
    Share,
    parameters,
    seed_from,
)
from paratope.algorithms.shared.rows import group_codes
from paratope.errors import InputError

Codes = NDArray[np.int64]

_MOST_BATCHES = 20
_ROUNDING = 1e-9


@parameters
class NegativeSelection(OutlierMixin, EncodingEstimator):
    """Keep random detectors that match no "self" row, and flag whatever a detector matches.

    Parameters
    ----------
    detectors : int, default=1000
        Fewer are kept if 20 times as many candidates do not give enough. The limit is 100,000.
    matching : {"euclidean", "hamming", "contiguous"}, default="euclidean"
        Spheres; or strings of symbols that match by how many agree, anywhere or in a row.
    radius : float or None, default=None
        The radius of every sphere, as a share of the diagonal of the rows' bounding box. None lets each reach as far
        as self allows (V-detector).
    r : int or None, default=None
        How many symbols must agree. None is, for each detector, the fewest that self allows.
    bins : int, default=2
        As symbols, numbers fall into this many equal parts of their range.
    self_radius : float or None, default=None
        The room kept around self rows, in the unit of `radius` or in symbols. None is the least at which a share
        `false_alarms` of the rows would be flagged if each were left out in turn, with its group.
    false_alarms : float, default=0.02
    strays : float, default=0.005
        The share of the training rows, the most exposed, that is taken not to be self. 0 trusts them all.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    detectors_, radii_ : ndarray
        The detectors, encoded, and the distance below which each matches.
    self_radius_ : float

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 3))
    >>> NegativeSelection(random_state=0).fit(X).predict([[0, 0, 0], [6, -6, 6]])
    array([ 1, -1])
    """

    detectors: Annotated[int, Field(ge=1, le=100_000)] = 1000
    matching: Literal["euclidean", "hamming", "contiguous"] = "euclidean"
    radius: Positive | None = None
    r: PositiveCount | None = None
    bins: Annotated[int, Field(ge=2, le=1000)] = 2
    self_radius: NonNegative | None = None
    false_alarms: Share = 0.02
    strays: Annotated[float, Field(ge=0, le=0.5)] = 0.005
    random_state: RandomState = None

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn the self rows `X`, of which those with equal `groups` are left out together. `y` is ignored."""
        rows = self._learn_rows(X, watch_constants=True)
        groups = group_codes(groups, len(rows))
        rng = np.random.default_rng(seed_from(self.random_state))
        self.rule_, fixed_radius = self._rule()
        candidates = self.rule_.sample(self.detectors, rng)
        n_strays = int(self.strays * len(rows))
        if n_strays:
            trusted = np.argsort(self._exposures(candidates, rows, groups), kind="stable")[:-n_strays]
            rows, groups = rows[trusted], group_codes(groups[trusted], len(trusted))
        self.self_radius_ = self.self_radius
        if self.self_radius_ is None:
            exposures = self._exposures(candidates, rows, groups, fixed_radius or 0)
            self.self_radius_ = float(np.quantile(exposures, 1 - self.false_alarms, method="higher"))

        self.detectors_, self.radii_, self.offset_ = np.empty((0, rows.shape[1])), np.empty(0), 0.0
        for _ in range(_MOST_BATCHES):
            room = self.rule_.two_nearest(candidates, rows)[0][:, 0] - self.self_radius_
            radii = room - _ROUNDING if fixed_radius is None else np.full(len(room), fixed_radius)
            kept = np.flatnonzero((radii > 0) & (radii <= room))[: self.detectors - len(self.radii_)]
            self.detectors_ = np.vstack([self.detectors_, candidates[kept]])
            self.radii_ = np.append(self.radii_, radii[kept])
            if len(self.radii_) == self.detectors:
                break
            candidates = self.rule_.sample(self.detectors, rng)
        if not len(self.radii_):
            raise InputError("Every candidate detector matched self. Lower radius or self_radius, or raise r or bins.")
        return self

    def score_samples(self, X: Any) -> Floats:
        """How far each row is outside the detectors; negative when one matches it."""
        rows = self._rows(X)
        return self.rule_.clearance(rows, self.detectors_, self.radii_)

    def decision_function(self, X: Any) -> Floats:
        """The same as `score_samples`."""
        return self.score_samples(X)

    def predict(self, X: Any) -> NDArray[np.int64]:
        """−1 for non-self, 1 for self."""
        return np.where(self.score_samples(X) < 0, -1, 1)

    def detector_table(self) -> pd.DataFrame:
        """The detectors in the data's own units and columns, with their `radius` and `label` last."""
        self._check_fitted("detectors_")
        return self.preprocessor_.table(self.detectors_, radius=self.radii_, label=np.full(len(self.radii_), -1))

    def _rule(self) -> tuple[Spheres | Strings, float | None]:
        sources = self.preprocessor_.sources_
        if self.matching == "euclidean":
            # In many dimensions only a sphere from far away, nearly flat, covers much.
            farthest = 1.0 if self.radius else 3 * float(np.sqrt(len(sources)))
            return Spheres(len(sources), farthest), self.radius
        if self.r and self.r > self.n_features_in_:
            raise InputError(f"r is {self.r}, but the data has only {self.n_features_in_} columns.")
        strings = Strings(sources, len(self.preprocessor_.low_), self.bins, self.matching == "contiguous")
        return strings, self.r and float(self.n_features_in_ - self.r + 1)

    def _exposures(self, candidates: Floats, rows: Floats, groups: Codes, least_radius: float = 0) -> Floats:
        """For each row, how much farther some detector could reach without its group."""
        distances, indices = self.rule_.two_nearest(candidates, rows)
        to_nearest, to_next, nearest_groups = distances[:, 0], distances[:, -1], groups[indices[:, 0]]
        if groups.max() + 1 < len(rows):
            to_next = self._to_other_groups(candidates, nearest_groups, rows, groups)
        gains = to_next - np.maximum(to_nearest, least_radius)
        matches = to_nearest < (least_radius or np.inf)
        exposures = np.zeros(groups.max() + 1)
        np.maximum.at(exposures, nearest_groups, gains * matches)
        return exposures[groups]

    def _to_other_groups(self, candidates: Floats, excluded: Codes, rows: Floats, groups: Codes) -> Floats:
        """Each candidate's distance to the rows outside a group. Their numbers differ from that group's in some bit."""
        least = np.full(len(candidates), np.inf)
        for bit, value in product(range(int(groups.max()).bit_length()), (0, 1)):
            asking = np.flatnonzero(excluded >> bit & 1 != value)
            distances, _ = self.rule_.two_nearest(candidates[asking], rows[groups >> bit & 1 == value])
            least[asking] = np.minimum(least[asking], distances[:, 0])
        return least
