"""An export appears whole or not at all, replaces only its own kind, and keeps the user's data at home."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import paratope
from paratope.errors import InputError, StudyError
from paratope.pipelines.results import export
from tests.pipelines.support import noisy, study


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("exports")
    noisy().to_csv(home / "clinic.csv", index=False)
    written = study(datasets=[str(home / "clinic.csv"), "iris"], algorithms=["knn", "logistic"], ensemble=True)
    for name in ("s", "other"):
        paratope.run(written | {"name": name, "search": {"trials": 2}}, workspace=home / "ws", sync=False, quiet=True)
    return home


def export_to(home, folder, name="s", **options):
    return paratope.StudyResult(name, home / "ws").export(
        folder, optuna=False, figures=False, **{"dataset": "clinic"} | options
    )


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_full_disk_leaves_the_earlier_export_or_none(home, tmp_path, monkeypatch):
    before = contents(export_to(home, tmp_path / "out"))

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(export, "write_tables", fail)
    for folder in ("out", "new"):
        with pytest.raises(StudyError, match="No space"):
            export_to(home, tmp_path / folder)
    assert contents(tmp_path / "out") == before
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_the_next_export_completes_one_that_was_killed_while_renaming(home, tmp_path, monkeypatch):
    folder = export_to(home, tmp_path / "out", algorithm="knn")
    (folder / "clinic/notes.txt").write_text("mine")
    rename = Path.rename

    def die_between(path, target):
        if target == folder / "clinic":
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", die_between)
        export_to(home, folder, algorithm="knn")
    export_to(home, folder, algorithm="logistic")
    assert {path.name for path in (folder / "clinic").iterdir()} == {"logistic", "notes.txt"}
    assert not list(folder.glob(".paratope-draft"))


def test_it_replaces_neither_the_users_files_nor_another_studys(home, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="results.csv is not from an export"):
        export_to(home, tmp_path, algorithm="knn")
    assert contents(tmp_path) == {Path("results.csv"): b"mine"}
    (tmp_path / "results.csv").rename(tmp_path / "mine.csv")
    before = contents(export_to(home, tmp_path, algorithm="knn"))
    assert before[Path("mine.csv")] == b"mine"
    with pytest.raises(InputError, match="another study, 's'"):
        export_to(home, tmp_path, "other")
    assert contents(tmp_path) == before


def test_the_data_stay_at_home_unless_asked_for(home, tmp_path, run, capsys):
    folder = export_to(home, home / "private")
    assert not list(folder.rglob("data.parquet"))
    assert not [name for name, content in contents(folder).items() if str(home).encode() in content]
    said = capsys.readouterr().err
    assert "knn/model holds" in said
    assert "logistic/model holds" not in said
    score = json.loads((folder / "summary.json").read_text())[0]["test_score"]
    assert run(folder / "clinic/knn/best.yaml").summary[0]["test_score"] == score

    moved = shutil.copytree(folder, tmp_path / "a/b/moved")
    with pytest.raises(InputError, match="--with-data"):
        run(moved / "clinic/knn/best.yaml", workspace=tmp_path / "empty")
    assert run(moved / "clinic/knn/best.yaml", overrides=["name=by-fingerprint"]).summary[0]["test_score"] == score
    moved = shutil.move(export_to(home, tmp_path / "full", with_data=True), tmp_path / "a/full")
    assert run(Path(moved) / "clinic/knn/best.yaml", workspace=tmp_path / "empty").summary[0]["test_score"] == score


def test_one_entry_of_each_data_set_is_recommended(home, tmp_path):
    folder = export_to(home, tmp_path / "out", dataset=None)
    summary = json.loads((folder / "summary.json").read_text())
    assert [(row["algorithm"], row["recommended"]) for row in summary] == [
        ("knn", False),
        ("logistic", False),
        ("ensemble", True),
    ] * 2
    rows = pd.read_parquet(folder / "clinic/ensemble/predictions.parquet")
    assert (rows["probability.ill"] + rows["probability.well"]).tolist() == pytest.approx([1] * 150, abs=1e-6)
    with pytest.raises(InputError, match="Did you mean 'clinic'"):
        export_to(home, tmp_path / "out", dataset="clinik")
