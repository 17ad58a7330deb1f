"""The artificial immune recognition system."""

from paratope.algorithms.airs.estimator import AIRS

__all__ = ["AIRS"]
