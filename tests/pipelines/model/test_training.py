"""What reaches `fit`, and the probabilities that come of it."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from paratope.algorithms.boosting import GradientBoosting
from paratope.pipelines.model.training import Examples, train
from paratope.pipelines.tasks.splits import Split
from paratope.pipelines.tasks.table import SplitId
from tests.pipelines.model.fits import FINAL, FOLD, TRAINING_ROWS, clinic, results, table_of

X, y = clinic()


class Spy(ClassifierMixin, BaseEstimator):
    calls = []  # noqa: RUF012

    def fit(self, X, y, sample_weight=None, order=None):
        self.calls.append({"sample_weight": sample_weight, "order": order})
        self.classes_ = np.unique(y)[::-1]
        return self

    def predict_proba(self, X):
        return np.tile([0.75, 0.25], (len(X), 1))

    def predict(self, X):
        return np.full(len(X), self.classes_[1])


class Memory(ClassifierMixin, BaseEstimator):
    """The label of the nearest row, and no more."""

    def fit(self, X, y):
        self.rows_, self.labels_ = X, y
        return self

    def predict(self, X):
        return self.labels_[np.abs(X - self.rows_.T).argmin(axis=1)]


@pytest.fixture
def calls():
    Spy.calls.clear()
    return Spy.calls


@pytest.mark.parametrize("section", [{"class": Spy}, {"estimator": make_pipeline(Spy())}], ids=["alone", "last step"])
def test_fit_is_given_what_it_names_of_its_own_rows(section, calls):
    numbers = np.arange(len(y), dtype=np.int32)
    results(section, table_of(X, y, weights=numbers + 1.0, order=numbers, groups=numbers))
    [call] = calls
    assert call["order"].tolist() == list(range(TRAINING_ROWS)) == (call["sample_weight"] - 1).tolist()


def test_splits_with_one_fit_share_it(calls):
    table, other = table_of(X, y), SplitId("test")
    table.splits[FOLD] = replace(table.splits[FOLD], fit=0)
    table.splits[other] = replace(table.splits[FOLD], scored=table.splits[FOLD].scored[:7])
    assert [len(result.predictions.rows) for result in results({"class": Spy}, table, [FOLD, other])] == [60, 7]
    assert len(calls) == 1


def test_probabilities_cover_classes_that_training_lacked_and_labels_stay_the_estimators():
    labels = y.copy()
    labels[-1] = "tiny"
    predictions = results({"class": Spy}, table_of(X, labels))[0].predictions
    assert predictions.probabilities[0].tolist() == [0.25, 0, 0.75] and predictions.labels[0] == 0


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_decision_scores_become_good_probabilities_of_the_same_labels(classes):
    table = table_of(*clinic(tuple(classes), rows=700), training_rows=200)
    own, logistic = (results(name, table)[0].predictions for name in ("svc", "logistic"))
    inputs, truth = table.inputs(FOLD, "standard"), table.truth[200:]
    assert own.labels.tolist() == SVC().fit(inputs.train, table.truth[:200]).predict(inputs.scored).tolist()
    assert log_loss(truth, own.probabilities) < 1.5 * log_loss(truth, logistic.probabilities)


def test_a_searchs_folds_share_a_calibration_that_no_test_row_enters():
    features, labels = clinic(rows=400)
    thirds, tested = np.arange(300).reshape(3, 100), np.arange(300, 400)
    splits = {SplitId("validation", 0, n): Split(np.delete(thirds, n, 0).ravel(), thirds[n], n) for n in range(3)}
    splits[SplitId("validation", 1, 0)] = Split(np.arange(100, 400), thirds[0], 3)
    splits[SplitId("test", 0)] = Split(thirds.ravel(), tested, 4)

    def probabilities(labels, keys):
        table = replace(table_of(features, labels), splits=splits)
        return [result.predictions.probabilities.tolist() for result in results("svc", table, keys)]

    together = probabilities(labels, list(splits))
    assert together == [probabilities(labels, [key])[0] for key in splits]
    labels[tested] = labels[tested[::-1]]
    unchanged = [new == old for new, old in zip(probabilities(labels, list(splits)), together, strict=True)]
    assert unchanged == [True, True, True, False, True]


def test_calibration_is_not_fooled_by_relatives_or_by_the_past():
    rng = np.random.default_rng(0)
    patients, classes = np.arange(200).repeat(4), np.array([0, 1])
    examples = Examples(patients[:, None].astype(float), rng.integers(2, size=200)[patients])

    def confidence(**relations):
        return train(Memory(), replace(examples, **relations), classes).answers(np.zeros((1, 1)))[1].max()

    assert confidence() > 0.9
    assert confidence(groups=patients) < 0.65 and confidence(order=patients) < 0.65


def test_early_stopping_is_not_fooled_by_relatives():
    rng = np.random.default_rng(0)
    patients = np.arange(60).repeat(5)
    rows, labels = rng.normal(size=(60, 4))[patients], rng.integers(2, size=60)[patients]
    trees = GradientBoosting(max_rounds=40, random_state=0)
    assert trees.fit(rows, labels, groups=patients).rounds_ < 20 < trees.fit(rows, labels).rounds_


def test_only_detectors_that_stand_for_rows_reduce_the_data():
    table = table_of(X, y)
    assert "data_reduction" not in results("bbdt", table)[0].metrics
    assert 0 < results("airs", table)[0].metrics["data_reduction"] < 1


def test_a_trial_keeps_the_telling_columns_of_wide_detectors_and_the_final_fit_all():
    wide = pd.DataFrame(np.random.default_rng(0).random((40, 1000))).add_prefix("g")
    labels = np.arange(40) % 2
    table = table_of(wide.assign(g900=labels * 1.0), labels, training_rows=30)
    trial, final = (result.snapshot for result in results("airs", table, [FOLD, FINAL]))
    shown = pd.read_parquet(io.BytesIO(trial.detectors))
    assert {"g900", "label"} < set(shown) and shown.shape[1] + trial.description["detector_columns_left_out"] == 1001
    assert len(trial.detectors) < len(final.detectors) / 3


@pytest.mark.parametrize("name", ["airs", "bbdt", "genetic_airs", "gradient_boosting"])
def test_a_later_trial_on_a_fold_answers_as_the_first(name):
    table = table_of(X, y)
    first, second = (result.predictions.probabilities for result in results(name, table, [FOLD, FOLD]))
    np.testing.assert_array_equal(first, second)
