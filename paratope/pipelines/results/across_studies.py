"""Comparing the recommended models of two studies, row by row where both tested the same rows."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from paratope.pipelines.results.findings import Entry, Findings, open_findings
from paratope.pipelines.spec.changes import row_hashes
from paratope.pipelines.tasks import statistics
from paratope.pipelines.tasks.predictions import Predictions
from paratope.pipelines.tasks.table import Table
from paratope.workspace import Workspace

_FEWEST_PAIRED_ROWS = 10


@dataclass(frozen=True)
class StudyPair:
    dataset: str
    first: str
    second: str
    metric: str
    """The first study's objective."""
    rows: int = 0
    """How many both have tested."""
    difference: float | None = None
    """On those rows, the first's score less the second's."""
    p: float | None = None
    p_holm: float | None = None
    better: str | None = None


def compare_studies(workspace: Workspace, names: list[str]) -> list[StudyPair]:
    with ExitStack() as stack:
        studies = [stack.enter_context(open_findings(workspace, name, {})) for name in names]
        pairs = [pair for first, second in itertools.combinations(studies, 2) for pair in _pairs(first, second)]
    corrected = iter(statistics.holm([pair.p for pair in pairs if pair.p is not None]).tolist())
    return [pair if pair.p is None else _judged(pair, next(corrected)) for pair in pairs]


def _judged(pair: StudyPair, p_holm: float) -> StudyPair:
    return replace(pair, p_holm=p_holm, better=pair.better if p_holm < 0.05 else None)


def _pairs(first: Findings, second: Findings) -> Iterator[StudyPair]:
    recommended = ([entry for entry in study.entries if entry.winner.recommended] for study in (first, second))
    for ours, theirs in itertools.product(*recommended):
        fingerprints = {
            s.plan.record.datasets[e.search.dataset].fingerprint for s, e in ((first, ours), (second, theirs))
        }
        if ours.search.dataset == theirs.search.dataset or len(fingerprints) == 1:
            yield _pair(first, ours, second, theirs)


def _pair(first: Findings, ours: Entry, second: Findings, theirs: Entry) -> StudyPair:
    record, task = first.plan.record, first.plan.task
    pair = StudyPair(ours.search.dataset, record.name, second.plan.record.name, record.score_name)
    table, our_folds, their_folds = (
        first.plan.tables[pair.dataset],
        first.folds(ours, "test"),
        second.folds(theirs, "test"),
    )
    if not (our_folds and their_folds and task is second.plan.task and task.needs_labels):
        return pair
    others = Predictions.join(their_folds)
    is_alike = _alike(table, second.plan.tables[theirs.search.dataset])
    position = np.full(len(is_alike), -1)
    known = others.rows < len(is_alike)
    position[others.rows[known]] = np.flatnonzero(known)
    is_shared = is_alike & (position >= 0)
    our_folds = [_taken(fold, is_shared[fold.rows]) for fold in our_folds if is_shared[fold.rows].any()]
    their_folds = [_taken(others, position[fold.rows]) for fold in our_folds]
    rows = sum(len(fold.rows) for fold in our_folds)
    if rows < _FEWEST_PAIRED_ROWS:
        return pair
    scores = [task.test(table, folds, pair.metric).metrics.get(pair.metric) for folds in (our_folds, their_folds)]
    if scores[0] is None or scores[1] is None:
        return pair
    difference = scores[0] - scores[1]
    leads = (difference > 0) == (record.objectives[pair.metric] == "maximize")
    p = task.paired_test(table, our_folds, their_folds, pair.metric)
    return replace(pair, rows=rows, difference=difference, p=p, better=pair.first if leads else pair.second)


def _alike(first: Table, second: Table) -> np.ndarray:
    """For each row of the first table, whether the second has the same row in the same place."""
    is_alike = np.zeros(len(first.truth), bool)
    shared, length = (
        first.features.columns.intersection(second.features.columns),
        min(len(first.truth), len(second.truth)),
    )
    if np.array_equal(first.classes, second.classes) and not shared.empty:
        ours, theirs = (row_hashes(table.features[shared][:length]).to_numpy() for table in (first, second))
        is_alike[:length] = (ours == theirs) & (first.truth[:length] == second.truth[:length])
    return is_alike


def _taken(predictions: Predictions, which: np.ndarray) -> Predictions:
    probabilities = None if predictions.probabilities is None else predictions.probabilities[which]
    return Predictions(predictions.rows[which], predictions.labels[which], probabilities)
