"""Every estimator with its defaults on tables of growing size and of awkward shapes, which nothing was tuned to.

A cell is the seconds to fit / the seconds to predict the same rows / the growth of peak memory in MB, in a process that
has already fitted a few rows. Growth is the time for 200,000 rows over that for 20,000.
"""

import multiprocessing
import resource
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.harness import parser, show
from paratope import algorithms

ESTIMATORS = ["GeneticAIRS", "AIRS", "BBDT", "Clonalg", "GAWeightedKNN", "GAHyperplanes", "AiNetClassifier"]
ESTIMATORS += ["AiNet", "AVOClustering", "NegativeSelection"]
SHAPES = {
    "200 × 20": {"rows": 200},
    "2,000 × 20": {"rows": 2000},
    "20,000 × 20": {"rows": 20_000},
    "200,000 × 20": {"rows": 200_000},
    "200 × 5,000": {"rows": 200, "features": 5000},
    "100 classes": {"rows": 5000, "n_classes": 100},
    "1:100": {"rows": 5000, "n_classes": 2, "weights": [0.99]},
    "all text": {"rows": 5000, "is_text": True},
}


def table(rows, features=20, is_text=False, **options):
    X, y = make_classification(rows, features, n_informative=12, random_state=0, **{"n_classes": 3} | options)
    X = pd.DataFrame(X).add_prefix("x")
    return X.apply(pd.qcut, q=5, labels=list("abcde")).astype(str) if is_text else X, y


def measure(name, shape):
    warnings.simplefilter("ignore")
    X, y = table(**SHAPES[shape])
    estimator = getattr(algorithms, name)(random_state=0)
    estimator.fit(X.iloc[:60, :5], np.arange(60) % 2).predict(X.iloc[:60, :5])
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    estimator.fit(X, y)
    fitted = time.perf_counter()
    estimator.predict(X)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return fitted - start, time.perf_counter() - fitted, (peak - before) / 1e3


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--only", action="append", choices=ESTIMATORS)
    rows = []
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for name in arguments.parse_args().only or ESTIMATORS:
            found = {shape: pool.apply(measure, (name, shape)) for shape in SHAPES}
            cells = {shape: "{:.2f} / {:.2f} / {:.0f}".format(*values) for shape, values in found.items()}
            growth = sum(found["200,000 × 20"][:2]) / sum(found["20,000 × 20"][:2])
            rows.append({"estimator": name} | cells | {"growth": growth})
    show("Fit s / predict s / MB", rows)
