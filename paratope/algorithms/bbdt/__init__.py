"""Irredundant unconditional diagnostic tests (BBDT): finding them, choosing among them, and classifying with them."""

from paratope.algorithms.bbdt.classifier import BBDT
from paratope.algorithms.bbdt.enumeration import FoundTests, find_tests, irredundant_tests
from paratope.algorithms.bbdt.experiment import random_tests, stability
from paratope.algorithms.bbdt.selection import SelectedTests, TestSelector, as_tests, select_tests

__all__ = [
    "BBDT",
    "FoundTests",
    "SelectedTests",
    "TestSelector",
    "as_tests",
    "find_tests",
    "irredundant_tests",
    "random_tests",
    "select_tests",
    "stability",
]
