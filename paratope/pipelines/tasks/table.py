"""A data set with all of a study's splits: what workers are sent, once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.algorithms.shared.preprocessing import Preprocessor
from paratope.pipelines.tasks.splits import Rows, Split

_MOST_CACHED_CELLS = 20_000_000


class SplitId(NamedTuple):
    purpose: str
    """`validation`, `test`, or `final` for the fit on all rows."""
    outer_fold: int | None = None
    position: int = 0


class Inputs(NamedTuple):
    """The features of a split, as an estimator gets them."""

    train: Any
    scored: Any
    preprocessor: Preprocessor | None


@dataclass
class Table:
    features: pd.DataFrame
    classes: NDArray[Any]
    """The labels, sorted. Empty without a target."""
    truth: Rows
    """Each row's position in `classes`."""
    groups: Rows | None
    splits: dict[SplitId, Split] = field(default_factory=dict)
    missing_values: list[str] = field(default_factory=list)
    """What the user declared to mean a missing cell. A model reads new files alike."""
    reading: dict[str, Any] = field(default_factory=dict)
    """What was learnt of the file's notation. A model reads new files alike."""
    weights: NDArray[np.float64] | None = None
    order: Rows | None = None
    """Each row's rank in time, where the validation follows it."""
    _inputs: dict[tuple[SplitId, str | None], Inputs] = field(default_factory=dict)

    def split_ids(self, purpose: str, outer_fold: int | None) -> list[SplitId]:
        return [key for key in self.splits if key.purpose == purpose and key.outer_fold == outer_fold]

    def test_ids(self) -> list[SplitId]:
        """The holdout, or the outer folds."""
        return [key for key in self.splits if key.purpose == "test"]

    def inputs(self, key: SplitId, scaling: str | None) -> Inputs:
        """The split's rows; with `scaling`, as numbers, by a preprocessor that has seen the training rows only."""
        if (inputs := self._inputs.get((key, scaling))) is None:
            inputs = self._slice(self.splits[key], scaling)
            if self._is_small:
                self._inputs[key, scaling] = inputs
        if scaling and self._is_small:  # someone else's estimator may write to its input
            return Inputs(inputs.train.copy(), inputs.scored.copy(), inputs.preprocessor)
        return inputs

    @cached_property
    def _is_small(self) -> bool:
        return self.features.size * len(self.splits) <= _MOST_CACHED_CELLS

    def _slice(self, split: Split, scaling: str | None) -> Inputs:
        train, scored = self.features.take(split.train), self.features.take(split.scored)
        if scaling is None:
            return Inputs(train, scored, None)
        preprocessor = Preprocessor(scaling=scaling).fit(train)  # type: ignore[arg-type]
        encoded = preprocessor.transform(scored) if len(scored) else np.empty((0, 0))
        return Inputs(preprocessor.transform(train), encoded, preprocessor)
