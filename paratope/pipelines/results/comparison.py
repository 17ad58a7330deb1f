"""Comparing a study's algorithms: in pairs on each data set, and by rank across data sets."""

import itertools
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from paratope.pipelines.execution.evaluation import unpack_codes
from paratope.pipelines.results.findings import Finalist, Findings
from paratope.pipelines.tasks import statistics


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


@dataclass(frozen=True)
class Ranking:
    datasets: int
    p: float
    mean_ranks: dict[str, float]
    p_holm_against_best: dict[str, float]


@dataclass(frozen=True)
class Comparison:
    scores: str
    """`test`, or `search` for a study without one, whose scores flatter whatever was searched hardest."""
    pairs: list[Pair]
    friedman: Ranking | None


def compare(findings: Findings) -> Comparison:
    is_tested = findings.plan.study.test.method != "none"
    scores = {f.search: f.winner.test_score if is_tested else f.winner.search_score for f in findings.finalists}
    by_dataset: dict[str, dict[str, tuple[Finalist, float]]] = {}
    for finalist in findings.finalists:
        if (score := scores[finalist.search]) is not None:
            by_dataset.setdefault(finalist.search.dataset, {})[finalist.search.algorithm] = (finalist, score)
    pairs = []
    for dataset, entrants in by_dataset.items():
        tests = [
            (dataset, first, second, entrants[first][1] - entrants[second][1], *test)
            for first, second in itertools.combinations(entrants, 2)
            if (test := _paired_test(findings, entrants[first][0], entrants[second][0]))
        ]
        corrected = statistics.holm([test[-1] for test in tests]).tolist()
        pairs += [Pair(*test, p_holm) for test, p_holm in zip(tests, corrected, strict=True)]
    table = [{name: score for name, (_, score) in entrants.items()} for entrants in by_dataset.values()]
    return Comparison("test" if is_tested else "search", pairs, _ranking(findings, table))


def _paired_test(findings: Findings, first: Finalist, second: Finalist) -> tuple[str, float] | None:
    plan, table = findings.plan, findings.plan.tables[first.search.dataset]
    if not plan.task.needs_labels:
        return None
    if plan.study.test.method == "holdout":
        rows = table.splits[table.test_ids()[0]].scored
        hits = [(unpack_codes(f.evidence.predictions) == table.truth[rows]).astype(int) for f in (first, second)]
        if table.groups is None:
            return "McNemar's exact test of errors", statistics.sign_test(hits[0] - hits[1])
        return "sign test of errors by group", statistics.sign_test(np.bincount(table.groups[rows], hits[0] - hits[1]))
    is_nested = plan.study.test.method == "nested"
    splits = [table.splits[key] for key in (table.test_ids() if is_nested else table.split_ids("validation", None))]
    evidence = [f.evidence if is_nested else findings.store.evidence(f.trial) for f in (first, second)]
    if len(splits) < 2:
        return None
    ours, theirs = (e.fold_metrics[plan.record.score_name] for e in evidence if e)
    differences = np.subtract(ours, theirs)
    overlap = fmean(len(split.scored) / len(np.unique(split.train)) for split in splits)
    return "corrected resampled t-test", statistics.corrected_t(differences, overlap)


def _ranking(findings: Findings, table: list[dict[str, float]]) -> Ranking | None:
    names = [name for name in findings.plan.algorithms if all(name in row for row in table)]
    if len(table) < 2 or len(names) < 2:
        return None
    sign = -1 if findings.plan.objectives[findings.plan.record.score_name] == "maximize" else 1
    ranks, p, against_best = statistics.friedman([[sign * row[name] for name in names] for row in table])
    return Ranking(len(table), p, *(dict(zip(names, values.tolist(), strict=True)) for values in (ranks, against_best)))
