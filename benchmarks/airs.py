"""AIRS as published and with our defaults, beside `aisp`'s with its defaults in the same run, and beside 3-NN.

Our defaults were chosen on the classic tables (10 folds; pendigits has one split, of 7,494 and 3,498 rows). The tables
that are set aside, in `suite` beside the data, chose nothing (a third held out). All get the same encoded rows.
Speed is by CPU time on one thread, to fit and predict.
Prediction: 20,000 rows by AIRS's detectors, beside the fastest of scikit-learn's three k-NN algorithms.
"""

import numpy as np
from aisp.csa import AIRS as PeerAIRS
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from benchmarks import suite
from benchmarks.harness import arrays, cpu_seconds, folds_of, parser, show, with_mean
from paratope.algorithms import AIRS
from paratope.algorithms.shared.preprocessing import Preprocessor

CLASSIC = ["iris", "pima", "sonar", "ionosphere", "gtzan", "pendigits"]
PUBLISHED = {"attraction": 0, "max_rounds": 1000, "max_cells": 1.0}


def accuracy(fit, folds):
    return 100 * np.mean([(fit(X, y).predict(X_test) == y_test).mean() for X, y, X_test, y_test in folds])


def classic_folds(folder, name):
    X, y = arrays(folder, name)
    return [(X[:7494], y[:7494], X[7494:], y[7494:])] if name == "pendigits" else folds_of(X, y)


def set_aside_folds(folder, name):
    X, labels = suite.load(folder, name)
    _, y = np.unique(labels, return_inverse=True)
    X_train, X_held, y_train, y_held = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)
    encoder = Preprocessor().fit(X_train)
    return [(encoder.transform(X_train), y_train, encoder.transform(X_held), y_held)]


def peer(X, y):
    return PeerAIRS(seed=0).fit(X, y, verbose=False)


def fitting(folds):
    X, y, *_ = folds[0]
    accuracy(peer, [(X[:20], np.arange(20) % 2, X[:9], y[:9])])  # compiles its kernels
    published, published_score = cpu_seconds(lambda: accuracy(AIRS(**PUBLISHED, random_state=0).fit, folds), 2)
    variant, variant_score = cpu_seconds(lambda: accuracy(AIRS(random_state=0).fit, folds), 2)
    theirs, their_score = cpu_seconds(lambda: accuracy(peer, folds), 1)
    return {
        "as published": published_score,
        "our defaults": variant_score,
        "aisp": their_score,
        "3-NN": accuracy(KNeighborsClassifier(3).fit, folds),
        "as published, × aisp": theirs / published,
        "our defaults, × aisp": theirs / variant,
    }


def prediction(X, y):
    model, rng = AIRS(random_state=0).fit(X, y), np.random.default_rng(0)
    rows = (X[rng.integers(len(X), size=20_000)] + rng.normal(0, 0.02, (20_000, X.shape[1]))) * np.ptp(X, axis=0)
    ours, shares = cpu_seconds(lambda: model.predict_proba(rows))
    peers = [KNeighborsClassifier(3, algorithm=name) for name in ("brute", "kd_tree", "ball_tree")]
    fitted = [peer.fit(model.detectors_, model.detector_labels_) for peer in peers]
    theirs, their_shares = min((cpu_seconds(lambda p=p: p.predict_proba(rows)) for p in fitted), key=lambda r: r[0])
    same = np.isclose(shares, their_shares, atol=1e-6).all(axis=1).mean()
    return {"detectors": len(model.detectors_), "seconds": ours, "× scikit-learn": theirs / ours, "same votes": same}


if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    set_aside = [{"data": name} | fitting(set_aside_folds(suite.beside(data), name)) for name in suite.SET_ASIDE]
    show("Set aside: accuracy and speed", with_mean(set_aside))
    classic = [{"data": name} | fitting(classic_folds(data, name)) for name in CLASSIC]
    show("Classic: accuracy and speed", with_mean(classic))
    show("Prediction", [{"data": name} | prediction(*arrays(data, name)) for name in CLASSIC])
