"""The BBDT classifier, and the `bbdt` commands."""

import json

import numpy as np
import pandas as pd
import pytest

from paratope.algorithms import BBDT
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
