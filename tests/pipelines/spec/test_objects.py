"""Algorithms as Python gives them, and the making that names their code."""

import importlib
import json
import sys

import numpy as np
import optuna.distributions as optuna
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from paratope.errors import InputError
from paratope.pipelines.spec import catalog
from paratope.pipelines.spec.algorithm import resolve
from paratope.pipelines.spec.objects import split_objects
from tests.pipelines.model.fits import algorithm_of

CELL = """
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
SHIFT = 1
def helper(x):
    return x + SHIFT
class Mine(ClassifierMixin, TransformerMixin, BaseEstimator):
    def __init__(self, depth=2):
        super().__init__()
        self.depth = depth
    def fit(self, X, y, sample_weight=None):
        return self
    def transform(self, X):
        return X
    def predict(self, X):
        return [helper(x) for x in X if x not in {"a", "b", "c"}]
"""


def notebook(cell):
    exec(cell, names := {"__name__": "__main__"})
    return names["Mine"]


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (range(2, 9), {"low": 2, "high": 8}),
        (range(10, 0, -3), {"low": 1, "high": 10, "step": 3}),
        (np.float32(0.5), 0.5),
        (np.arange(3), [0, 1, 2]),
        ({"low": np.int64(1), "high": 4}, {"low": 1, "high": 4}),
        ([(8,), (8, 8)], [[8], [8, 8]]),
        ({0: 1, 1: 5}, {"0": 1, "1": 5}),
        (optuna.FloatDistribution(0.1, 1, log=True), {"low": 0.1, "high": 1.0, "log": True}),
        (optuna.IntDistribution(2, 8, step=2), {"low": 2, "high": 8, "step": 2}),
        (optuna.CategoricalDistribution(["a", None]), ["a", None]),
    ],
    ids=range(10),
)
def test_pythons_values_become_those_of_a_study_file(given, written):
    sections, objects = split_objects({"it": {"class": SVC, "C": given}})
    assert json.dumps(sections["it"]["C"]) == json.dumps(written)
    assert sections["it"]["class"].endswith(".SVC") and not objects


def test_a_pipelines_steps_and_their_parameters_are_searched_and_it_is_left_as_it_was():
    pipeline = Pipeline([("scale", StandardScaler()), ("last", SVC(C=3))])
    algorithm = algorithm_of({"estimator": pipeline, "last": [SVC(), LogisticRegression()], "last__C": [3, 7]})
    built = algorithm.recipe.build({"last": "<LogisticRegression()>", "last__C": 7}, seed=5)
    assert repr(built[-1]) == "LogisticRegression(C=7, random_state=5)" and repr(pipeline[-1]) == "SVC(C=3)"
    assert algorithm.recipe.packages == {"sklearn"}


def test_a_stored_section_asks_for_its_object():
    sections, _ = split_objects({"mine": notebook(CELL)})
    with pytest.raises(InputError, match="<Mine> as a Python object"):
        resolve("mine", sections["mine"], "classification")


def test_a_notebooks_class_is_made_of_its_code_and_its_parameters():
    def making(cell, **params):
        return algorithm_of({"estimator": notebook(cell)(**params)}).making

    assert making(CELL) == making("\n\n# a comment\nunrelated = 1" + CELL)
    edits = [CELL.replace("SHIFT = 1", "SHIFT = 2"), CELL.replace("x + ", "x - "), CELL.replace("not in", "in")]
    assert len({making(CELL), making(CELL, depth=3), *map(making, edits)}) == 5


def test_a_module_is_made_of_its_source_and_of_what_it_imports(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/__init__.py").write_text("")
    (tmp_path / "kit/mine.py").write_text(
        "from paratope.algorithms import AIRS\nclass Mine(AIRS):\n  def later(self): from . import helper\n"
    )

    def making(helper, unused=""):
        (tmp_path / "kit/helper.py").write_text(helper)
        (tmp_path / "kit/unused.py").write_text(unused)
        importlib.invalidate_caches()
        return algorithm_of("kit.mine.Mine").making

    try:
        assert making("x = 1") == making("x=1  # the same", unused="y = 2") != making("x = 2")
        assert making("").startswith(f"{algorithm_of('airs').making}, source ")
    finally:
        del sys.modules["kit"], sys.modules["kit.mine"]


def test_ours_are_made_of_a_revision_and_libraries_of_a_version():
    revision = catalog.entries("airs")["classification"].revision
    assert algorithm_of("airs").making == algorithm_of("paratope.algorithms.AIRS").making == f"revision {revision}"
    assert algorithm_of("sklearn.svm.SVC").making == f"scikit-learn {sys.modules['sklearn'].__version__}"
