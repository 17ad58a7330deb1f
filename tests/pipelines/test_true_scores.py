"""The score that a study tells its user to quote is that of the whole procedure, on rows that it never saw."""

import json

import numpy as np
import pandas as pd
import pytest

import paratope
from paratope.errors import InputError, StudyError
from paratope.pipelines.search.loop import Search
from tests.pipelines.support import by_algorithm, command, frame, noisy, saved, study

NEAREST = {"knn": {"n_neighbors": [1, 2], "weights": "distance", "p": 2}}


def relatives(spread):
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(80), 3)
    X = random.normal(size=(80, 4))[patients] + spread * random.normal(size=(240, 4))
    return frame(X, (random.permutation(80) % 2)[patients]).assign(patient_id=[f"P{n}" for n in patients])


@pytest.mark.parametrize("table", [relatives(0.01), relatives(0).drop(columns="patient_id")], ids=["visits", "copies"])
def test_related_rows_do_not_inflate_a_default_study(run, table):
    default = {"name": "s", "datasets": [table], "algorithms": NEAREST, "search": {"trials": 2}}
    for row in run(default).summary:
        assert row["test_interval"][0] < 0.5 < row["test_interval"][1]
    assert run(default | {"name": "leaky", "validation": {"group": "none"}}).summary[0]["test_score"] > 0.9


@pytest.mark.parametrize("method", ["holdout", "auto"])
def test_on_coin_flips_only_the_search_score_beats_chance(run, method):
    tables = [{"source": noisy(120, strength=0, seed=seed), "name": f"coins {seed}"} for seed in range(6)]
    written = study(datasets=tables, algorithms=["knn"], test=method, ensemble=True, validation={})
    result = run(written | {"search": {"trials": 14}})
    summary, test_rows = pd.DataFrame(result.summary), 120 if method == "auto" else 24
    print(
        summary[["search_score", "test_score"]].T.round(2).to_string(), summary[["search_score", "test_score"]].mean()
    )
    assert summary["search_score"].mean() > 0.53
    assert summary["test_score"].mean() == pytest.approx(0.5, abs=2 * 0.5 / np.sqrt(6 * test_rows))
    assert set(summary["test_rows"]) == {test_rows}
    assert len(result.trials) == 6 * (6 * 14 if method == "auto" else 14)


def test_no_choice_depends_on_the_test_rows(run, tmp_path):
    def choices(name, test):
        data = {"source": noisy(cases=0.2), "name": "d", "test": test}
        result = run(study(name=name, datasets=[data], algorithms=["knn", "logistic"], test="auto", ensemble=True))
        folder = result.export(tmp_path / name, optuna=False, figures=False)
        gains = json.loads((folder / "d/ensemble/scores.json").read_text())["gains"]
        return [(row["params"], row["recommended"], gains) for row in result.summary], result.summary[-1]["test_score"]

    test = noisy(60, seed=1)
    honest, honest_score = choices("honest", test)
    flipped, flipped_score = choices("flipped", test.assign(label=np.where(test["label"] == "ill", "well", "ill")))
    assert honest == flipped
    assert honest_score == pytest.approx(1 - flipped_score)


def test_an_outer_fold_chooses_without_its_own_rows(run, tmp_path):
    """Its predictions for a row stay the same when only the labels of that row's fold change."""
    table = noisy(100).assign(fold=np.arange(100) % 4)
    flipped = table.assign(label=table["label"].where(table["fold"] != 0, table["label"].to_numpy()[::-1]))
    predictions = []
    for name, data in (("plain", table), ("flipped", flipped)):
        written = study(name=name, datasets=[data], algorithms=["knn", "logistic"], ensemble=True, test="nested")
        result = run(written | {"validation": {"method": "column", "column": "fold"}, "decision": "none"})
        rows = pd.read_parquet(
            result.export(tmp_path / name, optuna=False, figures=False) / "data/ensemble/predictions.parquet"
        )
        predictions.append(
            rows.query("part == 'test' and row % 4 == 0").set_index("row")["probability.ill"].sort_index()
        )
    assert len(predictions[0]) == 25
    pd.testing.assert_series_equal(*predictions)


def test_a_nested_score_follows_trials_that_only_an_outer_fold_lacked(run, monkeypatch):
    written = study(datasets=[noisy()], algorithms=["svc"], search={"trials": 8}, test={"method": "nested", "folds": 3})
    (whole,) = run(written | {"name": "whole"}).summary
    propose = Search._propose

    async def run_out_of_time(search, number):
        if search.record.outer_fold is None or number == 0:
            await propose(search, number)

    with monkeypatch.context() as patch:
        patch.setattr(Search, "_propose", run_out_of_time)
        (cut_short,) = run(written).summary
    (resumed,) = run(written).summary
    assert cut_short["search_score"] == whole["search_score"]
    assert cut_short["test_score"] != resumed["test_score"] == whole["test_score"]
    assert (whole["looks"], resumed["looks"]) == (1, 2)


def test_best_yaml_never_passes_a_tuned_score_for_a_test_score(run, tmp_path):
    noisy().to_csv(tmp_path / "table.csv", index=False)
    written = study(
        datasets=[str(tmp_path / "table.csv")], algorithms=["svc"], validation={}, test="auto", ensemble=True
    )
    before = (result := run(written)).summary
    folder = result.export(tmp_path / "out", optuna=False, figures=False)
    (again,) = run(folder / "table/svc/best.yaml").summary
    assert (again["search_score"], again["test_score"]) == (before[0]["search_score"], None)
    assert "tuned on" in again["caveat"]
    whole = run(folder / "study.yaml", workspace=tmp_path / "elsewhere").summary
    assert [row["test_score"] for row in whole] == [row["test_score"] for row in before]

    holdout = run(written | {"name": "holdout", "test": "holdout"})
    folder = holdout.export(tmp_path / "holdout", optuna=False, figures=False)
    for row in holdout.summary:
        best = folder / "table" / row["algorithm"] / "best.yaml"
        assert run(best).summary[-1]["test_score"] == pytest.approx(row["test_score"])
    assert run(best, overrides=["name=other", "search.seed=1"]).summary[-1]["test_score"] is None


def test_a_removed_algorithm_leaves_the_results_until_it_is_named_again(run, tmp_path):
    both = study(algorithms=["knn", "svc", "majority"])
    run(both)
    result = run(study(algorithms=["knn", "svc"]))
    folder = result.export(tmp_path / "out", optuna=False, figures=False)
    assert list(by_algorithm(result)) == ["knn", "svc"] == list(result.trials["algorithm"].unique())
    assert len(json.loads((folder / "comparison.json").read_text())["pairs"]) == 1
    assert set(pd.read_parquet(folder / "retired_trials.parquet")["algorithm"]) == {"majority"}
    assert list(by_algorithm(run(both))) == ["knn", "svc", "majority"]


def test_the_leaderboard_counts_the_tested_models_detectors_and_points_to_the_best(tmp_path, capsys):
    path = saved(tmp_path, study(algorithms=["majority", "airs"], search={"trials": 2}))
    said = command(capsys, "run", path, "--workspace", tmp_path / "ws", "--no-sync")
    row = paratope.StudyResult("s", tmp_path / "ws").summary[1]
    assert row["detectors"] == row["test_metrics"]["detectors"] != row["search_metrics"]["detectors"]
    assert "detectors, tested model" in said
    assert "iris/airs/model" in said
    assert said.index(" airs *") < said.index(" majority ")
    assert "largest class scores 0.333" in said


def test_a_damaged_study_fails_alone_and_by_name(run, tmp_path, capsys):
    run(study())
    run(study(name="broken"))
    (tmp_path / "ws/studies/broken/study.db").write_bytes(b"not a database" * 100)
    with pytest.raises(SystemExit):
        command(capsys, "status", "--workspace", tmp_path / "ws")
    said = capsys.readouterr()
    assert "s: finished" in said.out
    assert "broken/study.db is damaged" in said.err
    with pytest.raises((InputError, StudyError), match="damaged"):
        run(study(name="broken"))
    command(capsys, "delete", "broken", "--yes", "--workspace", tmp_path / "ws")
    assert run(study(name="broken")).summary[0]["test_score"]
