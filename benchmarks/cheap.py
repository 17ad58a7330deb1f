"""Classifiers that cost next to nothing, or only wall time, so that what is measured is the driver."""

import time

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Threshold(ClassifierMixin, BaseEstimator):
    """Splits on a blend of the first two features."""

    def __init__(self, blend=0.5, cut=0.0, sleep=0.0):
        self.blend, self.cut, self.sleep = blend, cut, sleep

    def fit(self, X, y):
        time.sleep(self.sleep)
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[(self.blend * X[:, 0] + (1 - self.blend) * X[:, 1] < self.cut).astype(int)]


def study(trials, **fixed):
    space = {"class": "benchmarks.cheap.Threshold", "blend": {"low": 0, "high": 1}, "cut": {"low": -2, "high": 2}}
    return {
        "name": "cheap",
        "datasets": ["breast_cancer"],
        "algorithms": {"cheap": space | fixed},
        "search": {"trials": trials},
    }
