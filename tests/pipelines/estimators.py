"""Users' own classifiers, well and badly behaved."""

import ctypes
import os
import time
from pathlib import Path

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import KNeighborsClassifier


class Moody(ClassifierMixin, BaseEstimator):
    """k-NN that takes `delay` seconds to fit, and does what `mood` says."""

    def __init__(
        self, k=3, noise=0.0, mood="calm", delay=0.0, most_rows=10**9, mood_past_rows="refuse", while_exists="/"
    ):
        self.k, self.noise, self.mood, self.delay = k, noise, mood, delay
        self.most_rows, self.mood_past_rows, self.while_exists = most_rows, mood_past_rows, while_exists

    def fit(self, X, y):
        time.sleep(self.delay + float(os.environ.get("MOODY_DELAY", 0)))
        is_too_large = len(X) > self.most_rows and Path(self.while_exists).exists()
        match self.mood_past_rows if is_too_large else self.mood:
            case "refuse":
                raise ValueError("too many rows")
            case "raise":
                raise ArithmeticError("not today")
            case "crash":
                os._exit(1)
            case "sleep":
                time.sleep(600)
            case "hang":
                ctypes.PyDLL(None).system(b"sleep 20")  # holds the GIL, and outlasts signals
        self.model_ = KNeighborsClassifier(self.k, algorithm="brute").fit(X + self.noise * X[::-1], y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)
