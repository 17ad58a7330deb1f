import time

import numpy as np
from sklearn.dummy import DummyClassifier


class Glutton(DummyClassifier):
    """Takes memory little by little."""

    def __init__(self, gigabytes=0):
        super().__init__()
        self.gigabytes = gigabytes

    def fit(self, X, y):
        hoard = []
        for _ in range(8 * self.gigabytes):
            hoard.append(np.ones(2**27, np.uint8))
            time.sleep(0.05)
        return super().fit(X, y)
