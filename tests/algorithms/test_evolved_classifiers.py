"""GA-WKNN and the GA-Classifier."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from paratope.algorithms import GAHyperplanes, GAWeightedKNN
from paratope.algorithms.ga_hyperplanes.estimator import _fill_empty


def table(rows, n_features):
    X = np.random.default_rng(0).random((rows, n_features))
    return X, (X[:, 0] > 0.5) + 2 * (X[:, 1] > 0.5)


@pytest.mark.parametrize(("rows", "k"), [(3, 5), (70, 1), (150, 5)])
def test_leave_one_out_errors_equal_the_naive_count(rows, k):
    (search,) = GAWeightedKNN(k=k).prepare(*table(rows, 5))
    X, y, genomes = search.problem.rows, search.problem.classes, search.encoding.sample(8, np.random.default_rng(0))
    expected = []
    for genome in genomes:
        distances = cdist(X, X, "sqeuclidean", w=genome[:5]) + np.diag(np.full(rows, np.inf))
        near = distances.argsort(axis=1)[:, : min(k, rows - 1)]
        expected.append(((genome[5 : 5 + near.shape[1]] @ np.eye(4)[y[near]]).argmax(axis=1) != y).sum())
    assert search.problem.evaluate(genomes).tolist() == expected


def test_a_row_does_not_vote_for_itself_among_its_duplicates():
    (search,) = GAWeightedKNN(k=1).prepare([[0], [0], [1], [1]], [0, 1, 0, 1])
    assert search.problem.evaluate(np.ones((1, 2), np.float32)).tolist() == [4]


def test_useful_features_get_the_weight():
    weights = GAWeightedKNN(random_state=0).fit(*table(300, 8)).feature_weights_
    assert weights[:2].min() > 2 * weights[2:].mean()


@pytest.mark.parametrize("n_features", [2, 11])
def test_region_errors_equal_the_naive_count(n_features):
    (search,) = GAHyperplanes(hyperplanes=3).prepare(*table(200, n_features))
    problem, genomes = search.problem, search.encoding.sample(10, np.random.default_rng(0))
    for genome, errors in zip(genomes, problem.evaluate(genomes), strict=True):
        normals, offsets = problem.decode(genome)
        np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, rtol=1e-5)
        regions = [1, 2, 4] @ (normals @ problem.columns > offsets[:, None])
        assert errors == 200 - pd.crosstab(regions, problem.labels).max(axis=1).sum()


def test_the_table_of_planes_is_in_the_datas_units():
    X, y = table(300, 2)
    X = X * [100, 0.01] + 7
    model = GAHyperplanes(hyperplanes=2, random_state=0).fit(X, y)
    planes = model.detector_table()
    regions = (X @ planes[["x0", "x1"]].T.to_numpy() + planes["intercept"].to_numpy() > 0) @ [1, 2]
    np.testing.assert_array_equal(model.region_shares_[regions], model.predict_proba(X))
    assert model.score(X, y) > 0.95


def test_an_empty_region_takes_the_class_of_the_nearest_occupied_one():
    counts = np.zeros((8, 2))
    counts[0b000], counts[0b111] = (5, 0), (0, 1)
    _fill_empty(counts)
    assert counts.argmax(axis=1).tolist() == [0, 0, 0, 1, 0, 1, 1, 1]
