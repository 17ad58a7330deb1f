"""AIRS with its defaults, beside `aisp` in the same run and Weka's AIRS2 as it was measured on a like machine.

Seconds are CPU time on one thread to fit and predict all 10 folds; pendigits has one split, of 7,494 and 3,498 rows.
Prediction: 20,000 rows by AIRS's detectors, beside the fastest of scikit-learn's three k-NN algorithms.
"""

import numpy as np
from aisp.csa import AIRS as PeerAIRS
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.harness import arrays, cpu_seconds, folds_of, parser, show
from paratope.algorithms import AIRS

WEKA = {"iris": (94.4, 0.04), "pima": (71.6, 0.49), "sonar": (68.3, 0.28), "ionosphere": (85.7, 0.31)}
WEKA |= {"gtzan": (47.5, 1.94), "pendigits": (95.9, 2.14)}


def accuracy(fit, folds):
    return 100 * np.mean([(fit(X, y).predict(X_test) == y_test).mean() for X, y, X_test, y_test in folds])


def fitting(X, y, name):
    folds = [(X[:7494], y[:7494], X[7494:], y[7494:])] if name == "pendigits" else folds_of(X, y)

    def peer(X, y):
        return PeerAIRS(seed=0).fit(X, y, verbose=False)

    accuracy(peer, [(X[::9], y[::9], X[:9], y[:9])])  # compiles its kernels
    ours, score = cpu_seconds(lambda: accuracy(AIRS(random_state=0).fit, folds), 7)
    theirs, their_score = cpu_seconds(lambda: accuracy(peer, folds), 1)
    published = accuracy(AIRS(attraction=0, random_state=0).fit, folds)
    scores = {"accuracy": score, "attraction=0": published, "Weka's": WEKA[name][0], "aisp's": their_score}
    return scores | {"seconds": ours, "× Weka": WEKA[name][1] / ours, "× aisp": theirs / ours}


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
    folder = parser(__doc__).parse_args().data
    show("Fit and predict", [{"data": name} | fitting(*arrays(folder, name), name) for name in WEKA])
    show("Prediction", [{"data": name} | prediction(*arrays(folder, name)) for name in WEKA])
