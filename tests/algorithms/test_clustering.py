"""aiNet and AVO."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score

from paratope.algorithms import AiNet, AVOClustering
from paratope.algorithms.ainet.network import Rules, clone_count, next_memory
from paratope.algorithms.avo.functionals import FUNCTIONALS
from paratope.algorithms.avo.partition import MOST_SWEEPS, Objects
from paratope.algorithms.shared.clones import measure
from paratope.algorithms.shared.streams import new_stream
from paratope.errors import InputError


def blobs(n_features, count, rows=200):
    centres = np.outer(np.arange(count), np.ones(n_features)) * 10 / n_features**0.1
    return make_blobs(rows, centers=centres, random_state=count)


@pytest.mark.parametrize("kind", [AiNet, AVOClustering])
@pytest.mark.parametrize(("n_features", "count"), [(2, 2), (2, 5), (10, 3), (300, 4)])
def test_separated_blobs_are_found_without_their_number(kind, n_features, count):
    X, y = blobs(n_features, count)
    model = kind(random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.9
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("kind", [AiNet, AVOClustering])
def test_many_rows_are_learned_from_a_sample_whose_size_has_a_limit(kind):
    X, y = blobs(3, 3, rows=30_000)
    assert adjusted_rand_score(y, kind(sample_size=200, random_state=0).fit_predict(X)) > 0.95
    with pytest.raises(InputError, match="sample_size must be less than or equal to"):
        kind(sample_size=30_000).fit(X)


def test_the_papers_worked_example(data_dir):
    antigens, antibodies, affinities = (
        pd.read_csv(data_dir / "ainet-example" / f"{name}.csv") for name in ("antigens", "antibodies", "affinities")
    )
    antigens, cells = np.ascontiguousarray(antigens, np.float32), np.ascontiguousarray(antibodies.T, np.float32)
    distances = np.empty(20, np.float32)
    measure(cells, 0, 20, antigens[14], True, distances)  # as shares of the diagonal, which is 2
    np.testing.assert_allclose(2 * distances, affinities["distance"], atol=1e-6)
    nearest = distances.argsort()[:4]
    assert (nearest + 1).tolist() == [13, 6, 3, 5]
    assert [clone_count(distances[i], distances.min(), distances.max(), 10) for i in nearest] == [20, 19, 18, 18]
    for seed in range(10):
        memory = next_memory(
            cells, antigens, Rules(4, 10, 0.2, 0.5 / 2, 0.05 / 2), new_stream(np.random.default_rng(seed))
        ).T
        assert 8 <= len(memory) <= 17
        assert pdist(memory).min() >= 0.05
        assert cdist(antigens, memory).min(axis=1).max() < 0.1


def test_the_network_is_never_empty():
    X, _ = blobs(500, 2, rows=40)
    assert len(AiNet(init="random", unit=1e-9, random_state=0).fit(X).detectors_) > 0
    assert AiNet(random_state=0).fit(np.ones((5, 3))).n_clusters_ == 1


def test_the_spanning_tree_follows_curved_clusters():
    X, y = make_moons(400, noise=0.04, random_state=0)
    assert adjusted_rand_score(y, AiNet(random_state=0).fit_predict(X)) > 0.95


def naive_partition(rows, weights, feature_threshold, object_threshold, class_threshold):
    gamma = (np.abs(rows[:, None] - rows) <= feature_threshold) @ weights
    close, labels = gamma >= object_threshold, np.full(len(rows), -1)
    while (free := labels < 0).any():
        founder = np.where(free, close[:, free].sum(axis=1), -1).argmax()
        labels[free & close[founder]] = labels.max() + 1
    for _ in range(MOST_SWEEPS):
        for p, own in enumerate(labels):
            others = np.arange(len(rows)) != p
            means = {
                c: gamma[p, others & (labels == c)].mean()
                for c in [own, *np.unique(labels)]
                if (others & (labels == c)).any()
            }
            best = max(means, key=lambda c: round(means[c], 5))
            if means[best] >= class_threshold:
                labels[p] = best
            elif own in means:
                labels[p] = min(set(range(len(rows))) - set(labels))
    return labels


@pytest.mark.parametrize("seed", range(10))
def test_avos_partition_equals_the_naive_one(seed):
    rng = np.random.default_rng(seed)
    rows, weights, thresholds = (
        rng.random((30, 6)),
        rng.dirichlet(np.ones(6)),
        rng.uniform([0.2, 0.5, 0.3], [0.5, 0.9, 0.7]),
    )
    assert (
        adjusted_rand_score(Objects(rows, weights).partition(thresholds), naive_partition(rows, weights, *thresholds))
        == 1
    )


@pytest.mark.parametrize("functional", FUNCTIONALS)
@pytest.mark.parametrize("mating", ["inbreeding", "outbreeding"])
def test_each_functional_and_mating_finds_blobs(functional, mating):
    X, y = blobs(4, 2, rows=60)
    model = AVOClustering(functional=functional, mating=mating, generations=10, random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert (np.diff(model.functional_history_) <= 0).all()


def test_the_inverse_index_equals_scikit_learns():
    X, y = blobs(3, 3)
    assert 1 / FUNCTIONALS["calinski_harabasz"](X, np.full(3, 1 / 3))(y) == pytest.approx(calinski_harabasz_score(X, y))


def test_feature_weights_decide_which_grouping_is_found():
    rng = np.random.default_rng(0)
    groups = pd.DataFrame(rng.integers(2, size=(100, 2)), columns=["a", "b"])
    X = groups + rng.normal(0, 0.05, groups.shape)
    for ignored, found in ("ab", "ba"):
        labels = AVOClustering(feature_weights={ignored: 0}, random_state=0).fit_predict(X)
        assert adjusted_rand_score(groups[found], labels) == 1
