"""Clustering by the algorithm for computing estimates (AVO)."""

from paratope.algorithms.avo.estimator import AVOClustering

__all__ = ["AVOClustering"]
