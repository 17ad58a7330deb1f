"""aiNet, AVO, negative selection, CLONALG, GA-WKNN and GA-Classifier: quality with defaults, and speed.

Blobs: 30 sets of 300 rows in 2 to 100 dimensions, with 2 to 6 centres at least 8 standard deviations apart.
Speed is CPU time on one thread. aiNet and `aisp` get the same thresholds, clones and generations; the negative
selections make and apply as many V-detectors; pymoo evaluates as many genomes, with a NumPy fitness.
"""

import itertools

import numpy as np
from aisp.ina import AiNet as PeerAiNet
from aisp.nsa import RNSA
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from scipy.spatial.distance import pdist
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.metrics import adjusted_rand_score, balanced_accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import minmax_scale

from benchmarks.airs import accuracy
from benchmarks.harness import arrays, cpu_seconds, folds_of, parser, show
from benchmarks.peer_gas import ShrinkingGaussian, pymoo_best
from paratope import algorithms
from paratope.algorithms.ga_hyperplanes.planes import angle_table

WEKAS_CLONALG = {"iris": 92.4, "pima": 67.4, "sonar": 66.1, "ionosphere": 73.1, "gtzan": 30.5, "pendigits": 32.8}


def blobs(n_features, seed):
    for attempt in itertools.count(1000 * seed):
        X, y, centres = make_blobs(
            300,
            n_features=n_features,
            centers=2 + seed % 5,
            center_box=(-12, 12),
            random_state=attempt,
            return_centers=True,
        )
        if pdist(centres).min() >= 8:
            break
    return X, y


def on_blobs(X, y):
    clusterers = {"aiNet's ARI": algorithms.AiNet, "AVO's ARI": algorithms.AVOClustering}
    row = {name: adjusted_rand_score(y, kind(random_state=0).fit_predict(X)) for name, kind in clusterers.items()}
    is_known = (y == 0) & (np.arange(len(y)) % 3 > 0)
    flagged = algorithms.NegativeSelection(random_state=0).fit(X[is_known]).predict(X[~is_known]) < 0
    return row | {"negative selection's balanced accuracy": balanced_accuracy_score(y[~is_known] > 0, flagged)}


def quality(folder):
    rows = []
    for n_features in (2, 3, 5, 10, 30, 100):
        found = [on_blobs(*blobs(n_features, seed)) for seed in range(5)]
        rows.append({"features": n_features} | {name: np.mean([row[name] for row in found]) for name in found[0]})
    show("Separated blobs", rows)
    cancer, names = (
        load_breast_cancer(return_X_y=True),
        ("Clonalg", "GAWeightedKNN", "GAHyperplanes", "AiNetClassifier"),
    )
    scores = {name: cross_val_score(getattr(algorithms, name)(random_state=0), *cancer, cv=10) for name in names}
    show("Breast cancer, 10-fold", [{name: 100 * score.mean() for name, score in scores.items()}])
    fit = algorithms.Clonalg(random_state=0).fit
    ours = {name: accuracy(fit, folds_of(*arrays(folder, name))) for name in WEKAS_CLONALG}
    show("CLONALG, 10-fold", [{"": "Paratope"} | ours, {"": "Weka"} | WEKAS_CLONALG])


def networks(X, y):
    ts, tp = np.sqrt(X.shape[1]) * np.array([0.08, 0.4])  # a smaller tp leaves the peer's network empty
    settings = {"selected": 5, "clones": 5, "fresh": 5, "generations": 5, "init": "random", "random_state": 0}
    ours = algorithms.AiNet(unit=1.0, suppression=ts, pruning=tp, kept_share=1.0, **settings)
    peer = PeerAiNet(affinity_threshold=1 / (1 + tp), suppression_threshold=1 / (1 + ts), max_iterations=5, seed=0)
    return lambda: ours.fit(X), lambda: peer.fit(X, verbose=False)


def selections(X, y):
    ours, own = algorithms.NegativeSelection(detectors=500, self_radius=0.01, random_state=0), y == 0
    peer = RNSA(N=500, r_s=0.01, algorithm="V-detector", seed=0)
    return lambda: ours.fit(X[own]).predict(X), lambda: peer.fit(X[own], y[own], verbose=False).predict(X)


def weighted_knn(X, y):
    ours, rows, members = algorithms.GAWeightedKNN(random_state=0), X.astype(np.float32), np.eye(y.max() + 1)[y]

    def errors(genome):
        points = rows * np.sqrt(genome[: X.shape[1]], dtype=np.float32)
        squared = np.square(points).sum(axis=1) - 2 * points @ points.T
        np.fill_diagonal(squared, np.inf)
        near = np.argpartition(squared, ours.k, axis=1)[:, : ours.k]
        near = np.take_along_axis(near, np.take_along_axis(squared, near, axis=1).argsort(axis=1), axis=1)
        return ((genome[X.shape[1] :] @ members[near]).argmax(axis=1) != y).sum()

    start = np.random.default_rng(0).random((20, X.shape[1] + ours.k))
    operators = UniformCrossover(prob=0.8), ShrinkingGaussian(0.2, 0.3, ours.generations)
    return lambda: ours.fit(X, y), lambda: pymoo_best(errors, start, ours.generations, 18, *operators)


def hyperplanes(X, y):
    ours = algorithms.GAHyperplanes(hyperplanes=3, generations=100, stall_generations=None, random_state=0)
    angles, columns, n_classes = angle_table(X.shape[1]), X.T.astype(np.float32), y.max() + 1

    def errors(genome):
        genes = np.packbits(genome.astype(bool)).reshape(3, -1)
        cosines, sines = angles[np.arange(len(angles)), genes[:, 1:]].transpose(2, 0, 1)
        normals = np.ones(genes.shape, np.float32)
        normals[:, :-1] = np.cumprod(sines[:, ::-1], axis=1)[:, ::-1]
        normals[:, 1:] *= cosines
        projections = normals @ columns
        offsets = projections.min(axis=1) + genes[:, 0] / 256 * np.ptp(projections, axis=1)
        cells = np.array([1, 2, 4]) @ (projections > offsets[:, None]) * n_classes + y
        return len(y) - np.bincount(cells, minlength=8 * n_classes).reshape(8, -1).max(axis=1).sum()

    start = np.random.default_rng(0).random((50, 24 * X.shape[1])) < 0.5
    operators = TwoPointCrossover(prob=0.8), BitflipMutation(prob_var=3 / start.shape[1])
    return lambda: ours.fit(X, y), lambda: pymoo_best(errors, start, 100, 48, *operators, vtype=bool)


def speed(folder):
    X, y = load_breast_cancer(return_X_y=True)
    data = {name: arrays(folder, name) for name in ("iris", "pima")} | {
        "breast cancer": (minmax_scale(X).clip(0, 1), y)
    }
    pairs = {"aiNet": networks, "negative selection": selections, "GA-WKNN": weighted_knn, "GA-Classifier": hyperplanes}
    rows = []
    for method, pair in pairs.items():
        rows.append({"method": method})
        for name, (X, y) in data.items():
            ours, peer = pair(X.clip(0, 1), y)
            rows[-1][name] = cpu_seconds(peer, 2)[0] / cpu_seconds(ours)[0]
    show("Times faster than the peer", rows)


if __name__ == "__main__":
    folder = parser(__doc__).parse_args().data
    quality(folder)
    speed(folder)
