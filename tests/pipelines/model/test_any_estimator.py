"""Any scikit-learn estimator runs through to a prediction, or is refused before the first trial."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import all_estimators

from paratope.errors import InputError
from paratope.pipelines.model import Model
from paratope.pipelines.spec import catalog
from tests.pipelines.model.fits import TRAINING_ROWS, algorithm_of, clinic, results, saved, table_of

X, y = clinic(("a", "b", "c"))
TABLE = table_of(X, y)


def assert_runs_through(section, table=TABLE):
    """The stored model answers as the fit that was scored."""
    scored = results(section, table)[0].predictions
    labels, probabilities = Model.from_files(saved(section, table)).answers(table.features[TRAINING_ROWS:])
    if algorithm_of(section).entry.task != "classification":
        assert pd.crosstab(labels, scored.labels).max(axis=1).sum() == len(labels)
        return None
    assert labels.tolist() == table.classes[scored.labels].tolist()
    np.testing.assert_allclose(probabilities, scored.probabilities, atol=1e-6)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    return np.mean(scored.labels == table.truth[TRAINING_ROWS:])


@pytest.mark.parametrize("name", catalog.installed_baselines())
def test_baselines_learn_and_leave_nothing_behind(name, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    assert assert_runs_through(name) > 0.7
    assert not list(tmp_path.iterdir()) and capfd.readouterr() == ("", "")


def test_majority_answers_the_largest_class_with_the_shares_of_all():
    [result] = results("majority", table_of(X, np.where(y == "a", "rare", "usual")))
    assert set(result.predictions.labels) == {1}
    assert result.predictions.probabilities[0, 0] == pytest.approx(np.mean(y[:TRAINING_ROWS] == "a"))


@pytest.mark.parametrize(
    "path",
    [
        "sklearn.mixture.GaussianMixture",
        "sklearn.naive_bayes.MultinomialNB",
        "sklearn.naive_bayes.CategoricalNB",
    ],
)
def test_estimators_with_needs_of_their_own(path):
    assert_runs_through(path)
    assert (algorithm_of(path).entry.task == "classification") == ("bayes" in path)


@pytest.mark.parametrize(
    "section",
    [
        {"class": "xgboost.XGBClassifier", "max_depth": 2, "n_estimators": 10, "n_jobs": 1},
        {"class": "lightgbm.LGBMClassifier", "n_estimators": 10, "n_jobs": 1, "verbose": -1},
        {"class": "catboost.CatBoostClassifier", "iterations": 20, "thread_count": 1, "verbose": False},
    ],
    ids=lambda section: section["class"],
)
def test_the_boosting_libraries_own_classes(section, tmp_path, monkeypatch):
    pytest.importorskip(section["class"].partition(".")[0])
    monkeypatch.chdir(tmp_path)
    assert assert_runs_through(section) > 0.6
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("classes", [(0, 1), (False, True), ("sick", "well")], ids=str)
def test_class_weights_are_matched_to_the_labels(classes):
    table = table_of(*clinic(classes))
    weighted = {"class": "logistic", "class_weight": {classes[0]: 1, classes[1]: 50}}
    answers = [results(section, table)[0].predictions.labels.mean() for section in ("logistic", weighted)]
    assert answers[1] > answers[0] + 0.1


class ReadsColumns(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.middle_ = np.unique(y), X.pop("glucose").median()
        return self

    def predict(self, X):
        return np.where(X["glucose"] > self.middle_, "sick", "well")

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


def test_a_class_can_ask_for_the_data_frame_and_change_it():
    table = table_of(*clinic())
    assert assert_runs_through({"class": f"{__name__}.ReadsColumns"}, table) > 0.8


def test_a_pipeline_gets_the_table_if_it_can_read_it():
    columns = make_column_transformer((OneHotEncoder(), ["smoker"]), (SimpleImputer(), ["glucose", "age"]))
    own = make_pipeline(columns, StandardScaler(), LogisticRegression())
    [result] = results({"estimator": own, "logisticregression__C": [0.1, 10]}, TABLE, logisticregression__C=10)
    by_hand = own.set_params(logisticregression__C=10).fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    np.testing.assert_allclose(result.predictions.probabilities, by_hand.predict_proba(X[TRAINING_ROWS:]), atol=1e-6)
    assert assert_runs_through({"estimator": own}) > 0.7
    assert assert_runs_through({"estimator": make_pipeline(StandardScaler(), LogisticRegression())}) > 0.7


@pytest.mark.parametrize(
    ("section", "reason"),
    [
        ("sklearn.linear_model.Ridge", "is a regressor"),
        ("sklearn.neighbors.LocalOutlierFactor", "novelty=True"),
        ("sklearn.cluster.Birch", "cannot be saved"),
        ("sklearn.ensemble.VotingClassifier", "estimators"),
        ({"class": "svc", "C": -1}, "'C' parameter"),
        ({"class": "svc", "kernel": "precomputed"}, "precomputed matrix"),
        ({"estimator": make_pipeline(LogisticRegression()), "logisticregression__C": -1}, "'C' parameter"),
    ],
    ids=range(7),
)
def test_what_cannot_run_is_refused_with_the_reason(section, reason):
    with pytest.raises(InputError, match=reason):
        algorithm_of(section)


@pytest.mark.slow
@pytest.mark.parametrize("classes", ["ab", "abc"])
@pytest.mark.parametrize("kind", [kind for _, kind in all_estimators()], ids=lambda kind: kind.__name__)
def test_every_estimator_runs_through_or_is_refused(kind, classes):
    try:
        algorithm_of({"class": kind})
    except InputError:
        return
    with warnings.catch_warnings(action="ignore"):
        assert_runs_through({"class": kind}, table_of(*clinic(tuple(classes))))
