"""Nearest neighbours with evolved weights."""

from paratope.algorithms.ga_wknn.estimator import GAWeightedKNN

__all__ = ["GAWeightedKNN"]
