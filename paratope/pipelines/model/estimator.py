"""A study's model as a scikit-learn estimator."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags

from paratope.errors import InputError
from paratope.pipelines.model.abilities import Explains
from paratope.pipelines.model.contributions import Reference
from paratope.pipelines.model.model import Model


class StudyEstimator(BaseEstimator):
    """A fitted model that reads rows as its training rows were read: by column name, with text and gaps.

    Attributes
    ----------
    model_ : Model
        Its members, their weights and its decision.
    estimator_ : estimator
        The fitted estimator inside it; of an ensemble, that with the most weight.
    feature_names_in_, n_features_in_
    """

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def model_(self) -> Model:
        refitted: Model = vars(self).get("_refitted", self.model)
        return refitted

    @property
    def estimator_(self) -> Any:
        return self.model_.members[int(np.argmax(self.model_.weights))].estimator

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        return np.array([column["name"] for column in self.model_.schema["columns"]], object)

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit anew on other rows of the same columns. The parameters, the members' weights and the decision stay."""
        from paratope.pipelines.model.training import Examples, train

        features = self.model.conformed(X)
        classes = np.empty(0) if self.model.classes_ is None else self.model.classes_
        labels = _labels_among(y, classes) if len(classes) else None
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        members = []
        for member in self.model.members:
            preprocessor = member.preprocessor and clone(member.preprocessor).fit(features)
            examples = Examples(replace(member, preprocessor=preprocessor).inputs(features), labels, weights)
            members.append(train(clone(member.estimator, safe=False), examples, classes, preprocessor))
        self._refitted = replace(self.model, members=members, reference=Reference.of(features, labels))
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class, by the study's decision; or its cluster; or −1 if it is novel."""
        return self.model_.predict(X)

    def contributions(self, X: Any) -> pd.DataFrame:
        """How much each column raises the probability of each row's prediction, above that of a typical row."""
        return self.model_.contributions(self.model_.conformed(X))

    def explain(self, X: Any, **options: Any) -> pd.DataFrame:
        """The estimator's own reasons if it gives any, such as its nearest detectors; otherwise `contributions`.

        Either way, rows are named by the index of `X`.
        """
        member, *others = self.model_.members
        if others or not isinstance(member.estimator, Explains):
            return self.contributions(X, **options)
        features = self.model_.conformed(X)
        reasons = member.estimator.explain(member.inputs(features.reset_index(drop=True)), **options)
        return _with_row_names(reasons, features.index)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class StudyClassifier(ClassifierMixin, StudyEstimator):
    """A `StudyEstimator` with `classes_` and probabilities."""

    @property
    def classes_(self) -> NDArray[Any] | None:
        return self.model_.classes_

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's probability, in the order of `classes_`."""
        probabilities = self.model_.answers(self.model_.conformed(X))[1]
        if probabilities is None:
            raise InputError("Paratope 0.1.0 stored this model without probabilities. Run its best.yaml to get them.")
        return probabilities / probabilities.sum(axis=1, keepdims=True, dtype=float)


def as_estimator(model: Model) -> StudyEstimator:
    return StudyEstimator(model) if model.classes_ is None else StudyClassifier(model)


def load_model(path: str | os.PathLike[str]) -> StudyEstimator:
    """An exported model, from its folder `DATASET/ALGORITHM/model`, as a fitted scikit-learn estimator."""
    folder = Path(path) / "data"
    if not (folder / "model.json").is_file():
        raise InputError(f"{path} is not a model's folder. `paratope export` writes one as DATASET/ALGORITHM/model.")
    return as_estimator(Model.load(folder))


def _labels_among(y: Any, classes: NDArray[Any]) -> NDArray[Any]:
    labels = np.asarray(y).ravel()
    positions = pd.Index(classes).get_indexer(labels)
    if (positions < 0).any():
        raise InputError(f"y has {labels[positions < 0].tolist()[0]!r}, which is not one of the model's classes.")
    return classes[positions]


def _with_row_names(reasons: Any, names: pd.Index) -> Any:
    """Ours have each row's position in `row`, which is a level of the index or a column."""
    if not isinstance(reasons, pd.DataFrame):
        return reasons
    if "row" in reasons.index.names:
        levels = reasons.index.to_frame(index=False)
        levels["row"] = names.to_flat_index()[levels["row"]]
        return reasons.set_axis(levels.set_index(list(levels)).index)
    if "row" in reasons:
        return reasons.set_axis(names[reasons["row"]])
    return reasons.set_axis(names) if len(reasons) == len(names) else reasons
