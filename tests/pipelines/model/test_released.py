"""Models that Paratope 0.1.0 stored give the labels that they gave then."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

from paratope.pipelines.model import load_model
from paratope.pipelines.model.joining import model_files
from paratope.tracking.model_folder import write_model
from tests.pipelines.support import needs_the_releases_scikit_learn

pytestmark = needs_the_releases_scikit_learn
STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture(scope="module", params=["0.1.0.zip", "models/0.1.0-others.zip"])
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    zipfile.ZipFile(STORED / request.param).extractall(folder)
    expected = pd.read_parquet(folder / "predictions.parquet")
    return pd.read_csv(folder / "rows.csv"), {folder / "models" / name: expected[name].tolist() for name in expected}


def test_they_load_as_estimators_that_can_be_asked_why(released):
    rows, expected = released
    for folder, labels in expected.items():
        model = load_model(folder)
        assert model.predict(rows).tolist() == labels, folder.name
        assert model.contributions(rows[:2]).shape == (2, 4)


def test_mlflow_loads_them_as_they_are_and_in_todays_folder(released, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    import mlflow.pyfunc

    rows, expected = released
    for folder, labels in expected.items():
        files = {file.name: file.read_bytes() for file in (folder / "data").iterdir()}
        write_model(model_files([(1.0, files)], None), tmp_path / folder.name)
        for path in (folder, tmp_path / folder.name):
            assert mlflow.pyfunc.load_model(path, suppress_warnings=True).predict(rows).tolist() == labels, path
