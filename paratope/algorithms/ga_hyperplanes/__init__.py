"""Classification by evolved hyperplanes."""

from paratope.algorithms.ga_hyperplanes.estimator import GAHyperplanes

__all__ = ["GAHyperplanes"]
