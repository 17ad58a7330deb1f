"""Classification by clonal selection."""

from paratope.algorithms.clonalg.estimator import Clonalg

__all__ = ["Clonalg"]
