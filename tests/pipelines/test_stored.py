"""Workspaces and models that released versions stored. They are never made again."""

import json
import shutil
import zipfile

import pandas as pd
import pytest

import paratope
from paratope.cli import main
from paratope.tracking.store_writer import locked
from tests.pipelines.support import ROOT, assert_mirrored_once, command, needs_the_releases_scikit_learn


@pytest.fixture(params=sorted(ROOT.glob("tests/stored/*.zip")), ids=lambda archive: archive.stem)
def stored(request, tmp_path):
    zipfile.ZipFile(request.param).extractall(tmp_path)
    return tmp_path


def test_a_stored_study_opens_resumes_and_is_mirrored(stored, run):
    workspace = shutil.move(stored / "workspace", stored / "ws")
    before, result = pd.read_parquet(stored / "trials.parquet"), paratope.StudyResult("stored", workspace)
    pd.testing.assert_frame_equal(result.trials[before.columns], before, check_dtype=False)
    assert result.report().stat().st_size

    main(["run", str(stored / "study.yaml"), "--trials", "3", "--workspace", str(workspace)])
    after = paratope.StudyResult("stored", workspace).trials
    assert len(after) == 1.5 * len(before)
    assert after.query("number < 2")["metrics.accuracy"].tolist() == before["metrics.accuracy"].tolist()
    assert_mirrored_once(workspace, after, "stored")


@needs_the_releases_scikit_learn
def test_stored_models_predict_as_they_did(stored):
    expected = pd.read_parquet(stored / "predictions.parquet")
    for name in expected:
        main(["predict", str(stored / "models" / name), str(stored / "rows.csv"), "--out", str(stored / "out.parquet")])
        assert pd.read_parquet(stored / "out.parquet")["prediction"].tolist() == expected[name].tolist(), name
    assert len(expected.columns) >= 11


@pytest.fixture
def studies(tmp_path):
    """Studies of two trials, with what the release made of them then, and once they were extended to four."""
    zipfile.ZipFile(ROOT / "tests/stored/studies/0.1.0.zip").extractall(tmp_path)
    return tmp_path


def assert_as_released(summary, released):
    for row, expected in zip(summary, released, strict=True):
        assert (row["algorithm"], row["params"], row["trials"]) == tuple(
            map(expected.get, ("algorithm", "params", "trials"))
        )
        assert (row["search_score"], row["test_score"]) == pytest.approx(
            (expected["search_score"], expected["test_score"])
        )


@pytest.mark.parametrize("name", ["nested", "defaults", "grouped", "novelty", "clusters", "visits", "copies"])
@needs_the_releases_scikit_learn
def test_a_released_study_exports_and_goes_on_as_it_would_have(studies, run, name):
    workspace, expected = studies / "workspace", json.loads((studies / "expected.json").read_text())[name]
    result = paratope.StudyResult(name, workspace)
    assert_as_released(result.summary, expected["before"])
    assert bool(result.summary[0]["caveat"]) == (name in ("visits", "copies"))
    for model in result.export(studies / "out", figures=False).glob("*/*/model"):
        assert len(paratope.load_model(model).predict(pd.read_csv(studies / "plain.csv"))) == 90

    run(name, workspace=workspace, overrides=["search.trials=3"])
    run(studies / f"{name}.yaml", workspace=workspace, overrides=["search.trials=4"])
    assert_as_released(result.summary, expected["after"])
    scores = result.trials[f"metrics.{result.summary[0]['metric']}"]
    assert scores.tolist() == pytest.approx(expected["scores"], nan_ok=True)


def test_leaky_scores_are_marked_wherever_they_are_shown(studies, capsys):
    workspace = studies / "workspace"
    result = paratope.StudyResult("visits", workspace)
    folder = result.export(studies / "out", optuna=False, figures=False)
    files = [result.report(), *(folder / name for name in ("summary.json", "results.csv", "results.md", "results.tex"))]
    status = command(capsys, "status", "visits", "--workspace", workspace)
    for text in (status, *(file.read_text() for file in files)):
        assert "too good" in text
    assert "Quote the test score" not in status


def test_a_released_study_that_is_running_is_read_without_being_changed(studies):
    folder = studies / "workspace/studies/nested"
    before = (folder / "study.db").read_bytes()
    with locked(folder):
        assert len(paratope.StudyResult("nested", studies / "workspace").trials) == 16
    assert (folder / "study.db").read_bytes() == before
