"""What studies compute, on real Ray."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine, make_blobs
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from paratope.errors import InputError
from paratope.pipelines.execution import fitting
from paratope.pipelines.model import Model
from paratope.pipelines.spec import catalog
from paratope.pipelines.spec.plan import reopen_plan
from paratope.pipelines.tasks.table import SplitId
from tests.pipelines.support import frame, open_store, outcome, study


def test_scores_equal_scikit_learns_on_the_same_folds(run):
    result = run(study(datasets=["wine"], algorithms={"svc": {"C": 0.1, "gamma": 0.3}}, search={}))
    with open_store(result) as store:
        splits = reopen_plan(result.workspace, store).tables["wine"].splits
    folds = [(split.train, split.scored) for key, split in splits.items() if key.purpose == "validation"]
    model, (X, y), test = (
        make_pipeline(StandardScaler(), SVC(C=0.1, gamma=0.3)),
        load_wine(return_X_y=True),
        splits[SplitId("test")],
    )
    expected = cross_validate(model, X, y, cv=folds, scoring=["accuracy", "f1_macro"])
    (row,) = result.summary
    assert row["search_score"] == pytest.approx(expected["test_accuracy"].mean())
    assert row["search_metrics"]["macro_f1"] == pytest.approx(expected["test_f1_macro"].mean())
    assert row["test_score"] == pytest.approx(
        model.fit(X[test.train], y[test.train]).score(X[test.scored], y[test.scored])
    )
    assert not set(test.scored) & set(np.concatenate([np.concatenate(fold) for fold in folds]))


def test_rare_classes_are_ordinary(run, capsys):
    X, y = make_blobs([30, 30, 3, 1], random_state=0)
    result = run(study(datasets=[frame(X, np.array(["a", "b", "rare", "lone"])[y])], validation={}), quiet=False)
    said = capsys.readouterr().err
    assert "rare (3)" in said
    assert "too few rows to score them: lone" in said
    assert "metrics.recall.rare" in result.trials
    assert "metrics.recall.lone" not in result.trials


@pytest.mark.parametrize(
    "search", [{}, {"sampler": "nsga2"}, {"sampler": "random", "pruner": "median"}, {"pruner": "wilcoxon"}]
)
def test_an_extended_study_equals_one_run_at_once(run, search):
    written = study(algorithms=["svc"], search=search | {"trials": 36}, validation={"folds": 5})
    whole = run(written | {"name": "whole"})
    run(written, overrides=["search.trials=21"])
    extended = run(written, cpus=1)
    assert outcome(extended) == outcome(whole)
    assert extended.summary[0]["test_score"] == whole.summary[0]["test_score"]
    assert "pruned" in set(whole.trials["state"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"search": {"objectives": ["kappa"]}}, "search.objectives changed"),
        ({"validation": {"folds": 4}}, "validation.folds changed from 3 to 4"),
        ({"datasets": [{"source": "wine", "name": "iris"}]}, "data set iris changed"),
    ],
)
def test_a_changed_study_is_refused_and_left_alone(run, changes, message):
    before = outcome(result := run(study()))
    with pytest.raises(InputError, match=message):
        run(study(**changes))
    assert outcome(result) == before


def test_a_study_takes_more_algorithms_and_keeps_its_space_when_the_catalog_changes(run, monkeypatch):
    before = run(study()).trials
    entry = catalog.entries("knn")["classification"]
    monkeypatch.setitem(catalog.entries("knn"), "classification", entry.model_copy(update={"space": {"p": [3, 4]}}))
    after = run(study(algorithms=["svc", "knn"], search={"trials": 6})).trials
    assert after.groupby("algorithm").size().to_dict() == {"knn": 6, "svc": 6}
    assert after.query("algorithm == 'knn'")["params.n_neighbors"][:4].tolist() == before["params.n_neighbors"].tolist()
    assert set(after["params.p"].dropna()) <= {1, 2}


def test_a_configuration_is_computed_once(run):
    trials = run(study(algorithms={"knn": {"n_neighbors": 3}}, search={"trials": 20})).trials
    originals = trials[trials["duplicate_of"].isna()]
    assert len(originals) == originals["metrics.fit_time"].nunique() == trials["metrics.fit_time"].nunique() == 4


def test_a_sweep_of_k_shares_its_fits_and_scores_as_if_it_did_not(run):
    fixed = {"class": "airs", "k": [1, 3, 5, 9]}
    written = study(algorithms={"mine": fixed}, search={"sampler": "one_at_a_time", "levels": 2})
    trials = run(written).trials
    others = [column for column in trials if column.startswith("params.") and column != "params.k"]
    sweep = trials[(trials[others].astype(str) == trials[others].astype(str).iloc[0]).all(axis="columns")]
    sweep = sweep[sweep["duplicate_of"].isna()]
    assert sorted(sweep["params.k"]) == [1, 3, 5, 9]
    assert sweep["metrics.fit_time"].nunique() <= 2
    alone = run(study(name="alone", algorithms={"airs": {"k": 9}}, search={"trials": 1})).summary[0]
    assert alone["search_score"] == sweep.set_index("params.k")["metrics.accuracy"][9]


def test_several_objectives_give_a_front_whose_trials_can_be_exported(run, tmp_path):
    search = {"trials": 12, "sampler": "nsga2", "objectives": ["accuracy", "detectors"]}
    result = run(study(algorithms=["airs"], search=search))
    trials = result.trials
    for _, trial in trials[trials["pareto"]].iterrows():
        is_better = (trials["metrics.accuracy"] > trial["metrics.accuracy"]) & (
            trials["metrics.detectors"] < trial["metrics.detectors"]
        )
        assert not is_better.any()
    leanest = trials.loc[trials[trials["pareto"]]["metrics.detectors"].idxmin()]
    folder = (
        result.export(tmp_path / "out", trial=int(leanest["number"]), optuna=False, figures=False)
        / f"iris/airs/trial-{leanest['number']}"
    )
    assert run(folder / "best.yaml").summary[0]["search_score"] == leanest["metrics.accuracy"]
    assert (folder / "model/MLmodel").exists()


@pytest.mark.parametrize("name", ["genetic_airs", "genetic_airs_thesis", "ga_wknn", "ga_hyperplanes"])
def test_islands_as_tasks_give_the_model_of_a_local_fit(run, monkeypatch, name):
    ga = {"islands": 3, "generations": 6, "migration_interval": 2, "population_size": 12}
    written, functions = study(algorithms={name: ga}, search={"trials": 1}, validation={"method": "holdout"}), []
    run_task = fitting.Allowance.run
    monkeypatch.setattr(fitting.Allowance, "run", lambda *args: functions.append(args[2].__name__) or run_task(*args))
    files, outcomes = [], []
    for islands in (False, True):
        result = run(written | {"name": f"islands-{islands}", "cluster": {"islands": islands}})
        assert ("advance" in functions) == islands
        with open_store(result) as store:
            files.append(store.model_files(store.standings()[0].winner))
        outcomes.append(outcome(result))
    assert outcomes[0] == outcomes[1]
    assert files[0] == files[1]


def test_clustering_needs_no_target_and_no_trivial_result_wins(run):
    X, y = make_blobs(120, centers=[[0, 0], [9, 9], [0, 9]], random_state=0)
    written = study(algorithms={"kmeans": {"n_clusters": [1, 2, 3, 5, 96]}}, search={"sampler": "grid"}, test="none")
    unlabelled = run(written | {"datasets": [frame(X[:96], y[:96]).drop(columns="label")]})
    assert unlabelled.summary[0]["params"]["n_clusters"] == 3
    assert sorted(unlabelled.trials.query("state == 'pruned'")["params.n_clusters"]) == [1, 96]
    labelled = run(written | {"name": "labelled", "datasets": [frame(X, y)], "test": {}})
    assert labelled.summary[0]["test_metrics"]["ari"] == 1
    with open_store(labelled) as store:
        assert np.count_nonzero(store.evidence(store.best(0)).confusion.counts) == 3


def test_novelty_trains_on_the_normal_class_and_must_flag_something(run):
    X, y = make_blobs([150, 30, 30], centers=[[0, 0], [9, 9], [0, 9]], random_state=0)
    data = {"source": frame(X, np.array(["well", "ill", "worse"])[y]), "normal": "Well"}
    svm = {"class": "sklearn.svm.OneClassSVM", "nu": 0.05, "gamma": [0.5, 1e9]}
    result = run(study(datasets=[data], algorithms={"svm": svm, "negative_selection": {}}, search={"trials": 6}))
    for row in result.summary:
        assert row["test_metrics"]["detection_rate"] > 0.9
        assert row["test_metrics"]["false_alarm_rate"] < 0.25
    assert set(result.trials.query("`params.gamma` > 1")["state"]) == {"pruned"}


def test_a_selection_study_reports_stability(run, tmp_path):
    ga = {"n_select": 10, "generations": 30}
    result = run(
        study(datasets=["random-tests:60x20"], algorithms={"bbdt_selection": ga}, validation={"repeats": 4}, test={})
    )
    (row,) = result.summary
    assert row["search_score"] == result.trials["metrics.fitness"].min()
    with open_store(result) as store:
        frequencies = store.evidence(store.best(0)).description["test_frequencies"]
    assert (sum(frequencies), frequencies.count(0)) == (10, row["search_metrics"]["omega"])
    best = result.export(tmp_path / "out", optuna=False, figures=False) / "60x20/bbdt_selection/best.yaml"
    assert run(best).summary[0]["search_score"] == row["search_score"]


@pytest.mark.parametrize(
    ("name", "task"), [(n, t) for n in catalog.names() for t in catalog.entries(n) if t != "selection"]
)
def test_every_algorithm_runs_exports_and_predicts(run, tmp_path, name, task):
    X, y = make_blobs(90, n_features=3, centers=3, center_box=(-30, 30), random_state=1)
    table = frame(X, np.array(["a", "b", "c"])[y]).assign(word=np.array(["u", "v", "v"])[y])
    data = {"source": table} | ({"normal": "a"} if task == "novelty" else {})
    result = run(study(task=task, datasets=[data], algorithms=[name], search={"trials": 3}))
    assert "failed" not in set(result.trials["state"]), set(result.trials["reason"])
    model = Model.load(result.export(tmp_path / "out", optuna=False, figures=False) / "data" / name / "model/data")
    answers = model.predict(table.drop(columns="label"))
    assert pd.crosstab(answers, y == 0).max(axis=1).sum() >= (60 if name == "majority" else 85)
    assert "Confusion matrix" in result.report().read_text()


def test_algorithms_are_compared_in_pairs_and_by_rank(run, tmp_path):
    dummy = {"class": "majority"}
    written = study(datasets=["iris", "wine"], algorithms={"svc": {}, "dummy": dummy}, search={"trials": 1})
    for method in ("holdout", "nested", "none"):
        folder = run(written | {"name": method, "test": method}).export(tmp_path / method, optuna=False, figures=False)
        comparison = json.loads((folder / "comparison.json").read_text())
        assert all(pair["p_holm"] < 0.01 < pair["difference"] for pair in comparison["pairs"])
        assert len(comparison["pairs"]) == 2
        assert comparison["friedman"]["mean_ranks"] == {"svc": 1, "dummy": 2}
