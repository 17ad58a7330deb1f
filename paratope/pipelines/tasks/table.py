"""A data set with all of a study's splits: what workers are sent, once."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from paratope.algorithms.shared.fixed_frame import FixedFrame
from paratope.algorithms.shared.preprocessing import Preprocessor
from paratope.pipelines.tasks.predictions import Codes, Rows
from paratope.pipelines.tasks.splits import Split

_MOST_CACHED_CELLS = 18_000_000  # about 150 MB, for all the tables of a process
_cached_cells: "WeakKeyDictionary[Table, int]" = WeakKeyDictionary()


class SplitId(NamedTuple):
    purpose: str
    """`validation`, `test`, `sample` for a cheap first look at a large table, or `final` for the fit on all rows."""
    outer_fold: int | None = None
    position: int = 0


Splits = dict[SplitId, Split]


class Inputs(NamedTuple):
    """The features of a split, as an estimator gets them."""

    train: Any
    scored: Any
    preprocessor: Preprocessor | None


@dataclass(eq=False)
class Table:
    features: pd.DataFrame
    """The rows of a test file come last."""
    classes: NDArray[Any]
    """The labels, sorted. Empty without a target."""
    truth: Codes
    """Each row's position in `classes`."""
    groups: Codes | None
    """Rows with the same code are of one subject or copies of one record. None if all stand alone."""
    splits: Splits = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)
    """What was learnt of the file's notation. A model reads new files alike."""
    weights: NDArray[np.float64] | None = None
    order: Rows | None = None
    """Each row's rank in time, where the validation follows it."""
    positive: int = 1
    """The position in `classes` of the class that is looked for."""
    costs: NDArray[np.float64] | None = None
    """By true class (down) and predicted class (across)."""
    test_file_rows: int = 0
    _inputs: dict[tuple[SplitId, str | None], Inputs] = field(default_factory=dict, init=False)

    @property
    def own_rows(self) -> int:
        """How many rows are not a test file's."""
        return len(self.truth) - self.test_file_rows

    def file_rows(self, rows: Rows) -> Rows:
        """The rows' numbers in the data set or, for those of a test file, in that."""
        return np.asarray(self.features.index[rows], np.int32)

    def split_ids(self, purpose: str, outer_fold: int | None) -> list[SplitId]:
        return [key for key in self.splits if key.purpose == purpose and key.outer_fold == outer_fold]

    def test_ids(self) -> list[SplitId]:
        """The holdout, or the outer folds."""
        return [key for key in self.splits if key.purpose == "test"]

    def inputs(self, key: SplitId, scaling: str | None) -> Inputs:
        """The split's rows; with `scaling`, as numbers, by a preprocessor that has seen the training rows only."""
        inputs = self._inputs.get((key, scaling))
        if inputs is None:
            inputs = self._slice(self.splits[key], scaling)
            cells = inputs.train.size + inputs.scored.size
            if sum(_cached_cells.values()) + cells > _MOST_CACHED_CELLS:
                return inputs
            self._inputs[key, scaling] = inputs
            _cached_cells[self] = _cached_cells.get(self, 0) + cells
        if scaling:  # someone else's estimator may write to its input
            return Inputs(inputs.train.copy(), inputs.scored.copy(), inputs.preprocessor)
        return inputs

    def _slice(self, split: Split, scaling: str | None) -> Inputs:
        train, scored = self.features.take(split.train), self.features.take(split.scored)
        if scaling is None:
            return Inputs(FixedFrame(train), FixedFrame(scored), None)
        preprocessor = Preprocessor(scaling=scaling).fit(train)  # type: ignore[arg-type]
        encoded = preprocessor.transform(scored) if len(scored) else np.empty((0, 0))
        return Inputs(preprocessor.transform(train), encoded, preprocessor)
