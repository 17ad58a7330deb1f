"""GA-WKNN and the GA-Classifier."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.preprocessing import minmax_scale

from paratope.algorithms import GAHyperplanes, GAWeightedKNN
from paratope.algorithms.ga_hyperplanes.estimator import _fill_empty
from paratope.algorithms.ga_wknn.cells import Cells
from paratope.algorithms.shared.neighbours import nearest


def table(rows, n_features):
    X = np.random.default_rng(0).random((rows, n_features))
    return X, (X[:, 0] > 0.5) + 2 * (X[:, 1] > 0.5)


@pytest.mark.parametrize("relation", [None, "groups", "order"])
@pytest.mark.parametrize(("rows", "k"), [(3, 5), (70, 1), (150, 5)])
def test_leave_one_out_errors_equal_the_naive_count(rows, k, relation):
    X, y = table(rows, 5)
    groups = np.arange(rows) % (2 + rows // 20) if relation == "groups" else np.arange(rows)
    order = -np.arange(rows) if relation == "order" else None
    (search,) = GAWeightedKNN(k=k).prepare(X, y, groups, order)
    may_vote = groups[:, None] != groups
    if relation == "order":
        is_earlier = np.arange(rows) >= rows - int(0.7 * rows)
        may_vote = ~is_earlier[:, None] & is_earlier
    genomes, expected = search.encoding.sample(8, np.random.default_rng(0)), []
    for genome in genomes:
        distances = cdist(minmax_scale(X), minmax_scale(X), "sqeuclidean", w=genome[:5])
        errors = 0
        for row in np.flatnonzero(may_vote.any(axis=1)):
            near = [other for other in distances[row].argsort() if may_vote[row, other]][:k]
            errors += np.bincount(y[near], genome[5 : 5 + len(near)]).argmax() != y[row]
        expected.append(errors)
    assert search.problem.evaluate(genomes).tolist() == expected


def test_a_column_that_only_identifies_relatives_earns_nothing():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 4)
    y = rng.integers(2, size=60)[patients]
    X = np.column_stack([rng.random(60)[patients], y + rng.normal(0, 0.6, len(y))])
    apart = GAWeightedKNN(k=1, random_state=0).fit(X, y)
    together = GAWeightedKNN(k=1, random_state=0).fit(X, y, groups=patients)
    assert apart.fitness_history_[0].min() < 10 < 40 < together.fitness_history_[0].min()


def test_probing_every_cell_is_exact_and_a_few_cells_nearly_so():
    detectors, rows = np.random.default_rng(0).random((2, 6000, 4))
    cells, expected = Cells.of(detectors), nearest(rows, detectors, 3)
    np.testing.assert_array_equal(cells.nearest(rows, detectors, 3, probes=12), expected)
    assert 0.98 < (cells.nearest(rows, detectors, 3, probes=3)[1] == expected[1]).mean() < 1


def test_a_large_table_is_searched_by_cells():
    X, y = table(3500, 3)
    model = GAWeightedKNN(probes=2, generations=1, random_state=0).fit(X, y)
    assert len(model.cells_.centres) == 7
    assert (model.predict(X) == model.set_params(probes=None).predict(X)).mean() > 0.999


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


def test_planes_that_were_evolved_on_a_sample_are_adjusted_to_all_rows():
    X, y = table(2000, 2)
    model = GAHyperplanes(hyperplanes=2, sample_size=40, random_state=0)
    assert model.prepare(X, y)[0].problem.columns.shape == (2, 40)
    assert model.fit(X, y).score(X, y) > 0.98
    np.testing.assert_allclose(model.predict_proba(X).mean(axis=0), np.bincount(y) / len(y))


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
