"""What a model folder may and may not do when it is loaded."""

import json
import os

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.preprocessing import FunctionTransformer

from paratope.algorithms import AIRS
from paratope.algorithms.shared.preprocessing import Preprocessor
from paratope.errors import InputError
from paratope.pipelines.model import Model
from paratope.tracking.model_folder import write_files

X, y = load_iris(return_X_y=True, as_frame=True)


@pytest.fixture
def folder(tmp_path):
    write_files(Model.of(AIRS().fit(X, y), None, X, []).files(), tmp_path)
    return tmp_path


def change(folder, **fields):
    record = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(record | fields))


@pytest.mark.parametrize("path", ["subprocess:Popen", "paratope.algorithms.airs.estimator:np.ndarray"])
def test_only_our_estimator_classes_are_created(folder, path):
    change(folder, estimator={"instance": [path, {}]})
    with pytest.raises(InputError, match="not one of Paratope's"):
        Model.load(folder)


def test_a_pickled_array_is_not_read(folder):
    with np.load(folder / "arrays.npz") as arrays:
        names = list(arrays)
    np.savez(folder / "arrays.npz", **dict.fromkeys(names, np.array([{}], object)))
    with pytest.raises(InputError, match="damaged.*allow_pickle"):
        Model.load(folder)


def test_a_folder_cannot_vouch_for_a_function_of_the_system(tmp_path):
    write_files(Model.of(FunctionTransformer(os.getcwd), Preprocessor().fit(X), X, []).files(), tmp_path)
    with pytest.raises(InputError, match="will not load"):
        Model.load(tmp_path)


def test_a_newer_format_is_refused(folder):
    change(folder, format_version=1000)
    with pytest.raises(InputError, match="Upgrade"):
        Model.load(folder)
