"""What an estimator is given: the table as it is, or numbers, and which."""

from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import InputTags, get_tags

from paratope.pipelines.model.abilities import Tagged
from paratope.pipelines.model.member import Domain
from paratope.pipelines.model.sources import package_of

_STEPS_FOR_TABLES = {"ColumnTransformer", "FeatureUnion", "FunctionTransformer"}


def scaling_for(estimator: Any, features: pd.DataFrame, usual: str) -> str | None:
    """How the estimator's numbers are scaled; None if it takes the DataFrame."""
    if isinstance(estimator, Pipeline):
        return None if _can_read(estimator, features) else usual
    if _input_tags(estimator).string:
        return None
    return usual if domain_of(estimator) == "any" else "range"


def domain_of(estimator: Any) -> Domain:
    if isinstance(estimator, Pipeline):
        return "any"
    tags = _input_tags(estimator)
    if tags.string or not tags.positive_only:
        return "any"
    return "levels" if tags.categorical else "positive"


def takes_only_codes(estimator: Any) -> bool:
    """XGBoost's own classifiers refuse any labels but 0, 1, 2…, and no tag says so."""
    if isinstance(estimator, Pipeline):
        return takes_only_codes(estimator.steps[-1][1])
    return any(package_of(kind.__module__) == "xgboost" for kind in type(estimator).__mro__)


def _can_read(pipeline: Pipeline, features: pd.DataFrame) -> bool:
    """A pipeline does its own preprocessing, unless the table has text or gaps for which it has no step."""
    steps = [step for _, step in pipeline.steps if step not in (None, "passthrough")]
    first, tags = type(steps[0]), _input_tags(steps[0])
    if tags.string or tags.categorical or first.__name__ in _STEPS_FOR_TABLES:
        return True
    if len(steps) > 1 and package_of(first.__module__) != "sklearn":
        return True
    if not all(map(pd.api.types.is_numeric_dtype, features.dtypes)):
        return False
    fills_gaps = any("Imputer" in type(step).__name__ for step in steps)
    return fills_gaps or not features.isna().any(axis=None)


def _input_tags(estimator: Any) -> InputTags:
    return get_tags(estimator).input_tags if isinstance(estimator, Tagged) else InputTags()
