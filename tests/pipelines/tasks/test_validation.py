"""Whole studies, for each way of saying which rows go where and what counts."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import paratope
from tests.pipelines.support import noisy, study


def exported(run, tmp_path, data, **changes):
    """The winner's summary and its predictions, by part."""
    written = study(datasets=[data | {"name": "d"}], algorithms=["logistic"], search={"trials": 2}) | changes
    result = run(written)
    folder = result.export(tmp_path / "out", optuna=False)
    predictions = pd.read_parquet(folder / "d/logistic/predictions.parquet")
    return result.summary[0], dict(iter(predictions.groupby("part", observed=True)))


def test_time_order_tests_the_latest_rows(run, tmp_path):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).permutation(150), "D")
    noisy().assign(day=days.strftime("%d/%m/%Y")).to_csv(tmp_path / "table.csv", index=False)
    validation = {"method": "time", "order": "day"}
    _, parts = exported(run, tmp_path, {"source": tmp_path / "table.csv"}, validation=validation, test="auto")
    assert sorted(parts["test"]["row"]) == sorted(np.argsort(days)[-30:])
    search = parts["search"].assign(day=days[parts["search"]["row"]])
    assert search.sort_values("day")["fold"].is_monotonic_increasing


def test_a_fold_column_gives_the_folds(run, tmp_path):
    table = noisy().assign(site=np.resize(["north", "south", "west"], 150))
    validation = {"method": "column", "column": "site"}
    _, parts = exported(run, tmp_path, {"source": table}, validation=validation, test="auto")
    for part in parts.values():
        assert (part["fold"] == part["row"] % 3).all()
        assert len(part) == 150


def test_a_test_file_is_scored_without_the_training_subjects_and_copies(run, tmp_path):
    train = noisy().assign(patient=[f"A{row // 3}" for row in range(150)])
    test = noisy(40, seed=1).assign(patient=[f"B{row}" for row in range(40)])
    test.loc[:4, "patient"] = "A1"
    test.iloc[5:8, :4] = train.iloc[:3, :4].to_numpy()
    test.loc[10, "label"] = None
    test[test.columns[::-1]].to_csv(tmp_path / "test.csv", index=False, sep=";")
    row, parts = exported(run, tmp_path, {"source": train, "test": tmp_path / "test.csv"})
    assert sorted(parts["test"]["row"]) == [8, 9, *range(11, 40)]
    assert sorted(parts["search"]["row"]) == list(range(150))
    new = test.loc[parts["test"]["row"]]
    labels = paratope.load_model(tmp_path / "out/d/logistic/model").predict(new)
    assert row["test_score"] == pytest.approx(sk.accuracy_score(new["label"], labels))


def test_weights_reach_the_fit_and_a_scorer(run, tmp_path):
    table = noisy(strength=0.3).assign(w=lambda frame: np.where(frame["label"] == "ill", 50, 1 + frame.index % 3))
    search = {"trials": 1, "objectives": ["f1_weighted"]}
    row, parts = exported(run, tmp_path, {"source": table, "weight": "w"}, search=search)
    tested, labels = table.loc[parts["test"]["row"]], parts["test"]["prediction"]
    assert (labels == "ill").all()
    expected = sk.f1_score(tested["label"], labels, average="weighted", sample_weight=tested["w"])
    assert row["test_score"] == pytest.approx(expected)
    assert row["test_interval"][0] < expected < row["test_interval"][1]


def test_costs_make_the_test_and_the_model_find_the_cases(run, tmp_path):
    table = noisy(300, cases=0.3, strength=1)
    row, parts = exported(run, tmp_path, {"source": table}, decision={"costs": {"ill": {"well": 10}}})
    is_case, is_flagged = table["label"][parts["test"]["row"]].to_numpy() == "ill", parts["test"]["prediction"] == "ill"
    assert row["test_score"] == pytest.approx(np.mean(10 * (is_case & ~is_flagged) + (~is_case & is_flagged)))
    assert row["test_metrics"]["recall"] > 0.8
    assert (paratope.load_model(tmp_path / "out/d/logistic/model").predict(table) == "ill").mean() > 0.5


@pytest.mark.parametrize(("objective", "test"), [("balanced_accuracy", "holdout"), ("log_loss", "none")])
def test_the_comparison_names_the_better_algorithm(run, tmp_path, objective, test):
    search = {"trials": 1, "objectives": [objective]}
    written = study(datasets=[noisy(500, 0.15, 2)], algorithms=["majority", "logistic"], search=search, test=test)
    written["validation"] = {"folds": 6}
    comparison = json.loads((run(written).export(tmp_path / "out", optuna=False) / "comparison.json").read_text())
    (pair,) = comparison["pairs"]
    assert pair["better"] == "logistic"
    assert (pair["difference"] < 0) == (objective == "balanced_accuracy")
    assert comparison["scores"] == ("search" if test == "none" else "test")
