"""Detectors shaped as boxes: a few conditions on the columns, and a vote for the rows that meet them all."""

from paratope.algorithms.genetic_airs.boxes.archipelago import Archipelago
from paratope.algorithms.genetic_airs.boxes.island import BoxSettings
from paratope.algorithms.genetic_airs.boxes.rules import Rules

__all__ = ["Archipelago", "BoxSettings", "Rules"]
