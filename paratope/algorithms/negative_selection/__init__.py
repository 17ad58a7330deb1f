"""Novelty detection by negative selection."""

from paratope.algorithms.negative_selection.estimator import NegativeSelection

__all__ = ["NegativeSelection"]
