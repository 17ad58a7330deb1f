"""Detectors evolved by a genetic algorithm."""

from paratope.algorithms.genetic_airs.estimator import GeneticAIRS

__all__ = ["GeneticAIRS"]
