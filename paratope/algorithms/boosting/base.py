"""What the boosting libraries share: the table's encoding, and the choice of the number of trees."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from paratope.algorithms.shared.columns import UNSEEN, Columns, learn_classes
from paratope.algorithms.shared.folds import inner_folds
from paratope.algorithms.shared.parameters import PositiveCount, PositiveShare, RandomState, parameters, seed_from
from paratope.algorithms.shared.preprocessing import TableEstimator

_JUDGED_SHARE = 5  # one row in so many decides when to stop
_ENOUGH_JUDGED = 100  # with fewer rows, further pilots leave out others
_MOST_PILOTS = 3
_PATIENCE = 1.5  # rounds without a gain, times the learning rate
_UNJUDGED_ROUNDS = 5.0  # likewise, where no rows can be left out
_FEWEST_ROUNDS = 0.5  # likewise: so few rows may well tell, by bad luck, to stop at once


class Rows(NamedTuple):
    values: NDArray[np.float64]
    """Numbers and category codes, with NaN for gaps."""
    classes: NDArray[np.int64]
    weights: NDArray[np.float64] | None

    def take(self, rows: NDArray[np.int64]) -> "Rows":
        return Rows(self.values[rows], self.classes[rows], None if self.weights is None else self.weights[rows])


@parameters
class BoostedTrees(ABC, ClassifierMixin, TableEstimator):
    """A pilot fit finds after how many rounds the log loss of left-out rows stops falling; then all rows are fitted.

    Parameters
    ----------
    learning_rate : float
    max_rounds : int, default=1000
    early_stopping : bool, default=True
        If False, there is no pilot, and all `max_rounds` are run.
    threads : int, default=1
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    rounds_ : int
    trees_ : object
        The library's model, in a form that can be stored without pickle.
    """

    most_categories: ClassVar[int] = 4096

    learning_rate: PositiveShare = 0.05
    max_rounds: PositiveCount = 1000
    early_stopping: bool = True
    threads: PositiveCount = 1
    random_state: RandomState = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, order: Any = None) -> Self:
        """Rows with one code in `groups` are left out together; with an `order`, the latest rows are."""
        self.check_params()
        self.columns_, values = Columns.learn(X, self.most_categories)
        self.columns_.describe_on(self)
        self.classes_, classes = learn_classes(y, len(values))
        weights = None if sample_weight is None else np.asarray(sample_weight, float) / np.mean(sample_weight)
        rows, seed = Rows(self._with_gaps(values), classes, weights), seed_from(self.random_state)
        totals = np.bincount(classes, weights)
        self.shares_, self.rounds_ = totals / totals.sum(), 0
        self.trees_: Any = None
        if _can_split(rows):
            self.rounds_ = self._rounds(rows, seed, groups, order) if self.early_stopping else self.max_rounds
            self.trees_ = self._grow(rows, self.rounds_, seed)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's probability, in the order of `classes_`."""
        self._check_fitted("trees_")
        values = self._with_gaps(self.columns_.read(X))
        if self.trees_ is None:
            return np.tile(self.shares_, (len(values), 1))
        probabilities = np.asarray(self._probabilities(values), float)
        return np.column_stack([1 - probabilities, probabilities]) if probabilities.ndim == 1 else probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    @abstractmethod
    def _best_round(self, rows: Rows, judged: Rows, patience: int, seed: int) -> int:
        """The number of rounds on `rows` after which the log loss of `judged` is least."""

    @abstractmethod
    def _grow(self, rows: Rows, rounds: int, seed: int) -> Any:
        """What `trees_` holds."""

    @abstractmethod
    def _probabilities(self, values: NDArray[np.float64]) -> NDArray[np.floating]:
        """Of each class or, of two classes, perhaps only of the second."""

    @property
    def _is_text(self) -> NDArray[np.bool_]:
        return np.array([kept is not None for kept in self.columns_.categories])

    def _with_gaps(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Rare and unseen categories count as gaps. XGBoost and CatBoost refuse numbers beyond float32."""
        largest = np.finfo(np.float32).max / 4
        return np.where((values == UNSEEN) & self._is_text, np.nan, values.clip(-largest, largest))

    def _rounds(self, rows: Rows, seed: int, groups: Any, order: Any) -> int:
        patience = round(_PATIENCE / self.learning_rate) + 1
        best_rounds, judged_rows = [], 0
        for judged in inner_folds(rows.classes, _JUDGED_SHARE, seed, groups, order):
            # A class that would be missing from the pilot stays in it.
            is_spared = np.bincount(rows.classes[judged], minlength=len(self.classes_)) == np.bincount(rows.classes)
            judged = judged[~is_spared[rows.classes[judged]]]
            pilot = rows.take(np.delete(np.arange(len(rows.classes)), judged))
            if len(judged) and _can_split(pilot):
                best_rounds.append(self._best_round(pilot, rows.take(judged), patience, seed))
                judged_rows += len(judged)
            if judged_rows >= _ENOUGH_JUDGED or len(best_rounds) == _MOST_PILOTS:
                break
        if not best_rounds:
            return self._capped(_UNJUDGED_ROUNDS / self.learning_rate)
        rounds = 1.1 * float(np.mean(best_rounds))  # more rows bear more rounds
        return self._capped(max(rounds, _FEWEST_ROUNDS / self.learning_rate))

    def _capped(self, rounds: float) -> int:
        return int(np.clip(round(rounds), 1, self.max_rounds))


def _can_split(rows: Rows) -> bool:
    """The libraries refuse a single class, and some a table whose columns are all constant."""
    varies = np.fmax.reduce(rows.values) > np.fmin.reduce(rows.values)
    return bool(rows.classes.max() > 0 and varies.any())
