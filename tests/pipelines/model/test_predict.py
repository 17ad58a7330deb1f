import numpy as np
import pandas as pd
import pytest

from paratope import load_model
from paratope.cli.predict import predict
from paratope.datasets import raw
from paratope.errors import InputError
from paratope.read_options import ReadOptions
from paratope.tracking.model_folder import write_model
from tests.pipelines.model.fits import clinic, saved, table_of

FEATURES, LABELS = clinic()
NEW = FEATURES.assign(visit_id=[f"{row:04}" for row in range(180)], outcome=LABELS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    write_model(saved("airs", table_of(FEATURES, LABELS, reading={"target": "outcome"})), folder)
    return folder


@pytest.fixture
def labelled(folder, tmp_path):
    def labelled(frame, out="out.parquet", **arguments):
        frame.to_csv(tmp_path / "new.csv", index=False)
        predict(str(folder), tmp_path / "new.csv", out=tmp_path / out, **arguments)
        return pd.read_parquet(tmp_path / out)

    return labelled


def test_each_row_gets_its_identifier_and_the_models_answers(folder, labelled, monkeypatch, capsys):
    monkeypatch.setattr(raw, "PART_CELLS", 300)
    out, model = labelled(NEW), load_model(folder)
    assert list(out) == ["visit_id", "prediction", "probability.sick", "probability.well"]
    assert out["visit_id"].tolist() == NEW["visit_id"].tolist()
    assert out["prediction"].tolist() == model.predict(FEATURES).tolist()
    np.testing.assert_allclose(out.iloc[:, 2:], model.predict_proba(FEATURES), atol=1e-6)
    assert f"On the 180 rows with a label: accuracy {model.score(FEATURES, LABELS):.3f}" in capsys.readouterr().out


def test_kept_columns_explanations_and_notes(labelled, capsys):
    new = NEW[:3].assign(prediction="mine", smoker="quit", outcome=["sick", None, "dead"])
    out = labelled(new, explain=True, options=ReadOptions(keep=("prediction",), drop=("visit_id",)))
    assert (out.columns[0], out.columns[-1]) == ("prediction_", "explanation")
    assert out["explanation"].str.len().min() > 0
    printed = capsys.readouterr().out
    assert "'smoker' has new categories" in printed
    assert "count as errors: 1 rows ('dead')" in printed
    assert "On the 2 rows with a label" in printed


def test_bad_requests_write_nothing(labelled, tmp_path, monkeypatch):
    monkeypatch.setattr(raw, "PART_CELLS", 300)
    with pytest.raises(InputError, match="line 181, column 'glucose': 'high' is not a number"):
        labelled(NEW.assign(glucose=[*NEW["glucose"][:-1], "high"]))
    with pytest.raises(InputError, match="would overwrite"):
        labelled(NEW, out="new.csv")
    with pytest.raises(InputError, match="a folder holds only one"):
        labelled(NEW, algorithm="airs")
    with pytest.raises(InputError, match="not a model's folder, nor a study"):
        predict("nothing", tmp_path / "new.csv", out=tmp_path / "out.csv", workspace=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]
