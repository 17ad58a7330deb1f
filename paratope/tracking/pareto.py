"""The trials that no other beats on every objective."""

from collections.abc import Iterable

import numpy as np

from paratope.records import Trial


def pareto_front(trials: Iterable[Trial]) -> list[Trial]:
    """The complete trials that none dominates, best score first. Of several that tie exactly, the earliest."""
    ranked = sorted((t for t in trials if t.state == "complete"), key=lambda trial: (trial.losses, trial.number))
    losses = np.array([trial.losses for trial in ranked])
    front, left = [], np.arange(len(ranked))
    while len(left):  # in this order, nothing that is left can dominate the first
        front.append(ranked[left[0]])
        left = left[(losses[left] < losses[left[0]]).any(axis=1)]
    return front
