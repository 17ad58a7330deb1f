"""The boosted baselines on tables that their libraries would refuse."""

import numpy as np
import pandas as pd
import pytest

from paratope.algorithms.boosting import GradientBoosting
from paratope.pipelines.model.recipe import Recipe
from paratope.pipelines.spec import catalog


@pytest.fixture(params=["gradient_boosting", "lightgbm", "xgboost", "catboost"])
def trees(request):
    entry = catalog.entries(request.param)["classification"]
    if not entry.is_installed:
        pytest.skip(f"{entry.library} is not installed")
    return Recipe(entry.factory).build({"max_rounds": 20, "learning_rate": 0.3})


def test_categories_and_gaps_carry_the_class(trees):
    rng = np.random.default_rng(0)
    ward, is_measured = rng.integers(80, size=2400), rng.random(2400) < 0.7
    X = pd.DataFrame({"ward": ward.astype(str), "test": np.where(is_measured, rng.random(2400), np.nan)})
    X = X.assign(empty=np.nan, huge=rng.choice([1e300, -1e300], 2400))
    y = np.where(is_measured, np.where(ward % 2, "odd", "even"), "unmeasured")
    y[0] = "alone"
    assert trees.fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.85
    assert trees.predict_proba(X[:2].assign(ward=["new", None])).sum(axis=1) == pytest.approx(1)


def test_weights_move_the_probabilities(trees):
    X, y = np.arange(200.0)[:, None] // 100, np.arange(200) % 2
    assert trees.fit(X, y, sample_weight=1 + 8 * y).predict_proba(X)[:, 1].mean() > 0.7


@pytest.mark.parametrize(
    ("X", "y"),
    [([[0], [1]], "ab"), ([[0], [1], [2]], "aaa"), ([[1]] * 6, "aaaabb"), ([[n] for n in range(6)], "aabbcc")],
    ids=["two rows", "one class", "constant", "six rows"],
)
def test_tiny_tables_get_probabilities(trees, X, y):
    probabilities = trees.fit(np.array(X), list(y)).predict_proba(np.array(X))
    assert probabilities.shape == (len(y), len(set(y))) and probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(("rows", "pilots"), [(60, 3), (300, 2), (600, 1)])
def test_a_small_table_takes_its_rounds_from_several_pilots(monkeypatch, rows, pilots):
    bests = iter([10, 30, 50])
    monkeypatch.setattr(GradientBoosting, "_best_round", lambda *_: next(bests))
    trees = GradientBoosting(learning_rate=0.2).fit(np.arange(rows)[:, None], np.arange(rows) % 2)
    assert trees.rounds_ == 11 * pilots
