"""Comparing a study's algorithms: in pairs on each data set, and by rank across data sets."""

import itertools
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from paratope.pipelines.tasks import Task, statistics
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.table import Table
from paratope.records import ENSEMBLE, Direction

_LEVEL = 0.05


@dataclass(frozen=True)
class Entrants:
    """One data set's winners by algorithm: on the test's folds if `is_tested`, else on the search's."""

    table: Table
    is_tested: bool
    scores: dict[str, float]
    folds: dict[str, list[Predictions]]
    fold_scores: dict[str, list[float]]


@dataclass(frozen=True)
class Pair:
    dataset: str
    first: str
    second: str
    difference: float
    """The first's score less the second's."""
    test: str
    p: float
    p_holm: float
    """Corrected for all the pairs of this data set."""
    better: str | None
    """The one that is, where `p_holm` is under 5%."""


@dataclass(frozen=True)
class Ranking:
    datasets: int
    p: float
    mean_ranks: dict[str, float]
    p_holm_against_best: dict[str, float]


@dataclass(frozen=True)
class Comparison:
    scores: str
    """`test`, or `search` where there is none, whose scores flatter whatever was searched hardest."""
    pairs: list[Pair]
    friedman: Ranking | None


def compare(task: Task, objective: str, direction: Direction, entries: dict[str, Entrants]) -> Comparison:
    sign = 1 if direction == "maximize" else -1
    pairs = []
    for dataset, entrants in entries.items():
        tests = {pair: _test(task, objective, entrants, *pair) for pair in itertools.combinations(entrants.scores, 2)}
        made = {pair: test for pair, test in tests.items() if test}
        corrected = statistics.holm([p for _, p in made.values()]).tolist()
        for ((first, second), (name, p)), p_holm in zip(made.items(), corrected, strict=True):
            difference = entrants.scores[first] - entrants.scores[second]
            ahead = first if sign * difference > 0 else second
            pairs.append(Pair(dataset, first, second, difference, name, p, p_holm, ahead if p_holm < _LEVEL else None))
    is_tested = all(entrants.is_tested for entrants in entries.values())
    return Comparison("test" if is_tested else "search", pairs, _ranking(sign, list(entries.values())))


def _test(task: Task, objective: str, entrants: Entrants, first: str, second: str) -> tuple[str, float] | None:
    """The test's name and its p-value. A score of pooled predictions is tested by unit, and a mean by fold."""
    table, folds = entrants.table, entrants.folds[first]
    if not task.needs_labels:
        return None
    if entrants.is_tested and task.metric(objective):
        p = task.paired_test(table, folds, entrants.folds[second], objective)
        units = "rows" if table.groups is None else "groups"
        return None if p is None else (f"a paired jackknife test of {objective} over {units}", p)
    ours, theirs = entrants.fold_scores.get(first, []), entrants.fold_scores.get(second, [])
    if not 1 < len(ours) == len(theirs):
        return None
    keys = table.test_ids() if entrants.is_tested else table.split_ids("validation", None)
    overlap = fmean(len(table.splits[key].scored) / len(np.unique(table.splits[key].train)) for key in keys)
    return "the corrected resampled t-test", statistics.corrected_t(np.subtract(ours, theirs), overlap)


def _ranking(sign: int, entries: list[Entrants]) -> Ranking | None:
    if len(entries) < 2:
        return None
    names = [name for name in entries[0].scores if name != ENSEMBLE and all(name in e.scores for e in entries)]
    if len(names) < 2:
        return None
    ranks, p, against_best = statistics.friedman([[-sign * e.scores[name] for name in names] for e in entries])
    mean_ranks, p_values = (dict(zip(names, values.tolist(), strict=True)) for values in (ranks, against_best))
    return Ranking(len(entries), p, mean_ranks, p_values)
