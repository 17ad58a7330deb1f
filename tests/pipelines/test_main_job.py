"""From a CSV file to predictions, through the command line, on a Ray and an MLflow that start by themselves."""

import json
import shutil

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import paratope
from paratope.cli import main
from tests.pipelines.support import assert_mirrored_once, finish, mlflow_client, refused, start

ALGORITHMS = ["genetic_airs", "svc"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("main")
    wine = load_wine(as_frame=True)
    table = wine.data.assign(
        cask=np.resize(["oak", "steel", "clay"], 178), grape=np.array(["NA", "<=5", "c d"])[wine.target]
    )
    table.loc[::17, "ash"] = np.nan
    table.sample(frac=1, random_state=0).to_csv(home / "wine.csv", index=False)
    run = [
        "run",
        "wine.csv",
        "--target",
        "grape",
        "--algorithm",
        ",".join(ALGORITHMS),
        "--trials",
        "6",
        "--set",
        "test=holdout",
        "--set",
        "search.pruner=none",
    ]
    (home / "output").write_text(finish(start(*run, "--set", "validation.folds=3", cwd=home)))
    main(["export", "wine", "--out", str(home / "out"), "--with-data", "--workspace", str(home / "paratope-workspace")])
    return home


def test_run_ends_with_the_leaderboard_and_the_next_commands(home):
    output = (home / "output").read_text()
    for expected in (
        "12/12 trials",
        "trials/s",
        "test accuracy",
        "search score",
        "paratope ui wine",
        "paratope export wine",
    ):
        assert expected in output
    assert "\x1b" not in output


def test_each_trial_has_one_run_with_its_artifacts(home):
    workspace, trials = home / "paratope-workspace", pd.read_parquet(home / "out/trials.parquet")
    assert trials["state"].tolist() == ["complete"] * 12
    children = assert_mirrored_once(workspace, trials, "wine")
    run = next(run for run in children if "detectors" in run.data.metrics)
    folder = mlflow_client(workspace).download_artifacts(run.info.run_id, "detectors")
    detectors = pd.read_parquet(f"{folder}/detectors.parquet")
    assert detectors["proline"].between(200, 2000).all()
    assert set(detectors["cask"]) <= {"oak", "steel", "clay"}


def test_status_and_summary_agree(home, capsys):
    main(["status", "wine", "--json", "--workspace", str(home / "paratope-workspace")])
    status, summary = json.loads(capsys.readouterr().out), json.loads((home / "out/summary.json").read_text())
    assert (status["state"], status["trials"], status["unsent"], status["leaderboard"]) == ("finished", 12, 0, summary)
    for row in summary:
        assert 0.6 < row["test_interval"][0] < row["test_score"] <= row["test_interval"][1] <= 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_model_predicts_alike_through_paratope_and_mlflow(home, tmp_path, algorithm):
    import mlflow.pyfunc

    model = shutil.copytree(home / "out/wine" / algorithm / "model", tmp_path / "moved")
    known = pd.read_csv(home / "wine.csv", keep_default_na=False, na_values=[""])
    new = known.drop(columns="grape").iloc[:, ::-1].assign(remark="extra")
    new.to_csv(tmp_path / "new.csv", index=False)
    main(["predict", str(model), str(tmp_path / "new.csv"), "--out", str(tmp_path / "out.csv")])
    predicted = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)["prediction"]
    assert predicted.tolist() == list(mlflow.pyfunc.load_model(str(model)).predict(new))
    assert (predicted == known["grape"]).mean() > 0.9


def test_a_missing_column_is_named(home, tmp_path, capsys):
    pd.read_csv(home / "wine.csv").drop(columns="hue").to_csv(tmp_path / "new.csv", index=False)
    assert "hue" in refused(
        capsys, "predict", home / "out/wine/svc/model", tmp_path / "new.csv", "--out", tmp_path / "o.csv"
    )
    assert not (tmp_path / "o.csv").exists()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_best_yaml_gives_the_same_scores_anywhere(home, tmp_path, run, algorithm):
    moved = shutil.copytree(home / "out", tmp_path / "moved")
    before = paratope.StudyResult("wine", home / "paratope-workspace").summary[ALGORITHMS.index(algorithm)]
    (again,) = run(moved / "wine" / algorithm / "best.yaml").summary
    assert (again["trials"], again["search_score"], again["test_score"]) == (
        1,
        before["search_score"],
        before["test_score"],
    )


def test_out_of_fold_predictions_give_the_scores(home):
    summary = json.loads((home / "out/summary.json").read_text())[0]
    rows = pd.read_parquet(home / "out/wine/genetic_airs/predictions.parquet")
    assert sorted(rows["row"]) == list(range(178))
    assert rows["actual"].tolist() == pd.read_parquet(home / "out/wine/data.parquet")["grape"][rows["row"]].tolist()
    hits = (rows["actual"] == rows["prediction"]).groupby([rows["part"], rows["fold"]]).mean()
    assert (hits["search"].mean(), hits["test"].mean()) == pytest.approx(
        (summary["search_score"], summary["test_score"])
    )


def test_tables_and_the_optuna_study(home):
    summary = json.loads((home / "out/summary.json").read_text())
    assert pd.read_csv(home / "out/results.csv")["test accuracy"].tolist() == pytest.approx(
        [r["test_score"] for r in summary]
    )
    assert "| wine | genetic_airs |" in (home / "out/results.md").read_text()
    assert r"95\% interval" in (home / "out/results.tex").read_text()
    study = optuna.load_study(study_name="wine/svc", storage=f"sqlite:///{home}/out/optuna.db")
    assert (len(study.trials), study.trials[summary[1]["best_trial"]].value) == (6, summary[1]["search_score"])
