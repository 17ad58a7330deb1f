"""Tables as points in the unit cube, and back."""

from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from paratope.algorithms.shared.columns import Columns
from paratope.algorithms.shared.parameters import CheckedEstimator
from paratope.errors import InputError
from paratope.values.categories import MOST_CATEGORIES

REACH = 1.0
"""How many training ranges a new value may lie outside that range before it is clipped."""


class TableEstimator(CheckedEstimator):
    """An estimator that takes text columns and missing values."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _check_fitted(self, attribute: str) -> None:
        # scikit-learn's check builds the tags on each call, which takes as long as a small prediction.
        if not hasattr(self, attribute):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")


class Preprocessor(TransformerMixin, TableEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Scale numbers, fill gaps and one-hot encode text, by what the training rows show.

    The result has the numeric columns first, then a block for each text column. A missing number becomes the column's
    mean; missing, unseen and rare text becomes a block of zeros.

    Parameters
    ----------
    scaling : {"range", "standard"}, default="range"
        Map the training rows to [0, 1], or to z-scores.
    watch_constants : bool, default=False
        A column that was constant in training is normally ignored. If True, any other value in it lies far outside
        the range, as novelty detection needs.

    Attributes
    ----------
    columns_ : Columns
        Names and categories of the original columns.
    sources_ : ndarray of shape (n_encoded,)
        The original column of each encoded one.
    low_, span_ : ndarray of shape (n_numeric,)
        The training range of each numeric column.
    mean_, deviation_ : ndarray of shape (n_numeric,)
        Its mean and, for z-scores only, its standard deviation, as shares of that range.
    """

    def __init__(self, *, scaling: Literal["range", "standard"] = "range", watch_constants: bool = False) -> None:
        self.scaling = scaling
        self.watch_constants = watch_constants

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float64]:
        self.check_params()
        self.columns_, values = Columns.learn(X, MOST_CATEGORIES)
        self.columns_.describe_on(self)
        categories = self.columns_.categories
        numeric = [i for i, kept in enumerate(categories) if kept is None]
        one_hot = [i for i, kept in enumerate(categories) if kept is not None for _ in range(max(1, len(kept)))]
        self.sources_ = np.array(numeric + one_hot)

        numbers = values[:, numeric] if one_hot else values
        self._learn_ranges(numbers)
        shares = self._shares(numbers)
        gaps = np.isnan(shares)
        self.mean_ = shares.sum(axis=0) / len(shares)
        if gaps.any():
            present = ~gaps
            self.mean_ = shares.sum(axis=0, where=present) / np.maximum(present.sum(axis=0), 1)
            np.copyto(shares, self.mean_, where=gaps)
        if self.scaling == "standard":
            self.deviation_ = np.where(self.span_ > 0, shares.std(axis=0), 1.0)
        return self._assemble(shares, values)

    def transform(self, X: Any) -> NDArray[np.float64]:
        """A new C-contiguous matrix."""
        self._check_fitted("mean_")
        values = self.columns_.read(X)
        numeric = self.sources_[: len(self.low_)]
        shares = self._shares(values[:, numeric] if len(numeric) < values.shape[1] else values)
        shares.clip(-REACH, 1 + REACH, out=shares)
        np.copyto(shares, self.mean_, where=np.isnan(shares))
        return self._assemble(shares, values)

    def table(self, points: NDArray[np.floating], **more: Any) -> pd.DataFrame:
        """Encoded points in the data's own units and columns, text as its nearest category.

        `more` are further columns, put last. One whose name the data already uses gains an underscore.
        """
        shares = points[:, : len(self.low_)]
        if self.scaling == "standard":
            shares = shares * self.deviation_ + self.mean_
        numbers = iter((shares * self.span_ + self.low_).T)
        table = {}
        for i, (name, kept) in enumerate(zip(self.columns_.names, self.columns_.categories, strict=True)):
            if kept is None:
                table[name] = self.columns_.in_own_units(name, next(numbers))
            else:
                categories = np.array(kept, object) if kept else np.array([None])
                table[name] = categories[points[:, self.sources_ == i].argmax(axis=1)]
        for name, column in more.items():
            while name in table:
                name += "_"
            table[name] = column
        return pd.DataFrame(table)

    def sum_by_column(self, amounts: NDArray[np.floating]) -> NDArray[np.floating]:
        """From an amount for each encoded column, such as its importance, to a total for each original one."""
        return np.bincount(self.sources_, amounts).astype(float)

    def _learn_ranges(self, numbers: NDArray[np.float64]) -> None:
        low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        empty = np.isnan(low)
        low[empty] = high[empty] = 0
        with np.errstate(over="ignore"):
            self.low_, self.span_ = low, high - low
        if np.isinf(self.span_).any():
            name = self.columns_.names[self.sources_[self.span_.argmax()]]
            raise InputError(f"The range of column {name!r} is too wide for floating point. Rescale it.")

    def _shares(self, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
        constant_span = 1e-9 * np.abs(self.low_) + 1e-300 if self.watch_constants else np.inf
        with np.errstate(over="ignore", invalid="ignore"):
            shares = np.subtract(numbers, self.low_, order="C")
            shares /= np.where(self.span_ > 0, self.span_, constant_span)
        return shares

    def _assemble(self, shares: NDArray[np.float64], values: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.scaling == "standard":
            shares -= self.mean_
            shares /= self.deviation_
        n_numeric = shares.shape[1]
        if n_numeric == len(self.sources_):
            return shares
        points = np.zeros((len(shares), len(self.sources_)))
        points[:, :n_numeric] = shares
        # Two categories are as far apart as the ends of a range, or as two random z-scores are on average.
        height = 1.0 if self.scaling == "standard" else 0.5**0.5
        text, starts = np.unique(self.sources_[n_numeric:], return_index=True)
        codes = values[:, text]
        known = codes >= 0
        codes += n_numeric + starts
        codes += np.arange(0, points.size, points.shape[1])[:, None]
        points.ravel()[codes[known].astype(np.intp)] = height
        return points
