"""Base classes of the estimators that work on encoded rows, and of those that classify by their nearest detectors."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from paratope.algorithms.shared.columns import learn_classes
from paratope.algorithms.shared.neighbours import Metric, Neighbours, Weights, nearest, vote
from paratope.algorithms.shared.preprocessing import Preprocessor, TableEstimator
from paratope.algorithms.shared.rows import row_labels
from paratope.errors import InputError


class EncodingEstimator(TableEstimator):
    """An estimator that sees its rows as points in the unit cube, through its own `preprocessor_`."""

    n_features_in_: int

    def _learn_rows(self, X: Any, **options: Any) -> NDArray[np.float64]:
        """Start a fit: check the parameters and encode the training rows. `options` go to `Preprocessor`."""
        self.check_params()
        self.preprocessor_ = Preprocessor(**options)
        rows = self.preprocessor_.fit_transform(X)
        self.preprocessor_.columns_.describe_on(self)
        return rows

    def _rows(self, X: Any) -> NDArray[np.float64]:
        self._check_fitted("preprocessor_")
        return self.preprocessor_.transform(X)


class EncodingClassifier(ClassifierMixin, EncodingEstimator):
    """A classifier of encoded rows. A subclass gives `fit` and `predict_proba`."""

    def _learn_examples(self, X: Any, y: Any) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Start a fit: the encoded training rows, and the index of each one's class in `classes_`."""
        rows = self._learn_rows(X)
        self.classes_, classes = learn_classes(y, len(rows))
        return rows, classes

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        raise NotImplementedError

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]


class DetectorClassifier(EncodingClassifier):
    """A classifier whose `k` nearest detectors vote.

    A subclass's `fit` starts with `_learn_examples` and sets `detectors_` (encoded, as the rows are) and
    `detector_classes_` (int64 indices into `classes_`). It may make any of `k`, `weights` and `metric` a parameter.
    """

    k: int = 1
    weights: Weights = "uniform"
    metric: Metric = "euclidean"
    detectors_: NDArray[np.floating]
    detector_classes_: NDArray[np.int64]

    @property
    def detector_labels_(self) -> NDArray[Any]:
        return self.classes_[self.detector_classes_]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the vote, in the order of `classes_`."""
        distances, indices = self._neighbours(X)
        return vote(distances, self.detector_classes_[indices], len(self.classes_), self.weights)

    def detector_table(self) -> pd.DataFrame:
        """The detectors in the data's own units and columns, with their `label` last."""
        self._check_fitted("detectors_")
        return self.preprocessor_.table(self.detectors_, label=self.detector_labels_)

    def explain(self, X: Any, n: int | None = None) -> pd.DataFrame:
        """Each row's `n` nearest detectors, by default those that vote, in the data's own units and nearest first.

        The index has the rows' labels in `X` and positions in `detectors_`. The last columns are the detector's
        `label` and its `distance` in the encoded space.
        """
        if n is not None and n < 1:
            raise InputError(f"n must be at least 1; got {n}.")
        distances, indices = self._neighbours(X, n)
        rows, detectors = np.repeat(np.arange(len(indices)), indices.shape[1]), indices.ravel()
        labels = self.detector_labels_[detectors]
        table = self.preprocessor_.table(self.detectors_[detectors], label=labels, distance=distances.ravel())
        return table.set_axis(pd.MultiIndex.from_arrays([row_labels(X, rows), detectors], names=["row", "detector"]))

    def _neighbours(self, X: Any, k: int | None = None) -> Neighbours:
        self._check_fitted("detectors_")
        self._check_annotated("k", "weights", "metric")  # They may have been set since the fit.
        return self._nearest(self._rows(X), k or self.k or 1)

    def _nearest(self, rows: NDArray[np.floating], k: int) -> Neighbours:
        return nearest(self._mapped(rows), self._mapped(self.detectors_), k, self.metric)

    def _mapped(self, points: NDArray[np.floating]) -> NDArray[np.floating]:
        """Encoded points in the space where distance is measured. Override it to apply a learned map."""
        return points


class KeepsCells:
    """For a method whose cells start as training rows, or can become them."""

    copied_rows_: int | None = None
    detectors_: NDArray[np.floating]

    def training_rows_kept(self) -> int:
        """How many training rows can be read from the detectors. A model stored without that count gives the most."""
        return len(self.detectors_) if self.copied_rows_ is None else self.copied_rows_

    def _count_copies(self, rows: NDArray[np.floating]) -> None:
        """A copy agrees with a row to a thousandth of each column's range."""
        self.copied_rows_ = len(set(_rounded(self.detectors_)).intersection(_rounded(rows)))


def _rounded(points: NDArray[np.floating]) -> Iterator[bytes]:
    thousandths = np.rint(1000 * points.astype(np.float32)).astype(np.int16, order="C")
    return map(bytes, thousandths)


def class_quotas(classes: NDArray[np.int64], amount: int | float) -> NDArray[np.int64]:
    """Divide a count, or a share of the rows, among the classes by their size. Each gets at least one."""
    sizes = np.bincount(classes)
    wanted = int(amount * len(classes) + 1e-9) if isinstance(amount, float) else int(amount)
    spare = max(min(wanted, len(classes)) - len(sizes), 0)
    spare_so_far = spare * np.cumsum(sizes - 1) // max(len(classes) - len(sizes), 1)
    return 1 + np.diff(spare_so_far, prepend=0)
