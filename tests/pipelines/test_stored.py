"""Workspaces and models that released versions stored. They are never made again."""

import shutil
import zipfile

import pandas as pd
import pytest

import paratope
from paratope.cli import main
from tests.pipelines.support import ROOT, assert_mirrored_once


@pytest.fixture(params=sorted(ROOT.glob("tests/stored/*.zip")), ids=lambda archive: archive.stem)
def stored(request, tmp_path):
    zipfile.ZipFile(request.param).extractall(tmp_path)
    return tmp_path


def test_a_stored_study_opens_resumes_and_is_mirrored(stored, run):
    workspace = shutil.move(stored / "workspace", stored / "ws")
    before, result = pd.read_parquet(stored / "trials.parquet"), paratope.StudyResult("stored", workspace)
    pd.testing.assert_frame_equal(result.trials.astype({"params.detectors": str}), before)
    assert result.report().stat().st_size

    main(["run", str(stored / "study.yaml"), "--trials", "3", "--workspace", str(workspace)])
    after = paratope.StudyResult("stored", workspace).trials
    assert len(after) == 1.5 * len(before)
    assert after.query("number < 2")["metrics.accuracy"].tolist() == before["metrics.accuracy"].tolist()
    assert_mirrored_once(workspace, after, "stored")


def test_stored_models_predict_as_they_did(stored):
    expected = pd.read_parquet(stored / "predictions.parquet")
    for name in expected:
        main(["predict", str(stored / "models" / name), str(stored / "rows.csv"), "--out", str(stored / "out.parquet")])
        assert pd.read_parquet(stored / "out.parquet")["prediction"].tolist() == expected[name].tolist(), name
    assert len(expected.columns) >= 11
