"""The BBDT classifier, and the `bbdt` commands."""

import json

import numpy as np
import pandas as pd
import pytest

from paratope.algorithms import BBDT
from paratope.algorithms.bbdt.voting import Voters
from paratope.cli import main
from tests.pipelines.support import refused


@pytest.fixture
def cases():
    """Either a scan, or fever with cough, tells the ill from the well."""
    X = pd.DataFrame(np.random.default_rng(0).choice(["no", "yes"], (80, 3)), columns=["fever", "cough", "tall"])
    is_ill = (X["fever"] == "yes") & (X["cough"] == "yes")
    return X.assign(scan=np.where(is_ill, "dark", "clear")), np.where(is_ill, "ill", "well")


def test_each_test_splits_its_vote_among_the_nearest_rows():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.choice(list("abcd"), (90, 9))), rng.integers(3, size=60)
    model = BBDT(n_tests=5, random_state=0).fit(X[:60], y)
    differences, expected = X[60:].to_numpy()[:, None] != X[:60].to_numpy(), 0
    for test in model.detectors_:
        distances = differences[:, :, test].sum(axis=2)
        is_nearest = distances == distances.min(axis=1, keepdims=True)
        expected += is_nearest @ np.eye(3)[y] / is_nearest.sum(axis=1, keepdims=True) / 5
    np.testing.assert_allclose(model.predict_proba(X[60:]), expected, atol=1e-6)
    explained = model.explain(X[60:]).pivot_table("vote", "row", "label", "sum", fill_value=0)
    np.testing.assert_allclose(explained / 5, expected, atol=1e-6)


@pytest.mark.parametrize("missing", ["ignore", "value"])
@pytest.mark.parametrize(("n_voters", "levels"), [(1, 100), (700, 3), (1100, 10_000)])
def test_the_nearest_voters_are_those_of_a_naive_search(n_voters, levels, missing):
    rng = np.random.default_rng(0)
    values = rng.integers(levels, size=(n_voters + 20, 12)) * 2 / levels
    values[rng.random(values.shape) < 0.1] = np.nan
    rows, remembered, labels = values[:20], values[20:], rng.integers(3, size=n_voters)
    rows[0] = 1e9
    tests = rng.random((30, 12)) < np.linspace(0, 1, 30)[:, None]
    gaps = np.minimum(abs(rows[:, None] - remembered), 1)
    unknown = 0.5 if missing == "ignore" else np.isnan(rows[:, None]) != np.isnan(remembered)
    distances = np.where(np.isnan(gaps), unknown, gaps) @ tests.T
    is_nearest = distances <= distances.min(axis=1, keepdims=True) + 1e-5
    counts = np.einsum("rvt,vc->rtc", is_nearest, np.eye(3)[labels])
    (votes,) = Voters.of(remembered, labels, np.ones(12), missing).votes(rows, tests, 3)
    np.testing.assert_allclose(votes.shares, counts / counts.sum(axis=2, keepdims=True), atol=1e-6)


def test_an_explanation_shows_the_remembered_case_in_the_callers_terms():
    X = pd.DataFrame({"vote": [1000, 2000, 1000, 2000], "rash": ["red", "red", "none", "none"], "unused": 1})
    model = BBDT().fit(X, ["ill", "well", "well", "well"])
    explained = model.explain(pd.DataFrame({"rash": ["red"], "vote": [1100], "unused": 7}, index=["Ann"]))
    why = {"row": 0, "test": 0, "features": "vote, rash", "label": "ill", "vote": 1, "vote_": 1000, "rash": "red"}
    assert explained.to_dict("index") == {"Ann": why}


def test_only_the_categories_that_the_vote_needs_are_kept(cases):
    X, y = cases[0].assign(name=[f"patient {i}" for i in range(80)]), cases[1]
    model = BBDT(n_tests=1, cost={"scan": 0}, priorities=(0, 0, 0, 1, 0), max_voters=30, random_state=0).fit(X, y)
    assert [sorted(kept) for kept in model.columns_.categories] == [[], [], [], ["clear", "dark"], []]
    assert 30 <= model.training_rows_kept() <= 33
    assert model.score(X, y) == 1


def test_costs_by_name_steer_the_choice(cases):
    priorities = 0, 0, 0, 1, 0
    for dear, used in ("scan", ["fever", "cough"]), ("fever", ["scan"]):
        model = BBDT(n_tests=1, cost={dear: 100}, priorities=priorities).fit(*cases)
        assert list(model.detector_table().columns[model.detectors_[0]]) == used
        assert model.study_metrics() == {"features_used": len(used), "total_cost": len(used), "total_risk": 0}
        assert model.score(*cases) == 1


def test_the_commands_enumerate_and_select_from_files(cases, tmp_path, capsys):
    table, tests, costs = (str(tmp_path / f"{name}.csv") for name in ("cases", "tests", "costs"))
    cases[0].assign(label=cases[1]).to_csv(table, index=False, sep=";")
    prices = pd.DataFrame({"Cost": [1, 1, 1, 500], "feature": ["Fever", "cough", "tall", "scan"]})
    prices.to_csv(costs, index=False)
    # The scan mirrors the label, so the reader would leave it out unasked.
    main(["bbdt", "enumerate", table, "--keep", "scan", "--costs", costs, "--out", tests, "--json"])
    found = json.loads(capsys.readouterr().out)
    assert found["tests"] == [{"features": ["fever", "cough"], "cost": 2}, {"features": ["scan"], "cost": 500}]
    for source in tests, table:
        main(["bbdt", "select", source, "-n", "1", "--costs", costs])
        assert "proven the best" in (printed := capsys.readouterr().out) and "used: fever, cough" in printed

    assert "only 2" in refused(capsys, "bbdt", "select", tests, "-n", "3")
    prices.assign(Cost=-1).to_csv(costs, index=False)
    assert "fever" in refused(capsys, "bbdt", "enumerate", table, "--costs", costs)
    prices.replace("scan", "scam").to_csv(costs, index=False)
    assert "no row for: scan" in refused(capsys, "bbdt", "select", tests, "-n", "1", "--costs", costs)
