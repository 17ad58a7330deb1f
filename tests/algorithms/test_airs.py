"""AIRS and CLONALG, with the faults that other implementations have."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import minmax_scale

from paratope.algorithms import AIRS, Clonalg
from paratope.algorithms.airs.pool import Rules, _compete, new_pool
from paratope.algorithms.shared.clones import least, measure
from paratope.algorithms.shared.parameters import numbers_of

WINE = load_wine(return_X_y=True)
versions = pytest.mark.parametrize("version", [1, 2])


@pytest.mark.parametrize(("euclidean", "metric", "diagonal"), [(True, "euclidean", 7**0.5), (False, "cityblock", 7)])
def test_distances_equal_scipys(euclidean, metric, diagonal):
    X = minmax_scale(np.random.default_rng(0).random((50, 7))).astype(np.float32)
    distances, expected = np.empty(40, np.float32), cdist(X[:1], X[5:45], metric)[0] / diagonal
    measure(X.T.copy(), 5, 40, X[0], euclidean, distances)
    np.testing.assert_allclose(distances, expected, rtol=1e-5)
    assert least(distances, 40) == expected.argmin()
    model = AIRS(metric="euclidean" if euclidean else "manhattan").fit(X, np.arange(50) % 2)
    assert model.affinity_threshold_ == pytest.approx(pdist(X, metric).mean() / diagonal, rel=1e-5)


def test_competition_takes_resources_from_the_weakest():
    rules = numbers_of(AIRS(), Rules, too_close=0, euclidean=True)
    pool, distances = new_pool(1, 1, rules), np.random.default_rng(0).permutation(100) / 100
    pool.cells[0, :100], pool.distances[:100], pool.classes[:100], pool.size[0] = distances, distances, 0, 100
    stimulation = 1 - np.sort(distances) / distances.max()
    fed = np.cumsum(10 * stimulation) - 10 * stimulation < 150
    assert _compete(pool, 0, rules) == (stimulation[fed].mean() >= 0.9)
    np.testing.assert_allclose(np.sort(pool.cells[0, : pool.size[0]]), np.sort(distances)[fed], rtol=1e-6)


@pytest.mark.parametrize("scalar", [0.0, 0.5])
def test_with_full_attraction_memory_is_the_naive_pass_over_the_rows(scalar):
    """A perfect clone is then bred in the second round, so the randomness of mutation drops out."""
    X, y = minmax_scale(WINE[0]), WINE[1]
    model = AIRS(attraction=1, stimulation_threshold=1, threshold_scalar=scalar, random_state=0).fit(X, y)
    memory = []
    for row in np.random.default_rng(0).permutation(len(X)):
        own = {cell: np.linalg.norm(X[cell] - X[row]) / 13**0.5 for cell in memory if y[cell] == y[row]}
        if own and min(own.values()) < scalar * model.affinity_threshold_:
            memory.remove(min(own, key=own.get))
        memory.append(row)
    assert len(model.detectors_) == len(memory)
    assert cdist(model.detectors_, X[memory]).min(axis=0).max() < 1e-5


@versions
def test_rounds_are_limited(version):
    model = AIRS(version=version, stimulation_threshold=1, attraction=0, max_rounds=7, random_state=0).fit(*WINE)
    assert 5 < model.mean_rounds_ <= 7


@versions
def test_the_datas_range_and_type_do_not_matter(version):
    X, y = load_iris(return_X_y=True)
    X = np.round(X * 10)
    forms = X, X * 2**20 - 2**30, X.astype(np.float32), pd.DataFrame(X.astype(int))
    first, *others = (AIRS(version=version, random_state=0).fit(form, y).detectors_ for form in forms)
    assert all(np.array_equal(first, other) for other in others)
    assert not np.array_equal(first, AIRS(version=version, random_state=1).fit(X, y).detectors_)


@versions
def test_it_learns_in_many_dimensions(version):
    X, y = make_blobs(200, n_features=1000, centers=8, cluster_std=8, random_state=0)
    assert cross_val_score(AIRS(version=version, k=1, random_state=0), X, y % 2, cv=3).mean() > 0.9


@pytest.mark.parametrize(("cap", "most"), [(9, 9), (0.1, 17), (1, 3)])
def test_the_cap_on_cells_holds_and_costs_little(cap, most):
    model = AIRS(max_cells=cap, k=1, random_state=0).fit(*WINE)
    assert len(model.detectors_) == most and model.score(*WINE) > 0.9


def test_seed_cells_are_training_rows():
    model = AIRS(seed_cells=1000, random_state=0).fit(*WINE)
    assert cdist(model.detectors_, minmax_scale(WINE[0])).min(axis=0).max() < 1e-5


@versions
@pytest.mark.filterwarnings("ignore:The least populated")
@pytest.mark.parametrize(("name", "least_accuracy"), [("vote", 0.9), ("soybean", 0.86), ("mushroom", 0.99)])
def test_public_tables_of_text_with_gaps(data_dir, version, name, least_accuracy):
    X = pd.read_csv(data_dir / f"{name}.csv")
    y, folds = X.pop("class"), StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(AIRS(version=version, random_state=0), X, y, cv=folds).mean() > least_accuracy


def test_clonal_selection_moves_a_memory_cell_to_its_antigen_and_only_ever_nearer():
    X, y = np.array([[0.0, 0], [0.2, 0.2], [1, 1]]), np.array([0, 0, 1])
    still = Clonalg(memory=2, mutation_scale=0, reserve=0, random_state=0).fit(X, y).detectors_
    assert cdist(still, X).min(axis=1).max() < 1e-6
    start, end = still[0], Clonalg(memory=2, generations=1, reserve=0, random_state=0).fit(X, y).detectors_[0]
    other = X[cdist([start], X[:2]).argmax()]
    assert np.linalg.norm(end - other) < np.linalg.norm(start - other)
    drawn = Clonalg(memory=2, attraction=1, mutation_scale=0, generations=1, random_state=0).fit(X, y).detectors_
    np.testing.assert_allclose(drawn, [other, X[2]], atol=1e-6)


def test_an_explanation_lists_the_voting_cells_under_the_callers_index():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model, rows = AIRS(random_state=0).fit(X, y), X.iloc[[5, 170]].set_axis(["Barolo", "Barbera"])
    explained = model.explain(rows)
    assert explained.index.get_level_values("row").tolist() == ["Barolo"] * 3 + ["Barbera"] * 3
    for name, shares in zip(rows.index, model.predict_proba(rows), strict=True):
        cells = explained.loc[name]
        np.testing.assert_allclose(np.bincount(cells["label"], minlength=3) / 3, shares)
        scaled_gaps = (cells[X.columns] - rows.loc[name]) / (X.max() - X.min())
        np.testing.assert_allclose(np.linalg.norm(scaled_gaps, axis=1), cells["distance"])
    assert model.explain(rows.to_numpy(), n=1).index.get_level_values("row").tolist() == [0, 1]
