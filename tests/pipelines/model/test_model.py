"""A model's files: what they hold, how they join, and what loading them may and may not do."""

import io
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from paratope.algorithms import AIRS
from paratope.errors import InputError
from paratope.pipelines.model import Model, foreign, stored_classes
from paratope.pipelines.model.joining import why_unloadable
from paratope.pipelines.model.member import Member
from paratope.pipelines.model.member_files import member_files
from tests.pipelines.model.fits import FINAL, TRAINING_ROWS, clinic, model_of, results, saved, table_of

X, y = clinic()
TABLE = table_of(X, y)
MEMBER = "members/0/member.json"


class Tagged(AIRS):
    """A user's subclass, with a state of its own."""

    def fit(self, X, y):
        self.scaler_ = StandardScaler().fit(X[["glucose"]])
        return super().fit(X, y)


class Filler(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.columns_, self.means_, self.first_ = X.columns, X.mean(numeric_only=True), X[:2]
        return self

    def transform(self, X):
        return X[self.columns_].fillna(self.means_)


@pytest.fixture(scope="module")
def files():
    return saved("airs", TABLE)


def changed(files, name, **fields):
    return files | {name: json.dumps(json.loads(files[name]) | fields).encode()}


def test_files_name_neither_modules_nor_paths(files):
    text = files["model.json"] + files[MEMBER]
    assert b"paratope." not in text and str(Path.cwd()).encode() not in text


def test_a_class_can_move_and_an_attribute_be_renamed(files, monkeypatch):
    schema = stored_classes.by_name()
    moved = stored_classes.StoredClass("airs", f"{__name__}:Tagged", [], renamed={"mean_rounds_": "rounds_"})
    monkeypatch.setitem(schema, "airs", moved)
    estimator = Model.from_files(files).members[0].estimator
    assert type(estimator).__name__ == "Tagged" and estimator.rounds_ > 0


def test_an_attribute_that_the_schema_lacks_is_not_lost_silently():
    estimator = AIRS().fit(X, y)
    estimator.novelty_ = 1
    with pytest.raises(TypeError, match="stored.toml has \\['novelty_'\\]"):
        member_files(Member(estimator), "classification", {})


def test_an_ensemble_averages_its_members_and_applies_the_decision():
    own = [results(name, TABLE)[0].predictions.probabilities for name in ("airs", "logistic", "svc")]
    expected = np.average(own, axis=0, weights=[1, 2, 1])
    model = model_of(TABLE, "airs", "logistic", "svc", weights=[1, 2, 1], gains=np.array([9.0, 1.0]))
    labels, probabilities = model.answers(X[TRAINING_ROWS:])
    np.testing.assert_allclose(probabilities, expected, atol=1e-6)
    assert labels.tolist() == np.where(expected[:, 0] >= 0.1, "sick", "well").tolist()


def test_a_subclass_keeps_its_detectors_and_its_own_state():
    [result] = results({"class": f"{__name__}.Tagged"}, TABLE, [FINAL])
    detectors = pd.read_parquet(io.BytesIO(result.snapshot.detectors))
    assert len(detectors) == result.metrics["detectors"] and detectors["glucose"].mean() > 100
    estimator = Model.from_files(result.snapshot.member).members[0].estimator
    assert estimator.scaler_.mean_ > 100 and estimator.detector_table()["glucose"].equals(detectors["glucose"])


def test_a_class_that_no_other_process_could_import_is_named(files):
    class Nested(AIRS):
        pass

    assert why_unloadable(files) is None
    assert "Nested" in why_unloadable(saved({"class": Nested}, TABLE))


def test_an_estimator_that_cannot_be_saved_keeps_its_scores():
    class Tangled(AIRS):
        def fit(self, X, y):
            self.loop_ = [self]
            return super().fit(X, y)

    snapshot = results({"class": Tangled}, TABLE, [FINAL])[0].snapshot
    assert snapshot.detectors and not snapshot.member and "Recursion" in snapshot.description["unsaved"]


@pytest.mark.parametrize(
    ("section", "kept"),
    [
        ("knn", "all 120 training rows"),
        ({"estimator": make_pipeline(StandardScaler(), SVC())}, "of its 120 training rows"),
        ("logistic", None),
    ],
    ids=["knn", "svc in a pipeline", "logistic"],
)
def test_training_rows_in_a_model_are_reported(section, kept):
    phrase = results(section, TABLE, [FINAL])[0].snapshot.description.get("training_rows_kept")
    assert phrase is None if kept is None else phrase.endswith(kept)


@pytest.mark.parametrize("estimator", [{"instance": "subprocess:Popen"}, {"subclass": "subprocess.Popen"}])
def test_only_our_estimator_classes_are_created(files, estimator):
    with pytest.raises(InputError, match="not one of Paratope's"):
        Model.from_files(changed(files, MEMBER, estimator={"instance": "airs", "fields": {}} | estimator))


def test_a_pickled_array_is_not_read(files):
    names, arrays = list(np.load(io.BytesIO(files["members/0/arrays.npz"]))), io.BytesIO()
    np.savez(arrays, **dict.fromkeys(names, np.array([{}], object)))
    with pytest.raises(InputError, match="damaged.*allow_pickle"):
        Model.from_files(files | {"members/0/arrays.npz": arrays.getvalue()})


def test_a_folder_cannot_vouch_for_a_function_of_the_system():
    files = member_files(Member(FunctionTransformer(np.log)), "clustering", {})
    with pytest.raises(InputError, match="will not load"):
        Model.from_files(files | {"members/0/0.skops": foreign.dumps(FunctionTransformer(os.getcwd))})
    with pytest.raises(InputError, match="will not load"):
        Model.from_files(changed(files, MEMBER, estimator={"container": "subprocess.Popen", "state": None}))
    with pytest.raises(TypeError, match="could not be loaded safely"):
        member_files(Member(FunctionTransformer(os.getcwd)), "clustering", {})


def test_a_users_step_may_remember_pandas_objects_and_ours_keep_their_names_in_a_pipeline():
    files = saved({"estimator": make_pipeline(Filler(), AIRS())}, TABLE)
    assert b'"instance": "airs"' in files[MEMBER] and why_unloadable(files) is None
    loaded, fitted = Model.from_files(files).members[0].estimator[0], Filler().fit(X[:TRAINING_ROWS])
    pd.testing.assert_index_equal(loaded.columns_, fitted.columns_)
    pd.testing.assert_series_equal(loaded.means_, fitted.means_)
    pd.testing.assert_frame_equal(loaded.first_, fitted.first_)


def test_a_newer_format_is_refused(files):
    with pytest.raises(InputError, match="Upgrade"):
        Model.from_files(changed(files, "model.json", format_version=1000))
