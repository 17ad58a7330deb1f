"""Winners, ensembles and decisions."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import paratope
from paratope.pipelines.selection.blending import MOST_MEMBERS, greedy_weights
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.table import Table
from paratope.tracking import store_writer
from tests.pipelines.support import by_algorithm, noisy, open_store, study


def naive_loss(truth, candidates, chosen):
    blended = np.mean([candidates[n] for n in chosen], axis=0, dtype=float)
    weights = np.bincount(chosen) / len(chosen)
    return 2 * sum(weights**2) - sum(np.log(row[label] + 1e-4) for row, label in zip(blended, truth, strict=True))


def naive_weights(truth, candidates):
    chosen, best = [], (np.inf, [])
    for _ in range(20):
        options = range(len(candidates)) if len(set(chosen)) < MOST_MEMBERS else sorted(set(chosen))
        losses = {n: naive_loss(truth, candidates, [*chosen, n]) for n in options}
        chosen.append(min(losses, key=losses.get))
        best = min(best, (round(losses[chosen[-1]], 5), chosen.copy()), key=lambda pair: pair[0])
    return np.bincount(best[1], minlength=len(candidates)) / len(best[1])


def test_greedy_selection_equals_a_naive_one():
    random = np.random.default_rng(0)
    truth = random.integers(0, 3, 80).astype(np.int32)
    scores = np.exp(random.normal(size=(12, 80, 3)) + 1.5 * np.eye(3)[truth])
    candidates = (scores / scores.sum(axis=2, keepdims=True)).astype(np.float32)
    table = Table(pd.DataFrame(index=range(80)), np.arange(3), truth, None)
    predictions = [Predictions(np.arange(80, dtype=np.int32), truth, one) for one in candidates]
    expected = naive_weights(truth, candidates)
    assert greedy_weights(table, predictions, [1] * 12, np.inf) == pytest.approx(expected)
    assert np.count_nonzero(greedy_weights(table, predictions, [1] * 12, 3)) == 3


def test_a_proper_score_separates_trials_that_accuracy_cannot(run):
    space = {"n_neighbors": {"low": 1, "high": 39, "step": 2}, "weights": "uniform", "p": 2}
    written = study(datasets=[noisy(seed=1)], algorithms={"knn": space}, search={"sampler": "grid"})
    trials, (row,) = (result := run(written)).trials, result.summary
    best = trials["metrics.accuracy"].max()
    tied = trials[trials["metrics.accuracy"] >= best - np.sqrt(best * (1 - best) / 120)]
    assert row["search_metrics"]["brier"] == tied["metrics.brier"].min()
    assert row["search_score"] < best
    assert run(written | {"name": "plain"}, overrides=["search.ties=earliest"]).summary[0]["search_score"] == best


def test_the_exported_ensemble_is_the_weighted_mean_of_its_members(run, tmp_path):
    table = noisy()
    written = study(datasets=[table], algorithms=["knn", "svc"], search={"trials": 1, "objectives": ["roc_auc"]})
    result = run(written | {"ensemble": True})
    row = by_algorithm(result)["ensemble"]
    folder = result.export(tmp_path / "out", optuna=False, figures=False)
    weights = {member["algorithm"]: member["weight"] for member in row["params"]["members"]}
    models = {name: paratope.load_model(folder / "data" / name / "model") for name in (*weights, "ensemble")}
    expected = sum(weight * models[name].predict_proba(table) for name, weight in weights.items())
    assert len(weights) == 2
    assert models["ensemble"].predict_proba(table) == pytest.approx(expected, abs=1e-6)
    assert result.best_estimator().predict_proba(table) == pytest.approx(expected, abs=1e-6)
    tested = pd.read_parquet(folder / "data/ensemble/predictions.parquet").query("part == 'test'")
    assert row["test_score"] == pytest.approx(roc_auc_score(tested["actual"] == "ill", tested["probability.ill"]))


def test_a_default_study_finds_rare_cases_and_its_model_applies_the_decision(run, tmp_path, capsys):
    written = study(datasets=[noisy(400, cases=0.15, strength=1)], algorithms=["logistic"], test="auto", validation={})
    (row,) = (result := run(written, quiet=False)).summary
    said = capsys.readouterr().err
    assert row["metric"] == "balanced_accuracy"
    assert "balanced_accuracy" in said
    assert "ill" in said
    assert row["test_metrics"]["recall.ill"] > 0.5
    new = noisy(2000, cases=0.15, strength=1, seed=1)
    score = balanced_accuracy_score(new["label"], result.best_estimator().predict(new))
    assert row["test_interval"][0] < score < row["test_interval"][1]
    (plain,) = run(written | {"name": "plain", "decision": "none", "search": {"trials": 1}}).summary
    assert plain["test_metrics"]["recall.ill"] < 0.2
    assert "ignores a class" in plain["notes"][-1]


def test_a_published_method_keeps_its_decision_unless_asked(run):
    written = study(
        datasets=[noisy(300, cases=0.15)],
        algorithms={"genetic_airs_thesis": {"k": 9, "generations": 5}},
        search={"trials": 1},
        test="auto",
    )
    own = run(written).summary[0]["test_metrics"]["recall"]
    (asked,) = run(written | {"name": "asked", "decision": {"min_recall": 0.9}}).summary
    assert own + 0.1 < asked["test_metrics"]["recall"]
    assert asked["recall_interval"][1] > 0.9


def test_probabilities_are_kept_for_the_best_trials_and_computed_again_for_others(run, tmp_path, monkeypatch):
    written = study(datasets=[noisy()], algorithms=["svc"], search={"trials": 8, "pruner": "none"}, ensemble=True)
    whole = run(written | {"name": "whole"})
    monkeypatch.setattr(store_writer, "KEPT_PROBABILITIES", 2)
    lean = run(written)
    with open_store(lean) as store:
        kept = [trial.number for trial in store.trials(0) if store.evidence(trial, True).probabilities]
        assert sorted(kept) == sorted(trial.number for trial in store.leaders(0, 2))
    assert lean.summary[1]["params"] == whole.summary[1]["params"]
    number = next(itertools.filterfalse(kept.__contains__, range(8)))
    folders = [r.export(tmp_path / r.name, trial=number, optuna=False, figures=False) for r in (whole, lean)]
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(f / f"data/svc/trial-{number}/predictions.parquet") for f in folders)
    )


def test_without_an_ensemble_the_choice_among_algorithms_is_tested_too(run):
    rows = run(study(datasets=[noisy()], algorithms=["majority", "logistic"], test="nested")).summary
    assert [row["recommended"] for row in rows] == [False, True]
    assert rows[1]["recommendation_score"] == rows[1]["test_score"]
