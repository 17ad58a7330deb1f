"""The artificial immune network."""

from paratope.algorithms.ainet.estimator import AiNet, AiNetClassifier

__all__ = ["AiNet", "AiNetClassifier"]
