"""Going on with a study whose file has changed, and the commands around that."""

import json

import pytest
from ruamel.yaml import YAML

import paratope
from paratope.errors import InputError
from tests.pipelines.support import command, noisy, outcome, refused, study


def neighbours(low, high, trials, **search):
    space = {"n_neighbors": {"low": low, "high": high}, "weights": "uniform", "p": 2}
    return study(datasets=[noisy()], algorithms={"knn": space}, search={"trials": trials, "pruner": "none"} | search)


@pytest.mark.parametrize("sampler", ["tpe", "cmaes", "random"])
def test_a_revised_space_counts_the_trials_inside_it_and_gives_the_same_trials_again(run, tmp_path, sampler):
    outcomes = []
    for workspace in ("one", "two"):
        before = run(neighbours(1, 30, 8, sampler=sampler), workspace=tmp_path / workspace).trials
        result = run(neighbours(20, 60, 12, sampler=sampler), workspace=tmp_path / workspace)
        outcomes.append(outcome(result))
    after = result.trials
    assert outcomes[0] == outcomes[1]
    assert after["params.n_neighbors"][:8].tolist() == before["params.n_neighbors"].tolist()
    assert after["in_space"].tolist() == (after["params.n_neighbors"] >= 20).tolist()
    assert after["in_space"].sum() == 12 < len(after)
    assert result.summary[0]["params"]["n_neighbors"] >= 20


def test_a_widened_grid_runs_only_its_new_points(run):
    run(neighbours(1, 3, None, sampler="grid"))
    assert sorted(run(neighbours(1, 5, None, sampler="grid")).trials["params.n_neighbors"]) == [1, 2, 3, 4, 5]


def test_a_hunch_runs_in_a_finished_study(run):
    run(neighbours(1, 3, 3))
    result = run(neighbours(1, 3, 3, queue={"knn": [{"n_neighbors": 25}]}))
    assert result.trials["params.n_neighbors"][3:].tolist() == [25]
    assert result.summary[0]["params"]["n_neighbors"] == 25


def test_a_winner_at_the_edge_of_its_range_says_what_to_try(run):
    (note,) = run(neighbours(1, 3, None, sampler="grid")).summary[0]["notes"]
    assert note == "n_neighbors = 3 is at the high edge of its range; try high: 5."


def test_changed_data_are_named_and_a_new_study_starts_from_the_best_points(run):
    written = neighbours(1, 40, 6)
    best = run(written).summary[0]["params"]
    table = noisy()
    table.loc[16, "label"] = "ill" if table["label"][16] == "well" else "well"
    with pytest.raises(InputError, match="1 label, in row 17.*--name s-2 --start-from s"):
        run(written | {"datasets": [table]})

    later = run(written | {"name": "later", "start_from": "s", "search": {"trials": 3, "seed": 1}})
    assert best["n_neighbors"] in later.trials["params.n_neighbors"].tolist()
    assert "tuned on" in later.summary[0]["caveat"]
    assert run(written | {"name": "same rows", "start_from": "s"}).summary[0]["caveat"] is None


def test_run_show_compare_rename_and_delete_by_name(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noisy(200, strength=3).to_csv("clinic.csv", index=False)
    quick = ["--trials", 2, "--no-sync", "--set", "test=holdout", "--set", "validation.folds=3"]
    command(capsys, "run", "clinic.csv", "--algorithm", "logistic", "--name", "good", *quick)
    command(capsys, "run", "clinic.csv", "--algorithm", "majority", "--name", "poor", *quick)
    (tmp_path / "clinic.csv").unlink()
    assert "looked at 2 times" in command(capsys, "run", "good", "--trials", 3, "--no-sync")
    shown = YAML(typ="safe").load(command(capsys, "show", "good"))
    assert (shown["search"]["trials"], shown["datasets"][0]["source"]) == (3, "clinic.csv")

    (pair,) = json.loads(command(capsys, "compare", "poor", "good", "--json"))["pairs"]
    assert (pair["rows"], pair["better"]) == (40, "good")
    assert "good is better" in command(capsys, "compare", "poor", "good")

    assert "already" in refused(capsys, "rename", "good", "poor")
    command(capsys, "rename", "good", "best")
    assert "best" in command(capsys, "run", "best", "--no-sync")
    monkeypatch.setattr("builtins.input", lambda _: "n")
    assert "Nothing was deleted" in refused(capsys, "delete", "poor")
    command(capsys, "delete", "poor", "--yes")
    assert paratope.StudyResult("best").workspace.study_names() == ["best"]
